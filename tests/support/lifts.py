"""Scripted replies for a lift. None depends on how often it was asked for, or on which seat was drawn as X."""

from pathlib import Path

QUESTION = "Should we build our own billing system, or buy one?"
TESTS = ("conservation", "discrimination", "novelty", "non_vacuity", "dominance", "falsifiability", "feasibility")
_MONTHS = [(400, 20), (500, 30), (600, 40)] * 4
INVOICES = "month,invoices,custom\n" + "".join(f"2026-{n:02},{a},{b}\n" for n, (a, b) in enumerate(_MONTHS, 1))
CUSTOM_SHARE = "SELECT sum(custom) / sum(invoices) FROM records"  # 0.06
BUILD, BUY = "Build it in house.", "Buy a hosted service."


def contract(**changes):
    return {
        "question": "Should a team of six build its own billing system this year, or buy one?",
        "success_conditions": ["Invoices are right", "The product roadmap slips by a month at most"],
        "constraints": ["Six engineers", "Live by September"],
        "immovable": ["No card data on our servers"],
        "observables": ["Share of invoices with custom terms"],
        "decision_format": "Build or buy, with the rule behind it",
        "missing_facts": ["How often does pricing change?"],
        "better_method": None,
    } | changes


def solution(conclusion, **changes):
    builds = conclusion == BUILD
    return {
        "conclusion": conclusion,
        "decision_rule": "Own what sets you apart." if builds else "Rent whatever is a commodity.",
        "causal_model": "Owning the code makes pricing quick to change." if builds else "Upkeep eats product time.",
        "assumptions": ["Pricing will keep changing" if builds else "Our plans fit a vendor's model"],
        "invariants": ["Invoices are right"],
        "rejected": ["Buying: it locks us in" if builds else "Building: tax rules never end"],
        "flip_observation": "A year with no pricing change." if builds else "A deal lost to the vendor's limits.",
        "confidence": "medium",
    } | changes


def divergence(type="normative", text="Whether control matters more than focus.", **changes):
    premises = {"x_premise": "The first weighs more.", "y_premise": "The second weighs more."}
    return {"text": text, "type": type, **premises, "load_bearing": True} | changes


def mapping(*divergences, opposed=False, shared_core="Billing must be right, and card data stays with a processor."):
    return {"shared_core": shared_core, "divergences": list(divergences), "opposed": opposed}


def finding(text, **changes):
    return {"measure": None, "x_wins_if": None, "y_wins_if": None, "finding": text, "exact": False} | changes


def experiment(sql=None, x=(">", 0.2), y=("<", 0.1), text="Take the share of invoices with custom terms."):
    conditions = {"x_wins_if": {"op": x[0], "value": x[1]}, "y_wins_if": {"op": y[0], "value": y[1]}}
    return finding(text, measure=sql and {"language": "sql", "code": sql}, **conditions)


def steelman(strongest_when="Its premise about the pace of pricing changes holds."):
    return {
        "strongest_when": strongest_when,
        "lost_if_dropped": "A clear view of where the team's time should go.",
        "failure_without": "A year spent on the wrong thing.",
        "still_incompatible": "Only one party can own the pricing logic.",
    }


def review(faithful=True, misrepresented=""):
    return {"faithful": faithful, "misrepresented": misrepresented}


def attempt(**changes):
    return {
        "mechanism": "Buy while custom terms are under a fifth of invoices; past that, build the rating step alone.",
        "conserves_x": "Its account of what the team should own.",
        "conserves_y": "Its account of what upkeep costs.",
        "new_element": "A seam between rating and invoicing.",
        "selects_x_when": "Custom terms pass a fifth of invoices",
        "selects_y_when": "Nearly all customers are on list prices",
        "differs_from_average_when": "At 6% custom terms it builds nothing, where a compromise builds half",
        "fails_if": "Vendor workarounds cost over an engineer's month a quarter below the threshold.",
        "cause": "The cost of workarounds grows with custom terms, while upkeep is fixed.",
        "for_this_case": "Buy now, and count custom terms every quarter.",
    } | changes


def audit(*failing, evidence="It names a threshold that can be counted.", **changes):
    def judged(name):
        return {"passed": name not in failing, "evidence": evidence}

    return {
        "tests": {name: judged(name) for name in TESTS},
        "causal": judged("causal"),
        "irreducible_axis": "Control against focus.",
        "x_right_when": "Pricing is the product",
        "y_right_when": "Pricing is plumbing",
        "decided_for_this_case": None,
    } | changes


def script_lift(server, replies=None):
    """A lift that passes at once, on one normative divergence. `replies`, by role, take the place of its own."""
    usual = {
        "contract": contract(),
        "solver-a": solution(BUILD),
        "solver-b": solution(BUY),
        "mapper": mapping(divergence()),
        "steelman-*": steelman(),
        "review-*": review(),
        "repair-*": steelman("Read fairly, its premise holds for most young firms."),
        "rereview-*": review(),
        "architect-*": attempt(),
        "audit-*": audit(),
    }
    for script in (usual, replies or {}):
        server.script({f"lift/{role}": reply for role, reply in script.items()})


EVERY_TURN = {
    "mapper": mapping(
        divergence(),
        divergence("semantic", "Whether billing includes taking the payment."),
        divergence("empirical", "How many invoices carry custom terms."),
        divergence("causal", "Whether owning the code speeds up pricing changes."),
        divergence("uncertainty", "How far to trust the vendor's roadmap.", load_bearing=False),
    ),
    "arbiter-d2": finding("Billing means rating and invoicing; both leave payment to a processor."),
    "arbiter-d3": experiment(CUSTOM_SHARE),
    "arbiter-d4": experiment(None, (">", 10), ("<=", 10), "Make one pricing change on a vendor's trial; count days."),
    "review-a": review(False, "It leaves out the cost of waiting on a vendor."),
    "architect-r1": attempt(mechanism="Build some of it and buy the rest, as seems best."),
    "audit-r1": audit("discrimination", "non_vacuity", evidence="'As seems best' is no condition."),
}


def arrange(server, folder):
    """A full lift: a term fixed, one experiment run and one deferred, a repair, and a second attempt that passes."""
    invoices = Path(folder, "invoices.csv")
    invoices.write_text(INVOICES)
    script_lift(server, EVERY_TURN)
    return ["lift", QUESTION, "--corpus", str(invoices)]


def report(result):
    return Path(result["report"]).read_text()
