import html
import json
import re

import pytest

from disputatio.cli import output
from disputatio.core.errors import InputError

COMMANDS = (
    "::error::x\n \t\u00a0::Stop-Commands::x\n::warning file=a::x\n"
    "a ##[error]x ###[group] ##vso[task.complete]x ##teamcity[message]"
)
OBEYED = re.compile(r"^\s*::|##\w*\[", re.M)


def test_no_ci_command_reaches_either_stream(capsys):
    output.result(COMMANDS)
    output.tell(COMMANDS)
    output.document(COMMANDS.encode(), "comment")
    out, err = capsys.readouterr()
    assert not OBEYED.search(out + err)
    assert (out + err).replace("\\", "") == f"{COMMANDS}\n{COMMANDS}{COMMANDS}\n"


def test_other_text_is_unchanged(capsys):
    output.result(text := "## [Title]\n::std::move(a);\nsee a::error::b, a[::2] and #[derive]\n")
    assert capsys.readouterr().out == text


def test_json_and_html_keep_their_values(capsys):
    value = {"##[key]": [COMMANDS, "\\##[x]"]}
    for show, read, expected in [
        (lambda: output.result_json(value), json.loads, value),
        (lambda: output.document(json.dumps(value).encode(), "sarif"), json.loads, value),
        (lambda: output.document(COMMANDS.encode(), "html"), html.unescape, COMMANDS),
    ]:
        show()
        out = capsys.readouterr().out
        assert (OBEYED.search(out), read(out)) == (None, expected)


def test_a_patch_is_exact_and_never_reaches_a_ci_log_with_a_command(capsysbinary, monkeypatch):
    for name in ("GITHUB_ACTIONS", "TF_BUILD", "TEAMCITY_VERSION"):
        monkeypatch.delenv(name, raising=False)
    output.document(patch := b"+\xe9 ##[error]x\n", "patch")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    output.document(b"+plain\n", "patch")
    with pytest.raises(InputError, match="--out"):
        output.document(patch, "patch")
    assert capsysbinary.readouterr().out == patch + b"+plain\n"
