"""RUN/calls/ROLE-ATTEMPT: what one request held and what came back, for people to inspect."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.parties.protocol import Completion, Request, ToolAnswers, UserMessage


def _said(completion: Completion) -> str:
    return "\n".join(filter(None, [completion.text, *(f"{c.name}({c.arguments})" for c in completion.tool_calls)]))


def _transcript(request: Request) -> str:
    parts = [("System", request.system)]
    for message in request.messages:
        match message:
            case UserMessage():
                parts.append(("User", message.whole))
            case Completion():
                parts.append(("Assistant", _said(message)))
            case ToolAnswers():
                parts.extend(("Tool result", answer.text) for answer in message.answers)
    return "\n\n".join(f"# {speaker}\n\n{text}" for speaker, text in parts) + "\n"


class CallFiles:
    def __init__(self, folder: RunFolder, name: str) -> None:
        self._folder = folder
        self._path = folder.call(name)

    def _write_json(self, name: str, value: Mapping[str, Any]) -> None:
        self._folder.write(self._path / name, json.dumps(value, indent=2, ensure_ascii=False) + "\n")

    def sent(self, request: Request, sections: Mapping[str, int], files: Sequence[str]) -> None:
        self._folder.write(self._path / "prompt.md", _transcript(request))
        self._write_json(
            "inputs.json",
            {
                "sections": [{"name": name, "tokens": tokens} for name, tokens in sections.items()],
                "files": list(files),
                "tools": [tool.name for tool in request.tools],
                "schema": request.schema,
            },
        )

    def ended(self, meta: Mapping[str, Any], answer: Completion | str, error: str = "") -> None:
        self._folder.write(self._path / "answer.md", answer if isinstance(answer, str) else _said(answer))
        self._write_json("meta.json", meta)
        if error:
            self.refused(error)

    def refused(self, error: str) -> None:
        self._folder.write(self._path / "error.log", error + "\n")
