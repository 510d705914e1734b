"""The tools with which a role lists, reads and searches the files that it may see."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from disputatio.core.base.text import lines_of
from disputatio.core.base.tools import Tool, ToolResult
from disputatio.core.errors import InputError
from disputatio.core.workspace.change_set import Side, Span
from disputatio.core.workspace.files import Readable, out_of_reach
from disputatio.core.workspace.secrets import masked
from disputatio.core.workspace.snapshots import Sides

MAX_RESULT_CHARS = 24_000
MAX_LINE_CHARS = 2_000
MAX_MATCHES = 100
SEARCH_SECONDS = 10.0

Arguments = dict[str, Any]


_ANYWHERE = {"type": "string", "description": "A folder or a file; . for everything."}
_SIDE = {"type": "string", "enum": ["head", "base"], "description": "head, after the change, unless you say base."}


@dataclass(frozen=True)
class _Source:
    files: Readable
    send_secrets: bool
    side: Side = "head"

    def lines(self, text: str) -> list[str]:
        """Masked as a whole: a few lines from the middle of a key could not be told from other text."""
        return lines_of(text if self.send_secrets else masked(text))


def reading_tools(
    workspace: Readable | Callable[[], Awaitable[Readable]], *, send_secrets: bool = False
) -> tuple[Tool, ...]:
    """Over a workspace, or over whichever one a function gives at each use."""

    async def source(arguments: Arguments) -> _Source:
        return _Source(await workspace() if callable(workspace) else workspace, send_secrets)

    return _file_tools(source)


def change_tools(sides: Sides, *, send_secrets: bool = False) -> tuple[Tool, ...]:
    """Over both sides of a change, and its hunks."""

    async def source(arguments: Arguments) -> _Source:
        side: Side = "base" if arguments.get("side") == "base" else "head"
        if isinstance(path := arguments.get("path"), str):
            arguments["path"] = sides.path_on(side, path)
        return _Source(sides[side], send_secrets, side)

    async def read_diff(arguments: Arguments) -> ToolResult:
        return _read_diff(sides, arguments)

    diff = _tool(
        "read_diff",
        "Read the hunks of one changed file. Many hunks come in parts.",
        read_diff,
        path={"type": "string", "description": "A changed file."},
        first_hunk={"type": "integer", "description": "The first hunk to show; 1 if left out."},
    )
    return (*_file_tools(source, side=_SIDE), diff)


def _tool(name: str, about: str, work: Callable[[Arguments], Awaitable[ToolResult]], **properties: Arguments) -> Tool:
    async def use(arguments: Arguments) -> ToolResult:
        try:
            return await work(dict(arguments))
        except InputError as error:
            return ToolResult(str(error), f"{name} failed: {error}", failed=True)

    required = [key for key in ("pattern", "path") if key in properties]
    return Tool(name, about, {"type": "object", "properties": properties, "required": required}, use)


def _file_tools(source: Callable[[Arguments], Awaitable[_Source]], **more: Arguments) -> tuple[Tool, ...]:
    def tool(name: str, work: Callable[[_Source, Arguments], ToolResult], about: str, **properties: Arguments) -> Tool:
        async def in_thread(arguments: Arguments) -> ToolResult:
            return await asyncio.to_thread(work, await source(arguments), arguments)

        return _tool(name, about, in_thread, **properties, **more)

    return (
        tool("list_files", _list_files, "List the files that you may read.", path=_ANYWHERE),
        tool(
            "read_file",
            _read_file,
            "Read a text file, with line numbers. A long file comes in parts.",
            path={"type": "string", "description": "The file, as list_files names it."},
            start_line={"type": "integer", "description": "The first line to show; 1 if left out."},
            end_line={"type": "integer", "description": "The last line to show; the end if left out."},
        ),
        tool(
            "search",
            _search,
            "Find the lines that match a pattern, ignoring case. Each is given as path:line: text.",
            pattern={"type": "string", "description": "A regular expression, or plain words."},
            path=_ANYWHERE,
        ),
    )


def _read_diff(sides: Sides, arguments: Arguments) -> ToolResult:
    asked = _words(arguments, "path")
    file = sides.change.file(sides.head.locate(asked))
    if file is None:
        raise InputError(f"{asked} is not among the changed files.")
    if reason := file.excluded or file.unseen:
        raise InputError(f"The change to {file.path} is not shown: {reason}.")
    first, total = _line(arguments, "first_hunk", 1), len(file.hunks)
    if first > max(total, 1):
        raise InputError(f"{file.path} has {total} hunks. Ask for one of those.")
    texts = [hunk.text for hunk in file.hunks[first - 1 :]]
    shown = _that_fit(texts)
    last = first - 1 + len(shown)
    text = file.text(file.hunks[first - 1 : last])
    if texts and not shown:
        text += f"[Hunk {first} has a line too long to show here. Read on with first_hunk {first + 1}.]"
    elif last < total:
        text += f"[Cut after hunk {last} of {total}. Read on with first_hunk {last + 1}.]"
    summary = f"read the diff of {file.path} ({len(shown)} of {total} hunks)"
    return ToolResult(text, summary, (file.path,), spans=((file.path, "diff", first, last),))


def _list_files(source: _Source, arguments: Arguments) -> ToolResult:
    workspace, path = source.files, _words(arguments, "path", ".")
    files = _files_under(workspace, path)
    shown = _that_fit(files)
    note = f"\n[Cut: {len(shown)} of {len(files)} files are shown. List a folder to see the rest.]"
    if len(shown) < len(files):
        start = files[0].rpartition("/")[0]
        while not all(file.startswith(f"{start}/") for file in files) and start:
            start = start.rpartition("/")[0]
        depth = len(start) + bool(start)
        folders = sorted({file[: file.index("/", depth) + 1] for file in files if "/" in file[depth:]})
        note += "".join(f"\n{folder}" for folder in folders[:200])
    text = "\n".join(shown) + (note if len(shown) < len(files) else "")
    return ToolResult(text or "There are no files.", f"listed {path} ({len(files)} files)")


def _read_file(source: _Source, arguments: Arguments) -> ToolResult:
    asked = _words(arguments, "path")
    lines, path = source.lines(source.files.text(asked)), source.files.locate(asked)
    if not lines:
        return ToolResult(f"{path} is empty.", f"read {path} (empty)", (path,))
    first, last = _line(arguments, "start_line", 1), min(_line(arguments, "end_line", len(lines)), len(lines))
    if first > last:
        raise InputError(f"{path} has lines 1 to {len(lines)}. Ask for a range of those.")
    wanted = range(first, min(last, first + MAX_RESULT_CHARS) + 1)
    shown = _that_fit([f"{number}: {_around(lines[number - 1], 0, MAX_LINE_CHARS)}" for number in wanted])
    end = first + len(shown) - 1
    if end < last:
        shown.append(f"[Cut after line {end} of {len(lines)}. Read on with start_line {end + 1}.]")
    cut = [number for number in range(first, end + 1) if len(lines[number - 1]) > MAX_LINE_CHARS]
    between = zip([first - 1, *cut], [*cut, end + 1], strict=True)
    spans: list[Span] = [(path, source.side, above + 1, below - 1) for above, below in between if below - above > 1]
    summary = f"read {path}:{first}-{end}" + (" at the base" if source.side == "base" else "")
    return ToolResult("\n".join(shown), summary, (path,), spans=tuple(spans))


def _search(source: _Source, arguments: Arguments) -> ToolResult:
    import regex  # unlike `re`, it can be given a time limit

    pattern, path = _words(arguments, "pattern"), _words(arguments, "path", ".")
    # Counted repeats are unrolled when compiled, which no time limit covers.
    repeats = 1
    for count in regex.findall(r"\{(\d{1,9})", pattern):
        repeats *= max(int(count), 1)
    if len(pattern) > 1000 or repeats > 100_000:
        raise InputError("The pattern is too large. Use a simpler one.")
    try:
        compiled = regex.compile(pattern, regex.IGNORECASE)
    except (regex.error, RecursionError, ValueError, KeyError):
        compiled = regex.compile(regex.escape(pattern), regex.IGNORECASE)

    deadline = time.monotonic() + SEARCH_SECONDS
    hits: list[tuple[str, str]] = []
    unread, notes = 0, []
    try:
        for file, text in source.files.texts(_files_under(source.files, path)):
            unread += text is None
            for number, line in enumerate(source.lines(text or ""), 1):
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                if match := compiled.search(line, timeout=left, concurrent=len(line) > 20):
                    hits.append((file, f"{file}:{number}: {_around(line, match.start(), 200)}"))
                if len(hits) > MAX_MATCHES:
                    break
            if len(hits) > MAX_MATCHES:
                break
    except (TimeoutError, MemoryError):
        notes.append(
            f"[Cut: the search was stopped after {SEARCH_SECONDS:g} s. Simplify the pattern or narrow the path.]"
        )
    shown = _that_fit([line for _, line in hits[:MAX_MATCHES]])
    if len(shown) < len(hits):
        notes.append(f"[Cut after {len(shown)} matches. Narrow the pattern or the path.]")
    if unread:
        notes.append(f"[{unread} files were not searched: binary, too large or withheld.]")
    paths = tuple(dict.fromkeys(file for file, _ in hits[: len(shown)]))
    summary = f"searched {path} for {pattern!r} ({len(shown)} matches)"
    return ToolResult("\n".join([*(shown or ["No match."]), *notes]), summary, paths)


def _files_under(workspace: Readable, path: str) -> list[str]:
    place = workspace.locate(path)
    files = [file for file in workspace.files() if place in (".", file) or file.startswith(f"{place}/")]
    if not files and place != ".":
        raise out_of_reach(path)
    return files


def _that_fit(lines: list[str]) -> list[str]:
    size = 0
    for count, line in enumerate(lines):
        size += len(line) + 1
        if size > MAX_RESULT_CHARS:
            return lines[:count]
    return lines


def _around(line: str, position: int, width: int) -> str:
    start = max(min(position - width // 4, len(line) - width), 0)
    before, after = "[cut] " if start else "", " [cut]" if start + width < len(line) else ""
    return before + line[start : start + width] + after


def _words(arguments: Arguments, name: str, default: str | None = None) -> str:
    value = arguments.get(name) or default
    if not isinstance(value, str):
        raise InputError(f"Give `{name}` as text.")
    return value


def _line(arguments: Arguments, name: str, default: int) -> int:
    try:
        number = int(arguments.get(name) or default)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Give `{name}` as a whole number.") from error
    return number if number > 0 else default
