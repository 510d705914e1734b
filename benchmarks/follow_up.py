"""How many calls a review makes, and how much less a follow-up sends."""

from pathlib import Path

from benchmarks.rows import Row
from benchmarks.scratch import scratch_project
from tests.support import proofs, repositories
from tests.support.debates import agrees, critic, lead, point
from tests.support.product import cli

FILES, LINES = 100, 20


def _branch(base: dict[str, str], head: dict[str, str]) -> None:
    repositories.start()
    for files in (base, head):
        for name, text in files.items():
            Path(name).write_text(text)
        repositories.commit()
        repositories.git("switch", "-C", "topic")


def _calls(what: str, made: int, most: int) -> Row:
    return Row(what, f"{made} calls", "", str(most), made <= most)


def _conceded() -> list[Row]:
    with scratch_project() as (server, _):
        _branch({"lib.sh": proofs.BEFORE}, {"lib.sh": proofs.AFTER})
        proved = (proofs.proof(f"double {n}", 2 * n, [proofs.MEND_DOUBLE]) for n in (1, 2, 3))
        findings = (proofs.finding(proof, f"Flaw {n}.") for n, proof in enumerate(proved))
        server.script({"*/critic-r1": critic(*findings), "*/lead-r1": lead(O1="concede", O2="concede", O3="concede")})
        first, again = (cli("review", "--json").json for _ in range(2))
        assert [entry["proof"]["status"] for entry in again["ledger"]] == ["proved"] * 3
        return [
            _calls("A review whose three proved findings are conceded", first["usage"]["calls"], 2),
            _calls("The same branch again, unchanged", again["usage"]["calls"], 0),
        ]


def _stuck() -> Row:
    with scratch_project() as (server, _):
        _branch({"lib.sh": proofs.BEFORE}, {"lib.sh": proofs.AFTER})
        maintained, rebutted = critic(O1="maintain", moved=False), lead(O1="rebut", moved=False)
        server.script({"*/critic-r1": critic(point()), "*/critic-*": maintained, "*/lead-*": rebutted})
        return _calls("A review with one stuck point", cli("review", "--json").json["usage"]["calls"], 4)


def _one_file() -> Row:
    def files(version: str) -> dict[str, str]:
        return {
            f"m{n}.py": "".join(f"{version}_{n}_{line} = compute({line})\n" for line in range(LINES))
            for n in range(FILES)
        }

    with scratch_project() as (server, _):
        _branch(files("old"), files("new"))
        server.script({"*/critic-*": agrees()})
        sent = []
        for _ in range(2):
            server.requests.clear()
            assert cli("review").code == 0
            sent.append(sum(len(request.text) for request in server.requests))
            Path("m7.py").write_text("changed = 1\n")
    what, share = f"Input of a review after one file of {FILES} changed", sent[1] / sent[0]
    return Row(what, f"{sent[1]:,} characters ({share:.0%})", f"{sent[0]:,} the first time", "under 20%", share < 0.2)


def measure() -> list[Row]:
    return [*_conceded(), _stuck(), _one_file()]
