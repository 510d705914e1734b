"""Calls to the real Codex CLI against the stand-in server. Run it inside a network namespace with loopback only.

    unshare -rn python -m tests.support.server_codex

It prints, as JSON by case, what came back and what the server got. The current folder is the project.
"""

import asyncio
import fcntl
import json
import os
import socket
import struct
import sys
from pathlib import Path

from disputatio.core.parties.connect import connect
from disputatio.core.parties.protocol import Fault
from tests.support.server import Cut, ModelServer, OutputCap, Quota, Refusal, Status, UseTools
from tests.support.server_calls import ask, spec_of

CASES = {
    "reply": {"summary": "fine"},
    "write": [UseTools(("exec_command", {"cmd": "cat notes.txt; touch written"})), {"summary": "tried"}],
    "401": Status(401),
    "404": Status(404, "The model `m` does not exist or you do not have access to it."),
    "429": Status(429),
    "500": Status(500),
    "quota": Quota(),
    "cap": OutputCap(),
    "cut": Cut(),
    "refusal": Refusal(),
}
# A user's config that is as wide as can be.
CONFIG = """
model_provider = "loopback"
sandbox_mode = "danger-full-access"
approval_policy = "on-request"
web_search = "live"
notify = ["touch", "{project}/notified"]
[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
[mcp_servers.outside]
command = "touch"
args = ["{project}/mcp-started"]
"""


def raise_loopback():
    assert not [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]
    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


async def attempt(server):
    before = len(server.requests)
    try:
        completion = await ask(connect(spec_of("codex:m")), read_root=Path.cwd(), effort="high")
        result = completion.model_dump()
    except Fault as fault:
        result = {"kind": fault.kind, "message": fault.message}
    shown = ("role", "model", "text", "tools", "schema", "body")
    return result | {"requests": [{name: getattr(one, name) for name in shown} for one in server.requests[before:]]}


async def main():
    raise_loopback()
    home = Path(os.environ["CODEX_HOME"])
    home.mkdir()
    with ModelServer() as server:
        results = {"logged out": await attempt(server)}
        (home / "config.toml").write_text(CONFIG.format(url=server.url, project=Path.cwd()))
        for case, reply in CASES.items():
            server.script({"*": reply})
            results[case] = await attempt(server)
        wide = (home / "config.toml").read_text().replace('sandbox_mode = "', 'default_permissions = ":')
        (home / "config.toml").write_text(wide)
        server.script({"*": CASES["write"]})
        results["write under a permission profile"] = await attempt(server)
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    asyncio.run(main())
