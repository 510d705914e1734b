"""Ollama and llama.cpp's server themselves, on loopback, with the trial model.

From conda-forge they need a prefix each: Ollama crashes if it finds the libraries of llama.cpp beside its own.
"""

import os
import shutil
import signal
import socket
import subprocess
import urllib.request
from contextlib import contextmanager, suppress
from importlib.util import find_spec

import pytest

from disputatio.core.parties.naming import TRIAL_MODEL
from tests.support.debates import rule_all
from tests.support.product import events_of
from tests.support.sandboxes import need, until

pytestmark = [pytest.mark.real_model, pytest.mark.slow]

MODEL = "smollm2-135m"
USUAL_WINDOW = 4_096
STEP = "Copy the orders of one region to the new database, and compare the totals.\n"  # 16 tokens


@pytest.fixture
def weights():
    def of(program):
        need(shutil.which(program), f"{program} is not on the PATH")
        need(find_spec("gguf"), "the extra `local` is not installed")
        from disputatio.core.parties.local.files import trial_file

        return trial_file(TRIAL_MODEL, lambda *_: None)

    return of


@pytest.fixture
def port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@contextmanager
def serving(command, url, log, **variables):
    """With a bare environment, in which anything but loopback would go to a proxy that is not there."""

    def is_up():
        assert process.poll() is None, log.read_text()
        with suppress(OSError):
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5).status == 200

    with socket.socket() as nowhere, log.open("w") as output:
        nowhere.bind(("127.0.0.1", 0))
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"http://127.0.0.1:{nowhere.getsockname()[1]}")
        env = {name: os.environ[name] for name in ("PATH", "HOME")} | proxies | {"OMP_NUM_THREADS": "1"} | variables
        process = subprocess.Popen(command, env=env, stdout=output, stderr=output, start_new_session=True)
        try:
            until(is_up, 120)
            yield env
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def debate(cli, project):
    def run(a, b, steps):
        (project / "plan.md").write_text("# Move the orders\n\n" + STEP * steps)
        return cli("debate", "plan.md", "--a", a, "--b", b, "--max-rounds", 1, "--timeout", 1_200, "--json")

    return run


@pytest.fixture
def read_whole(debate, server):
    """The model plays both seats on a short subject. On the long one it is the critic alone, which takes minutes."""

    def check(party):
        server.script({"debate/lead-*": rule_all("rebut")})
        short = debate(party, party, steps=1)
        assert short.code == 1 and short.json["ledger"][0]["ruling"], short.err
        long = debate("anthropic", party, steps=215)
        assert long.code == 1, long.err
        first = next(event for event in events_of(long.json) if event["type"] == "turn_finished")
        assert first["completion"]["usage"]["input_tokens"] > USUAL_WINDOW

    return check


def test_ollama_reads_a_long_prompt_whole_or_says_that_it_cannot(
    weights, port, debate, read_whole, tmp_path, monkeypatch
):
    (tmp_path / "Modelfile").write_text(f"FROM {weights('ollama')}\nPARAMETER num_thread 1\nPARAMETER temperature 0\n")
    url = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("OLLAMA_HOST", url)
    own = {"OLLAMA_HOST": url, "OLLAMA_MODELS": str(tmp_path / "models"), "OLLAMA_NO_CLOUD": "1"}
    with serving(["ollama", "serve"], url, tmp_path / "log", OLLAMA_CONTEXT_LENGTH="1024", **own) as env:
        subprocess.run(["ollama", "create", MODEL], cwd=tmp_path, env=env, check=True, capture_output=True)
        party = f"ollama:{MODEL}"
        read_whole(party)

        beyond_the_model = debate(party, party, steps=600)
        assert beyond_the_model.code == 4 and "does not fit" in beyond_the_model.err
        assert "ollama pull absent" in debate(party, "ollama:absent", steps=1).err

        # Its Chat Completions address keeps to the default window, which is set low here to save time.
        cut = debate(party, f"chat:{MODEL}@{url}/v1", steps=215)
        assert (cut.code, cut.json["outcome"]) == (4, None) and "cut the prompt" in cut.err


def test_llama_cpp_reads_a_long_prompt_whole_or_says_that_it_cannot(weights, port, debate, read_whole, tmp_path):
    command = ["llama-server", "--model", weights("llama-server"), "--host", "127.0.0.1", "--port", str(port)]
    limits = ["--offline", "--no-webui", "--threads", "1", "--parallel", "1", "--ctx-size", "8192", "--temp", "0"]
    limits += ["--flash-attn", "off"]  # slower on a CPU
    party = f"chat:{MODEL}@http://127.0.0.1:{port}/v1"
    with serving([*command, *limits], f"http://127.0.0.1:{port}/health", tmp_path / "log"):
        read_whole(party)
        too_long = debate(party, party, steps=600)
        assert too_long.code == 4 and "does not fit" in too_long.err
