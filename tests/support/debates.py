"""Scripted replies for the methods over objections."""

import re

from tests.support.server import UseTools

PLAN = """# Move orders to the new database

1. Copy the orders table overnight.
2. Build the index on the live table.
3. Switch the application over.
4. Drop the old table.
"""


def point(text="There is no way back after step 4.", severity="high", quote=None, **more):
    return {"text": text, "severity": severity, "quote": quote, "citation": None, "repeats": None, **more}


def critic(*points, verdict="DISPUTE REMAINS", moved=True, **stances):
    """`critic(point(), O1="maintain")`"""
    responses = [
        {"id": id, "stance": stance, "moved": moved, "reason": f"Why I {stance} {id}."}
        for id, stance in stances.items()
    ]
    return {"responses": responses, "objections": list(points), "verdict": verdict}


def agrees(**stances):
    return critic(verdict="AGREEMENT", **stances)


def lead(*edits, moved=True, **rulings):
    """`lead(edit("old", "new"), O1="concede")`"""
    ruled = [
        {"id": id, "ruling": ruling, "moved": moved, "reason": f"Why I {ruling} {id}."}
        for id, ruling in rulings.items()
    ]
    return {"rulings": ruled, "edits": list(edits)}


def edit(old, new, path="plan.md"):
    return {"path": path, "old": old, "new": new}


KEEP_A_WEEK = edit("Drop the old table.", "Keep the old table for a week, then drop it.")

AGREEMENT = {
    "debate/critic-r1": critic(
        point(severity="critical", quote="Drop the old table"),
        point("The index build blocks writes.", quote="on the live table"),
    ),
    "debate/lead-r1": lead(KEEP_A_WEEK, O1="concede", O2="rebut"),
    "debate/critic-r2": agrees(O1="satisfied", O2="withdraw"),
}

# O1 is stuck after round 2. Round 3 agrees if it was upheld or left alone.
DEADLOCK = {
    "debate/critic-r1": critic(point("The index build blocks writes.", quote="on the live table")),
    "debate/lead-r1": lead(O1="rebut"),
    "debate/critic-r2": critic(O1="maintain", moved=False),
    "debate/lead-r2": lambda request: lead(O1="concede" if "upheld" in request.text else "rebut", moved=False),
    "debate/critic-r3": lambda request: agrees() if "(dismissed)" in request.text else agrees(O1="satisfied"),
}


def arrange(server, folder, replies=AGREEMENT):
    (folder / "plan.md").write_text(PLAN)
    server.script(replies)
    return ["debate", "plan.md"]


def rule_all(ruling):
    """A lead who gives this ruling on whatever is due."""

    def reply(request):
        due = re.findall(r"one ruling for each of ((?:O\d+(?:, )?)+)", request.text)[-1]
        return lead(**dict.fromkeys(filter(None, due.split(", ")), ruling))

    return reply


def _one_more_point(request):
    number = int(request.role.rpartition("-r")[2])
    settled = {f"O{number - 1}": "withdraw"} if number > 1 else {}
    return critic(point(f"Point {number}. " + "Long. " * 60), **settled)


# One objection is open in each round, without end.
ENDLESS = {"debate/critic-*": _one_more_point, "debate/lead-*": rule_all("rebut")}


def arrange_panel(server, folder):
    def first(request):
        return critic(point(f"From {request.model}."))

    def second(request):
        return agrees(**{"O1" if request.model == "one" else "O2": "satisfied"})

    replies = {"debate/critic-r1": first, "debate/lead-r1": AGREEMENT["debate/lead-r1"], "debate/critic-r2": second}
    return [*arrange(server, folder, replies), "--b", "openai:one", "--b", server.party("chat", "two")]


def arrange_binding(server, folder):
    return [*arrange(server, folder), "--binding", "--write"]


def arrange_discussion(server, folder):
    server.script(
        {
            "discuss/preflight": {"ok": True},
            "discuss/opening": {"position": "Split it now."},
            "discuss/critic-r1": critic(point("Too soon."), point("Too dear."), verdict="OBJECTIONS REMAIN"),
            "discuss/lead-r1": lead(edit("now", "next year"), O1="concede", O2="rebut"),
            "discuss/critic-r2": critic(verdict="NO FURTHER OBJECTIONS", O1="satisfied", O2="withdraw"),
        }
    )
    return ["discuss", "Should we split billing?"]


def arrange_advocate(server, folder):
    replies = {
        "advocate/critic-r1": critic(point(), verdict="REJECT"),
        "advocate/critic-*": critic(verdict="APPROVE", O1="maintain"),
        "advocate/lead-*": lead(O1="rebut"),
    }
    return ["advocate", arrange(server, folder, replies)[1]]


def answer_all(stance, *points, verdict="DISPUTE REMAINS"):
    """A critic who gives this answer on whatever is due."""

    def reply(request):
        due = re.findall(r"one response for each of ((?:O\d+(?:, )?)+)", request.text)
        stances = dict.fromkeys(filter(None, due[-1].split(", ")), stance) if due else {}
        return critic(*points, verdict=verdict, **stances)

    return reply


def after_reading(paths, reply):
    def answer(request):
        has_read = any(word in str(request.body) for word in ("tool_result", "function_call_output", "tool_call_id"))
        return reply if has_read else UseTools(*(("read_file", {"path": path}) for path in paths))

    return answer


def entries(result, *keys):
    """Those keys of each ledger entry, by id."""
    return {
        entry["id"]: tuple(entry[key] for key in keys) if len(keys) > 1 else entry[keys[0]]
        for entry in result["ledger"]
    }
