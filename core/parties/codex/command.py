"""The command line that holds Codex to reading. Flags and overrides beat each of its config files."""

import json
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from disputatio.core.base.config import load_config
from disputatio.core.errors import InputError
from disputatio.core.parties.protocol import ROLE_HEADER
from disputatio.core.parties.provider import Provider

_FLAGS = ("--json", "--sandbox", "read-only", "--skip-git-repo-check", "--ephemeral", "--ignore-rules")
_SETTINGS = (
    'approval_policy="never"',
    'web_search="disabled"',
    "notify=[]",
    "project_doc_max_bytes=0",  # the AGENTS.md of a project under review is data, not orders
    "analytics.enabled=false",
)
# These act outside the sandbox, carry one call into the next, or hide a fault. As settings rather than --disable,
# which fails on a name that an older or newer Codex lacks.
_FEATURES_OFF = (
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "plugins",
    "skill_mcp_dependency_install",
    "unbounded_connection_retries",
)
_AWS_SECRETS = {"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}


class CodexSetup:
    """What the user's own config files say, as far as the command line must answer it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        own = [_read(Path("/etc/codex")), _read(home)]
        projects = [_read(parent / ".codex") for parent in (*reversed(folder.parents), folder)]
        self._servers = {name: server for layer in projects + own for name, server in _tables(layer, "mcp_servers")}
        self._provider = str(own[1].get("model_provider") or own[0].get("model_provider") or "openai")
        providers = {name: provider for layer in own for name, provider in _tables(layer, "model_providers")}
        self._custom = providers.get(self._provider)

    @property
    def needs_login(self) -> bool:
        return self._provider == "openai" and not os.environ.get("CODEX_API_KEY")

    @property
    def environment(self) -> dict[str, str]:
        """Without our own keys: Codex has its own, and the commands that its model runs can print variables."""
        ours = Provider.every_key_variable | _AWS_SECRETS
        with suppress(InputError):  # a run resumes whatever has become of the config
            for party in load_config().parties.values():
                ours |= {party.key_variable or "", *party.header_variables.values()}
        custom = self._custom or {}
        headers = custom.get("env_http_headers")
        ours -= {"CODEX_API_KEY", custom.get("env_key"), *(headers.values() if isinstance(headers, dict) else ())}
        if "bedrock" in self._provider:
            ours = {name for name in ours if not name.startswith("AWS_")}
        return {name: value for name, value in os.environ.items() if name not in ours}

    def command(self, role: str, model: str, effort: str | None, schema: Path, output: Path) -> list[str]:
        settings = [*_SETTINGS, *(f"features.{feature}=false" for feature in _FEATURES_OFF)]
        if self._servers:  # MCP servers run outside the sandbox
            off = ",".join(f"{_quoted(name)}={_disabled(server)}" for name, server in self._servers.items())
            settings.append(f"mcp_servers={{{off}}}")
        if self._custom is not None and re.fullmatch(r"[\w-]+", self._provider):  # built-in ones take no settings
            own = (f"http_headers.{ROLE_HEADER}={_quoted(role)}", "request_max_retries=0", "stream_max_retries=0")
            settings += [f"model_providers.{self._provider}.{setting}" for setting in own]
        if effort:
            settings.append(f"model_reasoning_effort={_quoted(effort)}")
        return [
            *("codex", "exec", *_FLAGS, "--cd", str(self.folder)),
            *("--output-schema", str(schema), "--output-last-message", str(output)),
            *(word for setting in settings for word in ("-c", setting)),
            *(("--model", model) if model else ()),
            "-",
        ]


def _read(folder: Path) -> dict[str, Any]:
    try:
        return tomllib.loads((folder / "config.toml").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):  # Codex itself reports a file that it cannot read
        return {}


def _tables(layer: dict[str, Any], key: str) -> list[tuple[str, dict[str, Any]]]:
    tables = layer.get(key)
    return [entry for entry in tables.items() if isinstance(entry[1], dict)] if isinstance(tables, dict) else []


def _disabled(server: dict[str, Any]) -> str:
    """Codex skips an untrusted project's file, and then refuses an entry that says no more than enabled=false."""
    return '{enabled=false,url="http://unused.invalid"}' if "url" in server else '{enabled=false,command="false"}'


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
