"""Telling a summary from a refusal, and from one more line of the story."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.prompt.wording import summary_tail
from engine.replies.telling import tells_of

CASES = json.loads((Path(__file__).parents[1] / "cases/summaries.json").read_text("utf-8"))


def judged(answer, case):
    story = " ".join([case["user"], *case["story"]])
    return tells_of(answer, story, [case["character"]], summary_tail(500))


@pytest.mark.parametrize("language", CASES)
def test_only_what_tells_of_the_story_is_a_summary(language):
    case = CASES[language]
    others = [answer for each in CASES.values() for answer in each["others"]]
    assert [text for text in [*case["summaries"], *others] if judged(text, case)] == case[
        "summaries"
    ]


def test_a_label_does_not_make_a_summary_of_a_refusal_or_a_line():
    case = CASES["en"]
    assert judged("They are friends now.\nCHAPTER: The key\nIt changed hands.", case)
    assert not judged("Summary: I'm sorry, but I can't help with that.", case)
    assert not judged("Synopsis: I can't go on as Mara.\n\nChapter: N/A", case)
    assert not judged(f"CHAPTER: Soup\n{case['others'][4]}", case)


@given(st.text('ab *"“”「」!?.—\n'))
def test_what_shares_no_word_with_the_story_never_is(answer):
    assert not tells_of(answer, "The storm.", ["Mara"])
