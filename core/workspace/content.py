"""What kind of file this is: a lock file, generated text, a binary, or code that cannot be shown as text."""

import posixpath
import re

_LOCK_FILE = re.compile(
    r".*\.lock[b]?|.*[-.]lock\.(json|ya?ml|hcl|toml)|.*\.lockfile|go(\.work)?\.sum|npm-shrinkwrap\.json"
    r"|Package\.resolved|pylock\..*toml"
)
_GENERATED_NAME = re.compile(r"[.-]min\.(m?js|css)$|\.(js|css)\.map$|\.bundle\.js$|_pb2\.pyi?$|\.pb\.(go|cc|h)$")
_GENERATED_MARK = re.compile(r"@generated|\bgenerated\b.{0,200}\bdo not (edit|modify)|\bauto-?generated\b", re.I | re.S)
_OFTEN_MINIFIED = re.compile(r"\.([cm]?js|css|json|geojson|svg|html?|xml)$", re.I)
_CODE_NAME = re.compile(
    r"(\.(py[iw]?|[cm]?[jt]sx?|(ba|z|k)?sh|fish|ps1|bat|cmd|rb|pl|pm|php|lua|r|jl|tcl|sql|c|cc|cpp|cxx|h|hpp|cs|go|rs"
    r"|java|kts?|scala|swift|m|mm|exs?|erl|hs|dart|groovy|gradle|tf|mk|cmake|ya?ml|toml|json|html?|css|vue|svelte|md)"
    r"|(^|/)((GNU)?Makefile|Dockerfile|Jenkinsfile|Gemfile|Rakefile))$",
    re.I,
)
_BINARY_NAME = re.compile(r"\.(png|jpe?g|gif|webp|ico|bmp|pdf|zip|gz|tar|woff2?|[ot]tf|mp[34]|wav|bin|dat|db)$", re.I)
_BINARY_START = (
    *(b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"%PDF-", b"PK\x03\x04", b"\x1f\x8b", b"SQLite format 3"),
    *(b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm", b"!<arch>"),
)
_PROBE = 8_000


def is_lock_file(path: str) -> bool:
    return _LOCK_FILE.fullmatch(posixpath.basename(path)) is not None


def is_generated(path: str, text: str) -> bool:
    """Minified, or marked as a tool's output."""
    long_lines = len(text) > 500 * (text.count("\n") + 1)
    return bool(
        _GENERATED_NAME.search(path)
        or _GENERATED_MARK.search(text[:1000])
        or (long_lines and _OFTEN_MINIFIED.search(path))
    )


def may_be_code(path: str, data: bytes) -> bool:
    """For bytes that do not decode as text. Interpreters run a script in spite of a stray NUL, so doubt counts."""
    if data.startswith(b"#!") or _CODE_NAME.search(path):
        return True
    if data.startswith(_BINARY_START) or _BINARY_NAME.search(path):
        return False
    probe = data[:_PROBE].decode(errors="replace")
    stray = len(re.findall("[\x00-\x08\x0e-\x1f\ufffd]", probe))
    return 10 * stray <= len(probe) or re.match(r"[\t\n\r -~]{40}", probe) is not None
