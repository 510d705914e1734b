import json
import os
import shutil
import subprocess
import sys
import sysconfig
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

from tests.support import debates

ROOT = Path(__file__).parents[1]
SOURCES = ("cli", "core", "prompts", "themes", "tui")


def files_under(top):
    found = (path for folder in SOURCES for path in (top / folder).rglob("*"))
    return {path.relative_to(top) for path in found if path.is_file() and "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The product and the example plugin, each built as a wheel and installed away from the checkout."""
    top = tmp_path_factory.mktemp("wheels")
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, top / "source" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "py.typed", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, top / "source")
    shutil.copytree(ROOT / "examples/plugin", top / "plugin")
    install = ("install", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--target", top / "site")
    subprocess.run(
        [sys.executable, "-m", "pip", *install, top / "source", top / "plugin"], check=True, capture_output=True
    )
    return top / "site"


def installed(site, *arguments, **variables):
    """With -S, the editable install of the checkout is out of reach."""
    path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": path, **variables}
    return subprocess.run([sys.executable, "-S", *arguments], env=environment, capture_output=True, text=True)


SCRIPT = """
import sys, disputatio
result = disputatio.run("debate", paths=["plan.md"], a=sys.argv[2], single_model=True)
print(disputatio.__file__.startswith(sys.argv[1]), result.outcome)
print(disputatio.run("estimate", quantity="Orders a day", a="fast", b=sys.argv[2]).to_json(indent=None))
"""


def test_a_wheel_holds_every_file(site):
    assert files_under(site / "disputatio") == files_under(ROOT)
    assert ((site / "disputatio/py.typed").exists(), (site / "core").exists()) == (True, False)


def test_a_script_runs_a_debate_and_another_packages_method_and_provider(site, server, project, home):
    debates.arrange(server, project)
    guesses = {"a": 90, "b": 100}
    server.script({f"estimate/guesser-{seat}": {"reason": "A hunch.", "value": n} for seat, n in guesses.items()})
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f'[parties.fast]\nkind = "groq"\nmodel = "g"\nurl = "{server.url}/v1"\n')
    done = installed(site, "-c", SCRIPT, site, server.party(), GROQ_API_KEY="dummy")
    assert done.returncode == 0, done.stderr
    debate, estimate = done.stdout.splitlines()
    assert debate == "True agreement"
    assert [json.loads(estimate)[key] for key in ("outcome", "seats")] == ["close", {"a": "groq:g", "b": "chat:m"}]


def test_a_broken_plugin_spoils_only_its_own_command(site, tmp_path):
    broken = tmp_path / "broken"
    (broken / "broken-1.dist-info").mkdir(parents=True)
    (broken / "broken-1.dist-info/METADATA").write_text("Name: broken\nVersion: 1\n")
    (broken / "broken-1.dist-info/entry_points.txt").write_text("[disputatio.methods]\nguess = nowhere:SPEC\n")
    both, command = f"{site}{os.pathsep}{broken}", site / "bin/disputatio"
    assert "Two sealed estimates" in installed(both, command, "--help").stdout
    refused = installed(both, command, "guess")
    assert (refused.returncode, "nowhere:SPEC cannot be loaded" in refused.stderr) == (2, True)


def test_no_module_imports_itself_by_any_detour():
    """Late and typing-only imports count too."""
    graph = grimp.build_graph("disputatio", cache_dir=None)
    ours = [module for module in graph.modules if module.split(".")[1:2] in (["cli"], ["core"], ["tui"])]
    TopologicalSorter({module: graph.find_modules_directly_imported_by(module) for module in ours}).prepare()
    assert len(ours) > 300
