"""What one execution in the sandbox costs beyond its command."""

import asyncio
import time

from benchmarks.rows import REPEATS, Row
from benchmarks.scratch import scratch_project
from disputatio.core.review.proofs.settings import settings_for
from disputatio.core.sandbox.backends import diagnose
from disputatio.core.sandbox.project import Sandbox
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.sandbox.variants import Variant
from tests.support.sandboxes import commit, put

FILES = 5_000
DEPENDENCIES = 10  # files in node_modules, for each of the project's
_PROOF = Variant(added=[("tests/test_new.py", "assert False\n")], edits=[("part0/module0.py", "first", "fixed")])
_COMMAND = "test -f tests/test_new.py && test -f node_modules/package0/lib/file0.js"


async def _times(settings: SandboxSettings) -> tuple[float, float]:
    """The first execution, which reads the project from git and finds its toolchains, and a later one."""
    times = []
    with Sandbox(settings) as sandbox:
        for _ in range(2):
            start = time.perf_counter()
            assert (await sandbox.run(_COMMAND, _PROOF, each_test=True)).passed
            times.append(time.perf_counter() - start)
    return times[0], times[1]


def measure(files: int = FILES) -> list[Row]:
    installed = files * DEPENDENCIES
    what = (
        f"execution in the sandbox, beyond its command, in a repository of {files:,} files of 4 kB "
        f"with {installed:,} more in `node_modules`"
    )
    works, sandbox = diagnose()
    if not works:
        return [Row(f"One {what}", "not run", sandbox, "under 1 s", False)]
    with scratch_project() as (_, project):
        texts = {f"part{n % 100}/module{n}.py": "# first\n" + f"value = {n:07}\n" * 250 for n in range(files)}
        head = commit(project, texts | {"package.json": "{}", ".gitignore": "node_modules\n"})
        put(project / "node_modules", {f"package{n // 50}/lib/file{n}.js": "exports.a = 1" for n in range(installed)})
        settings = settings_for(project).model_copy(update={"head": head})
        samples = [asyncio.run(_times(settings)) for _ in range(REPEATS)]
    first, later = (sorted(column)[REPEATS // 2] for column in zip(*samples, strict=True))
    return [
        Row(f"A run's first {what}", f"{first:.2f} s", sandbox, "under 1 s", first < 1),
        Row(f"Each later {what}", f"{later:.2f} s", sandbox, "under 1 s", later < 1),
    ]
