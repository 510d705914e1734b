"""Proofs and checks in words: for the parties' next prompt, and for the boards."""

from collections.abc import Mapping, Sequence
from functools import partial
from textwrap import indent

from disputatio.core.base.plain import one_line, visible
from disputatio.core.engine.blocks import Block, Check, Checklist, Code, Paragraph, Table
from disputatio.core.review.proofs.results import NAMES, CheckRun, Ran, Result
from disputatio.core.workspace.change_set import some

_ORDER = ("proved", "failing", "error", "flaky", "passing")
_LINES_SHOWN = 15
_SECTION_SIZE = 80_000  # characters; the subject needs the rest of the prompt
_TEXT_SIZES = (None, 8_000, 2_000, 500, 100)

HISTORIES = {
    "regression": "It is a regression: the proof passes on the base.",
    "new": "It is new: the proof does not pass on the base, and the fix does not mend it there.",
    "existing": "The base has this defect too: the proof fails there, and passes there with the same fix.",
}
_WHAT_FOLLOWS = {
    "failing": "It is an ordinary objection until a fix makes the command pass.",
    "passing": "Conceding it confirms nothing. Its critic must withdraw it, or bring another proof.",
    "flaky": "Conceding it confirms nothing. Its critic must withdraw it, or bring another proof.",
    "error": "It shows nothing either way. Its critic may bring another proof.",
}


def _quoted(heading: str, text: str, most: int | None = None) -> str:
    """Each line is marked, so that what a command prints cannot pass for what code says."""
    if most and len(text) > most:
        heading += f" (its middle is left out here, {len(text) - most:,} characters)"
        text = f"{text[: most // 2]}\n...\n{text[-most // 2 :]}"
    return f"  {heading}\n" + indent(visible(text).rstrip("\n"), "  | ", lambda _: True)


def _endings(runs: Sequence[Ran]) -> str:
    by_code = {run.on: [other.ending for other in runs if other.on == run.on] for run in runs}
    return "; ".join(f"on {NAMES[on]}: {', '.join(endings)}" for on, endings in by_code.items())


def _telling(runs: Sequence[Ran]) -> list[Ran]:
    """The last of each ending on each code, but for a control that passed."""
    last = {(run.on, run.passed): run for run in runs if run.output.strip()}
    return [run for run in last.values() if run.on == "subject" or not (run.passed or run.on in ("base", "fixed_base"))]


def in_full(id: str, result: Result, most: int | None = None) -> str:
    """`most` bounds each text that it quotes."""
    quoted = partial(_quoted, most=most)
    follows = "" if result.check else _WHAT_FOLLOWS.get(result.status, "")
    lines = [f"{id}{', a check' if result.check else ''}. {result.summary} {follows}".rstrip()]
    lines += [f"  {HISTORIES[result.history]}"] if result.history and not result.check else []
    lines.append(quoted("Command:", result.command))
    lines += [quoted(f"It adds {one_line(file.path)}:", file.content) for file in result.files]
    for edit in result.fix:
        lines += [quoted(f"The critic's fix to {one_line(edit.path)} replaces:", edit.old), quoted("with:", edit.new)]
    if result.runs:
        lines.append(f"  Runs {_endings(result.runs)}.")
    lines += [f"  {note}" for note in result.notes]
    lines += [quoted(f"End of the output on {NAMES[r.on]} ({r.ending}):", r.output) for r in _telling(result.runs)]
    return "\n".join(lines)


def section(
    results: Mapping[str, Result], checks: Sequence[CheckRun], broken: Mapping[str, tuple[str, Ran]], *, required: bool
) -> str:
    """`broken` has, for each objection whose edits fail a test, why, and the run that shows it."""
    first: dict[str, CheckRun] = {}
    for check in checks:
        first.setdefault(check.command, check)
    parts = ["In this review, an objection that is not proved does not stand in the way."] if required else []
    parts += [check_line(check) for check in first.values()]
    for most in _TEXT_SIZES:
        proofs = [in_full(id, result, most) for id, result in results.items()]
        if sum(map(len, proofs)) <= _SECTION_SIZE:
            break
    parts += proofs
    for id, (why, ran) in broken.items():
        said = f"The lead's edits for {id} do not work. {why} ({ran.ending})"
        parts.append(f"{said}\n{_quoted('End of its output:', ran.output, most)}" if ran.output.strip() else said)
    return "\n\n".join(parts)


def check_line(check: CheckRun) -> str:
    said, found = f"The check `{one_line(check.command, 200)}`", check.comparison
    if found and found.verdict == "same":
        return f"{said} fails only in tests that fail on the base too: {some(found.already_failing, 3)}."
    if found and found.reason:
        return f"{said} is no evidence. {found.reason}"
    return f"{said} passes on the subject." if check.passed else f"{said} fails on the subject ({check.ending})."


def failed_check(result: Result) -> str:
    first, on_base = result.runs[0], [run.verdict for run in result.runs if run.on == "base"]
    passes = ", and passes on the base" if "passes" in on_base else ""
    tests = f" Newly failing: {some(first.newly_failing, 5)}." if first.newly_failing and on_base else ""
    return f"The check `{one_line(result.command, 200)}` fails on the subject ({first.ending}){passes}.{tests}"


def last_lines(output: str) -> str:
    return "\n".join(output.rstrip().splitlines()[-_LINES_SHOWN:])


def proofs_board(results: Mapping[str, Result]) -> list[Block]:
    if not results:
        return []
    ranked = sorted(results.items(), key=lambda item: _ORDER.index(item[1].status))
    rows = tuple(
        (id, result.status + (", fixed" if result.fixed else ""), result.control or "", one_line(result.command, 80))
        for id, result in ranked
    )
    blocks: list[Block] = [Table(columns=("Objection", "Proof", "Control", "Command"), rows=rows)]
    for id, result in ranked:
        runs = f" Runs {_endings(result.runs)}." if result.runs else ""
        blocks.append(Paragraph(text=" ".join([f"{id}. {result.summary}{runs}", *result.notes])))
        blocks += [Code(text=f"{file.path}:\n{file.content}".rstrip()) for file in result.files]
        output = next((run.output for run in result.runs if run.on == "subject"), "")
        blocks.append(Code(text=f"$ {result.command}\n{last_lines(output)}".rstrip()))
    if any(result.status == "proved" for result in results.values()):
        blocks.append(Paragraph(text="A proof shows a behaviour, not that the behaviour is wrong."))
    return blocks


def checks_board(checks: Sequence[CheckRun]) -> list[Block]:
    if not checks:
        return []
    latest = {(check.command, check.on, check.objection): check for check in checks}
    items = tuple(
        Check(
            label=f"{one_line(c.command, 80)}, on {NAMES[c.on]}" + (f" for {c.objection}" if c.objection else ""),
            passed=c.passed,
            note="" if c.passed else c.ending,
        )
        for c in latest.values()
    )
    return [Checklist(items=items)]
