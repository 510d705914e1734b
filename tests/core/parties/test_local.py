"""The embedded runtime: fetching from a stand-in hub, and serving the real trial model."""

import json
import urllib.error
import urllib.request
from pathlib import Path

import jsonschema
import pytest

from disputatio.core.parties.local.party import EmbeddedChat
from disputatio.core.parties.naming import PRESETS, TRIAL_MODEL
from disputatio.core.parties.protocol import Fault, UserMessage
from disputatio.core.parties.schemas import Dialect, in_dialect
from disputatio.core.parties.table import PROVIDERS
from tests.support.product import fork
from tests.support.server import UseTools
from tests.support.server_calls import READ_FILE, SCHEMA, ask, fault_of, spec_of
from tests.support.server_hub import REPO, Hub

pytest.importorskip("xllamacpp")
local_files = pytest.importorskip("disputatio.core.parties.local.files")

NO_MODEL = b"GGUF" + bytes(4_000)
SHARDS = ["big/m-Q6_K-00001-of-00002.gguf", "big/m-Q6_K-00002-of-00002.gguf"]
LISTED = ["README.md", "mmproj-Q8_0.gguf", "m-UD-Q4_K_M.gguf", "m-Q4_K_M.gguf", "model-name-Q8_0.gguf", *SHARDS]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub({"m-Q4_K_M.gguf": NO_MODEL, "m-Q8_0.gguf": b"unwanted"}) as running:
        monkeypatch.setenv("HF_ENDPOINT", running.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        for name in ("HF_TOKEN", "HF_HUB_CACHE", "HF_HUB_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        yield running


@pytest.mark.parametrize(
    ("listed", "quant", "chosen"),
    [
        (LISTED, "", ["m-Q4_K_M.gguf"]),
        (LISTED, "q8_0", ["model-name-Q8_0.gguf"]),
        (LISTED, "Q6_K", SHARDS),
        (SHARDS[:1], "Q6_K", []),
        (LISTED, "Q2_K", []),
        (["only-f16.gguf"], "", ["only-f16.gguf"]),
    ],
)
def test_the_file_for_a_quantisation(listed, quant, chosen):
    assert local_files.choose(listed, quant) == chosen


async def test_a_model_is_downloaded_once_with_progress_and_a_damaged_one_is_a_clear_failure(hub, seat):
    progress = []
    party = seat(f"local:{REPO}")
    with pytest.raises(Fault, match=r"could not start.*(model|gguf)") as raised:
        await party.prepare(lambda *how: progress.append(how))
    assert raised.value.kind == "failed"
    assert (f"Downloading 1 MB of {REPO}", len(NO_MODEL), len(NO_MODEL)) in progress
    assert not any("Q8_0" in path for path in hub.paths)
    hub.paths.clear()
    assert "could not start" in (await fault_of(party)).message
    assert not hub.paths


@pytest.mark.parametrize(("model", "cause"), [("owner/unknown", "HTTP 404"), (f"{REPO}:Q2_K", "It has: m-Q4_K_M.gguf")])
async def test_a_model_that_the_hub_lacks_is_unavailable(hub, seat, model, cause):
    fault = await fault_of(seat(f"local:{model}"))
    assert fault.kind == "unavailable" and cause in fault.message


def test_the_runtime_dies_with_a_run_that_is_killed(hub):
    hub.stalls = True
    Path("plan.md").write_text("Ship it on Friday.\n")
    with fork("debate", "plan.md", "--a", f"local:{REPO}", "--single-model") as process:
        try:
            assert hub.stalled.wait(120)
        finally:
            process.kill()
    assert hub.hung_up.wait(5)


@pytest.mark.real_model
def test_the_trial_model_debates_to_an_outcome(cli):
    Path("plan.md").write_text("We will move the database on Friday night. We will not take a backup first.\n")
    done = cli("debate", "plan.md", "--preset", "trial", "--max-rounds", "1", "--json")
    result = done.json
    assert (result["status"], result["degraded"], done.code) == ("finished", True, 1), result["error"]
    assert result["ledger"] and result["usage"]["calls"] >= 2 and result["usage"]["cost_usd"] == 0
    assert PRESETS["trial"].note in Path(result["report"]).read_text()


@pytest.mark.real_model
async def test_any_gguf_file_is_served_privately_under_its_schema_and_limits(seat):
    name = f"local:{local_files.trial_file(TRIAL_MODEL, lambda *_: None)}"
    party, twin = seat(name, window=1_024), seat(name, window=1_024)
    schema = SCHEMA | {"properties": SCHEMA["properties"] | {"summary": {"type": "string", "maxLength": 20}}}
    completion = await ask(party, schema=schema, tools=(READ_FILE,), tools_spent=True, max_output_tokens=600)
    jsonschema.validate(json.loads(completion.text), in_dialect(schema, Dialect.PINNED))

    capped = await fault_of(twin, max_output_tokens=3)
    assert (capped.kind, capped.usage.output_tokens) == ("unusable", 3)
    assert "window" in (await fault_of(party, messages=(UserMessage("word " * 2_000),))).message

    url = party._chat.spec.url
    assert url == twin._chat.spec.url and url.startswith("http://127.0.0.1:")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        direct.open(f"{url}/chat/completions", b"{}")
    await party.aclose()
    await twin.aclose()
    with pytest.raises(urllib.error.URLError, match="refused"):
        direct.open(f"{url}/chat/completions", b"{}")


@pytest.mark.parametrize("wanted", ["read_file", "ready_to_reply"])
async def test_an_embedded_model_first_picks_a_tool_and_only_then_meets_the_schema(server, wanted):
    server.script({"*": [UseTools((wanted, {})), {"summary": "fine"}]})
    chat = EmbeddedChat(spec_of(f"local:{REPO}", url=f"{server.url}/v1"), PROVIDERS["local"], "key")
    completion = await ask(chat, tools=(READ_FILE,))
    await chat.aclose()
    choice, *rest = server.requests
    assert (choice.schema, choice.body["tool_choice"]) == (None, "required")
    if wanted == "read_file":
        assert [call.name for call in completion.tool_calls] == [wanted] and not rest
    else:
        assert rest[0].schema and json.loads(completion.text) == {"summary": "fine"}
        assert completion.usage.input_tokens == 200
