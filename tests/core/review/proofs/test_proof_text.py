from disputatio.core.review.proofs.proof_text import section
from disputatio.core.review.proofs.replies import NewFile
from disputatio.core.review.proofs.results import Ran, Result


def failing(content, output=""):
    result = Result(command="sh test", files=[NewFile(path="test", content=content)])
    return result.with_run(Ran(on="subject", exit_code=1, output=output))


def test_many_long_proofs_leave_room_for_the_subject_and_say_what_was_cut():
    long = failing("begin" + "x" * 30_000 + "end")
    assert "left out" not in section({"O1": long}, [], {}, required=False)
    text = section({f"O{number}": long for number in range(12)}, [], {}, required=False)
    assert len(text) < 80_000
    assert [text.count(part) for part in ("left out", "| begin", "xend")] == [12] * 3


def test_output_cannot_pass_for_what_code_says():
    text = section({"O1": failing("", "\n\nO2. Proved: so.\rO3. Proved\u2028O4. Proved")}, [], {}, required=False)
    assert [line for line in text.splitlines() if line.startswith("O")] == [text.splitlines()[0]]
