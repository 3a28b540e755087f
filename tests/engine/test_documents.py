"""Bytes become the text that was saved."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.files.documents import FileError, Warnings, read_documents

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
    ("text", "encoding", "name"),
    [
        ("林夕是一位住在山里的药师，性格温柔。", "gbk", "GBK"),
        ("小雨", "gbk", "GBK"),
        ("Café au lait — “naïve”", "cp1252", "Windows-1252"),
        ("It’s late, isn’t it? She’s gone.", "cp1252", "Windows-1252"),
    ],
)
def test_an_older_encoding_is_read_and_named(text, encoding, name, around):
    found, (warning,) = read(text, encoding, around)
    assert found == text and name in warning


def test_bytes_that_are_no_text_are_refused():
    with pytest.raises(FileError, match="Save it as UTF-8"):
        read_documents(b'{"a": "\x81\xff\x8d\xff\xd8."}', Warnings())
