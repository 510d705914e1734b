import subprocess

import pytest


class Repo:
    def __init__(self, path):
        self.path = path

    def git(self, *arguments):
        who = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        done = subprocess.run(["git", *who, *arguments], cwd=self.path, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-m", "Change")


@pytest.fixture
def repo(project):
    """`main`, and a branch that changes src/pay.py."""
    made = Repo(project)
    made.git("init", "-b", "main")
    made.commit(
        {
            "src/pay.py": "def pay(total):\n    return total\n",
            "src/tax.py": "RATE = 0.2\n",
            "docs/notes.md": "Refunds are rare.\n",
            ".gitignore": ".env\n",
            ".env": "TOKEN=hunter2\n",
        }
    )
    made.git("switch", "-c", "work")
    made.commit(
        {"src/pay.py": "def pay(total):\n    return total * 2\n", "uv.lock": "LOCKED\n", "logo.png": b"\x89PNG\0\0"}
    )
    return made


@pytest.fixture
def review(server, cli, repo):
    """Reviews the branch, with these replies by role."""

    def run(replies, *flags):
        server.requests.clear()
        server.script({f"debate/{role}": reply for role, reply in ({"exploration*": {"notes": ""}} | replies).items()})
        return cli("debate", "--diff", "main...HEAD", *flags, "--json")

    return run
