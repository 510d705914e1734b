"""How the `claims` commands print."""

from collections.abc import Sequence

from disputatio.cli import output
from disputatio.core.base.plain import counted, one_line
from disputatio.core.claims import wording
from disputatio.core.claims.model import Added, Answer, Claim, Domain, Imported, Record, to_json
from disputatio.core.claims.words import key

_TRUTHS = {1: "1 (stands)", 0: "0 (undecided)", -1: "-1 (held)"}


def emit(value: object, text: str, as_json: bool) -> None:
    output.result(to_json(value, indent=2) if as_json else text)


def _advise(records: Sequence[Record]) -> None:
    for step in filter(None, map(wording.next_step, records)):
        output.tell(step)


def record(shown: Record, as_json: bool, *, history: bool = False) -> None:
    lines = [wording.record_text(shown)]
    if history:
        impact = shown.impact
        lines.append(f"  Scope {impact.scope:g}, reversibility {impact.reversibility:g}, stakes {impact.stakes:g}")
        events = [(shown.detected_at, "detected", ""), *((n.at, n.event, n.text) for n in shown.history)]
        lines += [
            f"  {one_line(at[:19])}  {one_line(f'{event}: {text}' if text else event)}" for at, event, text in events
        ]
        if shown.next_step:
            lines.append(f"  Next: {shown.next_step.command}")
    emit(shown, "\n".join(lines), as_json)
    _advise([shown])


def added(results: Sequence[Added], value: object, verb: str, as_json: bool) -> None:
    records = {found.id: found for result in results for found in result.contradictions}
    lines = [f"{verb} {result.claim}{'' if result.checked else ', unchecked'}." for result in results]
    emit(value, "\n".join([*lines, *map(wording.record_text, records.values())]) or "No claim was checked.", as_json)
    _advise(list(records.values()))


def claims(found: Sequence[Claim], as_json: bool) -> None:
    emit(found, "\n".join(map(wording.claim_text, found)) or "No claim was found.", as_json)


def domains_text(domains: Sequence[Domain]) -> str:
    if not domains:
        return "The register is empty. `disputatio claims add STATEMENT` starts it."
    rows = [
        (one_line(d.domain, 40) or "(none)", f"{d.claims:,}", f"{d.coherence:.0%}", f"{d.delta:.2f}", f"{d.energy:.2f}")
        for d in domains
    ]
    table = output.table([("DOMAIN", "CLAIMS", "UNCONTESTED", "δ", "ENERGY"), *rows])
    return f"{table}\nEnergy is a hint at where a lift may pay, and no more."


def _next(listed: Record) -> str:
    return f"claims {listed.next_step.act} {listed.id}" if listed.next_step else ""


def listing(records: Sequence[Record], domains: Sequence[Domain], as_json: bool) -> None:
    if as_json:
        energy = {key(domain.domain): domain.energy for domain in domains}
        rows = [vars(r) | {"domain": r.domains[0], "energy": energy[key(r.domains[0])]} for r in records]
        output.result(to_json(rows, indent=2))
        return
    lines = [
        (r.id, f"{r.impact.composite:.2f}", r.level, r.status, r.strategy, _next(r), wording.subject(r, 60))
        for r in records
    ]
    table = output.table([("ID", "δ", "LEVEL", "STATUS", "STRATEGY", "NEXT", "ABOUT"), *lines])
    output.result(f"{table if records else 'No contradictions.'}\n\n{domains_text(domains)}")


def answer(given: Answer, as_json: bool) -> None:
    lines = [] if given.value is None else [one_line(given.value)]
    about = f" ({given.contradiction})" if given.contradiction else ""
    lines.append(f"Truth {_TRUTHS[given.truth]}. {one_line(given.reason)}{about}")
    lines += [wording.claim_text(claim, "  ") for claim in given.claims]
    if given.contexts:
        lines += ["Known contexts, for --context:", *(f"  {one_line(context)}" for context in given.contexts)]
    emit(given, "\n".join(lines), as_json)


def imported(report: Imported, as_json: bool) -> None:
    text = (
        f"Added {counted(report.added, 'claim')}; {report.known:,} already in the register. "
        f"{counted(len(report.contradictions), 'contradiction')} opened or changed."
    )
    emit(report, text, as_json)
    if report.ignored_columns:
        output.tell(f"warning: these columns were not read: {one_line(', '.join(report.ignored_columns), 300)}")
    if report.unchecked:
        output.tell(f"{counted(report.unchecked, 'claim')} in free text: unchecked until `disputatio claims check`.")
