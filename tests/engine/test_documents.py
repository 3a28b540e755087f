"""Bytes become the text that was saved."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.files.archives import read_zip
from engine.files.documents import FileError, Warnings, read_documents
from tests.support.cards import as_zip

ENGLISH = "She keeps the light. " * 150
ART = '[Mara("keeper"){Mind("calm" + "wry")}] <<~~>> ||| ' * 20


def read(text, encoding, around=""):
    document, warnings = {"before": around, "text": text}, Warnings()
    data = json.dumps(document, ensure_ascii=False).encode(encoding)
    return read_documents(data, warnings)[0]["text"], warnings


@given(
    st.text(st.characters(exclude_categories=("Cs", "Cc")), max_size=200)
    | st.text("é’—Ã©€小雨😀█░♡ ab", max_size=12),
    st.sampled_from(["", ENGLISH, ART]),
)
def test_utf_8_is_never_taken_for_anything_else(text, around):
    assert read(text, "utf-8", around) == (text, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", ["Plain.", "Zoë", "小雨"])
def test_other_unicode_needs_no_warning(text, encoding):
    assert read(text, encoding) == (text, [])


@pytest.mark.parametrize("around", ["", ENGLISH])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("林夕是一位住在山里的药师，性格温柔。", "gbk"),
        ("彼女は灯台に住んでいる。", "shift_jis"),
        ("Она живёт на маяке.", "cp1251"),
        ("It’s late, isn’t it?", "cp1252"),
    ],
)
def test_an_older_encoding_is_refused_with_its_remedy(text, encoding, around):
    with pytest.raises(FileError, match="save it as UTF-8"):
        read(text, encoding, around)


def test_a_stray_byte_is_named():
    with pytest.raises(FileError, match="byte 10 cannot be read"):
        read_documents(b'{"a": "Hi\xff."}', Warnings())


def test_a_zips_names_are_utf_8_whether_or_not_it_says_so():
    unflagged = as_zip({"NNNNNN.png": b"a"})
    assert list(read_zip(unflagged.replace(b"NNNNNN", "笑顔".encode()))) == ["笑顔.png"]
    with pytest.raises(FileError, match="names in this archive are not UTF-8"):
        read_zip(unflagged.replace(b"NNNNNN", "えがお".encode("shift_jis")))
