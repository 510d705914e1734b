"""Each solution is restated by the other seat, and its own seat says whether that was faithful."""

from dataclasses import dataclass

from disputatio.core.engine.blocks import Block, Paragraph
from disputatio.core.engine.roles import Role
from disputatio.core.methods.lift.dossier import Dossier, as_pairs, as_section, pairs
from disputatio.core.methods.lift.replies import Review, Steelman
from disputatio.core.methods.lift.roles import REPAIR, REREVIEW, REVIEW, STEELMAN
from disputatio.core.methods.lift.sealing import Rival, Rivals

_ORDER = {"X": 62, "Y": 63}


@dataclass(frozen=True)
class Preserved:
    label: str
    steelman: Steelman
    certified: bool
    complaint: str

    @property
    def section(self) -> str:
        standing = "certified as faithful" if self.certified else "NOT certified, even after a repair"
        complaint = f"\nWhat it still misrepresents: {self.complaint}" if self.complaint else ""
        return f"Steelman of {self.label} ({standing})\n{as_section(self.steelman)}{complaint}"


async def preserve(dossier: Dossier, rivals: Rivals) -> list[Preserved]:
    """The two handshakes share nothing, so neither waits for the other."""
    preserved = await dossier.run.together(*(_shake_hands(dossier, rival) for rival in rivals))
    dossier.sections["preservation"] = "\n\n".join(one.section for one in preserved)
    dossier.run.detail(certified={one.label: one.certified for one in preserved})
    return preserved


async def _shake_hands(dossier: Dossier, rival: Rival) -> Preserved:
    opponent = "b" if rival.seat == "a" else "a"

    def show(steelman: Steelman, standing: str, complaint: str = "") -> None:
        blocks: list[Block] = [Paragraph(text=standing), as_pairs(steelman)]
        if complaint:
            blocks.append(pairs({"Misrepresented": complaint}))
        dossier.run.publish(f"steelman-{rival.label}", f"Steelman of {rival.label}", *blocks, order=_ORDER[rival.label])

    async def review(role: Role[Review], steelman: Steelman) -> Review:
        show(steelman, "Not yet reviewed.")
        own = {"solution": as_section(rival.solution), "steelman": as_section(steelman)}
        return await dossier.ask(role, rival.seat, own)

    steelman = await dossier.ask(STEELMAN, opponent, facts={"label": rival.label})
    verdict = await review(REVIEW, steelman)
    repaired = not verdict.faithful
    if repaired:
        show(steelman, "Refused as unfaithful, and not yet repaired.", verdict.misrepresented)
        own = {"steelman": as_section(steelman), "review": verdict.misrepresented or "Refused, with no reason given."}
        steelman = await dossier.ask(REPAIR, opponent, own, facts={"label": rival.label})
        verdict = await review(REREVIEW, steelman)

    complaint = "" if verdict.faithful else verdict.misrepresented
    certified = "Certified as faithful, after one repair" if repaired else "Certified as faithful"
    standing = certified if verdict.faithful else "Uncertified: refused again after its one repair"
    show(steelman, f"{standing}.", complaint)
    dossier.run.say(f"Steelman of {rival.label}: {standing[0].lower()}{standing[1:]}")
    return Preserved(rival.label, steelman, verdict.faithful, complaint)
