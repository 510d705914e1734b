"""What kind of file this is: a lock file, a test, generated text, a binary, or code that cannot be shown as text."""

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby

from disputatio.core.workspace.secrets import secrets_in, with_masks

_LOCK_FILE = re.compile(
    r"(uv|poetry|pdm|pixi|Pipfile|yarn|bun|deno|Cargo|Gemfile|gems|composer|symfony|mix|rebar|pubspec|Podfile|flake"
    r"|devenv|devbox|Chart|paket|conan|renv|shard|Gopkg|glide|Berksfile|Brewfile|stack\.yaml|MODULE\.bazel|buf)\.lock"
    r"|bun\.lockb|package-lock\.json|npm-shrinkwrap\.json|(pnpm|conda)-lock\.ya?ml|packages\.lock\.json"
    r"|\.terraform\.lock\.hcl|(buildscript-|settings-)?gradle\.lockfile|go(\.work)?\.sum|(Package|Cartfile)\.resolved"
    r"|pylock(\.[\w-]+)?\.toml"
)
_TEST = re.compile(
    r"(^|/)((?i:tests?|specs?|testing|testdata|e2e)|__(tests|snapshots|mocks)__|\w+\.Tests?|\w+Tests?)/"
    r"|(^|/)(tests?[_-][^/]*|tests?|conftest|[^/]*[_.-](tests?|spec|unittest|cy)|[^/]*[a-z\d](Tests?|Spec|IT))\.\w+$"
    r"|\.(t|bats|feature|snap)$"
)
_GENERATED_NAME = re.compile(r"[.-]min\.(m?js|css)$|\.(js|css)\.map$|\.bundle\.js$|_pb2\.pyi?$|\.pb\.(go|cc|h)$")
_GENERATED_MARK = re.compile(r"@generated|\bgenerated\b.{0,200}\bdo not (edit|modify)|\bauto-?generated\b", re.I | re.S)
_OFTEN_MINIFIED = re.compile(r"\.([cm]?js|css|json|geojson|svg|html?|xml)$", re.I)
_PROGRAM_NAME = re.compile(
    r"(\.(py[iw]?|[cm]?[jt]sx?|(ba|z|k)?sh|fish|ps1|bat|cmd|rb|rake|pl|pm|php|lua|r|jl|tcl|sql|c|cc|cpp|cxx|h|hpp|cs"
    r"|go|rs|java|kts?|scala|swift|m|mm|exs?|erl|hs|dart|groovy|gradle|tf|mk|cmake|vue|svelte|zig|nix)"
    r"|(^|/)((GNU)?Makefile|[\w.]*Dockerfile[\w.]*|Jenkinsfile|Gemfile|Rakefile))$",
    re.I,
)
_MARKUP_NAME = re.compile(r"\.(ya?ml|toml|json|html?|css|md)$", re.I)
_COMPILED_NAME = re.compile(
    r"\.(so(\.\d+)*|dll|dylib|exe|msi|ko|o|a|lib|py[cdoz]|[jwea]ar|whl|egg|gem|phar|nupkg|apk|deb|rpm|dex|class|beam"
    r"|luac|node|wasm|pkl|pickle|joblib|pth?|(xls|doc|ppt)m)$",
    re.I,
)
_COMPILED_START = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm", b"!<arch>")
_DATA_NAME = re.compile(r"\.(png|jpe?g|gif|webp|ico|bmp|pdf|zip|gz|tar|woff2?|[ot]tf|mp[34]|wav|bin|dat|db)$", re.I)
_DATA_START = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"%PDF-", b"PK\x03\x04", b"\x1f\x8b", b"SQLite format 3")
_PROBE = 8_000

# In a file of settings: a shell's command, a step of a job, or what makes a program load another.
_RUNS_SOMETHING = re.compile(
    rb"""\A\#!|\$\([\w./]+[ )]|`[\w./]+ [^`\n]{1,200}`|<script\b|[;&|] ?(?:curl|wget|(?:ba)?sh|eval)\b"""
    rb"""|^[ \t]{0,40}(?:curl|wget|(?:ba)?sh|eval|source|exec|python3?|node)[ ]"""
    rb"""|(?:^[ \t-]{0,40}|")(?:run|scripts?|shell|command|entrypoint|uses|exec)"?[ ]?:"""
    rb"""|\b(?i:script-shell|node[-_]options|LD_PRELOAD|BASH_ENV|credential_process)\b""",
    re.M,
)

_LITERAL = re.compile(r"""\\.|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`""")
_NO_SHELL = re.compile(r"\.(py[iw]?|[cm]?[jt]sx?|json|toml|java|go|rs|c|cc|cpp|h|hpp|cs|sql|md|rst|ipynb)$", re.I)
_COULD_BE_CODE = re.compile(r"""[\s&|;`()<>\\{}"']|\$[A-Za-z_]|///|(?:^|/)[a-z]{3,}/.{0,40}$""")
_RUNS_ITS_TEXT = re.compile(r"(?i)(?<![a-z])(?:system|exec|eval|popen|spawn|run|call|shell|sh|bash|cmd|command|script)")


def is_lock_file(path: str) -> bool:
    return _LOCK_FILE.fullmatch(posixpath.basename(path)) is not None


def is_test(path: str) -> bool:
    """By its path from the top of the project. A test's data and helpers count too."""
    return _TEST.search(path) is not None and not path.endswith((".md", ".rst"))


def is_program(path: str) -> bool:
    """Whether it has the name of source code or of a script."""
    return _PROGRAM_NAME.search(path) is not None


def is_generated(path: str, text: str) -> bool:
    """Minified, or marked as a tool's output."""
    long_lines = len(text) > 500 * (text.count("\n") + 1)
    return bool(
        _GENERATED_NAME.search(path)
        or _GENERATED_MARK.search(text[:1000])
        or (long_lines and _OFTEN_MINIFIED.search(path))
    )


def is_only_data(path: str, data: bytes) -> bool:
    """Whether a text is of a kind that nothing runs."""
    is_data = path.endswith((".json", ".geojson", ".svg", ".csv", ".tsv")) and not _RUNS_SOMETHING.search(data)
    return is_data or path.endswith((".map", ".css"))


def may_be_run(path: str, data: bytes) -> bool:
    """For a file that is withheld: whether it is a script, or has settings that start one."""
    return is_program(path) or posixpath.basename(path) == ".envrc" or _RUNS_SOMETHING.search(data) is not None


def may_be_code(path: str, data: bytes, *, executable: bool = False) -> bool:
    """For bytes that do not decode as text. Interpreters run a script in spite of a stray NUL, so doubt counts."""
    if data.startswith((b"#!", *_COMPILED_START)) or is_program(path):
        return True
    if _COMPILED_NAME.search(path) or _MARKUP_NAME.search(path):
        return True
    starts_as_text = re.match(rb"[\t\n\r -~]{40}", data) is not None
    if data.startswith(_DATA_START) or (_DATA_NAME.search(path) and not (executable and starts_as_text)):
        return False
    probe = data[:_PROBE].decode(errors="replace")
    return executable or starts_as_text or 10 * len(re.findall("[\x00-\x08\x0e-\x1f\ufffd]", probe)) <= len(probe)


def masked_code(path: str, text: str) -> tuple[str, set[int]]:
    """The text as `masked` gives it, and the numbers of the lines on which a mask could hold code."""
    doubtful = set()
    while secrets := secrets_in(text):
        for number, line, spans in _by_line(text, [(start, end) for start, end, _ in secrets]):
            if _hides_code(line, spans, is_shell=not _NO_SHELL.search(path)):
                doubtful.add(number)
        text = with_masks(text, secrets)
    return text, doubtful


def _by_line(text: str, spans: list[tuple[int, int]]) -> Iterator[tuple[int, str, list[tuple[int, int]]]]:
    """Each line that holds some of the spans: its number, its text, and where they lie in it."""
    number, start, done, placed = 1, 0, 0, []
    for first, last in spans:
        if breaks := text.count("\n", done, first):
            number, start = number + breaks, text.rindex("\n", done, first) + 1
        placed.append((number, start, first - start, last - start))
        done = first
    for (number, start), own in groupby(placed, key=lambda place: place[:2]):
        end = text.find("\n", start)
        yield number, text[start : end if end >= 0 else None], [place[2:] for place in own]


def _hides_code(line: str, spans: list[tuple[int, int]], *, is_shell: bool) -> bool:
    literals = _LITERAL.finditer(line)
    literal = next(literals, None)
    for first, last in spans:
        if not _COULD_BE_CODE.search(hidden := line[first:last]):
            continue
        while literal and literal.end() <= last:
            literal = next(literals, None)
        if literal is None or literal.start() >= first:
            return True
        quote, before = literal[0][0], line[max(literal.start() - 40, 0) : literal.start()]
        fills_in = re.search(r"[$#]\{", hidden) or ("{" in hidden and re.search(r"[fF$][rR@]?\Z", before))
        expands = quote == "`" or re.search(r"\\'" if quote == "'" else r"`|\$[(A-Za-z_]|\\\(", hidden)
        is_command = _RUNS_ITS_TEXT.search(before) and " " in line[max(literal.start(), first - 200) : first]
        if fills_in or (is_shell and expands) or is_command:
            return True
    return False
