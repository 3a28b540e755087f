"""Cues through an edit, and words that only look like a list."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.markers import contains_ephemeral, cues_in, display_text
from engine.markers.editing import placed_cues, with_cues, with_cues_kept
from engine.markers.lookalikes import escaped, unescaped

WORDS = ["Hi", "there", " ", ". ", "!", "\n", "雨。", "“", "”", "*"]
prose = st.lists(st.sampled_from(WORDS)).map("".join).map(str.strip)
stored = st.lists(st.sampled_from([*WORDS, "{{SHOW: a}}", "{{POSE: b}}"])).map("".join)


@given(stored, prose)
def test_an_edit_gives_the_new_words_and_the_old_cues(before, edited):
    after = with_cues_kept(before, edited)
    assert (display_text(after), cues_in(after)) == (edited, cues_in(before))


@given(stored)
def test_cues_that_are_taken_out_go_back_in_their_places(text):
    assert placed_cues(with_cues(display_text(text), placed_cues(text))) == placed_cues(text)


@pytest.mark.parametrize(
    ("edited", "after"),
    [
        ("新的。下雨了。请进。", "新的。@下雨了。#请进。"),
        ("请进。", "@#请进。"),
        ("下雨了。", "@下雨了。#"),
        ("下雪了。快进来。", "@下雪了。#快进来。"),
    ],
)
def test_a_cue_stays_with_its_sentence(edited, after):
    cues = str.maketrans({"@": "{{SHOW: a}}", "#": "{{POSE: b}}"})
    assert with_cues_kept("@下雨了。#请进。".translate(cues), edited) == after.translate(cues)


@pytest.mark.parametrize(
    "line", ["[Suggestion: skip ahead]", "好。【suggestions：跳过】", "[Suggest: go"]
)
def test_an_aside_is_stored_and_read_back_as_typed(line):
    assert not contains_ephemeral(escaped(line)) and display_text(escaped(line)) == line


@pytest.mark.parametrize(
    "line", ["[Suggestions: a | b]", "[SUGGEST: a]", "{{Suggestion: a}}", "[[suggestion: a]]"]
)
def test_a_list_is_never_let_through(line):
    assert contains_ephemeral(escaped(line))


@given(
    st.lists(st.sampled_from(["[", "]", "{", "Suggestion", "s", ":", " ", "|", "x"])).map("".join)
)
def test_escaping_is_undone_and_done_only_once(text):
    assert unescaped(escaped(text)) == text and escaped(escaped(text)) == escaped(text)
