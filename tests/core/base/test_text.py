import codecs
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.base.text import MAX_TEXT_BYTES, decode, encode_like, read_text, reading_as
from disputatio.core.errors import InputError

GBK = "第一行：我们每六个月发布一次。\n第二行：测试必须通过。\n第三行：文档要更新。\n"
CZECH = "jméno;město\nJiří;Plzeň\n"
LEGACY = {
    "cp1252": [
        *("item,price\ntea,£5\ncafé,€3\n", "id,city\n1,Tromsø\n2,Århus\n", "a,b\nZoë,1\n", "# café\nx = 1\n"),
        *(
            "Name;Größe\nMüller;1,8\n",
            "naïve résumé\n",
            "café\n",
            "Déjà vu à Orléans",
            "“quoted” – it’s 5 €\n",
            "x\n" * 200_000 + "São João\n",
        ),
    ],
    "gbk": [GBK, "姓名,年龄\n张三,20\n李四,30\n", "x\n" * 200_000 + GBK],
    "cp932": ["これはテストです。\n", "名前,年齢\n太郎,3\n"],
    "cp949": ["이름,나이\n김철수,20\n이영희,30\n"],
    "cp1251": ["имя,возраст\nИван,20\nМария,30\n"],
    "utf-16-le": ["a,b\n10,20\n"],
}


@pytest.mark.parametrize("encoding", LEGACY)
def test_a_guess_is_right_and_is_named(encoding):
    for text in LEGACY[encoding]:
        notes = []
        with reading_as(None, notes.append):
            decoded = decode(text.encode(encoding), "f")
        assert decoded.text == text
        assert notes == [notes[0]]
        assert f"read as {decoded.encoding}. That is a guess; --encoding" in notes[0]


@given(st.text("aé日€ \n", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_unicode_is_no_guess_whatever_was_chosen(text, encoding):
    notes = []
    with reading_as("gbk", notes.append):
        assert decode(f"MZ{text}".encode(encoding), "f").text == f"MZ{text}"
    assert not notes


def test_the_chosen_encoding_is_read_and_written():
    notes, data = [], CZECH.encode("cp1250")
    with reading_as("Windows-1250", notes.append):
        assert decode(data, "f").text == CZECH
        assert encode_like(f"{CZECH}Žofie;Brno\n", data) == f"{CZECH}Žofie;Brno\n".encode("cp1250")
        with pytest.raises(InputError, match="binary"):
            decode(random.Random(1).randbytes(4000), "f")
    assert not notes


@pytest.mark.parametrize("name", ["klingon", "base64", "rot13", "idna"])
def test_what_is_no_encoding_is_refused(name):
    with pytest.raises(InputError, match="--encoding takes"), reading_as(name):
        pass


def test_no_new_word_outside_ascii_is_written_under_a_guess():
    data = CZECH.encode("cp1250")
    misread = decode(data, "f").text
    assert encode_like(f"new\n{misread}", data) == b"new\n" + data
    with pytest.raises(InputError, match=r"'thé'.*only a guess.*--encoding"):
        encode_like(f"{misread}thé\n", data)


def test_a_cut_character_spoils_only_itself_and_is_not_written_back():
    data = "接続に失敗".encode()[:-1] + "\nsecond café\n".encode()
    assert decode(data, "f").text == "接続に失\ufffd\nsecond café\n"
    with pytest.raises(InputError, match="would be lost"):
        encode_like("new", data)


@given(st.lists(st.text("abé€ ,", min_size=1), min_size=1), st.data())
def test_unchanged_text_is_written_back_byte_for_byte(lines, data):
    ends = [data.draw(st.sampled_from(["\n", "\r\n", "\r"])) for _ in lines]
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]))
    original = "".join(f"line {line}{end}" for line, end in zip(lines, ends, strict=True)).encode(encoding)
    with reading_as(encoding):
        text = decode(original, "f").text
        assert "\r" not in text
        assert encode_like(text, original) == original


def test_an_edit_keeps_the_mark_and_the_other_lines_ends():
    original = codecs.BOM_UTF8 + b"a\r\nb\nc\r\nd\r\n"
    assert encode_like("a\nb\nnew\nd\n", original) == codecs.BOM_UTF8 + b"a\r\nb\nnew\r\nd\r\n"


def test_text_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(InputError, match=r"'→'.*cp1252"), reading_as("cp1252"):
        encode_like("a → b", "café".encode("cp1252"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (codecs.BOM_UTF8 + b" \r\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "binary"),
        (random.Random(1).randbytes(4000), "binary"),
        (b"\x00" * 64, "binary"),
    ],
    ids=["nothing", "blank", "image", "noise", "zeros"],
)
def test_unusable_content_names_the_cause(project, content, cause):
    (project / "f").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_text(project / "f")


def test_unusable_paths_name_the_cause(project):
    with (project / "huge").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    for name, cause in {"absent": "does not exist", ".": "folder", "huge": "over the limit"}.items():
        with pytest.raises(InputError, match=cause):
            read_text(project / name)


@given(st.binary(max_size=40))
def test_any_bytes_are_text_or_refused(data):
    try:
        assert "\x00" not in decode(data, "f").text
    except InputError as error:
        assert "binary" in str(error) or "empty" in str(error)
