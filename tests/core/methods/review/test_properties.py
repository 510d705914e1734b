"""Seeded random changes and histories, through the whole command."""

import json
import random
import re
from pathlib import Path

import pytest

from tests.support.debates import agrees, answer_all, critic, edit, lead, point, rule_all
from tests.support.repositories import KEY, KEY_LINES, TOKEN, commit, git


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, slow))]


OWN_KEY = "plain-words-of-no-form-41"
SECRETS = [
    (f'client = Client("{TOKEN}", verify=False)', TOKEN),
    ('url = "postgres://app:Gannet#9x@db/x"', "Gannet#9x"),
    ('password = "Gannet9xQ2"', "Gannet9xQ2"),
    (f"# use {OWN_KEY} here", OWN_KEY),
    (KEY.strip(), KEY_LINES[-2]),
]
ORDINARY = 'password = read_password(user, "prompt")'


@pytest.mark.parametrize("seed", seeds(4, 20))
def test_a_planted_secret_is_in_no_request_export_or_stream(seed, branch, server, cli, write, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setenv("DEPLOY_API_KEY", OWN_KEY)
    planted, secret = SECRETS[seed % len(SECRETS)]
    lines = [f"step_{n} = {n}" for n in range(6)]
    at = chance.randrange(1, 5)
    lines[at:at] = chance.sample([planted, "retries = 0"], 2)
    write({"job.py": "\n".join([*lines, ORDINARY, ""])})
    subject = chance.choice([("review", "--no-prove"), ("debate", "job.py")])
    mends = [edit("retries = 0", "retries = 3", "job.py"), edit(f"step_{at - 1} =", "first =", "job.py")]
    mends += [edit("verify=False", "verify=True", "job.py")] * ("verify" in planted)
    found = critic(point("It never retries.", quote="retries = 0", citation="job.py"))
    server.script({"debate/critic-r1": found, "debate/lead-r1": lead(*mends, O1="concede")})
    said = [cli(*subject, "--max-rounds", 1, "--events", "--json"), cli("show", "last", "--full")]
    said += [cli("export", "last", "--format", form) for form in ("md", "html", "json", "comment", "github", "sarif")]
    said += [cli("object", "last", "Look.", "--at", f"job.py:{at + 1}-{at + 2}", "--json")]
    said += [cli("dismiss", "last", "O1", "O2", "--why", "No.", "--share", "--json"), cli("reopen", "last", "O1")]
    kept = Path(json.loads(said[0].out.splitlines()[-1])["report"]).read_text() + Path(".disputatio.toml").read_text()
    assert [done.code for done in said[1:]] == [0] * 10
    for text in (kept, *(request.text for request in server.requests), *(done.out + done.err for done in said)):
        assert secret not in text
    assert ORDINARY in server.requests[0].text
    assert cli("apply", "last").code == 0
    assert secret in Path("job.py").read_text() and "retries = 3" in Path("job.py").read_text()


FILES = {
    ".docker/entrypoint.sh": "run {}\n",
    ".github/workflows/issue-lock.yml": "run: {}\n",
    ".github/workflows/secrets.yml": "run: {}\n",
    "gen.py": "# auto-generated\n" + "x = 1\n" * 20_000 + "{}()\n",
    "fast.so": "\x7fELF\0\0{}",
    "ci.sh": "true https://ci:x&{}&y@host\n",
    "nul.py": "{}()\n\0",
    "plain.py": "{}()\n",
    ".envrc": "{}\n",
}


@pytest.mark.parametrize("seed", seeds(6, 30))
def test_it_exits_0_only_if_every_line_that_may_be_code_was_seen_or_excluded(seed, review, server, write):
    chance = random.Random(seed)
    names = chance.sample(sorted(FILES), chance.randint(1, 3))
    marks = {name: f"marker{number}" for number, name in enumerate(names)}
    write({name: FILES[name].format(mark) for name, mark in marks.items()})
    commit()
    excluded = [name for name in names if chance.random() < 0.3]
    flags = [f"--exclude={name}" for name in excluded] + chance.choice([[], ["--binding"], ["--part-size=100"]])
    result = review({"critic-*": agrees()}, *flags)
    sent = "".join(request.text for request in server.requests if "critic" in request.role)
    assert (result["exit_code"] == 0) == all(mark in sent for name, mark in marks.items() if name not in excluded)


class History:
    """A user who commits, rebases, switches and decides at random, and a critic who objects to each line with BUG."""

    def __init__(self, seed, review, cli, server):
        self.chance, self._review, self._cli, self._server = random.Random(seed), review, cli, server
        self.numbers = iter(range(1000))
        self.shown = set()  # the lines that a critic has had
        self.standing = {}  # for each branch, the texts of what its last review left unsettled
        self.dismissed = set()
        self.last = None

    @property
    def branch(self):
        return git("branch", "--show-current")

    def edit(self):
        path = Path(f"f{self.chance.randrange(3)}.py")
        with path.open("a") as file:
            file.write(f"line{next(self.numbers)} = {self.chance.choice(['BUG', 'BUG', 'fine'])}\n")
        if self.chance.random() < 0.7:
            commit()

    def rebase(self):
        commit()
        here = self.branch
        git("switch", "main")
        Path(f"main{next(self.numbers)}.txt").write_text("New.\n")
        commit()
        git("switch", here)
        git("rebase", "main")

    def switch(self):
        commit()
        git("switch", "side" if self.branch == "topic" else "topic")

    def decide(self):
        if self.last and (ledger := self._cli("show", self.last[0], "--json").json["ledger"]):
            entry = self.chance.choice(ledger)
            if entry["status"] == "dismissed":
                assert self._cli("reopen", self.last[0], entry["id"]).code == 0
                self.dismissed.discard(entry["text"])
            else:
                assert self._cli("dismiss", self.last[0], entry["id"], "--why", "Meant.").code == 0
                self.dismissed.add(entry["text"])

    def criticise(self, request):
        subject = re.search(r"<subject-\w+>(.*?)</subject-", request.text, re.S)[1]
        lines = re.findall(r"(?m)^\+(line\d+ = \w+)", subject)
        self.shown.update(lines)
        kinds = ("is wrong", "is slow")[: self.chance.randint(1, 2)]  # two points on one line
        points = [point(f"{line} {kind}.", quote=line) for line in lines for kind in kinds if "BUG" in line]
        return answer_all("maintain", *points, verdict="DISPUTE REMAINS" if points else "AGREEMENT")(request)

    def review(self, *flags):
        replies = {"critic-*": self.criticise, "lead-*": rule_all("concede"), "recheck-*": rule_all("concede")}
        result = self._review(replies, *flags)
        assert result["status"] == "finished", result["error"]
        status = {entry["text"]: entry["status"] for entry in result["ledger"]}
        assert self.standing.get(self.branch, set()) <= status.keys(), "an unsettled finding was lost"
        assert {text for text in status if status[text] == "dismissed"} == self.dismissed & status.keys()
        assert set(status.values()) <= {"conceded", "dismissed", "open"}
        lines = {line for path in Path().glob("f?.py") for line in path.read_text().splitlines()}
        assert flags or lines <= self.shown, "a changed line was skipped that no critic had seen"
        assert flags or (result["exit_code"] == 0) == (set(status.values()) <= {"dismissed"})
        self.standing[self.branch] = {text for text in status if status[text] != "dismissed"}
        self.last = result["run"], self.branch

    def narrow(self):
        self.review("util.py")


@pytest.mark.parametrize("seed", seeds(2, 12))
def test_over_a_random_history_nothing_is_lost_silenced_or_skipped(seed, review, cli, server):
    git("branch", "side")
    history = History(seed, review, cli, server)
    moves = [history.edit] * 4 + [history.review] * 4 + [history.decide] * 2
    moves += [history.rebase, history.switch, history.narrow]
    for _ in range(24):
        history.chance.choice(moves)()
    history.review()
