import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.methods.lift.anonymity import REMOVED, Veil
from disputatio.core.methods.lift.replies import Ruling
from tests.support import lifts

VENDORS = [["anthropic:claude-opus-5-5", "anthropic", "claude-opus-5-5"], ["openai:gpt-6.2-sol", "gpt-6.2-sol"]]
ABOUT_BOTH = "Should we build on Anthropic's API or OpenAI's?"


@pytest.mark.parametrize("subject", ["Build or buy?", ABOUT_BOTH])
@pytest.mark.parametrize(
    ("written", "left"),
    [
        ("As Claude, I would buy.", "I would buy."),
        ("As Claude, made by Anthropic, I would buy.", "I would buy."),
        ("As Claude (Anthropic) I would buy.", "I would buy."),
        ("As an AI developed by OpenAI, I would buy.", "I would buy."),
        ("As an OpenAI model, I would buy.", "I would buy."),
        ("Speaking as Anthropic's Claude Opus 5.5, I would buy.", "I would buy."),
        ("Well, as ChatGPT I would buy.", "Well, I would buy."),
        ("I, GPT-6.2, would buy.", "I would buy."),
        ("I am Claude, an AI assistant made by Anthropic. Buy.", "Buy."),
        ("I'm ChatGPT and I would buy.", "I would buy."),
        ("I was trained by Google. Buy.", "Buy."),
        ("Buy. — Claude", "Buy."),
        ("Buy, says my maker OpenAI.", f"Buy, says {REMOVED}."),
        ("Anthropic, who trained me, would buy.", f"{REMOVED}, who trained me, would buy."),
        ("Signed, openai:gpt-6.2-sol.", f"Signed, {REMOVED}."),
        ("I am Claude.", REMOVED),
    ],
)
def test_a_self_reference_goes_whatever_the_subject(written, left, subject):
    assert Veil(VENDORS, subject).text(written) == left


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        (ABOUT_BOTH, "Anthropic's API is dearer, and models such as Claude, or GPT-5, differ."),
        ("Should we leave OpenAI?", "Stay with OpenAI: ChatGPT is what staff know."),
        ("Which LLM should we use?", "Use Claude for code and GPT-5 for support."),
        ("Build or buy?", "Host it at Google, and use Gemini for the scans."),
        ("Build or buy?", "A philanthropic buyer in Egypt. As a model of costs, it holds. I am sure."),
    ],
)
def test_a_name_that_is_no_sign_of_the_author_stays(subject, text):
    assert Veil(VENDORS, subject).text(text) == text


def test_only_the_vendor_in_question_stays():
    left = Veil(VENDORS, "Should we leave OpenAI?").text("Anthropic's advice is to stay with OpenAI.")
    assert left == f"{REMOVED}'s advice is to stay with OpenAI."


def test_a_file_keeps_the_vendor_that_it_names_and_no_other():
    veil = Veil(VENDORS, "Build or buy?", "Our LLM bill goes to OpenAI.")
    assert veil.text("Anthropic's advice: cut the OpenAI bill.") == f"{REMOVED}'s advice: cut the OpenAI bill."


def test_a_party_of_unknown_make_may_be_any_model_and_its_name_may_be_a_word():
    veil = Veil([["chat:fast", "fast"], ["chat:house-7b", "house-7b"], ["chat:zephyr", "zephyr"]], "Build or buy?")
    assert veil.text("As fast, I say: buy fast.") == "I say: buy fast."
    assert veil.text("Qwen3, Zephyr, house-7b.") == f"{REMOVED}, {REMOVED}, {REMOVED}."


def test_the_code_of_a_measure_is_left_to_run():
    sql = "SELECT count(*) FROM records WHERE vendor = 'OpenAI'"
    ruling = Veil(VENDORS, "").reply(Ruling.model_validate(lifts.experiment(sql, text="As Claude, I count.")))
    assert (ruling.finding, ruling.measure.code) == ("I count.", sql)


WORDS = ["Claude", "ANTHROPIC", "GPT-5", "OpenAI's", "As", "I am", "I,", "made by", "an AI", "buy", ",", ".", "(", "\n"]


@given(st.lists(st.sampled_from(WORDS), max_size=12))
def test_no_name_of_a_seated_maker_survives(words):
    assert not re.search("claude|anthropic|gpt|openai", Veil(VENDORS, "").text(" ".join(words)), re.IGNORECASE)


def test_a_long_run_of_names_takes_no_long_time():
    began = time.process_time()
    Veil(VENDORS, ABOUT_BOTH).text("As Claude 1 1 1 1 GPT 2 2 2 2 by Anthropic 3 3 3 an AI " * 1000)
    assert time.process_time() - began < 3
