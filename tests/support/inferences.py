"""Scripted replies for `infer`, and a log with a planted cause. The replies supply hypotheses and queries only."""

from tests.support.loops import condition, sql

PROBLEM = "About one checkout in forty fails with a 500."
CAUSE = "The host web-7 is broken, and fails the requests that it gets."
RIVALS = ("The release v2 brought a bug into checkout.", CAUSE, "The database is overloaded in the busy hour.")


def write_log(path, lines):
    """Every fourth request to web-7 fails, whatever its release or hour, and so does a trace of all others."""
    with path.open("w") as log:
        for number in range(lines):
            host, turn = number % 10, number // 10
            failed = turn % 4 == 0 if host == 7 else number % 1009 == 0
            log.write(f"hour={number * 24 // lines} web-{host} v{turn % 3} /checkout status={500 if failed else 200}\n")
    return path


def share_of_failures(pattern):
    return f"SELECT avg((text LIKE '%{pattern}%')::INT) FROM lines WHERE text LIKE '%status=500'"


def hypotheses(*texts):
    return {"hypotheses": [{"text": text, "grounds": "It is common.", "ruled_out_by": "A count."} for text in texts]}


def experiment(query, text="Count it.", exact=False, **expectations):
    """`experiment(query, H1="> 0.5")`. Without a query, a person must run it."""
    expected = [{"id": id, "holds_if": condition(when)} for id, when in expectations.items()]
    return {"text": text, "measure": query and sql(query), "expectations": expected, "exact": exact}


def review(upheld=True, reason="The failures follow the host and nothing else.", **more):
    cure = {"fix": "Take web-7 out of the pool.", "prevention": "Alert on the error rate of each host."}
    return {"upheld": upheld, "confidence": "high", "reason": reason, **cure, **more}


def arrange(server, folder, lines=2_400):
    """Two experiments eliminate two rivals, and the review upholds H2 (exit 0)."""
    server.script(
        {
            "infer/hypotheses-*": hypotheses(*RIVALS),
            "infer/experiment-r1": experiment(
                share_of_failures(" v2 "), "The share of failures that ran on v2.", H1="> 0.8", H3="< 0.5"
            ),
            "infer/experiment-*": experiment(
                share_of_failures(" web-7 "), "The share of failures that ran on web-7.", H2="> 0.8", H3="< 0.3"
            ),
            "infer/review-*": review(),
        }
    )
    return ["infer", PROBLEM, "--corpus", str(write_log(folder / "checkout.log", lines))]
