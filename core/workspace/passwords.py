"""Finds secrets of no known form by what stands before them: `password = `, `?token=`, `Bearer `, a URL's user.

A name, a template or a placeholder in that place is no secret."""

import re
from collections.abc import Iterator

PASSWORD, CREDENTIAL = "password", "credential"

_JUDGED = 120  # a value is judged by this many characters from its start
_WORDS = ("pass", "pwd", "secret", "token", "key", "credential", "auth", "sig")
_NAME_START, _NAME_END = re.compile(r"[\w-]{0,60}\Z", re.A), re.compile(r"[\w-]{0,60}", re.A)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]+")
# These match a name as lower-case words with spaces between them.
_OF_PASSWORD = re.compile(r"(?:pass ?(?:word|wd|phrase)|\bpwd|\w pass|^pass)\d?$")
_OF_SECRET = re.compile(r"(?:secret|(?:secret|api|access|signing|encryption|master) ?key(?: base)?)\d?$")
_MAY_BE_OF_SECRET = re.compile(
    r"pass(?:word|wd|phrase)\b|(?:secret|token|credentials?|api ?key)\b|\bauth$|(?:private|auth|license|app) ?key$"
)
_ABOUT_A_SECRET = re.compile(
    r"\bpublic\b|\b(?:id|name|file|path|dir|url|uri|type|field|label|env|var|arn|header|pattern|regex|format|prefix"
    r"|method|algorithm|class|endpoint|version|oid|encoding|chars|re)s?$"
)
_A_TEST_PASSED = re.compile(r"PASS: (?:[Tt]est|Example|Fuzz|Benchmark)")
_IN_A_QUERY = re.compile(r"(?:key|sig|signature)$")

_GIVEN = re.compile(
    r"""(?P<closed>\\?["'`]\]?)?
    (?: [ \t]{0,40}(?::[ ]?[\w&.|\[\] ]{1,30}?[ ]=|:=|=>|\?=|[=!]==?)[ \t]{0,40}(?=[bru]?\\?["'])
      | (?P<assigned>[ \t]{0,40}[=:][ \t]{0,40}|\r?\n[ \t+-]{1,60}value:[ ])
      | (?P<beside>,[ ]?|[ (>]) )""",
    re.X,
)
_QUOTED = re.compile(
    r"""[bru]?(?:\\"([^"\\\n]*+)\\"|"(?:"")?((?:[^"\\\n]|\\.)*+)"|'(?:'')?((?:[^'\\\n]|\\.)*+)'|`([^`\n]*+)`)"""
)
_BARE = re.compile(r"""(?:[^\s"'`,;&\\<]|[;&](?![\w .-]{1,40}=|[\s;&"']|$))++""")
_BARE_IN_A_QUERY = re.compile(r"""[^\s"'`&\\<>)]++""")
_LINE_ENDS = re.compile(r"""[ \t]*(?:$|[\r#"'`]|\\n)""", re.M)

_IN_A_URL = re.compile(
    r"""://[^\s/:"'`<>\[]{0,100}+:(?!\d+[/?,]|[\w{}$]*port\W)([^\s"'`<>\\]{4,200}?)@(?!sha\d+:)"""
    r"""(?=[\w\[{$][^\s"'`@/,]{0,200}+(?!@))"""
)
_AFTER_A_SCHEME = re.compile(
    r"""(?:bearer|authorization\W{1,8}(?:basic|token|apikey|digest))[ \t]{1,4}([\w.~+/-]{8,}+=*+)(?![(\[])""", re.A
)
_AFTER_A_USER = re.compile(r"""curl [^\n]{0,200}?(?:-u|--user) ?["']?[\w.@+-]{1,100}:([^\s"'`]{4,200})""")

_TEMPLATE = re.compile(
    r"""\$\{\{.*|\{\{.*|\{%.*|<%.*|[$\#%]?\{[\w.:\[\]'"!()?=-]*\}|\$\([\w./ -]*\)?$|%\(\w+\)s|^%[sdrv]|%[sdrv]$"""
    r"""|<[\w .-]+>|^\[[\w .-]+\]$|^\$[A-Za-z_]+\d?$|\$[A-Z_][A-Z\d_]{2,}|^%\w+%$|^@\w+@$|^__\w+__$|^\$env:\w+"""
)
_STANDS_IN = re.compile(
    r"pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd?|key|auth|test|none|null|true|false|str|todo|foo|bar|baz|env|my)"
    r"(?![a-z])|secret|token|credential|api.?key|example|sample|dummy|fake|mock|your|change.?(?:me|it)|replace|xxx"
    r"|placeholder|redacted|masked|hidden|string|required|optional|default|undefined|unknown|invalid|wrong|empty"
    r"|^(?:postgres|mysql|guest|root|admin|user|username|value|text|bytes|boolean|include|same-origin|omit)$"
)
_PLACE = re.compile(r"\w+://|arn:|[~.]{0,2}/[\w.-]+(?:/[a-z.]|$)|[\w./-]+\.(?:json|ya?ml|txt|pem|key|py|js|html)$")
_REFERENCE = re.compile(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[A-Za-z_]+\d{0,3}(?:(?:\.|::?|->)[A-Za-z_]+\d{0,3})+")
_NAME_OF_WORDS = re.compile(
    r"[_.:/-]*+(?:(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[vV](?=\d))\d{0,3}+[_.:/-]*+|\d{1,4}+[_.-]*+)++"
)
_EXPRESSION = re.compile(r"[(\[{<*&!|>=@$%~+/.:-]|[\w.:>?!;-]*[A-Za-z_]{2}\d*[(\[{]|[\d.]+$|[a-z0](?:[+-]1\W|;)")
_VARIABLE = re.compile(r"(?=.*(?:Key|Token|Secret|Password|Credential|Auth|_[a-z]{3,}_|\.[a-z_]{4,}\.))[A-Za-z_][\w.]*")
_PLAIN_WORDS = re.compile(
    r"[a-z]+(?:-[a-z]+)*|(?!Incomplete|\w*(?:Str|Type|Field|Column|Control|Input|Buffer|Like)$)[A-Z][A-Za-z-]{7,}"
)
# What stands on a line before a setting's value: a key of YAML, an unindented one of an INI file, or a command's flag.
_OPENS_A_SETTING = re.compile(r"""(?:[ \t#+-]*["']?[\w.-]+["']?: +|[#;+-]?[\w.-]+ *= *|(?:.* )?--[\w-]+ )\Z""")
_SENTENCE = re.compile(r"^[^a-z]|[.:!?]\s*$|\b(?:the|a|an|is|are|not|no|to|of|for|or|and|in|be|if|de|la)\b")


def _stands_in(value: str) -> bool:
    """Whether it is a template, a placeholder or a place, where a secret would be."""
    rest, templates = _TEMPLATE.subn("", value)
    if len(set(rest)) < 3 or (templates and not _is_random(rest, 16)) or "..." in value or "…" in value:
        return True
    return bool(_PLACE.match(value) or (_STANDS_IN.search(value.lower()) and not re.search(r"\d", value)))


def _is_random(value: str, least: int = 8) -> bool:
    """Whether it is long enough, and is not made of words as a name is."""
    if len(value) < least or _NAME_OF_WORDS.fullmatch(value) or re.search(r"[^!-~]|\\|\[.{0,40}\w-\w", value):
        return False
    has_digits = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return bool(has_digits or (value.isalpha() and len(re.findall("[a-z][A-Z]", value)) >= 4))


def _is_literal_secret(value: str, kind: str) -> bool:
    """For a value that can only be a text, under a name that plainly says what it is."""
    if re.search(r"\s", value):
        return kind == PASSWORD and value.isascii() and not _SENTENCE.search(value)
    return len(value) >= (5 if kind == PASSWORD else 8) and not _REFERENCE.fullmatch(value)


def _is_word_of_a_setting(text: str, start: int, value: str) -> bool:
    """Whether a bare word is a text, as in a file of settings, where code would have a variable or a type."""
    line_before = text[max(start - _JUDGED, 0) : start].rpartition("\n")[2]
    return bool(_PLAIN_WORDS.fullmatch(value) and _OPENS_A_SETTING.match(line_before))


def _value_of(text: str, start: int, end: int, given: re.Match[str], bare_from: int) -> tuple[int, int, str] | None:
    """Where the value of the name at `start` lies, with its kind if it is a secret, and otherwise with none."""
    name, before = text[start:end], text[max(start - 2, 0) : start]
    words = _WORD_BREAK.sub(" ", name).lower().strip()
    in_query = before[-1:] in ("?", "&") and given[0] == "="
    sure = PASSWORD if _OF_PASSWORD.search(words) else CREDENTIAL if _OF_SECRET.search(words) else ""
    any_key = (in_query and _IN_A_QUERY.search(words)) or (name.isupper() and words.endswith(" key"))
    if not (sure or any_key or _MAY_BE_OF_SECRET.search(words)) or _ABOUT_A_SECRET.search(words):
        return None
    beside = given["beside"]
    if beside and beside[0] == "," and not (given["closed"] and before[:1] == "("):  # as in getenv("NAME", "value")
        return None
    if beside and (words == "pass" or text[given.end() : given.end() + 1] == "`"):
        return None
    is_plain = bool(sure) and not beside and words not in ("pass", "pwd")
    if quoted := _QUOTED.match(text, given.end()):
        first, last = quoted.span(quoted.lastindex or 0)
        # In `"password=" + x + "&"`, the quote after the name closes a text.
        is_plain = is_plain and not re.match(r"\s|[+,.)%]\s", text[first:last])
    elif given.end() >= bare_from and (given["assigned"] or beside == ">" or (beside == " " and name[:2] == "--")):
        if not (bare := (_BARE_IN_A_QUERY if in_query else _BARE).match(text, given.end())):
            return None
        first, last = bare.start(), bare.start() + len(bare[0].rstrip(")]}.:"))
        value = text[first:last][:_JUDGED]
        if _A_TEST_PASSED.match(text, start):
            return None
        if not in_query and (_EXPRESSION.match(bare[0][:_JUDGED]) or _VARIABLE.fullmatch(value)):
            return (first, last, "") if len(bare[0]) > _JUDGED else None
        ends_line = last == bare.end() and _LINE_ENDS.match(text, last)
        is_setting = (
            (name.isupper() and " =" not in given[0] and text[last : last + 2] != " =")
            or (name[0] == "-" and not beside)
            or beside == ">"
        )
        is_text = in_query or (is_setting and text[last : last + 1] not in (",", ")"))
        is_text = is_text or (bool(ends_line) and _is_word_of_a_setting(text, first, value))
        # A bare word may be a variable, unless it ends its line and has a digit or a sign, as few names do.
        is_word = re.fullmatch(r"[A-Za-z_.?|/-]*|\w*_\w*|[a-z]+[A-Z]\w*", value)
        is_plain = bool(sure) and words != "pwd" and (is_text or (is_plain and bool(ends_line) and not is_word))
        is_plain = is_plain and not (re.fullmatch(r"[A-Z_]+", value) and not in_query)
    else:
        return None
    value = text[first:last][:_JUDGED]
    is_secret = (is_plain and _is_literal_secret(value, sure)) or _is_random(value, 16 if any_key and not sure else 8)
    return first, last, (sure or CREDENTIAL) if is_secret and not _stands_in(value) else ""


def _after_names(text: str, lower: str) -> Iterator[tuple[int, int, str]]:
    hits = sorted(hit.start() for word in _WORDS if word in lower for hit in re.finditer(word, lower))
    end = bare_from = 0  # no name and no bare value is read twice, which keeps the time linear
    for hit in hits:
        if hit < end:
            continue
        end = _NAME_END.match(text, hit).end()  # type: ignore[union-attr]
        if not (given := _GIVEN.match(text, end)):
            continue
        if given["beside"] == " " and not _QUOTED.match(text, end + 1) and "--" not in text[max(hit - 40, 0) : hit]:
            continue  # a word in a sentence
        start = _NAME_START.search(text, max(hit - 60, 0), hit).start()  # type: ignore[union-attr]
        if found := _value_of(text, start, end, given, bare_from):
            if found[0] == given.end():
                bare_from = found[1]
            if found[2]:
                yield found


def passwords_in(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the kind of each."""
    lower = text.encode("ascii", "replace").lower().decode()  # `str.lower` may change the length
    yield from _after_names(text, lower)
    for word, form in (("://", _IN_A_URL), ("curl ", _AFTER_A_USER)):
        for found in form.finditer(text) if word in text else ():
            if not _stands_in(found[1]) and not re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", found[1]):
                yield *found.span(1), PASSWORD
    for found in _AFTER_A_SCHEME.finditer(lower) if "bearer" in lower or "authorization" in lower else ():
        value = text[found.start(1) : found.end(1)].rstrip(".")
        end, value = found.start(1) + len(value), value[:_JUDGED]
        is_name = _NAME_OF_WORDS.fullmatch(value) and not re.search(r"\d{3}", value)
        if not is_name and not _stands_in(value) and not _REFERENCE.fullmatch(value):
            yield found.start(1), end, CREDENTIAL
