"""What the executions of a check come to. These are the rules, free of I/O."""

import re
from collections import Counter
from typing import Literal

from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.sandbox.failures import cure_for
from disputatio.core.sandbox.project import Execution
from disputatio.core.sandbox.reports import Results

_SOME_RAN = re.compile(r"\b[1-9]\d* (passed|passing)\b|^Ran ([2-9]|\d\d+) tests|Passed: +[1-9]|^ok \d+", re.M)


class Comparison(Stored):
    """`passes`: the check passes. `fails`: the change makes it fail. `same`: only tests that failed before fail."""

    verdict: Literal["passes", "fails", "same", "no_evidence"]
    newly_failing: tuple[str, ...] = ()  # empty where the runner does not name its tests
    already_failing: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()  # they passed before, and are now deleted, renamed or skipped
    reason: str = ""  # why it is no evidence, in whole sentences


def compare(base: Execution | None, subject: Execution) -> Comparison:
    """What a check says of a change, or of a fix. Without a `base`, every failure counts."""
    before, after = (base and base.tests) or Results(), subject.tests or Results()
    failed_before, failed = (Counter([*side.failed, *side.unloaded]) for side in (before, after))
    new = failed - failed_before
    if base and not base.passed and (before.broke_off or not base.tests):  # it may have failed there, unseen
        new &= Counter(before.passed)
    gone = tuple(Counter(before.passed) - Counter(after.passed) - new) if subject.tests else ()
    found = Comparison(
        verdict="fails", newly_failing=tuple(new), already_failing=tuple(failed & failed_before), gone=gone
    )

    def no_evidence(reason: str) -> Comparison:
        return found.model_copy(update={"verdict": "no_evidence", "newly_failing": (), "reason": reason})

    if subject.passed:
        return Comparison(verdict="passes", gone=gone)
    # A test that passed without the same files does not fail for want of them.
    spared = base and set(subject.withheld) <= set(base.withheld) and not new.keys().isdisjoint(before.passed)
    if subject.withheld and not spared and (new or base is None or base.passed):
        return no_evidence(" ".join(["It may fail for want of a file.", *(file.text for file in subject.withheld)]))
    if base is None or base.passed or new:
        return found
    if not (base.tests and subject.tests):
        cause = "its runner did not report each test"
    elif stop := after.broke_off or before.broke_off:
        cause = f"not every test ran: {stop}"
    elif hidden := [file for file in after.unloaded if any(test.startswith(file) for test in gone)]:
        cause = f"tests that passed there did not run, since {hidden[0]} does not load"
    elif not failed or subject.exit_code != base.exit_code:
        cause = f"no failing test explains its exit code {subject.exit_code}"
    elif not after.passed:
        cause = "no test passes"
    else:
        return found.model_copy(update={"verdict": "same"})
    return no_evidence(f"It fails on the base too, and {cause}.")


def cannot_start(command: str, subject: Execution, base: Execution | None = None) -> str:
    """The first real error and its cure, if the check gets as far as the tests on neither side. Otherwise empty.

    Where it starts on one side, the difference is the change's doing."""
    if not (cure := _obstacle(subject)) or (base and not _obstacle(base)):
        return ""
    error = f" Its first error: {subject.error}" if subject.error else ""
    ending = subject.problem or f"exit {subject.exit_code}"
    return f"The check `{one_line(command, 200)}` cannot run in the sandbox ({ending}).{error}\n{cure}"


def _obstacle(ran: Execution) -> str:
    some_ran = bool(ran.tests.passed) if ran.tests else bool(_SOME_RAN.search(ran.output))
    if ran.passed or (some_ran and not ran.problem):
        return ""
    if ran.withheld and ran.exit_code is not None:
        return " ".join(file.text for file in ran.withheld)
    return cure_for(ran.error, ran.problem)
