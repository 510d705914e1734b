import pytest

from tests.support.repositories import commit, git, start

APP = "def mean(values):\n    return sum(values) / len(values)\n\n\ndef top(values):\n    return max(values)\n"


@pytest.fixture
def branch(write):
    """`main`, and the branch `topic`, which changes two files."""
    start()
    write({"app.py": APP, "notes.md": "Lists may be empty.\n", "util.py": "LIMIT = 1\n"})
    commit("Start")
    git("switch", "-c", "topic")
    write({"app.py": APP.replace("max(values)", "sorted(values)[0]"), "util.py": "LIMIT = 2\n"})
    commit("Sort the values")


@pytest.fixture
def review(server, cli, branch):
    """Runs `review` with these replies by role, and gives its result with the roles that were called."""

    def run(replies, *flags, command=("review", "--no-prove")):
        server.requests.clear()
        server.script({f"debate/{role}": reply for role, reply in ({"exploration*": {"notes": ""}} | replies).items()})
        done = cli(*command, *flags, "--json")
        return done.json | {"calls": [role.partition("/")[2] for role in server.roles()], "err": done.err}

    return run
