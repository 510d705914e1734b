"""Finds private keys, tokens, passwords and the user's own credentials, and masks them. Line numbers stay."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from disputatio.core.workspace.passwords import CREDENTIAL, PASSWORD, passwords_in

PRIVATE_KEY = "private key"

Secret = tuple[int, int, str]  # its start, its end and its kind

# The kind; words of which any match holds one, to pass over most texts quickly; and the form. A group is the secret.
_TOKENS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("AWS key", ("AKIA", "ASIA", "ABIA", "ACCA"), r"(?<![A-Z0-9])(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    (
        "AWS key",
        ("ecret", "ECRET"),
        r"""(?i:aws[_.-]?secret[\w.-]{0,20}|secret[_.-]?access[_.-]?key)["']?[ \t]{0,40}[:=,][ \t]{0,40}["']?"""
        r"([A-Za-z0-9/+]{40})(?![\w/+(])",
    ),
    ("Anthropic key", ("sk-ant-",), r"(?<![A-Za-z])sk-ant-[\w-]{20,}"),
    ("API key", ("sk-",), r"(?<![A-Za-z])sk-(?:(?:proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    ("API key", ("gsk_", "xai-"), r"(?:gsk_|xai-)[A-Za-z0-9]{48,}"),
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{30,}"),
    ("GitHub token", ("github_pat_",), r"github_pat_\w{50,}"),
    ("GitLab token", ("gl",), r"gl(?:pat|dt|ft|rt|ptt|cbt|imt|oas|soat|agent)-[\w-]{20,}"),
    ("GitLab token", ("GR1348941",), r"GR1348941[\w-]{20,}"),
    ("Artifactory key", ("AKCp",), r"\bAKCp[A-Za-z0-9]{60,}"),
    ("API key", ("T3BlbkFJ",), r"\bsk-[\w-]{20,200}?T3BlbkFJ[\w-]{20,}"),
    ("Discord token", (".",), r"\.(?<=[A-Za-z0-9]{24}\.)[\w-]{6}\.(?=[\w-]{0,37}\d)([\w-]{27}|[\w-]{38})(?![\w(.-])"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    ("Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/(T\w+/B\w+/\w+)"),
    ("Discord webhook", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{60,})"),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), r"(?<![A-Za-z])(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}"),
    ("Google key", ("AIza", "GOCSPX-", "ya29."), r"AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{40,}"),
    ("Azure key", ("AccountKey=", "SharedAccessKey="), r"(?:Account|SharedAccess)Key=([A-Za-z0-9+/]{43,}={0,2})"),
    ("npm token", ("npm_",), r"npm_[A-Za-z0-9]{36}"),
    ("npm token", ("_authToken",), r"_authToken[ \t]*=[ \t]*([0-9A-Fa-f-]{36})"),
    ("PyPI token", ("pypi-Ag",), r"pypi-Ag[\w-]{50,}"),
    ("Hugging Face token", ("hf_",), r"(?<![A-Za-z])hf_[A-Za-z0-9]{34,}"),
    ("SendGrid key", ("SG.",), r"SG\.[\w-]{22}\.[\w-]{43}"),
    ("Twilio key", ("SK",), r"\bSK[0-9a-f]{32}\b"),
    ("Mailchimp key", ("-us",), r"\b[0-9a-f]{32}-us\d{1,2}\b"),
    ("Square token", ("sq0",), r"sq0(?:csp|atp)-[\w-]{22,}"),
    ("Shopify token", ("shpat_", "shpss_", "shpca_"), r"shp(?:at|ss|ca)_[0-9a-f]{32}"),
    ("DigitalOcean token", ("_v1_",), r"do[opr]_v1_[0-9a-f]{64}"),
    ("Telegram token", (":AA",), r"(?<!\d)\d{8,10}:(AA[\w-]{33,})"),
    ("Vault token", ("hvs.",), r"\bhvs\.[\w-]{80,}"),
    ("JSON web token", ("eyJ",), r"eyJ[\w-]{8,1000}+\.eyJ[\w-]{8,}+\.[\w-]{16,}"),
    (PRIVATE_KEY, ("AGE-SECRET-KEY-1",), r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
)

_KEY_BEGINS = re.compile(r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+")
# What may lie between two lines of a key: line ends, written or escaped, quotes, comment marks, the marks of a diff.
_BETWEEN = (
    r"""(?:\\+[nr]|&\#1[03];|<br ?/?>|(?<=\n)\d+: |[brf](?=["'])|//(?= )|-(?!---)"""
    r"""|(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.@-]*|[\s"'`+,.;\\\#*>|])*+"""
)
_NEXT_LINE = re.compile(rf"{_BETWEEN}(=?[A-Za-z0-9+/]++=*+)")
_LINE_ENDS = re.compile(
    r"""[ \t"'`+,.;)\]]*+(?:$|\\|\r|&\#|<br|----|[A-Za-z0-9+/]{16})|[ ][A-Za-z0-9+/=]+ ----""", re.M
)
_KEY_ENDS = re.compile(rf"(?:{_BETWEEN}=[A-Za-z0-9+/]{{4}})?{_BETWEEN}(?:-+ ?END |Private-MAC)")
_FULL_LINE = re.compile(r"(?:(?!END ).){0,200}?(?:\\n)?+([A-Za-z0-9+/]{60,}=*)", re.S)
_QUOTED_LAST_LINE = re.compile(
    r"""[^\n]{0,20}\n[^\n"']{0,60}["']([A-Za-z0-9+/]++=*+)(?:\\n|(?<==))["'][^\n]{0,20}\n[^\n]{0,60}-END """
)
_KEY_FOOTER = re.compile(r"-END [A-Z0-9 ]{0,30}PRIVATE KEY")
_BODY_LINE = re.compile(rf"""(?:\d+: )?{_BETWEEN}([A-Za-z0-9+/]++=*+)[\s"'`+,.;\\]*+""")
_LONGEST_KEY = 16_000
_KINDS = "|".join(dict.fromkeys([PRIVATE_KEY, PASSWORD, CREDENTIAL, *(kind for kind, _, _ in _TOKENS)]))
_TOKEN_WORDS = tuple((word, (kind, form)) for kind, words, form in _TOKENS for word in words)

_CREDENTIAL_NAME = re.compile(
    r"(?:KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)|CREDENTIAL|(?:_|^)(?:PASS|PAT|AUTH|JWT|CREDS|COOKIE)|_PWD)S?(?:_|\d*$)",
    re.I,
)
_NAMES_A_PLACE = re.compile(r"_(?:FILE|PATH|DIR|SOCK|URL|URI|HOST|DOMAIN|NAME|ENV|TYPE|METHOD)$|^GIT_CONFIG_KEY", re.I)
_SHORTEST_VALUE = 12

MASK = re.compile(rf"\[masked: ({_KINDS})\]")

_compiled = cache(lambda form: re.compile(form, re.ASCII))


def _key_lines(text: str, position: int) -> Iterator[tuple[int, int]]:
    """Only what has the look of a key's body, so that a false header hides no code."""
    begun = False
    while True:
        line = _NEXT_LINE.match(text, position)
        stands_alone = line and len(line[1]) >= 16 and _LINE_ENDS.match(text, line.end())
        is_path = line and line[1].startswith("/") and len(line[1]) < 60
        is_last = line and begun and (line[1].endswith("=") or _KEY_ENDS.match(text, line.end()))
        if not (is_last or (stands_alone and not is_path)):
            # Code may stand between the lines, as in `key += "..."`.
            line = _FULL_LINE.match(text, position) or (_QUOTED_LAST_LINE.match(text, position) if begun else None)
        if line is None:
            return
        yield line.span(1)
        begun, position = True, line.end()


def _tail_lines(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The lines before a footer that has no header, as in the context of a diff or at the end of an output."""
    spans: list[tuple[int, int]] = []
    breaks = [found.span() for found in re.compile(r"\\n|\n").finditer(text, max(start, end - _LONGEST_KEY), end)]
    for (_, first), (last, _) in reversed(list(pairwise([(0, max(start, end - _LONGEST_KEY)), *breaks]))):
        line = _BODY_LINE.fullmatch(text, first, last)
        if line and (len(line[1]) >= 60 or not spans or first == start):
            spans.append(line.span(1))
        elif line or re.search(r"\w", text[first:last]):
            break
    return spans if any(last - first >= 60 or text[last - 1] == "=" for first, last in spans) else []


class _Environment:
    """The values of the variables that have a credential's name."""

    def __init__(self) -> None:
        self._raw: dict[bytes, bytes] = {}
        self._values: set[str] = set()

    def values(self) -> set[str]:
        raw = vars(os.environ)["_data"]  # comparing this takes a microsecond, and reading `os.environ` fifty
        if raw != self._raw:
            named = (name for name in list(os.environ) if _CREDENTIAL_NAME.search(name))
            values = (os.environ.get(name, "").strip() for name in named if not _NAMES_A_PLACE.search(name))
            self._values, self._raw = {value for value in values if len(value) >= _SHORTEST_VALUE}, dict(raw)
        return self._values


_environment = _Environment()


def _found(text: str) -> Iterator[Secret]:
    """Those of a known form come first, so that their kind is the one that is named."""
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        position = 0
        while header := _KEY_BEGINS.search(text, position):
            position = header.end()
            for start, position in _key_lines(text, header.end()):
                yield start, position, PRIVATE_KEY
        position = 0
        for footer in _KEY_FOOTER.finditer(text):
            yield from ((*span, PRIVATE_KEY) for span in _tail_lines(text, position, footer.start()))
            position = footer.end()
    for kind, form in dict.fromkeys([token for word, token in _TOKEN_WORDS if word in text]):
        for found in _compiled(form).finditer(text):
            yield *found.span(found.lastindex or 0), kind
    for value in _environment.values():
        for found in re.finditer(re.escape(value), text) if value in text else ():
            yield from ((*line.span(), CREDENTIAL) for line in _compiled(r"[^\r\n]+").finditer(text, *found.span()))
    yield from passwords_in(text)


def secrets_in(text: str) -> list[Secret]:
    """In their order, with those that overlap joined. None spans two lines, or touches a mask."""
    if len(text) < 10 or not (found := sorted(_found(text), key=lambda secret: secret[0])):
        return []
    masks = [mask.span() for mask in MASK.finditer(text)]
    secrets: list[Secret] = []
    for start, end, kind in found:
        next_mask = bisect_right(masks, start, key=lambda span: span[1])
        if next_mask < len(masks) and masks[next_mask][0] < end:
            continue
        if secrets and start < secrets[-1][1]:
            secrets[-1] = secrets[-1][0], max(end, secrets[-1][1]), secrets[-1][2]
        else:
            secrets.append((start, end, kind))
    return secrets


def with_masks(text: str, secrets: list[Secret]) -> str:
    parts, done = [], 0
    for start, end, kind in secrets:
        parts += [text[done:start], f"[masked: {kind}]"]
        done = end
    return "".join([*parts, text[done:]])


def masked(text: str) -> str:
    """Masking the result again changes nothing."""
    while secrets := secrets_in(text):  # a mask can uncover the edge of a token that touched it
        text = with_masks(text, secrets)
    return text


def holds_mask(text: str) -> bool:
    return MASK.search(text) is not None
