"""The `claims` commands."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from disputatio.cli import output
from disputatio.cli.commands.claims import printing as show
from disputatio.cli.commands.claims import runs
from disputatio.core.base.text import Notes, reading_as
from disputatio.core.claims import checks, wording
from disputatio.core.errors import Exit, InputError

if TYPE_CHECKING:
    from disputatio.core.claims import Register

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
record_argument = click.argument("record", metavar="ID")


def party_options(command: Callable[..., Any]) -> Callable[..., Any]:
    preset = click.option("--preset", type=click.Choice(["local", "trial"]), help="Ask an embedded model.")
    party = click.option("--a", "party", metavar="PARTY", help="Who to ask. Default: claims.judge, or seat A.")
    return party(preset(command))


def _register() -> "Register":
    from disputatio.core.claims import Register

    return Register()


@click.group(commands=[runs.lift, runs.test])
def claims() -> None:
    """The project's register of claims, and of where they contradict each other."""


@claims.command()
@click.argument("statement")
@click.option("--topic", help="What it is about. Different values on one topic contradict.")
@click.option("--value", help="What it says on that topic. Without one, a party judges the statement.")
@click.option("--source", help="Who or what says so.")
@click.option("--confidence", metavar="0..1", help="Default: 0.5.")
@click.option("--context", help="Where it holds.")
@click.option("--domain", help="The area of the project; each can have its own thresholds.")
@click.option("--scope", metavar="0..1", help="How much depends on it. Default: 0.5.")
@click.option("--reversibility", metavar="0..1", help="How easily a mistake is undone. Default: 0.5.")
@click.option("--stakes", metavar="0..1", help="How bad a mistake would be. Default: 0.5.")
@party_options
@json_option
def add(statement: str, party: str | None, preset: str | None, as_json: bool, **fields: Any) -> int:
    """Store a claim, and report what it contradicts."""
    register, code = _register(), int(Exit.SETTLED)
    if party or preset or not (fields["value"] or "").strip():  # a name that is wrong must store nothing
        from disputatio.core.claims import calls

        calls.party_at_hand(party, preset)
    added = register.add(statement, **fields)
    if register.needs_judge(added.claim):
        from disputatio.cli.commands.claims import judged

        added, code = judged.check_new(register, added, party, preset)
    show.added([added], added, "Stored", as_json)
    return code


@claims.command()
@click.argument("claim_ids", metavar="[CLAIM]...", nargs=-1)
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="The most unchecked ones to take.")
@party_options
@json_option
def check(claim_ids: tuple[str, ...], limit: int, party: str | None, preset: str | None, as_json: bool) -> int:
    """Have a party judge unchecked claims.

    It takes those named, or else the oldest, at one call each.
    """
    from disputatio.cli.commands.claims import judged

    register = _register()
    waiting = [register.claim(name) for name in claim_ids] or register.claims(unchecked=True)[:limit]
    if not waiting:
        show.emit([], "No claim is unchecked.", as_json)
        return Exit.SETTLED
    judge = judged.required_party(party, preset)
    done, code = judged.check(register, [claim.id for claim in waiting], judge)
    show.added(done, done, "Checked", as_json)
    if left := len(register.claims(unchecked=True)):
        output.tell(f"Still unchecked: {left:,}.")
    return code


@claims.command("list")
@click.option("--active", is_flag=True, help="Leave out the resolved ones.")
@json_option
def list_records(active: bool, as_json: bool) -> None:
    """List the contradictions, most pressing first."""
    register = _register()
    records = [record for record in register.contradictions() if not active or record.status == "active"]
    show.listing(records, register.domains(), as_json)


@claims.command()
@json_option
def domains(as_json: bool) -> None:
    """List the domains, with the energy of each."""
    found = _register().domains()
    show.emit(found, show.domains_text(found), as_json)


@claims.command("show")
@record_argument
@json_option
def show_record(record: str, as_json: bool) -> None:
    """Show a contradiction (X1) with its history, or a claim (C1)."""
    if record.strip().upper().startswith("C"):
        claim = _register().claim(record)
        show.emit(claim, wording.claim_text(claim), as_json)
    else:
        show.record(_register().contradiction(record), as_json, history=True)


@claims.command()
@click.argument("words", nargs=-1)
@click.option("--limit", type=click.IntRange(1, 100_000), default=20, show_default=True, help="The most to show.")
@json_option
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find claims by their words. With no words, show the latest."""
    register = _register()
    show.claims(register.search(" ".join(words), limit) if words else register.claims()[-limit:], as_json)


@claims.command()
@click.argument("topic")
@click.option("--context", default="", help="Where you ask from: a known context, or words of a lift's condition.")
@json_option
def ask(topic: str, context: str, as_json: bool) -> None:
    """Say what stands on a topic, or on a contradiction given by id."""
    register = _register()
    answer = register.ask(topic, context)
    show.answer(answer, as_json)
    if not answer.claims and (near := dict.fromkeys(c.topic for c in register.search(topic, 5) if c.topic)):
        output.tell("\n  ".join(["Topics with such words:", *near]))


@claims.command()
@record_argument
@click.option("--for", "claim", metavar="CLAIM", required=True, help="The claim that it supports.")
@click.option("--weight", metavar="W", required=True, help="How much it counts. By default a lead of 1.0 merges.")
@click.option("--note", default="", help="What the evidence is.")
@json_option
def evidence(record: str, claim: str, weight: str, note: str, as_json: bool) -> None:
    """Add evidence for one side."""
    amount = checks.number("weight", weight, checks.HEAVIEST)
    if amount is None:
        raise InputError("--weight needs a number.")
    show.record(_register().add_evidence(record, claim, amount, note), as_json)


@claims.command()
@record_argument
@click.option("--when", metavar="CONTEXT", required=True, help="The context.")
@click.option("--prefer", metavar="CLAIM", required=True, help="The claim that holds there.")
@json_option
def bridge(record: str, when: str, prefer: str, as_json: bool) -> None:
    """Say in which context a side holds."""
    show.record(_register().bridge(record, when, prefer), as_json)


@claims.command()
@record_argument
@click.option("--keep", metavar="CLAIM", help="The claim that stands.")
@click.option("--synthesis", metavar="TEXT", help="What stands in place of all the sides.")
@click.option("--note", default="", help="Why you decided so.")
@json_option
def resolve(record: str, keep: str | None, synthesis: str | None, note: str, as_json: bool) -> None:
    """Record your decision. No claim is removed."""
    show.record(_register().resolve(record, keep=keep, synthesis=synthesis, note=note), as_json)


@claims.command()
@record_argument
@json_option
def reopen(record: str, as_json: bool) -> None:
    """Take a resolution back."""
    show.record(_register().reopen(record), as_json)


@claims.command()
@record_argument
@party_options
@json_option
def rewrite(record: str, party: str | None, preset: str | None, as_json: bool) -> int:
    """Have a party draft a better framing, for you to accept."""
    from disputatio.cli.commands.claims import judged

    return judged.rewrite(_register(), record, party, preset, as_json)


@claims.command()
@record_argument
@json_option
def accept(record: str, as_json: bool) -> None:
    """Put a drafted rewrite into effect."""
    show.record(_register().accept_rewrite(record), as_json)


@claims.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--encoding", metavar="NAME", help="The file's encoding, if it is not UTF-8. Default: a guess.")
@json_option
def import_file(file: Path, encoding: str | None, as_json: bool) -> None:
    """Add all of a CSV, xlsx, JSON or JSON Lines file, or none of it."""
    with reading_as(encoding, (notes := Notes()).add):
        show.imported(_register().import_file(file), as_json)
    for note in notes:
        output.tell(note)


@claims.command()
@click.option("--format", "form", type=click.Choice(["json", "jsonl", "csv"]), help="Default: by --out, or json.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file, not to stdout.")
@json_option
def export(form: str | None, out: Path | None, as_json: bool) -> None:
    """Write the whole register as JSON, or its claims as CSV."""
    if as_json and form not in (None, "json"):
        raise InputError(f"--json and --format {form} ask for different things. Give one.")
    by_ending = {".csv": "csv", ".jsonl": "jsonl"}.get(out.suffix.lower()) if out and not as_json else None
    form = form or by_ending or "json"
    document = _register().export(form)
    if out:
        try:  # a spreadsheet reads UTF-8 only after a byte order mark
            out.write_text(document, encoding="utf-8-sig" if form == "csv" else "utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {out}: {error.strerror}.") from None
        output.tell(f"Wrote {out}.")
    elif sys.stdout.isatty():
        output.result(document)
    else:  # on its way to a file, so exactly as stored
        output.document(document.encode(errors="replace"), form)
    if form == "csv":
        output.tell("CSV holds the claims alone. Evidence, bridge rules and decisions are in the JSON export.")
