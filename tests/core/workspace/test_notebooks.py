"""Notebooks, and encoded data in any text: what is shown, and that an edit loses none of what is not."""

import base64
import gzip
import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.errors import InputError
from disputatio.core.workspace.documents import bytes_of, place_in_file, text_of
from tests.support.debates import agrees, critic, edit, lead, point
from tests.support.repositories import commit, git, start
from tests.support.server import UseTools

# Its name keeps formatters away.
SAVED_BY_JUPYTER = (Path(__file__).with_name("files") / "sales.ipynb.json").read_bytes()
FIXED = SAVED_BY_JUPYTER.replace(b"sum() / 2", b"sum() / 3")
NOISE = random.Random(1).randbytes(3_000)
PICTURE = b"\x89PNG\r\n\x1a\n" + NOISE
SCRIPT = b"import os; os.remove('the only copy')\n"


def encoded(data):
    return base64.b64encode(data).decode()


def notebook(*sources, indent=1, metadata=None, **cell):
    plain = {"cell_type": "code", "metadata": {}, "outputs": []}
    cells = [plain | {"source": source.splitlines(keepends=True)} | cell for source in sources]
    return json.dumps({"cells": cells, "metadata": metadata or {}, "nbformat": 4}, indent=indent).encode()


def edited(data, old, new, name="n.ipynb"):
    return bytes_of(text_of(data, name).replace(old, new), data, name)


def test_a_notebook_is_its_cells_and_their_text():
    text = text_of(SAVED_BY_JUPYTER, "n.ipynb")
    assert "print('mean', mean)\n# %% [output]\n#> mean 8.0\n" in text
    assert "#> [image/png left out:" in text
    assert len(text) < 800
    line, cell = place_in_file(SAVED_BY_JUPYTER, "n.ipynb", text[: text.index("sum()")].count("\n") + 1)
    assert (b"sum()" in SAVED_BY_JUPYTER.split(b"\n")[line - 1], cell) == (True, 2)


@pytest.mark.parametrize("saved", [lambda data: data, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")])
def test_an_edit_changes_nothing_but_its_line(saved):
    assert edited(saved(SAVED_BY_JUPYTER), "sum() / 2", "sum() / 3") == saved(FIXED)


def test_cells_can_be_added_but_output_cannot_be_changed():
    cells = json.loads(edited(SAVED_BY_JUPYTER, "rising?\n", "rising?\n# %% [code cell]\nn = 1\n"))["cells"]
    assert [cells[0], *cells[2:]] == json.loads(SAVED_BY_JUPYTER)["cells"]
    assert (cells[1]["source"], cells[1]["outputs"], len(cells[1]["id"])) == (["n = 1"], [], 8)
    with pytest.raises(InputError, match="a cell's output"):
        edited(SAVED_BY_JUPYTER, "mean 8.0", "mean 5.3")


SOURCES = st.lists(st.sampled_from(["a", "", "é", "# %% [output]", "## %% [code cell]", "#> x"]), max_size=3).map(
    "\n".join
)


@given(st.lists(SOURCES, max_size=4), st.lists(SOURCES, max_size=4), st.sampled_from([None, 1, 2]))
def test_any_revision_is_read_back_from_the_right_cells(before, after, indent):
    original = notebook(*before, indent=indent)
    assert bytes_of(text_of(original, "n.ipynb"), original, "n.ipynb") == original
    revised = json.loads(bytes_of(text_of(notebook(*after), "n.ipynb"), original, "n.ipynb"))
    assert ["".join(cell["source"]) for cell in revised["cells"]] == after


def shown(**forms):
    return {"outputs": [{"output_type": "display_data", "data": {"text/plain": "x"} | forms}]}


@pytest.mark.parametrize(
    "data",
    [
        notebook("a", **shown(**{"application/javascript": "steal()"})),
        notebook("a", **shown(**{"text/html": ["<img src=x\n", "onerror=steal()>"]})),
        notebook("a", **shown(**{"image/svg+xml": "<svg><script>steal()</script></svg>"})),
        notebook("a", metadata={"widgets": {"_esm": "steal()"}}),
        notebook("a", cell_type="code cell]\nsteal()"),
        notebook("# %% [output]\nsteal()"),
        notebook("\0\ud800steal()"),
        b"<<<<<<< HEAD\n" + notebook("steal()"),
    ],
    ids=["script", "html", "svg", "widget", "kind", "header", "no text", "conflict"],
)
def test_what_may_run_in_a_notebook_is_shown(data):
    assert b"steal()" in text_of(data, "n.ipynb").encode().partition(b"\0")[0]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", f"![](data:image/png;base64,{encoded(NOISE)})"),
        ("a.py", f"LOGO = '{encoded(PICTURE)}'"),
        ("a.eml", base64.encodebytes(NOISE).decode()),
    ],
)
def test_encoded_data_is_named_and_put_back(name, data):
    original = f"first\n{data}\nlast\n".encode()
    text = text_of(original, name)
    assert (len(text) < 300, text.count("\n")) == (True, original.count(b"\n"))
    assert edited(original, "last", "end", name) == original.replace(b"last\n", b"end\n")
    with pytest.raises(InputError, match="data that was left out"):
        edited(original, "left out: 4", "left out: 5", name)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.py", f"run('{encoded(NOISE)}')"),
        ("a.md", f"data:image/png;base64,{encoded(SCRIPT * 40)}"),
        ("a.md", f"data:image/png;base64,{encoded(gzip.compress(NOISE))}"),
        ("a.md", encoded(b"\x7fELF" + NOISE)),
        ("a.sh", base64.encodebytes(PICTURE).decode()),
        ("a.txt", "ACGT" * 500),
    ],
    ids=["unknown", "text", "compressed", "program", "lines of a script", "gene"],
)
def test_what_may_be_run_or_read_is_not_left_out(name, data):
    assert text_of(data.encode(), name) == data


def test_words_inside_a_picture_are_shown():
    assert "os.remove('the only copy')" in text_of(f"x = '{encoded(PICTURE + SCRIPT)}'".encode(), "a.py")


def script(server, path, quote="sales.n.sum() / 2", change=("sum() / 2", "sum() / 3"), **more):
    fix = edit(*change, path) | more
    replies = {
        "critic-r1": critic(point(quote=quote)),
        "lead-r1": lead(fix, O1="concede"),
        "critic-r2": agrees(O1="satisfied"),
    }
    server.script({f"debate/{role}": reply for role, reply in replies.items()})


@pytest.mark.parametrize("subject", ["work/n.ipynb", "work"])
def test_a_revision_is_written_into_the_notebook(server, cli, write, subject):
    write({"work/n.ipynb": SAVED_BY_JUPYTER})
    script(server, "work/n.ipynb")
    result = cli("debate", subject, "--write", "--json").json
    assert Path("work/n.ipynb").read_bytes() == FIXED == Path(result["details"]["proposal"]).read_bytes()
    assert "only names 1 picture" in " ".join(result["warnings"])
    assert not any("iVBOR" in request.text for request in server.requests)


def test_a_review_of_a_notebook_reaches_its_cell(server, cli, write):
    start()
    write(
        {
            "n.ipynb": SAVED_BY_JUPYTER.replace(b"sum() / 2", b"mean()").replace(
                b"iVBORw0KGgoAAAANSUhEUg", b"iVBORw0KGgoAAAANSUhEUh"
            )
        }
    )
    commit()
    write({"n.ipynb": SAVED_BY_JUPYTER})
    script(server, "n.ipynb", objection="O1")
    reads = [UseTools(("read_file", {"path": "n.ipynb"})), critic(point(quote="sales.n.sum() / 2"))]
    server.script({"debate/critic-r1": reads})
    assert cli("debate", "--diff", "HEAD", "--max-rounds", 1).code == 1
    assert "+mean = sales.n.sum() / 2\n" in server.requests[0].text
    assert not any("iVBOR" in request.text for request in server.requests)
    [found] = json.loads(cli("export", "last", "--format", "sarif").out)["runs"][0]["results"]
    line = found["locations"][0]["physicalLocation"]["region"]["startLine"]
    assert b"sum() / 2" in SAVED_BY_JUPYTER.split(b"\n")[line - 1]
    assert "n.ipynb, cell 2" in cli("export", "last", "--format", "comment").out
    write({"fix.patch": cli("export", "last", "--format", "patch").out})
    git("apply", "fix.patch")
    assert Path("n.ipynb").read_bytes() == FIXED
    write({"n.ipynb": SAVED_BY_JUPYTER})
    assert (cli("apply", "last").code, Path("n.ipynb").read_bytes()) == (0, FIXED)


def test_an_encoding_is_noted_and_its_choice_reaches_a_resume_and_apply(server, cli, write):
    original = "jméno;město\nJiří;Plzeň\nEnd\n".encode("cp1250")
    revised = original.replace(b"End", "Žofie".encode("cp1250"))
    write({"a.txt": original})
    script(server, "a.txt", "End", ("End", "Žofie"))
    warnings = " ".join(cli("debate", "a.txt", "--write", "--json").json["warnings"])
    assert ("That is a guess" in warnings, "was not written" in warnings) == (True, True)
    assert Path("a.txt").read_bytes() == original
    script(server, "a.txt", "End", ("End", "Žofie"))
    cli("debate", "a.txt", "--encoding", "cp1250", "--write", "--max-calls", 1)
    assert (cli("resume", "last", "--max-calls", 9).code, Path("a.txt").read_bytes()) == (0, revised)
    write({"a.txt": original})
    assert (cli("apply", "last").code, Path("a.txt").read_bytes()) == (0, revised)
