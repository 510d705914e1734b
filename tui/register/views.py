"""The register's entries, drawn: a row for the list, and passages for the one under the cursor."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import zip_longest

from rich.text import Text

from disputatio.core.base.plain import counted
from disputatio.core.claims import rules, wording
from disputatio.core.claims.model import Claim, Domain, Note, Record
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage, gap, hanging, heading, paragraphs, wrapped
from disputatio.tui.widgets.row_list import cell

Entry = Record | Claim | Domain

_DOT, _RULE = Text.assemble((" · ", styles.MUTED)), Text.assemble((" │ ", styles.MUTED))
_NARROWEST_SIDE = 22
_LONGEST = 2_000  # characters of one text in a column
_LATEST = 20  # of a side's evidence and restatements
_SIDE_STYLES = (styles.LEAD, styles.CRITIC, styles.ACCENT)
_MEANING = {
    "critical": "It waits for you. No run starts or continues in this project, except one on it, until you resolve it.",
    "high": "It waits for you. Its topic gives no answer, and a run that draws on it pauses, until you resolve it.",
    "rewrite": "It keeps recurring, so the framing may be at fault. It gives no answer until it is rewritten.",
    "mirror-pair": "Each side answers where a bridge rule says that it holds. Elsewhere it is undecided.",
    "branch": "Each side keeps its own evidence. They merge when one leads by enough.",
    "quarantine": "Each claim answers only within its own context. Work goes on.",
}
_DECIDED = {
    "keep": "A person kept",
    "synthesis": "A person put a synthesis in their place",
    "rewrite": "A person accepted a rewrite",
    "weight": "It settled itself, on weight, for",
    "merge": "It merged, on the evidence, for",
}


def name_of(entry: Entry) -> str:
    return entry.domain or "(no domain)" if isinstance(entry, Domain) else entry.id


def _standing(record: Record) -> Text:
    if record.escalated:
        return styles.status("waiting", "bad" if record.level == "critical" else "warn")
    if record.status == "resolved":
        return styles.status("resolved", "good")
    return styles.status("drafted", "pending") if record.draft else styles.status("active", "open")


def row(entry: Entry, width: int) -> Text:
    match entry:
        case Record():
            head = (cell(_standing(entry), 12), cell(styles.rank(entry.level), 10))
            words, aside = (
                Text.assemble(*head, untrusted.line(wording.subject(entry))),
                wording.STRATEGIES[entry.strategy],
            )
            return styles.spread(
                _named(entry, words), Text(aside if width > 90 and not entry.resolution else "", styles.MUTED), width
            )
        case Claim():
            topic = untrusted.line(entry.topic, styles.MUTED, width // 3)
            tag = topic if entry.checked else styles.status("unchecked", "pending")
            return styles.spread(_named(entry, untrusted.line(entry.statement[: 4 * width])), tag, width)
        case Domain():
            figures = f"{counted(entry.claims, 'claim')}, {1 - entry.coherence:.0%} of them contradicted"
            return styles.spread(untrusted.line(name_of(entry), "bold"), Text(figures, styles.MUTED), width)


def _named(entry: Record | Claim, words: Text) -> Text:
    return Text.assemble(untrusted.line(entry.id, "bold"), " " * max(5 - len(entry.id), 1), words)


def searchable(entry: Entry) -> str:
    match entry:
        case Record():
            return " ".join(
                [
                    entry.id,
                    _standing(entry).plain,
                    entry.level,
                    entry.strategy,
                    entry.topic,
                    *map(searchable, entry.claims),
                ]
            )
        case Claim():
            facts = (entry.id, entry.statement, entry.topic, entry.value, entry.context, entry.domain, entry.source)
            return " ".join(facts if entry.checked else (*facts, "unchecked"))
        case Domain():
            return name_of(entry)


def _cut(words: str, style: str = "") -> Text:
    rest = Text(f" … and {len(words) - _LONGEST:,} more characters" if len(words) > _LONGEST else "", styles.MUTED)
    return Text.assemble(untrusted.text(words[:_LONGEST], style), rest)


def _fact(name: str, words: str) -> Text:
    return Text.assemble((f"{name} ", styles.MUTED), _cut(words))


def _facts(claim: Claim, *names: str) -> list[Text]:
    named = [_fact(name, fact) for name in names if (fact := getattr(claim, name))]
    return [*named, _fact("confidence", f"{claim.confidence:g}")]


def _latest(lines: list[Text]) -> list[Text]:
    if len(lines) <= _LATEST:
        return lines
    return [Text(f"{len(lines) - _LATEST:,} earlier ones are not shown", styles.MUTED), *lines[-_LATEST:]]


def _said(record: Record, number: int, claims: list[Claim]) -> list[Text]:
    first = claims[0]
    title = untrusted.line(f"{first.id}  {first.value}", f"bold {_SIDE_STYLES[number % len(_SIDE_STYLES)]}", 200)
    kept = record.resolution and record.resolution.keep in {claim.id for claim in claims}
    title = Text.assemble(title, Text("  ") + styles.status("kept", "good") if kept else "")
    return [title] if first.statement in title.plain else [title, _cut(first.statement)]


def _standing_of_side(record: Record, number: int, claims: list[Claim]) -> list[Text]:
    ids = {claim.id for claim in claims}
    again = [_fact(f"again as {claim.id}:", claim.source or claim.statement) for claim in claims[1:]]
    bridges = [rule for rule in record.bridge_rules if rule.prefer in ids]
    holds = [Text.assemble(("holds when ", styles.ACCENT), _cut(rule.when), _whose(rule.by_agent)) for rule in bridges]
    return [*_facts(claims[0], "context", "source"), *_latest(again), *holds]


def _whose(by_agent: bool) -> Text:
    return Text.styled(" (from an agent)" if by_agent else "", styles.MUTED)


def _weighed(weight: float, note: str) -> Text:
    colour = styles.GOOD if weight > 0 else styles.BAD if weight < 0 else styles.MUTED
    return Text.assemble((f"{weight:+g} ", colour), _cut(note))


def _evidence(record: Record, number: int, claims: list[Claim]) -> list[Text]:
    ids = {claim.id for claim in claims}
    log = [_weighed(e.weight, e.note) + _whose(e.by_agent) for e in record.evidence_log if e.claim in ids]
    total = Text(f"Evidence {rules.evidence_by_side(record)[claims[0].side]:g}", "bold")
    return [Text(), total, *_latest(log)] if log else [Text(), Text("No evidence", styles.MUTED)]


Part = Callable[[Record, int, list[Claim]], list[Text]]
_PARTS: tuple[Part, ...] = (_said, _standing_of_side, _evidence)


def _wrapped(lines: list[Text], width: int) -> list[Text]:
    return [part for line in lines for part in wrapped(line, width)]


def _side_by_side(record: Record, sides: Sequence[tuple[int, list[Claim]]], width: int) -> list[Text]:
    """Like parts start on one line. Where the columns would be too narrow, the sides are stacked."""
    column = (width - 1 - 3 * (len(sides) - 1)) // len(sides)
    if column < _NARROWEST_SIDE and len(sides) > 1:
        return [line for side in sides for line in (*_side_by_side(record, [side], width), Text())][:-1]
    rows = (
        zip_longest(*(_wrapped(part(record, *side), column) for side in sides), fillvalue=Text()) for part in _PARTS
    )
    return [_RULE.join(cell(words, column) for words in line) for part in rows for line in part]


def _record(record: Record) -> Iterator[Passage]:
    if decided := record.resolution:
        how = _DECIDED[decided.kind] + (f" {decided.keep}." if decided.keep else ":")
        yield hanging(
            Text("✓ ", styles.GOOD),
            Text.assemble(untrusted.line(how, styles.GOOD), " ", untrusted.text("" if decided.keep else decided.text)),
        )
        if decided.note:
            yield hanging(Text("  "), _cut(decided.note))
    else:
        style = (styles.BAD if record.level == "critical" else styles.WARN) if record.escalated else styles.MUTED
        yield from paragraphs(_MEANING[record.level if record.escalated else record.strategy], style)
    if step := record.next_step:
        yield hanging(Text(f"Next: {step.act}  ", styles.KEY), untrusted.text(step.why), Text("  "))
    if record.draft:
        yield from (gap(), heading("Drafted rewrite, not accepted yet"), *paragraphs(record.draft.text))
        for revision in record.draft.revisions:
            changes = [
                _fact(name, text)
                for name, text in (("new topic", revision.topic), ("holds when", revision.condition))
                if text
            ]
            yield hanging(untrusted.line(revision.claim, "bold") + "  ", _DOT.join(changes) or Text("stays as it is"))
    sides = list(enumerate(record.sides.values()))
    abreast = 2 if len(sides) == 4 else 3
    for start in range(0, len(sides), abreast):
        band = sides[start : start + abreast]
        yield from (
            gap(),
            Passage(partial(_side_by_side, record, band), "\n".join(claims[0].statement for _, claims in band)),
        )
    impact = record.impact
    factors = f"scope {impact.scope:g}, reversibility {impact.reversibility:g}, stakes {impact.stakes:g}"
    facts = [
        *(("Rule", rule.when) for rule in record.bridge_rules if not rule.prefer),
        *(("Evidence", entry.note) for entry in record.evidence_log if not entry.claim),
        ("Impact", f"{record.level}, δ {impact.composite:.2f} of 1: {factors}"),
        ("Strategy", f"{record.strategy}: {wording.STRATEGIES[record.strategy]}"),
        ("Domain", ", ".join(record.domains)),
        ("Recurred", counted(record.recurrence_count, "time") if record.recurrence_count else ""),
    ]
    yield from (gap(), *_pairs(facts), gap(), heading("History"))
    for note in (Note(record.detected_at, "detected", ""), *record.history):
        yield hanging(untrusted.line(note.at[:16].replace("T", " "), styles.MUTED) + "  ", _fact(note.event, note.text))


def _pairs(facts: Sequence[tuple[str, str]]) -> Iterator[Passage]:
    return (hanging(Text(name.ljust(12), styles.MUTED), _cut(words)) for name, words in facts if words)


def _claim(claim: Claim, records: Sequence[Record]) -> Iterator[Passage]:
    yield from (*paragraphs(claim.statement, "bold"), gap())
    rivalries = [f"{r.id} ({r.status})" for r in records if any(member.id == claim.id for member in r.claims)]
    unrivalled = "none" if claim.checked else "unknown: no party has checked it against the others yet"
    yield from _pairs(
        [
            *((name.capitalize(), getattr(claim, name)) for name in ("topic", "value", "context", "domain", "source")),
            ("Confidence", f"{claim.confidence:g}"),
            ("Added", claim.added_at[:16].replace("T", " ")),
            ("Clashes", ", ".join(rivalries) or unrivalled),
        ]
    )
    if claim.grounds:
        yield from (gap(), heading("Evidence"), *(hanging(Text(), _weighed(g.weight, g.note)) for g in claim.grounds))


def _domain(domain: Domain) -> Iterator[Passage]:
    yield from _pairs(
        [
            ("Claims", f"{domain.claims:,}, of which {domain.coherence:.0%} are in no active contradiction"),
            ("Impact", f"δ {domain.delta:.2f} of 1, for its gravest contradiction"),
            ("Energy", f"{domain.energy:.2f}"),
        ]
    )
    yield from (gap(), *paragraphs("Energy hints at where a lift may pay, and is no more than that.", styles.MUTED))


def passages(entry: Entry, records: Sequence[Record]) -> list[Passage]:
    match entry:
        case Record():
            return list(_record(entry))
        case Claim():
            return list(_claim(entry, records))
        case Domain():
            return list(_domain(entry))
