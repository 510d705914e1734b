import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

from tests.support import debates

ROOT = Path(__file__).parents[1]
SOURCES = ("cli", "core", "prompts", "themes", "tui")


def files_under(top):
    found = (path for folder in SOURCES for path in (top / folder).rglob("*"))
    return {path.relative_to(top) for path in found if path.is_file() and "__pycache__" not in path.parts}


def test_the_listed_packages_are_those_of_the_tree():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {".".join(("disputatio", *path.parent.parts)) for path in files_under(ROOT) if path.suffix == ".py"}
    assert sorted(listed) == sorted({"disputatio", *folders})


def test_a_wheel_holds_every_file_and_runs_a_debate_outside_the_checkout(server, project, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, source / folder)
    for name in ("__init__.py", "py.typed", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    install = ("install", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--target", site, source)
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    assert files_under(site / "disputatio") == files_under(ROOT)
    assert not (site / "core").exists()

    # With -S, the editable install of the checkout is out of reach.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}
    arguments = [*debates.arrange(server, project), "--a", server.party(), "--single-model"]
    command = [sys.executable, "-S", site / "bin" / "disputatio", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, "VERDICT: AGREEMENT" in done.stdout) == (0, True), done.stderr
