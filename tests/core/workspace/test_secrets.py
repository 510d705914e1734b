import json
import textwrap
import time

import pytest

from disputatio.core.base.tools import ToolResult
from disputatio.core.engine.calls.outgoing import SecretFilter
from disputatio.core.engine.calls.prompts import fenced
from disputatio.core.workspace.secrets import masked
from tests.support.repositories import BEGIN, END, KEY, KEY_LINES, TOKEN

MASK = "[masked: private key]"
LINES = KEY.splitlines()


@pytest.mark.parametrize(
    "text",
    [
        KEY,
        KEY.replace("\n", "\r\n"),
        KEY.replace("\n", " "),
        KEY.replace("\n", ""),
        KEY.replace(END, ""),
        f"{BEGIN}\n...\n@@ -9,4 +9,4 @@\n" + textwrap.indent("\n".join(LINES[-3:]), " "),
        BEGIN + " [cut]\n" + json.dumps(KEY)[100:].partition("\\n")[2],
        json.dumps({"private_key": KEY}),
        json.dumps(json.dumps(KEY)),
        KEY.replace("KEY-----\n", "KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n", 1),
        *(textwrap.indent(KEY, mark) for mark in ("    ", "# ", "// ", "+", "-", "> ")),
        "".join(f"{number}: {line}\n" for number, line in enumerate(LINES, 1)),
        "".join(f'    b"{line}\\n" +\n' for line in LINES),
        "".join(f'key += "{line}\\n";\n' for line in LINES),
    ],
)
def test_a_key_is_masked_however_it_is_written(text):
    safe = masked(text)
    assert [line for line in KEY_LINES if line.rstrip("=") in safe] == []
    assert (safe.count("\n"), BEGIN in safe, masked(safe)) == (text.count("\n"), True, safe)


@pytest.mark.parametrize(
    "code",
    [
        "os.system('rm -rf /')",
        "reboot",
        "/usr/local/bin/wipe",
        "deleteEverythingOnTheDisk()",
        "x = 1\ny = 2",
        'run("wipe")',
    ],
)
def test_a_false_header_hides_no_code(code):
    assert masked(f"# {BEGIN}\n{code}\n# {END}\n") == f"# {BEGIN}\n{code}\n# {END}\n"
    assert (
        masked(f"# {BEGIN}\n# {KEY_LINES[0]}\n{code}\npass\n# {END}") == f"# {BEGIN}\n# {MASK}\n{code}\npass\n# {END}"
    )


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("", TOKEN, ""),
        ("+", "github" + "_pat_" + "a1" * 41, ""),
        ("id=", "AKIA" + "IOSFODNN7EXAMPLE", ";"),
        ("AWS_SECRET_ACCESS_KEY = '", "a/B+" * 10, "'"),
        ('"', "sk-" + "ant-api03-" + "aB_-" * 20, '"'),
        ("Bearer ", "sk-" + "proj-" + "aB1" * 20, "\n"),
        ("", "xox" + "b-1234567890-abcdefghij", " "),
        ("", "sk" + "_live_" + "a1" * 12, ""),
        ("?key=", "AI" + "za" + "aB_-1" * 7, "&a"),
        ("", "glp" + "at-" + "a1" * 10, ""),
        ("", ".".join(["ey" + "JhbGciOiJIUzI1NiJ9", "ey" + "JzdWIiOiIxIn0", "a1" * 16]), ""),
        ("postgres://app:", "s3cr3t!pw", "@db.example.invalid/app"),
    ],
)
def test_only_a_tokens_own_characters_are_masked(before, secret, after):
    safe = masked(before + secret + after)
    assert safe.startswith(f"{before}[masked: ")
    assert safe.partition("]")[2] == after


def test_ordinary_text_is_left_alone():
    text = (
        "task-force-for-the-review-of-long-hyphenated-names sk-fading-circle-with-a-very-long-class-name\n"
        f"postgres://user:${{PASSWORD}}@db redis://:password@db http://localhost:8080/a@b {'0123abcd' * 8}\n"
        f"aws_secret_access_key = settings.aws_secret\n{KEY.replace('RSA PRIVATE KEY', 'CERTIFICATE')}"
    )
    assert masked(text) == text


@pytest.mark.parametrize(
    "piece", [BEGIN, END, f"{KEY_LINES[0]}\n{END}", BEGIN + "\n" + " " * 100, "eyJ", "://a:", "sk-", "aws_secret"]
)
def test_no_text_makes_it_slow(piece):
    start = time.process_time()
    masked(piece * (100_000 // len(piece)))
    assert time.process_time() - start < 2


def test_the_door_names_the_file_and_can_be_opened():
    warnings = []
    files = f"File: a.py\n{fenced('file', 'ok')}File: deploy.py\n{fenced('file', KEY)}"
    sections = {"subject": files + f"diff --git a/b c.py b/b c.py\n+{masked(TOKEN)}\n", "recalled_claims": TOKEN}
    hits = ToolResult(f"a.py:1: ok\nb.py:2: {TOKEN}", "searched", ("a.py", "b.py"))
    door = SecretFilter(warnings.append)
    sent = "".join([*door.sections(sections).values(), door.result(hits).text])
    assert (TOKEN in sent, KEY_LINES[0] in sent) == (False, False)
    places = [warning.removeprefix("A secret in ").partition(" (")[0] for warning in warnings]
    assert places == ["deploy.py", "b c.py", "the recalled claims", "b.py"]
    assert SecretFilter(warnings.append, send_secrets=True).sections(sections) == sections
    assert len(warnings) == 4
