import json

from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.report.prose import partial_lines, reply_lines
from tests.support.debates import critic, point

REPLY = critic(point('Café 😀 "quoted"\nand a \\ too.', quote="the plan"), O1="maintain")


def words(lines):
    return " ".join(f"{line.label} {line.text}" for line in lines)


def test_a_reply_reads_as_prose_at_every_length_and_never_shrinks_to_nothing():
    for raw in (json.dumps(REPLY), f"```json\n{json.dumps(REPLY, ensure_ascii=False, indent=1)}\n```"):
        shown = [words(partial_lines(raw[:end])) for end in range(len(raw) + 1)]
        assert not any(mark in text for text in shown for mark in ("{", '":', "```"))
        begun = next(index for index, text in enumerate(shown) if "O1 maintain" in text)
        assert all("O1 maintain" in text for text in shown[begun:])
        assert shown[-1] == words(reply_lines(REPLY))


def test_reasoning_is_not_shown():
    assert "secret" not in words(partial_lines("<think>secret"))
    assert partial_lines(f"secret</think>{json.dumps(REPLY)}") == reply_lines(REPLY)


@given(st.text() | st.text('{}[]":,\\u1dé e-'), st.integers(0, 200))
def test_any_text_gives_lines(noise, at):
    assert all(isinstance(line.text, str) for line in partial_lines(json.dumps(REPLY)[:at] + noise))
