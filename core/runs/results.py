"""The JSON result as typed values. A key that is not declared here, such as a method's own, is an attribute too."""

import json
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def to_dict(self) -> dict[str, Any]:
        """As in the output of `--json`."""
        return self.model_dump(mode="json", exclude_unset=True, by_alias=True)

    def to_json(self, *, indent: int | None = 2) -> str:
        """The text that `--json` prints."""
        return json.dumps(self.to_dict(), indent=indent)


class Entry(_Part):
    id: str
    text: str
    status: str
    severity: str | None = None  # of an objection


class Usage(_Part):
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class Choice(_Part):
    key: str
    label: str
    needs: Literal["text", "number"] | None = None


class Question(_Part):
    text: str
    options: list[Choice]
    form: list[dict[str, Any]]
    # When it is the turn of the seat `you`:
    role: str | None = None
    prompt: str | None = None
    reply_schema: dict[str, Any] | None = Field(None, alias="schema")
    problem: str | None = None  # why the last reply was refused


class Failure(_Part):
    party: str | None
    role: str | None
    message: str


class Result(_Part):
    format: int
    run: str
    method: str
    title: str
    started_at: str
    status: Literal["finished", "waiting", "failed", "stopped", "interrupted", "running"]
    outcome: str | None
    headline: str | None
    badge: dict[str, str]
    exit_code: int | None
    rounds: int
    degraded: bool
    warnings: list[str]
    seats: dict[str, str]
    ledger: list[Entry]
    usage: Usage
    inherited_usage: Usage | None
    forked_from: str | None
    question: Question | None
    error: Failure | None
    details: dict[str, Any]
    dir: str
    report: str
