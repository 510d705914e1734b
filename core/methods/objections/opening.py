"""The roles that all three exchanges have, and how a subject gets onto the desk."""

from disputatio.core.evidence.reading import reading_tools
from disputatio.core.methods.objections.case import Case
from disputatio.core.methods.objections.desk import Desk, subject_section
from disputatio.core.methods.objections.floor import OnFailure
from disputatio.core.methods.objections.replies import Defence, Opening
from disputatio.core.run.roles import READING, RECALLED, Role
from disputatio.core.run.run import Run

CONTEXT = ("topic", "charge", RECALLED, "material", "subject")
STATE = ("ledger", "edits_that_failed")

OPENING = Role("opening", "a", Opening, ("topic", RECALLED, "material"), tools=READING, template="objections/opening")
LEAD = Role("lead", "a", Defence, (*CONTEXT, *STATE), stable=len(CONTEXT), tools=READING)


def known_sections(case: Case) -> dict[str, str]:
    subject = subject_section(case, case.subject.files)
    return {"topic": case.topic, "charge": case.charge, "material": case.material.section, "subject": subject}


async def lay_out(run: Run, case: Case, on_failure: OnFailure | None = None) -> Desk:
    """With a topic and no document, the lead's honest first answer becomes the subject."""
    position = ""
    if case.topic:
        async with run.phase("opening", "Opening", pause=False):
            sections = {"topic": case.topic, "material": case.material.section}
            tools = reading_tools(Desk(run, case)) if case.reads else ()
            reply = await run.ask(
                OPENING, sections, tools=tools, files=list(case.material.files), on_failure=on_failure
            )
            position = reply.position
            run.say(f"Opening position: {position}")
    desk = Desk(run, case, position)
    desk.publish()
    return desk
