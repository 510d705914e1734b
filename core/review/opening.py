"""The roles that all three exchanges have, and how the subject is set up."""

from disputatio.core.engine.roles import READING, RECALLED, Role
from disputatio.core.engine.run import Run
from disputatio.core.review.exchange import OnFailure
from disputatio.core.review.replies import Defence, Opening
from disputatio.core.review.subject.case import Case
from disputatio.core.review.subject.revised import EDITS, Subject, subject_section
from disputatio.core.review.subject.submitted import Submitted

CONTEXT = ("topic", "charge", RECALLED, "material", "subject")
STATE = (EDITS, "ledger", "edits_that_failed")

OPENING = Role("opening", "a", Opening, ("topic", RECALLED, "material"), tools=READING, template="objections/opening")
LEAD = Role("lead", "a", Defence, (*CONTEXT, *STATE), stable=len(CONTEXT), tools=READING)


def known_sections(case: Case) -> dict[str, str]:
    subject = subject_section(case, case.subject.files)
    return {"topic": case.topic, "charge": case.charge, "material": case.material.section, "subject": subject}


async def lay_out(run: Run, case: Case, on_failure: OnFailure | None = None) -> Subject:
    """With a topic and no document, the lead's honest first answer becomes the subject."""
    position = ""
    if case.topic:
        async with run.phase("opening", "Opening", pause=False):
            sections = {"topic": case.topic, "material": case.material.section}
            reply = await run.ask(
                OPENING,
                sections,
                tools=Subject(run, case).tools,
                files=list(case.material.files),
                on_failure=on_failure,
            )
            position = reply.position
            run.say(f"Opening position: {position}")
    kind = Submitted if case.as_submitted else Subject
    subject = kind(run, case, position)
    subject.publish()
    return subject
