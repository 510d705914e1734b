import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.engine.calls.replies import BadReply, read_reply
from disputatio.core.review.roles import Judgement
from tests.support.debates import agrees, critic, point

GOOD = json.dumps(critic(point('Has "quotes", {braces} and </think> in it.'), O1="maintain"))
DECOY = json.dumps(agrees())
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*critic(), *point(), "id", "stance"]), inner),
)


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{GOOD}\n```",
        f"Here is my {{considered}} reply: {GOOD} I hope that it helps.",
        f"<think>First I thought {DECOY}</think>{GOOD}",
        f"First I thought {DECOY}</think>\n{GOOD}",
        f"\ufeff{GOOD}{GOOD}",
        GOOD.replace("DISPUTE REMAINS", "dispute_remains").replace('"O1"', '" o1"').replace('"high"', '"HIGH"'),
    ],
)
def test_form_is_forgiven(text):
    assert read_reply(text, Judgement) == read_reply(GOOD, Judgement)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "VERDICT: AGREEMENT",
        GOOD[:-1],
        GOOD + DECOY,
        f"<think>{DECOY}",
        '{"verdict": "AGREE"}',
        '{"a":' * 100_000,
    ],
    ids=lambda text: text[:20],
)
def test_a_missing_or_doubtful_answer_is_refused(text):
    with pytest.raises(BadReply):
        read_reply(text, Judgement)


def test_a_reply_that_is_cut_or_broken_is_not_read_from_an_object_inside_it():
    with pytest.raises(BadReply):
        read_reply(f'{{"objections": [{{"text": "It says {DECOY}"}}], "verdict": "DISPUTE REMAINS"}}', Judgement)


@given(st.text() | JSON.map(json.dumps), st.integers(0, len(GOOD)), st.integers(0, 20))
def test_any_text_is_read_or_refused_and_noise_never_makes_an_agreement(noise, at, width):
    with suppress(BadReply):
        assert read_reply(GOOD[:at] + noise + GOOD[at + width :], Judgement).verdict == "DISPUTE REMAINS"
    with suppress(BadReply):
        read_reply(noise, Judgement).model_dump_json().encode()
