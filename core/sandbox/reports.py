"""The result of each test: how runners are made to report it, with the command as typed, and how that is read."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.sandbox.jobs import REPORT, Ended
from disputatio.core.workspace.secrets import masked

_PROGRAMS, _HOOK = REPORT.with_name("bin"), REPORT.with_name("hook.cjs")

# Each of these scripts stands on the PATH before the program of its name.
_SHIM = f"""\
#!/bin/sh
others=${{PATH%%{_PROGRAMS}:*}}${{PATH#*{_PROGRAMS}:}}
real=$(PATH=$others command -v "${{0##*/}}") || {{ echo "sh: ${{0##*/}}: not found" >&2; exit 127; }}
"""
_TEST_COMMAND = """\
PATH=$others seen=
for word; do
    shift
    case $seen:$word in
        :test) seen=test; set -- "$@" test {added}; continue ;;
        test:-- | test:-args | :[!+-]*) seen=other ;;
        {dropped}) continue ;;
    esac
    set -- "$@" "$word"
done
exec "$real" "$@"
"""
_NODE = f"""\
case $NODE_OPTIONS in *{_HOOK}*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS --require {_HOOK}" ;; esac
case "$SANDBOX_REPORTS $* " in
    yes* | *--test-reporter*) ;;
    *" --test "*) export SANDBOX_REPORTS=yes
        set -- --test-reporter=spec --test-reporter-destination=stdout \\
            --test-reporter=junit --test-reporter-destination={REPORT}.$$ "$@" ;;
esac
exec "$real" "$@"
"""
_SHIMS = {
    "Rust": (
        "cargo",
        _TEST_COMMAND.format(added="--no-fail-fast", dropped="test:--no-fail-fast | test:-q | test:--quiet"),
    ),
    "Go": ("go", _TEST_COMMAND.format(added="-v", dropped="test:-failfast | test:--failfast")),
    "Node": ("node", _NODE),
}
# npm and Yarn put their own folders first on the PATH, so jest and vitest are recognised from inside Node.
_HOOK_TEXT = rf"""
const words = process.argv, runner = /\/(jest|vitest)(\.m?js)?$/.exec(words[1] || "");
const has = (flag) => words.some((word) => word.startsWith(flag));
if (runner && !process.env.SANDBOX_REPORTS && !has("--outputFile")) {{
  process.env.SANDBOX_REPORTS = "yes";
  const file = "{REPORT}." + process.pid;
  const added = runner[1] === "jest" ? ["--json", `--outputFile=${{file}}`]
    : [...(has("--reporter") ? [] : ["--reporter=default"]), "--reporter=json", `--outputFile.json=${{file}}`];
  words.splice(words.includes("--") ? words.indexOf("--") : words.length, 0, ...added);
}}
"""

_REFUSED = re.compile(rf"unrecognized arguments.*{REPORT}|bad option: --test-reporter|find package 'junit'")
NOISE = re.compile(r"^(=== (RUN|PAUSE|CONT|NAME) .*| *--- (PASS|SKIP): .*|test \S+ \.\.\. ok)\n", re.M)

_STOPPED = re.compile(r"^!{3,} (.+?) !{3,}$|^(INTERNALERROR)>", re.M)
_SCRIPT_LINE = re.compile(r"^[>$] (.*)", re.M)  # as npm, pnpm and Yarn show what they run
_RUNS_TESTS = re.compile(r"(?!\s*\(?(cd|export|source|mkdir|rm|\.) ).*(test|jest|spec)")
_XML = re.compile(r"(<\?xml[^>]*>\s*)?(<(testsuites?)\b(?:[^>]*/>|.*?</\3>))", re.S)


class Results(Stored):
    """What a runner said of each test. A name stands once for each test that has it; skipped tests stand nowhere."""

    passed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    unloaded: tuple[str, ...] = ()  # files and packages that failed as a whole, so that their tests may not have run
    broke_off: str = ""  # why some tests may be missing


def asking(toolchains: Collection[str], variables: Mapping[str, str]) -> tuple[dict[Path, str], dict[str, str]]:
    """The files and the variables with which runners report each test, and go on after a failure."""
    files = {_PROGRAMS / name: _SHIM + script for key, (name, script) in _SHIMS.items() if key in toolchains}
    added = {"PYTEST_ADDOPTS": f"--junitxml={REPORT} --continue-on-collection-errors"}
    if "Node" in toolchains:
        files[_HOOK], added["NODE_OPTIONS"] = _HOOK_TEXT, f"--require {_HOOK}"
    added = {name: f"{variables.get(name, '')} {value}".strip() for name, value in added.items()}
    return files, {**variables, **added, "PATH": f"{_PROGRAMS}:{variables['PATH']}", "JUNIT_REPORT": f"{REPORT}.xml"}


def is_in_the_way(result: Ended) -> bool:
    """Whether the command failed because we asked: it refused our options, or printed too much with them."""
    output = result.output.decode(errors="replace")
    return bool(_REFUSED.search(output) or ("printed more" in result.problem and NOISE.search(output)))


@dataclass
class _Tally:
    passed: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    unloaded: list[str] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)


def results_of(command: str, output: str, report: bytes, root: Path, problem: str) -> Results | None:
    """None if no runner reported its tests."""
    tally = _Tally()
    try:
        _read_reports(report.decode(errors="replace"), f"{root}/", tally)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ElementTree.ParseError):
        tally.stops.append("its report cannot be read")
    _read_cargo(output, tally)
    _read_go(output, tally)
    if not report and tally == _Tally():
        return None
    tally.stops += [f"pytest stopped early ({said or crash})" for said, crash in _STOPPED.findall(output)]
    tally.unloaded += ["errors outside any test"] * bool(re.search(r"^Vitest caught \d+ unhandled", output, re.M))
    for line in (command, *_SCRIPT_LINE.findall(output)) if tally.failed or tally.unloaded else ():
        if any(map(_RUNS_TESTS.match, line.split("&&")[:-1])):
            tally.stops.append("what follows `&&` does not run after a failure")

    def names(found: list[str]) -> tuple[str, ...]:
        return tuple(masked("\n".join(" ".join(name.split()) or "?" for name in found)).split("\n")) if found else ()

    broke_off = problem or one_line(masked(next(iter(tally.stops), "")), 200)
    return Results(
        passed=names(tally.passed), failed=names(tally.failed), unloaded=names(tally.unloaded), broke_off=broke_off
    )


def _read_reports(text: str, root: str, tally: _Tally) -> None:
    """A command may start several runners, and each writes its report after the last."""
    while text := text.lstrip("\ufeff \t\r\n"):
        if xml := _XML.match(text):
            _read_junit(ElementTree.fromstring(xml[2]), "", root, tally)  # from its first element, so with no DTD
            end = xml.end()
        else:
            data, end = json.JSONDecoder().raw_decode(text)
            _read_jest(data, root, tally)
        text = text[end:]


def _read_junit(suite: ElementTree.Element, path: str, root: str, tally: _Tally) -> None:
    for child in suite:
        name = child.get("name", "").replace(root, "")
        if child.tag == "testsuite":
            _read_junit(child, "" if name == "pytest" else f"{path}{name} > ", root, tally)
        elif child.tag == "testcase":
            group = child.get("file") or child.get("classname") or ""
            title = path + "::".join(filter(None, [group.replace(root, ""), name]))
            faults = [part.get("message") for part in child if part.tag in ("failure", "error")]
            if "collection failure" in faults or "test failed" in faults:  # pytest's words, and Node's
                tally.unloaded.append(title)
            elif child.find("skipped") is None or (faults and not child.findall("skipped[@type='todo']")):
                (tally.failed if faults else tally.passed).append(title)


def _read_jest(data: Any, root: str, tally: _Tally) -> None:
    """Vitest writes this form too."""
    for file in data["testResults"]:
        path, tests = file["name"].removeprefix(root), file["assertionResults"]
        for status, found in (("passed", tally.passed), ("failed", tally.failed)):
            found += [f"{path}::{test['fullName']}" for test in tests if test["status"] == status]
        if file["status"] == "failed" and all(test["status"] != "failed" for test in tests):
            tally.unloaded.append(path)
    if "wasInterrupted" in data:  # only jest counts files as suites, and only vitest leaves tests pending
        cut = data["wasInterrupted"] or len(data["testResults"]) < data["numTotalTestSuites"]
    else:
        cut = any(test["status"] == "pending" for file in data["testResults"] for test in file["assertionResults"])
    tally.stops += ["the runner stopped early"] * cut


def _blocks(text: str, heading: str) -> Iterator[tuple[str, str]]:
    parts = re.split(heading, text, flags=re.M)
    return zip(parts[1::2], parts[2::2], strict=True)


def _read_cargo(output: str, tally: _Tally) -> None:
    for heading, text in _blocks(output, r"^ +(Running .*/[\w-]+-[0-9a-f]{16}\)|Doc-tests \S+)$"):
        target = re.sub(r"^Running (unittests )?| ?\(.*/|-[0-9a-f]{16}\)$", " ", heading).strip()
        text = re.sub(r" \(line \d+\)", "", text)  # a doc test keeps its name when lines move
        lists = re.findall(r"^failures:\n((?:    .+\n)+)\ntest result", text, re.M)
        failed = [line.strip() for listed in lists for line in listed.splitlines()]
        ends = re.findall(r"^test result: \w+\. \d+ passed; (\d+) failed", text, re.M)
        tally.failed += [f"{target}::{name}" for name in failed]
        passed = re.findall(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. ok$", text, re.M)
        tally.passed += [f"{target}::{name}" for name in passed]
        if len(ends) < len(re.findall(r"^running \d+ tests?$", text, re.M)) or sum(map(int, ends)) != len(failed):
            tally.stops.append(f"{target} ended before its last test")
        elif not failed and re.search(r"^error: (doc)?test failed", text, re.M):
            tally.unloaded.append(target)
    for crate in dict.fromkeys(re.findall(r"^error: could not compile `(.+?)`", output, re.M)):
        tally.unloaded.append(crate)
        tally.stops.append(f"{crate} does not compile")


def _read_go(output: str, tally: _Tally) -> None:
    *parts, _ = re.split(r"^(ok  |FAIL)\t(\S+)([ \t].*)$", output, flags=re.M)
    for text, verdict, package, rest in zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True):
        tests = re.findall(r"^ *--- (PASS|FAIL): (\S+) \(", text, re.M)
        tally.passed += [f"{package}::{name}" for status, name in tests if status == "PASS"]
        tally.failed += (failed := [f"{package}::{name}" for status, name in tests if status == "FAIL"])
        if verdict == "FAIL" and not failed:
            tally.unloaded.append(package)
        if verdict == "FAIL" and "failed]" not in rest and not re.search(r"^(FAIL|PASS)$", text, re.M):
            tally.stops.append(f"{package} ended before its last test")
