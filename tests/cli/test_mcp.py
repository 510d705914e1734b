import asyncio
import json
import os
import random
import signal
import subprocess
from contextlib import asynccontextmanager

import pytest
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters

from disputatio.cli.mcp.jobs import Jobs
from disputatio.cli.mcp.pages import Pages
from disputatio.cli.mcp.server import make_server
from disputatio.core.claims import Register
from disputatio.core.engine.journal.store import Store
from disputatio.core.methods.table import METHODS
from tests.support import debates, loops, repositories
from tests.support.github import pull_request
from tests.support.product import COMMAND, fork
from tests.support.server import Held, Status
from tests.support.workers import work_in_process

PLAN = {"paths": ["plan.md"]}
DISCUSSION = {
    "discuss/preflight": {"ok": True},
    "discuss/opening": {"position": "Keep one service for now."},
    "discuss/critic-r1": {"objections": [], "verdict": "NO FURTHER OBJECTIONS"},
}


@asynccontextmanager
async def connected(*granted, only_daily=False):
    """The package's client, on a server in this process."""
    jobs = Jobs()
    try:
        async with Client(make_server(jobs, frozenset(granted), only_daily=only_daily)) as client:
            yield client
    finally:
        jobs.close()


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    assert "The log is at" not in result.content[0].text
    return result.content[0].text


def files_of(project):
    return {path: path.read_bytes() for path in project.rglob("*")}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_starts_a_debate_answers_its_deadlock_and_reads_the_result(server, project, cli, mode):
    debates.arrange(server, project, debates.DEADLOCK)
    progress = []

    async def hear(step, total, message):
        progress.append((step, message))

    arguments = [*COMMAND[1:], "mcp", "--project", str(project)]
    process = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ), cwd=project.parent)
    order = PLAN | {"mode": "deadlock", "a": "ollama:a", "b": ["ollama:b"]}
    async with Client(process, mode=mode) as client:
        waiting = (await client.call_tool("debate", order, progress_callback=hear)).structured_content
        assert (waiting["status"], waiting["outcome"]) == ("waiting", None)
        assert "uphold" in [option["key"] for option in waiting["question"]["options"]]
        assert "Choose one of" in await refusal(client, "answer", run=waiting["run"], answer="perhaps")
        done = await use(client, "answer", run=waiting["run"], answer="dismiss")
        assert await use(client, "status", run="last") == done
    assert (done["outcome"], done["ledger"][0]["status"]) == ("agreement", "dismissed")
    assert "The index build blocks writes" in done["report_text"]
    assert progress[0] == (1, f"debate · run {done['run']}")
    assert any("O1" in message for _, message in progress)
    assert [row["outcome"] for row in cli("runs", "--json").json] == ["agreement"]


async def test_each_method_is_a_tool_with_its_own_options():
    async with connected("write", "run", "secrets") as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    for name, spec in METHODS.items():
        offered = tools[name].input_schema["properties"]
        assert [option.name for option in spec.options if (option.name in offered) == (option.grant == "never")] == []
    for tool in tools.values():
        Draft202012Validator.check_schema(tool.input_schema)
    assert (tools["status"].annotations.read_only_hint, tools["debate"].annotations.read_only_hint) == (True, False)


async def test_bad_arguments_are_tool_errors_and_store_nothing(server, project):
    debates.arrange(server, project)
    wrong = [
        ("debate", {}, "needs a subject"),
        ("debate", {"paths": ["none.md"]}, "none.md"),
        ("debate", {"paths": ["-"]}, "no standard input"),
        ("debate", {"paths": [7]}, "takes text"),
        ("debate", {"text": " "}, "empty"),
        ("debate", PLAN | {"rounds": 2}, "no argument rounds"),
        ("debate", PLAN | {"max_rounds": 0}, "at least 1"),
        ("debate", PLAN | {"wait": "long"}, "a number"),
        ("debate", PLAN | {"a": "nobody"}, "nobody"),
        ("status", {}, "needs run"),
        ("status", {"run": "../.."}, "no run"),
        ("debate", PLAN | {"send_secrets": True}, "--allow-secrets"),
        ("debate", PLAN | {"file": ["../.env"]}, "Leave out ../.env, which usually holds secrets"),
        ("claims_add", {"statement": "a", "stakes": 2}, "from 0 to 1"),
        ("claims_show", {"id": "X9"}, "no contradiction"),
        ("argue", {}, "no tool"),
    ]
    (project.parent / ".env").write_text("A=1\n")
    async with connected() as client:
        for tool, arguments, cause in wrong:
            assert cause in await refusal(client, tool, **arguments)
        assert (await use(client, "debate", **PLAN, dry_run=True))["max_calls"] > 0
        assert ((await use(client, "runs"))["runs"], server.requests) == ([], [])
        assert (await use(client, "debate", text=debates.PLAN, max_rounds=1))["outcome"] == "dispute_remains"
        assert "FIELD=VALUE" in await refusal(client, "answer", run="last", answer="x", set=["y"])
    assert "Drop the old table" in server.requests[0].text


async def test_an_agent_takes_a_seat_with_arguments_that_its_client_sent_as_strings(server, project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    debates.arrange(server, project, debates.AGREEMENT | {"debate/followup": {"answer": "It cannot be undone."}})
    async with connected() as client:
        waiting = await use(client, "debate", paths='["plan.md"]', a="you", max_rounds="2", dry_run="false")
        assert (waiting["question"]["role"], "`reply`" in waiting["next"]) == ("lead-r1", True)
        assert "leaves out O2" in await refusal(client, "reply", run="last", reply=debates.lead(O1="rebut"))
        done = await use(client, "reply", run="last", reply=json.dumps(debates.AGREEMENT["debate/lead-r1"]))
        assert done["outcome"] == "agreement"
        assert (await use(client, "ask", run="last", question="Why?"))["answer"] == "It cannot be undone."
        fork = await use(client, "fork", run="last", at="lead-r1")
        assert len((await use(client, "compare", first=done["run"], second=fork["run"]))["both"]) == 2
        assert [row["run"] for row in (await use(client, "runs", search="undone"))["runs"]] == [done["run"]]


async def test_an_agent_answers_for_its_own_diff_with_only_the_critics_key(server, project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    repositories.start()
    repositories.commit()
    (project / "tax.py").write_text("RATE = 0.25\n")
    doubt = debates.point("The rate is 20%.", quote="RATE = 0.25", citation="tax.py:1")
    server.script({"debate/critic-r1": debates.critic(doubt), "debate/critic-r2": debates.agrees(O1="withdraw")})
    async with connected() as client:
        waiting = await use(client, "debate", diff="HEAD", a="you")
        assert "+RATE = 0.25" in waiting["question"]["prompt"]
        done = await use(client, "reply", run=waiting["run"], reply=debates.lead(O1="rebut"))
    assert (done["outcome"], done["seats"]["a"], done["usage"]["calls"]) == ("agreement", "you", 2)
    assert "Why I rebut O1." in server.requests[-1].text


async def test_an_agent_applies_a_fix_only_where_it_may_write(server, project):
    debates.arrange(server, project)
    async with connected() as client:
        await use(client, "debate", **PLAN, binding=True)
        assert (await use(client, "apply", run="last", check=True))["files"] == ["plan.md"]
        assert "+4. Keep the old table" in (await use(client, "export", run="last", format="patch"))["text"]
        assert "--allow-write" in await refusal(client, "apply", run="last")
        assert not (await use(client, "verify", record="last"))["verified"]
    assert (project / "plan.md").read_text() == debates.PLAN
    async with connected("write") as client:
        assert (await use(client, "apply", run="last"))["applied"]
    assert "for a week" in (project / "plan.md").read_text()


async def test_an_agent_profiles_data_and_retests_a_claim(server, project, cli, monkeypatch):
    work_in_process(monkeypatch)
    arguments = loops.arrange(server, project)
    corpus = arguments[arguments.index("--corpus") + 1]
    await asyncio.to_thread(cli, *arguments)
    async with connected() as client:
        assert (await use(client, "profile", paths=[str(corpus)]))["tables"][0]["rows"] == 344
        assert (await use(client, "retest", run="last", corpus=[str(corpus)]))["same"]


async def test_a_run_that_sends_secrets_goes_on_only_where_that_is_allowed(server, project, cli):
    await asyncio.to_thread(cli, *debates.arrange(server, project), "--send-secrets", "--max-calls", 1)
    async with connected() as client:
        for tool, more in {"resume": {}, "fork": {"at": "critic-r1"}, "ask": {"question": "Why?"}}.items():
            assert "--allow-secrets" in await refusal(client, tool, run="last", **more)
    async with connected("secrets") as client:
        assert (await use(client, "answer", run="last", answer="continue"))["outcome"] == "agreement"


async def test_a_run_outlasts_the_call_that_began_it(server, project):
    held = Held(debates.agrees())
    debates.arrange(server, project, {"debate/critic-r1": held})
    async with connected() as client:
        first = await use(client, "debate", **PLAN, wait=0)
        assert (first["status"], first["outcome"], "`status`" in first["next"]) == ("running", None, True)
        assert "still going on" in await refusal(client, "resume", run=first["run"])
        abandoned = asyncio.create_task(use(client, "debate", **PLAN))
        await asyncio.to_thread(server.wait_for, "debate/critic-r1", 2)
        abandoned.cancel()
        await asyncio.wait([abandoned])
        held.gate.set()
        for row in (await use(client, "runs"))["runs"]:
            assert (await use(client, "status", run=row["run"]))["outcome"] == "agreement"
    assert len(server.requests) == 2


async def test_a_stopped_or_failed_run_has_no_outcome_and_can_be_resumed(server, project):
    debates.arrange(server, project, {"debate/critic-r1": [Held(debates.agrees()), Status(402), debates.agrees()]})
    async with connected() as client:
        await use(client, "debate", **PLAN, wait=0)
        await asyncio.to_thread(server.wait_for, "debate/critic-r1")
        assert (await use(client, "stop", run="last"))["status"] == "interrupted"
        failed = json.loads(await refusal(client, "resume", run="last"))
        assert (failed["status"], failed["outcome"], failed["error"]["role"]) == ("failed", None, "critic-r1")
        assert (await use(client, "resume", run="last"))["outcome"] == "agreement"


async def test_nothing_is_written_among_the_users_files_without_the_flag(server, project, cli):
    debates.arrange(server, project, debates.AGREEMENT | DISCUSSION)
    before = files_of(project)
    begun = [("debate", "plan.md", "--write"), ("discuss", "Split?")]
    stored = [(await asyncio.to_thread(cli, *command, "--max-calls", 0, "--json")).json["run"] for command in begun]
    async with connected() as client:
        tools = {tool.name: tool.input_schema["properties"] for tool in (await client.list_tools()).tools}
        assert ("write" in tools["debate"], "out" in tools["discuss"]) == (False, False)
        assert "--allow-write" in await refusal(client, "debate", **PLAN, write=True)
        assert "--allow-write" in await refusal(client, "discuss", goal="Split?", out="here.md")
        for run in stored:
            assert "--allow-write" in await refusal(client, "answer", run=run, answer="continue")
            assert "--allow-write" in await refusal(client, "resume", run=run, max_calls=9)
        assert (await use(client, "debate", **PLAN, write=False))["details"]["proposal"]
        discussion = await use(client, "discuss", goal="Split?")
        assert discussion["details"]["conclusion"].startswith(discussion["dir"])
    assert files_of(project) == before
    async with connected("write") as client:
        assert (await use(client, "answer", run=stored[0], answer="continue"))["details"]["written"] == ["plan.md"]
    assert "for a week" in (project / "plan.md").read_text()


async def test_the_register_can_be_added_to_and_asked():
    async with connected() as client:
        for port in ("80", "8080"):
            added = await use(client, "claims_add", statement=f"Port is {port}", topic="port", value=port)
        assert (added["claim"], added["contradictions"][0]["id"]) == ("C2", "X1")
        assert (await use(client, "claims_add", statement="Lunch is at noon"))["checked"] is False
        assert (await use(client, "claims_ask", topic="port"))["truth"] == -1
        assert (await use(client, "claims_evidence", id="X1", claim="C1", weight=0.5))["strategy"] == "branch"
        record = await use(client, "claims_bridge", id="X1", when="dev", prefer="C2")
        assert (await use(client, "claims_ask", topic="port", context="dev"))["value"] == "8080"
        assert await use(client, "claims_show", id="x1") == record
        assert await use(client, "claims_list", active=True) == {"contradictions": [record], "more": 0}
        assert [claim["id"] for claim in (await use(client, "claims_search", words="lunch"))["claims"]] == ["C3"]


async def test_free_text_is_judged_and_a_failed_judge_is_an_error(server):
    verdict = {"findings": [{"id": "C1", "relation": "contradicts"}], "reason": "", "scope": 0.5, "stakes": 0.5}
    server.script({"claims/judge": [verdict | {"reversibility": 0.5}, Status(401)]})
    async with connected() as client:
        await use(client, "claims_add", statement="Logs are kept a week")
        assert len((await use(client, "claims_add", statement="Logs are kept a month"))["contradictions"]) == 1
        assert "C3 is stored as unchecked" in await refusal(client, "claims_add", statement="Logs are kept a year")


async def test_an_agent_cannot_answer_a_critical_contradiction_away(server, project):
    debates.arrange(server, project)
    for value in "ab":
        Register().add(value, topic="t", value=value, scope=1, reversibility=0, stakes=1)
    async with connected() as client:
        assert "X1" in (await use(client, "debate", **PLAN))["question"]["text"]
        assert (await use(client, "answer", run="last", answer="continue"))["status"] == "waiting"
    assert server.requests == []


@pytest.mark.parametrize(("ending", "code"), [("close", 0), ("signal", 130)])
def test_a_server_that_ends_leaves_its_run_for_a_person_to_resume(server, project, cli, ending, code):
    debates.arrange(server, project)
    server.script({"debate/lead-r1": [Held({}), debates.AGREEMENT["debate/lead-r1"]]})
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    order = PLAN | {"a": server.party(model="a"), "b": server.party(model="b")}
    call = {"name": "debate", "arguments": order, "_meta": {"progressToken": 7}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    with fork("mcp", stdin=subprocess.PIPE) as process:
        try:
            lines = [json.dumps({"jsonrpc": "2.0"} | message) for message in messages]
            print(*lines[:2], "not JSON", lines[2], sep="\n", file=process.stdin, flush=True)
            server.wait_for("debate/lead-r1", timeout=60)
            process.stdin.close() if ending == "close" else process.send_signal(signal.SIGTERM)
            assert process.wait(30) == code
        finally:
            process.kill()
        assert {json.loads(line)["jsonrpc"] for line in process.stdout} == {"2.0"}
        assert "Traceback" not in process.stderr.read()
    assert not Store.of().find("last").is_live()
    assert cli("runs", "--json").json[0]["status"] == "interrupted"
    assert (cli("resume", "last").code, server.roles().count("debate/critic-r1")) == (0, 1)


async def whole(client, result):
    """The result with every page put back, as a client would read it."""
    assert len(json.dumps(result, ensure_ascii=False)) < 30_000
    for path, cursor in result.pop("pages", {}).items():
        put_back(result, path, (await whole(client, await use(client, "page", cursor=cursor)))["rest"])
    return result


def put_back(result, path, rest):
    *outer, last = path.split(".")
    for key in outer:
        result = result[int(key) if isinstance(result, list) else key]
    last = int(last) if isinstance(result, list) else last
    result[last] = result[last] | rest if isinstance(rest, dict) else result[last] + rest


async def test_a_long_turn_and_a_long_report_come_in_pages(server, project, cli):
    points = [debates.point(f"Point {number}. " + "Long. " * 300) for number in range(8)]
    debates.arrange(server, project, {"debate/critic-r1": debates.critic(*points)})
    (project / "plan.md").write_text("".join(f"Step {n}: {'move the orders, ' * 6}\n" for n in range(600)))
    async with connected() as client:
        waiting = await use(client, "debate", **PLAN, a="you", max_rounds=1)
        stored = (await asyncio.to_thread(cli, "show", "last", "--json")).json
        assert ("question.prompt" in waiting["pages"], waiting["question"]["schema"]) == (
            True,
            stored["question"]["schema"],
        )
        assert (await whole(client, waiting)).items() >= stored.items()
        done = await use(
            client,
            "reply",
            run="last",
            reply=debates.lead(**{f"O{n + 1}": ("rebut", "defer", "concede")[n % 3] for n in range(8)}),
        )
        assert len(done["report_text"]) < 1_500
        assert (await whole(client, done))["report_text"] == (
            await whole(client, await use(client, "export", run="last"))
        )["text"]
        assert json.loads((await whole(client, await use(client, "export", run="last", format="json")))["text"])[
            "events"
        ]
        assert "no longer kept" in await refusal(client, "page", cursor="0")
        assert len(await refusal(client, "status", run="x" * 99_000)) < 30_000


@pytest.mark.parametrize("seed", range(12))
def test_any_result_fits_and_its_pages_hold_all_of_it(seed):
    chance = random.Random(seed)

    def value(size):
        count = chance.choice([1, 2, 5, 12, 300])
        if size < 60 or chance.random() < 0.25:
            return chance.choice(['a"\n', "語", "x"]) * (size // 3)
        items = [value(chance.randrange(2 * size // count + 1)) for _ in range(count)]
        return items if chance.random() < 0.5 else {f"key{n}": item for n, item in enumerate(items)}

    def read(result):
        fitted = json.loads(json.dumps(pages.fitted(result)))
        assert len(json.dumps(fitted, ensure_ascii=False).encode()) < 30_000
        for path, cursor in fitted.pop("pages", {}).items():
            put_back(fitted, path, read(pages.page(cursor))["rest"])
        return fitted

    pages, result = Pages(), {"status": "finished", "first": value(100_000), "second": value(40_000)}
    assert read(result) == result


async def test_the_daily_tools_are_few_and_post_only_where_that_is_allowed(server, project, monkeypatch):
    server.script({"debate/critic-r1": debates.agrees()})
    with pull_request(project, monkeypatch) as github:
        async with connected(only_daily=True) as client:
            listed = await client.list_tools()
            assert (len(listed.tools) < 13, len(listed.model_dump_json(exclude_none=True)) < 16_000) == (True, True)
            assert "no tool 'lift'" in await refusal(client, "lift", question="Which?")
            assert (await use(client, "review", pr=7))["exit_code"] == 0
            assert "--allow-post" in await refusal(client, "post", run="last")
            assert (
                "Nothing to fix" in (await use(client, "post", run="last", dry_run=True))["summary"],
                github.writes,
            ) == (True, [])
        async with connected("post") as client:
            assert (await use(client, "post", run="last"))["url"] == github.comments["issues"][0]["html_url"]
