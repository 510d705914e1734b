"""How Codex is started so that its model has the role's tools and no others. These settings beat its config files."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from disputatio.core.base.config import load_config
from disputatio.core.errors import InputError
from disputatio.core.parties.apis.turn import Json
from disputatio.core.parties.protocol import ROLE_HEADER, Request
from disputatio.core.parties.provider import Provider, variable

KEY_VARIABLE = "CODEX_API_KEY"
LIST_MODELS = ("codex", "debug", "models")

_SETTINGS = (
    'web_search="disabled"',
    "notify=[]",
    "analytics.enabled=false",
    "agents.enabled=false",
    "tools.update_plan.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "tool_output_token_limit=1000000",  # or it would shorten what the run counts as read
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "include_collaboration_mode_instructions=false",
)
# These give the model a tool, carry one call into the next, or hide a fault. They are settings rather than --disable,
# which fails on a name that an older or newer Codex lacks.
_FEATURES_OFF = (
    *("shell_tool", "shell_snapshot", "view_image", "code_mode", "code_mode_only", "sleep_tool", "tool_suggest"),
    *("apps", "plugins", "hooks", "browser_use", "computer_use", "image_generation", "request_permissions_tool"),
    *("multi_agent", "multi_agent_v2", "goals", "memories", "token_budget", "context_management"),
    *("skill_mcp_dependency_install", "unbounded_connection_retries"),
)
# Codex's list of models gives each model tools of its own, which no setting takes away.
_WITHOUT_TOOLS: Json = {
    "tool_mode": None,
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}
# Codex passes on no tool arguments until they are whole. Only the size of this log shows that they never end.
_LOG = "error,codex_api::sse::responses=trace"
_AWS_SECRETS = {"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}


def environment() -> dict[str, str]:
    """Our own, without the keys of other parties, unless Codex's config asks for one."""
    keys = Provider.every_key_variable | _AWS_SECRETS
    with suppress(InputError):  # a run resumes whatever has become of the config
        for party in load_config().parties.values():
            keys |= {party.key_variable or "", *party.header_variables.values()}
    config = ""
    for folder in (Path("/etc/codex"), Path(variable("CODEX_HOME") or Path.home() / ".codex")):
        with suppress(OSError):
            config += (folder / "config.toml").read_text(encoding="utf-8", errors="replace") + "\n"
    config = re.sub(r"(?m)^\s*#.*", "", config)
    keys -= {KEY_VARIABLE, *re.findall(r"\w+", config)}
    if re.search(r"model_provider\s*=.*bedrock", config):
        keys = {name for name in keys if not name.startswith("AWS_")}
    return {name: value for name, value in os.environ.items() if name not in keys} | {"RUST_LOG": _LOG}


def without_tools(listed: bytes) -> str:
    """The output of LIST_MODELS, with every model's own tools taken away."""
    catalog = json.loads(listed[listed.index(b"{") :])  # a wrapper script may have said something first
    return json.dumps(catalog | {"models": [model | _WITHOUT_TOOLS for model in catalog["models"]]})


def server_command(catalog: Path) -> list[str]:
    settings = [*_SETTINGS, *(f"features.{feature}=false" for feature in _FEATURES_OFF)]
    settings.append(f"model_catalog_json={json.dumps(str(catalog), ensure_ascii=False)}")
    if variable(KEY_VARIABLE):  # the key is given as a login, which must not replace the stored one
        settings.append('cli_auth_credentials_store="ephemeral"')
    return ["codex", "app-server", *(word for setting in settings for word in ("-c", setting))]


def thread_settings(request: Request, model: str, config: Json) -> Json:
    """The parameters of `thread/start`. `config` is what all of Codex's config files come to."""
    overrides: Json = {"mcp_servers": {name: {"enabled": False} for name in config.get("mcp_servers") or {}}}
    if (provider := config.get("model_provider")) in (config.get("model_providers") or {}):  # built-in ones take none
        own = {"http_headers": {ROLE_HEADER: request.role}, "request_max_retries": 0, "stream_max_retries": 0}
        overrides["model_providers"] = {provider: own}
    return {
        "model": model or None,
        "baseInstructions": request.system,
        "developerInstructions": "",
        "dynamicTools": [
            {"type": "function", "name": tool.name, "description": tool.description, "inputSchema": tool.parameters}
            for tool in request.tools
        ],
        "environments": [],  # no shell and no files
        "sandbox": "read-only",
        "approvalPolicy": "never",
        "ephemeral": True,
        "experimentalRawEvents": True,  # each response's items and usage
        "config": overrides,
    }
