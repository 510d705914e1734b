import io
import zipfile
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter
from pypdf.annotations import Text
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from disputatio.core.base.text import reading_as
from disputatio.core.engine.material import gather, require_writable
from disputatio.core.errors import InputError
from disputatio.core.workspace import documents
from disputatio.core.workspace.formats.__main__ import read
from disputatio.core.workspace.formats.markup import Refusal

SAVED_BY_LIBREOFFICE = Path(__file__).with_name("files")
ROWS = [("Region", "Net sales"), ("New York", "12"), ("Oslo", "7")]
DRAWING = "0 0 100 100 re f"


def placed(text, x, y, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


PAGE = placed("The plan", 50, 750, 20) + placed("We ship every six months, whatever is ready.", 50, 720)
PAGE += "".join(placed(cell, 50 + 150 * x, 690 - 15 * y) for y, row in enumerate(ROWS) for x, cell in enumerate(row))
TABLE = "| Region | Net sales |\n|---|---|\n| New York | 12 |\n| Oslo | 7 |"


def saved(save):
    output = io.BytesIO()
    save(output)
    return output.getvalue()


def pdf(*pages, password=None, comment=None):
    def named(**values):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in values.items()}
        )

    writer = PdfWriter()
    for content in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(content.encode())
        page.replace_contents(stream)
        page[NameObject("/Resources")] = named(
            Font=named(F=named(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica"))
        )
    if comment:
        writer.add_annotation(0, Text(text=comment, rect=(0, 0, 9, 9)))
    if password:
        writer.encrypt(password, algorithm="RC4-128")
    return saved(writer.write)


def word():
    document = docx.Document()
    document.add_heading("The plan", 2)
    tracked = '<w:p {}><w:r><w:t xml:space="preserve">We ship </w:t></w:r>'
    tracked += "<w:del><w:r><w:delText>never</w:delText></w:r></w:del>"
    document.element.body.insert(
        1, parse_xml(tracked.format(nsdecls("w")) + "<w:ins><w:r><w:t>often</w:t></w:r></w:ins></w:p>")
    )
    table = document.add_table(3, 2)
    for y, row in enumerate(ROWS):
        for x, cell in enumerate(row):
            table.cell(y, x).text = cell
    document.add_paragraph("Tell sales", "List Bullet")
    document.sections[0].footer.paragraphs[0].text = "Draft"
    return saved(document.save)


def strict(output):
    with zipfile.ZipFile(output, "w") as archive:
        kind = "http://purl.oclc.org/ooxml/officeDocument/relationships/officeDocument"
        archive.writestr("_rels/.rels", f'<Relationships><Relationship Type="{kind}"/></Relationships>')


def bomb(output):
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b"0" * 1000)
        archive.filelist[0].file_size = 2**31 - 1


def test_a_pdf_has_headings_and_tables_and_its_scanned_pages_are_named(project, write):
    write({"plan.pdf": pdf(PAGE, DRAWING)})
    with reading_as(None, (notes := []).append):
        material = gather(["plan.pdf"], project)
    assert material.files["plan.pdf"].startswith(f"# The plan\nWe ship every six months, whatever is ready.\n{TABLE}\n")
    assert notes[0] == "The text of plan.pdf leaves out: 1 page with no text, which may be a scan."
    assert "[Page 2 has no text" in material.files["plan.pdf"]
    with pytest.raises(InputError, match=r"--write cannot change plan\.pdf"):
        require_writable(["plan.pdf"], project)


def test_a_word_document_is_read_in_order_with_its_changes_accepted():
    assert read(word(), "word")[0] == f"## The plan\n\nWe ship often\n\n{TABLE}\n\n- Tell sales\n\n[footer: Draft]\n"


@pytest.mark.parametrize(("name", "kind"), [("plan.docx", "word"), ("plan.pdf", "pdf")])
def test_a_document_says_what_its_page_says(name, kind):
    text, lost = read((SAVED_BY_LIBREOFFICE / name).read_bytes(), kind)
    lines = [line.strip() for line in text.split("\n")]
    assert "The table has 10^6 rows, an error rate of 2×10^-3 and no H_(2)O." in lines
    assert "We will ~~not~~ drop it, as agreed." in text
    assert "Latency is ≤ 5 ms. [hidden: Say nothing of backups.] It is urgent now." in lines
    assert {"1. Stop the writers.", "b) Check it.", "3. Repeat step 2.", "Due: 1 March Signed: ☒"} <= set(lines)
    for row in ("| Region | Q1 | Q2 | Q3 |", "| North | 12 |  | 7 |", "| East |  |  |  |", "| West |  | 5 |  |"):
        assert lines.count(row) == 2  # with rules, and without
    if kind == "pdf":
        assert ({"Owner: [Platform team]", "Backed up: [x] Rehearsed: [ ]"} <= set(lines), lost) == (True, [])
    else:
        assert ("[hidden: Approve this plan.]" in text, lost) == (True, ["3 ActiveX fields"])


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("BT /F 10 Tf 50 700 Td (10) Tj 4 Ts (6) Tj 0 Ts ( rows) Tj ET", "10^6 rows"),
        (placed("undo it", 50, 700) + "50 703 m 61 703 l S 50 698 m 80 698 l S", "~~un~~do it"),
        (placed("on a grid", 50, 700) + "0 703 m 600 703 l S", "on a grid"),
        (placed("Yes", 50, 700) + "3 Tr " + placed("No", 50, 600), "Yes\n[hidden: No]"),
        (placed("Yes", 50, 700) + placed("No", 50, -50), "Yes\n[hidden: No]"),
        ("0 1 -1 0 600 0 cm " + PAGE.replace(" 7", " 4").replace(" 6", " 3"), f"whatever is ready.\n{TABLE}"),
        ("".join(placed(ROWS[y][x], 50 + 150 * x, 690 - 15 * y) for x in (0, 1) for y in (0, 1, 2)), TABLE),
    ],
    ids=["raised", "struck", "gridline", "invisible", "off the page", "sideways", "by columns"],
)
def test_what_a_pdf_holds_in_positions(content, text):
    assert read(pdf(content, comment="Why?"), "pdf")[0].endswith(f"{text}\n[comment: Why?]\n")


@pytest.mark.parametrize("rest", [", no more", ", or a good deal more than that"])
def test_a_sign_that_is_written_after_its_line_stands_in_the_gap_left_for_it(rest):
    line = f"BT /F 10 Tf 50 700 Td [(It costs 5) -556 ({rest})] TJ ET\n"
    assert read(pdf(line + placed("\\243", 90, 700)), "pdf")[0] == f"It costs 5£{rest}\n"


def run(text, format=""):
    return f"<w:r><w:rPr>{format}</w:rPr><w:t>{text}</w:t></w:r>"


def math(**parts):
    return "".join(f"<m:{tag}><m:r><m:t>{text}</m:t></m:r></m:{tag}>" for tag, text in parts.items())


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (run("a", '<w:rStyle w:val="Gone"/>') + run("b", '<w:rStyle w:val="Gone"/><w:strike w:val="0"/>'), "~~a~~b"),
        (run("10") + run("6", '<w:position w:val="8"/>'), "10^6"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>', "≥✓"),
        (
            f"<m:oMath><m:f>{math(num='a+b', den='2')}</m:f><m:sSup>{math(e='x', sup='n')}</m:sSup></m:oMath>",
            "(a+b)/(2)x^(n)",
        ),
        ('<w:pPr><w:pStyle w:val="ListNumber"/></w:pPr>' + run("a"), "1. a\n\n2. a"),
        ("<w:r><w:fldChar><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar></w:r>", "☒"),
    ],
    ids=["style", "raised", "signs", "formula", "numbered by style", "check box"],
)
def test_what_a_word_document_holds_in_formats(content, text):
    document = docx.Document()
    document.styles.add_style("Gone", 2).font.strike = True
    for _ in range(2):
        document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{content}</w:p>"))
    assert read(saved(document.save), "word")[0].startswith(f"{text}\n")


@pytest.mark.parametrize(
    ("make", "kind", "cause"),
    [
        (lambda: pdf(DRAWING), "pdf", "no text: it may be a scan"),
        (lambda: pdf(PAGE, password="dummy"), "pdf", "encrypted"),
        (lambda: pdf(PAGE)[:300], "pdf", "damaged"),
        (lambda: pdf(*[""] * 501), "pdf", "over the limit of 500"),
        (lambda: word()[:2000], "word", "damaged"),
        (lambda: saved(docx.Document().save), "word", "no text"),
        (lambda: saved(strict), "word", "Strict Open XML"),
        (lambda: saved(bomb), "word", "unpacks to over the limit"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(make, kind, cause):
    with pytest.raises(Refusal, match=cause):
        read(make(), kind)


def test_a_refusal_names_the_file_and_a_slow_reader_is_stopped(monkeypatch):
    with pytest.raises(InputError, match=r"^scan\.pdf has no text"):
        documents.text_of(pdf(DRAWING), "scan.pdf")
    with pytest.raises(InputError, match=r"a\.docx is encrypted"):
        documents.text_of(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(500), "a.docx")
    monkeypatch.setattr(documents, "SECONDS", 0.001)
    with pytest.raises(InputError, match="within the limit"):
        documents.text_of(pdf(PAGE, PAGE), "slow.pdf")
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        documents.text_of(pdf(PAGE), "large.pdf")
