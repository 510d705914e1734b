"""Two runs side by side. Code pairs their findings, by identity, words or place; no model judges."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from disputatio.core.engine.blocks import Block, Paragraph, Section, Table
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.runs import history

LedgerRow = Mapping[str, Any]

_FACTS = ("run", "method", "title", "status", "outcome", "headline", "exit_code", "rounds", "seats", "degraded")


def _words(text: str | None) -> str:
    return " ".join((text or "").casefold().split())


def _equal_in(key: str) -> Callable[[LedgerRow, LedgerRow], bool]:
    return lambda one, other: bool(one.get(key)) and _words(one[key]) == _words(other.get(key))


def _overlap(one: LedgerRow, other: LedgerRow) -> bool:
    if not (one.get("line") and other.get("line")) or any(one.get(key) != other.get(key) for key in ("path", "side")):
        return False
    ends = [finding.get("end_line") or finding["line"] for finding in (one, other)]
    return bool(max(one["line"], other["line"]) <= min(ends))


# The surest first.
_MATCHES = {"text": _equal_in("text"), "quote": _equal_in("quote"), "place": _overlap}


def compare(first: RunFolder, second: RunFolder) -> dict[str, Any]:
    results = [history.result(folder) for folder in (first, second)]
    left, right = (list(result["ledger"]) for result in results)
    both = []
    for name, matches in _MATCHES.items():
        for one in list(left):
            if (other := next((other for other in right if matches(one, other)), None)) is not None:
                left.remove(one)
                right.remove(other)
                both.append({"first": one, "second": other, "matched_by": name})
    both.sort(key=lambda pair: results[0]["ledger"].index(pair["first"]))
    runs = [{key: result[key] for key in (*_FACTS, "usage", "inherited_usage", "forked_from")} for result in results]
    return {"format": 1, "runs": runs, "both": both, "only_first": left, "only_second": right}


def _cost(usage: Mapping[str, Any] | None) -> str:
    if usage is None:
        return ""
    price = "cost unknown" if usage["cost_usd"] is None else f"${usage['cost_usd']:.4f}"
    return f"{usage['calls']:,} calls, {usage['input_tokens'] + usage['output_tokens']:,} tokens, {price}"


def _facts(run: Mapping[str, Any]) -> dict[str, str]:
    return {
        "Run": run["run"],
        "About": f"{run['method']}: {run['title']}",
        "Seats": ", ".join(f"{seat.upper()} {party}" for seat, party in run["seats"].items()),
        "Result": (run["outcome"] or run["status"]) + (" (degraded)" if run["degraded"] else ""),
        "Rounds": str(run["rounds"]),
        "Usage": _cost(run["usage"]),
        "Forked from": run["forked_from"] or "",
        "Inherited": _cost(run["inherited_usage"]),
    }


def _standing(finding: LedgerRow) -> str:
    return " ".join(filter(None, [finding["id"], finding.get("severity"), finding["status"]]))


def _shared_rows(pairs: list[dict[str, Any]]) -> Iterator[tuple[str, ...]]:
    for pair in pairs:
        one, other = pair["first"], pair["second"]
        text = one["text"] if pair["matched_by"] == "text" else f"{one['text']} / {other['text']}"
        yield _standing(one), _standing(other), f"same {pair['matched_by']}", text


def comparison_sections(compared: Mapping[str, Any]) -> list[Section]:
    def table(columns: tuple[str, ...], rows: list[tuple[str, ...]]) -> Block:
        return Table(columns=columns, rows=tuple(rows)) if rows else Paragraph(text="None.")

    first, second = map(_facts, compared["runs"])
    facts: list[tuple[str, ...]] = [(name, first[name], second[name]) for name in first if first[name] or second[name]]
    parts = {
        "The two runs": table(("", "First", "Second"), facts),
        "In both": table(("First", "Second", "Paired by", "Finding"), list(_shared_rows(compared["both"]))),
        **{
            f"Only in the {name}": table(
                ("Entry", "Finding"), [(_standing(one), one["text"]) for one in compared[f"only_{name}"]]
            )
            for name in ("first", "second")
        },
    }
    return [Section(id=title, title=title, blocks=(block,)) for title, block in parts.items()]
