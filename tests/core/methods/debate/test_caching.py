"""Edits leave the start of a long prompt as it was."""

from tests.support.debates import agrees, critic, edit, entries, lead, point

TEXT = "".join(f"Step {number} of the plan is to be carried out with care.\n" for number in range(300))


def rounds(server, cli, project, change):
    (project / "plan.md").write_text(TEXT)
    server.script(
        {
            "debate/critic-r1": critic(point()),
            "debate/lead-r1": lead(change, O1="concede"),
            "debate/critic-r2": critic(point(quote="Leap 7"), point(quote="Step 7 of"), O1="satisfied"),
            "debate/lead-r2": lead(edit("Leap 7", "Jump 7"), O2="concede", O3="rebut"),
            "debate/critic-r3": agrees(O2="satisfied", O3="withdraw"),
        }
    )
    result = cli("debate", "plan.md", "--json").json
    assert entries(result, "line") == {"O1": None, "O2": 8, "O3": None}
    return [request.text for request in server.requests if "critic" in request.role]


def test_a_small_edit_comes_after_the_first_text_and_quotes_follow_the_current_one(server, cli, project):
    prompts = rounds(server, cli, project, edit("Step 7 ", "Leap 7 "))
    assert len({prompt[: prompt.index(TEXT)] for prompt in prompts}) == 1
    assert "+Jump 7" in prompts[2] and "+Leap 7" not in prompts[2]


def test_after_a_large_edit_the_text_is_shown_afresh(server, cli, project):
    half = TEXT[: TEXT.index("Step 150")]
    prompts = rounds(server, cli, project, edit(half, half.replace("Step", "Leap")))
    assert "Step 8 " not in prompts[1]
    assert prompts[2].startswith(prompts[1][: prompts[1].index("Step 299")])
