import codecs
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.base.text import MAX_TEXT_BYTES, decode, encode_like, read_text
from disputatio.core.errors import InputError

WESTERN = [
    *("café", "é", "Größe", "naïve résumé", "“quoted” – it’s 5 €", "Déjà vu à Orléans", "don’t", "ÉTÉ", "São João"),
    *("£5", "20 °C ± 1", "créée", "a—b", "¿Qué? ¡Sí!", "Œuvre…", "“A”", "informação", "µg/m³", "äö", "x;ß\n1;ü"),
]
JAPANESE = [
    "日本語",
    "これはテストです。",
    "名前,年齢\n太郎,3",
    "表示",
    "ｶﾀｶﾅ",
    "東京",
    "APIの設計",
    "id,都道府県",
    "価格",
]
SAVED = [
    *((text, encoding) for text in WESTERN for encoding in ("cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le")),
    *((text, encoding) for text in JAPANESE for encoding in ("cp932", "utf-8", "utf-16")),
    *(
        (text, encoding)
        for text in ("hi", "これはテストです。", "a,b\n10,20")
        for encoding in ("utf-16-le", "utf-16-be")
    ),
]


def test_short_texts_are_told_apart():
    misread = [
        (text, encoding, end)
        for text, encoding in SAVED
        for end in ("", "\n")
        if encoding != "utf-16-le" or re.search("[\n -~]", text + end)  # with no mark and no ASCII, it may be anything
        if decode((text + end).encode(encoding), "f").text != text + end
    ]
    assert misread == []


def test_a_cut_character_spoils_only_itself_and_is_not_written_back():
    data = "接続に失敗".encode()[:-1] + "\nsecond café\n".encode()
    assert decode(data, "f").text == "接続に失\ufffd\nsecond café\n"
    with pytest.raises(InputError, match="would be lost"):
        encode_like("new", data)


@given(st.sampled_from([(WESTERN, "cp1252"), (JAPANESE, "cp932")]), st.sampled_from([" ", ",", "\n"]), st.data())
def test_any_mix_of_words_is_read_back(script, separator, data):
    words, legacy = script
    text = separator.join(data.draw(st.lists(st.sampled_from([*words, "id", "42"]), min_size=2, max_size=12))) + "\n"
    for encoding in (legacy, "utf-8", "utf-16", "utf-32"):
        assert decode(text.encode(encoding), "f").text == text, encoding


def test_another_legacy_encoding_is_not_taken_for_western():
    text = "Это предложение написано по-русски, и оно достаточно длинное для распознавания.\n" * 3
    assert decode(text.encode("cp1251"), "f").text == text


@given(st.lists(st.text("abé€ ,", min_size=1), min_size=1), st.data())
def test_unchanged_text_is_written_back_byte_for_byte(lines, data):
    ends = [data.draw(st.sampled_from(["\n", "\r\n", "\r"])) for _ in lines]
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]))
    original = "".join(f"line {line}{end}" for line, end in zip(lines, ends, strict=True)).encode(encoding)
    text = decode(original, "f").text
    assert "\r" not in text
    assert encode_like(text, original) == original


def test_an_edit_keeps_the_mark_and_the_other_lines_ends():
    original = codecs.BOM_UTF8 + b"a\r\nb\nc\r\nd\r\n"
    assert encode_like("a\nb\nnew\nd\n", original) == codecs.BOM_UTF8 + b"a\r\nb\nnew\r\nd\r\n"


def test_text_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(InputError, match=r"'→'.*cp1252"):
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
