"""Pairs from a file of HumanEvalPack: each function's buggy and canonical body, under the same statement."""

import json
import re
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

from disputatio.core.base.text import lines_of, read_text
from disputatio.core.errors import InputError
from disputatio.core.evaluation.suite import Case, Flaw, Made, Place, new_suite, write_cases

ABOUT = (
    "From HumanEvalPack (Muennighoff and others, OctoPack, 2023; MIT licence), whose authors wrote the bugs. "
    "It is public and models may have learnt it, its functions are short, and a canonical body may have faults too."
)
_SUFFIXES = {"Python": ".py", "JavaScript": ".js", "Java": ".java", "Go": ".go", "CPP": ".cpp", "Rust": ".rs"}
_FIELDS = ("task_id", "prompt", "buggy_solution", "canonical_solution")


def changed_lines(flawed: str, sound: str) -> list[tuple[int, int]]:
    """Where `flawed` differs, blank lines aside; for what it lacks, the lines around the gap."""
    kept, other = (
        [(number, line.rstrip()) for number, line in enumerate(lines_of(text), 1) if line.strip()]
        for text in (flawed, sound)
    )
    matcher = SequenceMatcher(None, [line for _, line in kept], [line for _, line in other], autojunk=False)
    spans = [(i, j - 1) if i < j else (i - 1, i) for tag, i, j, _, _ in matcher.get_opcodes() if tag != "equal"]
    return [(kept[max(first, 0)][0], kept[min(last, len(kept) - 1)][0]) for first, last in spans]


def _task(text: str) -> dict[str, str]:
    try:
        task = json.loads(text)
        json.dumps(task, ensure_ascii=False).encode()  # half a surrogate pair could not be written
    except (ValueError, RecursionError):
        raise InputError(
            "this is not JSON. The file has one JSON object a line, as humanevalpack.jsonl does."
        ) from None
    if lacking := [field for field in _FIELDS if not isinstance(task, dict) or not isinstance(task.get(field), str)]:
        raise InputError(f"it has no {', '.join(lacking)}.")
    if not re.fullmatch(rf"({'|'.join(_SUFFIXES)})/\d{{1,9}}", task["task_id"]):
        raise InputError(f"task_id must be like Python/0, in one of {', '.join(_SUFFIXES)}.")
    if not task["prompt"].strip():
        raise InputError("its prompt is empty.")
    return {name: value for name, value in task.items() if isinstance(value, str)}


def from_humanevalpack(file: Path, out: Path) -> Made:
    cases: dict[str, Case] = {}
    passed_over: Counter[str] = Counter()
    lines = lines_of(read_text(file).text)
    with new_suite(out) as folder:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                task = _task(line)
                if (id := task["task_id"].replace("/", "-").lower()) in cases:
                    raise InputError(f"{task['task_id']} comes twice.")
            except InputError as error:
                raise InputError(f"{file}, line {number}: {error}") from None
            flawed, sound = (task["prompt"] + task[body] for body in ("buggy_solution", "canonical_solution"))
            if not (spans := changed_lines(flawed, sound)):
                passed_over["the two bodies are the same"] += 1
                continue
            name = "solution" + _SUFFIXES[task["task_id"].partition("/")[0]]
            for twin, text in (("a", flawed), ("b", sound)):
                (folder / id / twin).mkdir(parents=True)
                (folder / id / twin / name).write_text(text, "utf-8", newline="")
            also = tuple(Place(lines=span) for span in spans[1:])
            cases[id] = Case(
                id=id,
                flawed=f"{id}/a/{name}",
                sound=f"{id}/b/{name}",
                flaw=Flaw(lines=spans[0], text=task.get("failure_symptoms", ""), also=also),
                kind=task.get("bug_type", ""),
                source=task["task_id"],
            )
        if not cases:
            raise InputError(f"{file} has no function whose two bodies differ.")
        write_cases(folder, list(cases.values()), ABOUT)
    return Made(out, len(cases), ABOUT, dict(passed_over))
