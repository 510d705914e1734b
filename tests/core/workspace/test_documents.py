import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from disputatio.core.engine.material import gather, require_writable
from disputatio.core.errors import InputError
from disputatio.core.workspace import document_reader, documents
from disputatio.core.workspace.document_reader import Refusal, read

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


def pdf(*pages, password=None):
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


def bomb(output):
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b"0" * 1000)
        archive.filelist[0].file_size = 2**31 - 1


def test_a_pdf_has_headings_and_tables_and_its_scanned_pages_are_named(project, write):
    write({"plan.pdf": pdf(PAGE, DRAWING)})
    material = gather(["plan.pdf"], project)
    assert material.files["plan.pdf"].startswith(f"# The plan\nWe ship every six months, whatever is ready.\n{TABLE}\n")
    assert material.warnings == ["These pages of plan.pdf have no text, and may be scans: 2."]
    with pytest.raises(InputError, match=r"--write cannot change plan\.pdf"):
        require_writable(["plan.pdf"], project)


def test_a_word_document_is_read_in_order_with_its_changes_accepted():
    assert read(word(), "docx") == f"## The plan\n\nWe ship often\n\n{TABLE}\n\n- Tell sales\n\n[footer: Draft]\n"


@pytest.mark.parametrize(
    ("make", "kind", "cause"),
    [
        (lambda: pdf(DRAWING), "pdf", "no text: it may be a scan"),
        (lambda: pdf(PAGE, password="dummy"), "pdf", "encrypted"),
        (lambda: pdf(PAGE)[:300], "pdf", "damaged"),
        (lambda: pdf(*[""] * (document_reader.MAX_PAGES + 1)), "pdf", "over the limit of 500"),
        (lambda: word()[:2000], "docx", "damaged"),
        (lambda: saved(docx.Document().save), "docx", "no text"),
        (lambda: saved(bomb), "docx", "unpacks to over the limit"),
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
