from dataclasses import replace

import pytest

from disputatio.core.engine.calls.prompts import UndeclaredSection, build_prompt
from disputatio.core.methods.discuss.flow import PREFLIGHT
from tests.support import debates


def test_a_role_gets_only_the_sections_that_it_declares_and_the_stable_ones_first():
    role = replace(PREFLIGHT, sees=("subject", "ledger"))
    prompt = build_prompt("discuss", role, {"ledger": "LEDGER", "subject": "SUBJECT"}, {})
    assert ("SUBJECT" in prompt.stable, "LEDGER" in prompt.stable, "LEDGER" in prompt.text) == (True, False, True)
    with pytest.raises(UndeclaredSection, match="secret"):
        build_prompt("discuss", role, {"secret": "x"}, {})


@pytest.fixture
def own_critic(home):
    (home / "prompts" / "debate").mkdir(parents=True)
    return home / "prompts" / "debate" / "critic.md"


def test_the_users_own_prompt_overrides_the_packaged_one(server, cli, project, own_critic):
    own_critic.write_text("Be gentle.\n<!-- sections -->\nRound {{ round }} now.")
    cli(*debates.arrange(server, project), "--language", "Danish")
    assert all(words in server.requests[0].text for words in ("Be gentle.", "Round 1 now.", "in Danish"))


@pytest.mark.parametrize("template", ["{{ no_such_name }}", "{% if %}"])
def test_a_broken_prompt_of_the_users_is_named_before_any_call(server, cli, project, own_critic, template):
    own_critic.write_text(template)
    done = cli(*debates.arrange(server, project))
    assert (done.code, server.requests) == (2, [])
    assert "debate/critic.md" in done.err
