"""A small project in shell, whose last commit has two flaws, and what the parties say of it."""

from tests.support.debates import agrees, critic, point
from tests.support.sandboxes import commit, need_sandbox

BEFORE = "add() { echo $(($1 + $2)); }\nnegate() { echo $((0 - $1)); }\n"
AFTER = "add() { echo $(($1 + $2)); }\nnegate() { echo $((1 - $1)); }\ndouble() { echo $(($1 * 3)); }\n"
CHECK = "sh check.sh"

MEND_DOUBLE = {"path": "lib.sh", "old": "$1 * 3", "new": "$1 * 2"}
MEND_NEGATE = {"path": "lib.sh", "old": "1 - $1", "new": "0 - $1"}
BREAK_ADD = {"path": "lib.sh", "old": "$1 + $2", "new": "$1 - $2"}


def expects(call, answer):
    return f'. ./lib.sh\ngot=$({call})\necho "{call} gave $got"\n[ "$got" = {answer} ]\n'


def proof(call="double 2", answer=4, fix=(), **changes):
    path = f"tests/{call.split()[0]}.sh"
    files = [{"path": path, "content": expects(call, answer)}]
    return {"files": files, "command": f"sh {path}", "fix": list(fix), **changes}


def finding(proof=None, text="double triples.", **more):
    return point(text, **{"quote": "$1 * 3", "citation": "lib.sh:3", "proof": proof, **more})


def ruled(*edits, **rulings):
    """`ruled(("O1", MEND_DOUBLE), O1="concede")`"""
    return {
        "rulings": [{"id": id, "ruling": ruling, "reason": "So it is."} for id, ruling in rulings.items()],
        "edits": [edit | {"objection": id} for id, edit in edits],
    }


def make_project(folder):
    need_sandbox()
    commit(folder, {"lib.sh": BEFORE, "check.sh": expects("add 2 1", 3)})
    commit(folder, {"lib.sh": AFTER})


REPLIES = {
    "debate/critic-r1": critic(
        finding(proof(fix=[MEND_DOUBLE])),
        finding(proof("add 1 1", 2), "add is wrong."),
        finding(proof(command="no-such-program"), "double is untested."),
    ),
    "debate/critic-proof": {"proof": proof()},
    "debate/lead-r1": ruled(("O3", MEND_DOUBLE), O1="concede", O2="rebut", O3="concede"),
    "debate/critic-r2": agrees(O2="withdraw"),
}


def arrange(server, folder):
    """Every kind of step: a check, proofs side by side, a hand-back, and the lead's edits as a control."""
    if not (folder / ".git").exists():
        make_project(folder)
    server.script(REPLIES)
    return ["debate", "--diff", "HEAD~1..HEAD", "--check", CHECK, "--max-rounds", "2"]
