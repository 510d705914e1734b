"""The register as a file, and the guard that keeps a cell of it from being a formula."""

import csv
import io
import re

from disputatio.core.claims.checks import TEXTS
from disputatio.core.claims.model import FACTORS, to_json
from disputatio.core.claims.tables import Tables
from disputatio.core.errors import InputError

COLUMNS = ("id", *TEXTS, "confidence", *FACTORS, "added_at")
# Text that already starts with apostrophes gets one more, so that taking one off always gives the original.
_FORMULA = re.compile(r"'*[\s\ufeff\u200b]*[=+\-@＝＋－＠]")


def guard(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _csv(tables: Tables) -> str:
    out = io.StringIO()
    # Every cell is quoted: a spreadsheet that splits at semicolons must not find a formula after one.
    writer = csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(COLUMNS)
    for claim in tables.claims():
        cells = (getattr(claim, column) for column in COLUMNS)
        writer.writerow(guard(cell) if isinstance(cell, str) else cell for cell in cells)
    return out.getvalue()


def export(tables: Tables, form: str) -> str:
    if form == "csv":
        return _csv(tables)
    if form not in ("json", "jsonl"):
        raise InputError(f"The format must be json, jsonl or csv, not {form!r}.")
    records = tables.records()
    contested = {claim.id for record in records for claim in record.claims}
    lines = [to_json(item) for item in (*records, *(c for c in tables.claims() if c.id not in contested))]
    return "".join(f"{line}\n" for line in lines) if form == "jsonl" else "[\n" + ",\n".join(lines) + "\n]\n"
