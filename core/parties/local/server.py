"""The child process that fetches a model and serves it, so that a download can be cut short and a crash stays its own.

It reads one JSON line of orders, and reports in JSON lines: `progress` any number of times, then `url` or `fault`.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

from disputatio.core.parties.local.files import gguf_file, trial_file
from disputatio.core.parties.protocol import Fault

_PROMPT_CACHE_MIB = 1_024  # roles take turns, so each one's prompt is put aside rather than read again


def main() -> None:
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a library prints belongs in the log

    def report(**message: Any) -> None:
        print(json.dumps(message), file=reports)

    orders = json.loads(sys.stdin.readline())
    model = orders["model"]
    try:
        path = (trial_file if orders["trial"] else gguf_file)(model, lambda *how: report(progress=how))
    except Exception as error:
        fault = _unfetched(model, error)
        report(fault=(fault.kind, fault.message))
        return
    report(progress=(f"Loading {model}", 0, None))
    server = _serve(path, orders["key"], orders["window"], slots=2 if orders["trial"] else 1)
    report(url=f"{server.listening_address}/v1")
    sys.stdin.read()
    os._exit(0)


def _unfetched(model: str, error: Exception) -> Fault:
    if isinstance(error, Fault):
        return error
    status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return Fault("unavailable", f"the model hub refused {model} (HTTP {status}): check its name, or set HF_TOKEN")
    if isinstance(error, OSError) and error.filename:
        return Fault("unavailable" if error.filename == model else "failed", f"{error.filename}: {error.strerror}")
    return Fault("failed", f"could not fetch {model}; the first use needs the network and disk space: {error}")


def _serve(path: Path, key: str, window: int, slots: int) -> Any:
    # Threads that spin while they wait halve the speed as soon as anything else needs a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    import xllamacpp

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = params.endpoint_slots = params.warmup = False
    params.n_parallel, params.n_ctx = slots, window * slots
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    # Reading a prompt is bound by arithmetic and writing by memory, where more threads only wait for each other.
    params.cpuparams_batch.n_threads = min(cores, 16)
    params.cpuparams.n_threads = max(1, min(cores // 2, 8))
    params.verbosity = 2
    return xllamacpp.Server(params)


if __name__ == "__main__":
    main()
