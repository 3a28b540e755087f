"""What real models write around a story, and what is left of it."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.markers import Cast, Suggestions, Text, annotated, contains_ephemeral, display_text
from engine.prompt import wording
from engine.replies import Reading, ReplyReader, Retraction, read_answer
from engine.replies.seam import words_in
from tests.replies import PIECES

from .test_markers import every_split

ORLA = Reading(Cast("Orla", "Sam", pictures=("smile",)))
CASES = list(
    map(json.loads, (Path(__file__).parents[1] / "replies.jsonl").read_bytes().splitlines())
)
LIST, OPTIONS = " {{SUGGEST: Yes. | No. | Why?}}", ("Yes.", "No.", "Why?")


def read(chunks, reading=ORLA, cut_off=False):
    reader, stored, options = ReplyReader(reading), "", ()
    events = [event for chunk in chunks for event in reader.feed(chunk)]
    for event in events + reader.finish(cut_off=cut_off):
        stored = "" if isinstance(event, Retraction) else stored + annotated([event])
        options = event.options if isinstance(event, Suggestions) else options
    return reading.after + stored, options


def however_split(reply, reading=ORLA, cut_off=False):
    (result,) = {read(chunks, reading, cut_off) for chunks in every_split(reply)}
    return result


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_what_is_stored(case):
    assert display_text(however_split(case["reply"])[0]) == case["stored"]
    stored, options = however_split(case["reply"] + LIST)
    assert (display_text(stored), options) == (case["stored"], OPTIONS)


@pytest.mark.parametrize(
    "reply",
    [
        "◁think▷Warmly.◁/think▷Hello.",
        "<seed:think>Warmly.</seed:think>Hello.",
        "<|begin_of_thought|>Warmly.<|end_of_thought|><|begin_of_solution|>Hello.",
        "<思考>要热情。</思考>Hello.",
        "Warmly.<|end|><|start|>assistant<|channel|>final<|message|>Hello.<|return|>",
        "<|channel|>final<|message|>Hello.",
        "{{SHOW: smile}}Warmly. {{SUGGEST: Not | these}}\nSam: hm\n</think>Hello.",
        "<think>Warmly.</think>Hello.</think>",
        "Hello.[THINK]Was that warm?[/THINK]",
        "<|im_start|>assistant\nHello.<|im_end|>\n<|im_start|>user\nWho are you?",
        "<start_of_turn>model\nHello.<end_of_turn>",
        "<|start_header_id|>assistant<|end_header_id|>\n\nHello.<|eot_id|>",
        "<s> Hello.</s>[INST] Who are you? [/INST]",
        "Hello.<｜end▁of▁sentence｜>",
        "**Orla:** Hello.\n\n**Sam:** Hi. {{SHOW: smile}}",
        "{{char}}: Hello.\n{{user}}: Hi.",
        "ORLA： Hello.\nsam ：Hi.",
        "Hello.\nUser: Hi.",
        "Hello.\n\nYou: I go with her.\nOrla: Good.",
        "Hello.\n### Instruction:\nGo on.",
        "Sam: Good evening.\nOrla: Hello.\nSam: Hi.",
        "{{grin}}Hello.}}",
        "Hello.\nA | I | C",
        "Hello. A | I | C",
        "Hello. [a | b | c] … | … | …",
        "Sam: Good evening.\nHello.",
        f"Hello.\n{wording.reminder(ORLA.cast).strip('[]')}",
        f"Hello. {wording.reminder(ORLA.cast)}",
        f"Hello. {wording.reminder(ORLA.cast, spelt_out=True)}",
        f"[The story continues.]\nHello.\n\n{wording.CONTINUE}",
        "Hello. [The story comes fi",
        "Hello.\n[Clock: Saturday 2 Jan",
        "Hello. [For this reply: keep it",
        "Hello.*a deed*: look for letters. *an opinion*: it is odd.",
        "Hello.\n\n**A new question:** Who sent it?",
    ],
)
def test_others_of_the_same_kinds(reply):
    assert however_split(reply) == ("Hello.", ())


@pytest.mark.parametrize(
    "prose",
    [
        "[Think] about it. [THINK] she told herself.",
        "[End with a bow.] [The story begins again.] [Orla's reply is slow.]",
        "It was <s>red</s> blue, I <3 it, and 2 < 5.",
        "She turns to Sam: he is pale.\nSam, sit.\nSamuel: that was his name.\nOrla nods.",
        "The screen reads:\n```\nUser: admin\nSam: locked\n```\nShe frowns.",
        "She waits. A bell rings. [HP 9 | MP 5 | Day 3] {{ name | upper }}\nHuman: yes",
        "Orla's reply comes late.\n```\n{{name}} {{a | b | c}}\n```",
        "It was *a deed*: the house was hers. *A deed is done.* *An opinion* is all. *a",
        "I\nA | B\nIt ends in [",
        "a  b\n\n    c {d: {e}} 【第一章】（完）",
    ],
)
def test_prose_is_never_lost(prose):
    assert however_split(prose) == (prose, ())


@pytest.mark.parametrize(
    "listed",
    [
        " {{Yes. | No. | Why?}}",
        " [Yes. | No. | Why?]",
        " SUGGESTED replies: Yes. | No. | Why?",
        "\n\n**Suggestions:**\n- Yes.\n- No.\n- Why?",
        "\nSuggested replies:\n1. Yes.\n2. No.\n3. Why?",
        LIST + "\nSam: Hi.\nOrla: Yo. {{SUGGEST: For | dropped | lines}}",
        "*an opinion*: it is odd." + LIST,
        " {{SUGGEST: An | earlier | list}}\n" + LIST,
    ],
)
def test_which_list_is_lifted(listed):
    assert however_split("Hello." + listed) == ("Hello.", OPTIONS)


def test_a_list_of_one_is_lifted_from_a_row_of_values():
    assert however_split("Dawn | 8/10| SUGGEST: I row.") == ("Dawn | 8/10|", ("I row.",))


def test_a_first_name_is_a_label_too():
    reading = Reading(Cast("Orla Voss", "Sam Voss"))
    assert however_split("Orla: Hello.\nSam: Hi.", reading)[0] == "Hello."


@pytest.mark.parametrize(
    ("more", "added"),
    [
        ("\nSam: Where to?\nOrla: The docks.", ""),
        ("<|im_end|>\n<|im_start|>user\nWhere to?", ""),
        (" Sam: sit down.", " Sam: sit down."),
    ],
)
def test_a_continuation_ends_where_any_reply_would(more, added):
    reading = replace(ORLA, after="She says to", unfinished=True, verbatim=True)
    assert however_split(more, reading)[0] == "She says to" + added


def test_chinese_names_end_a_reply_too():
    reading = Reading(Cast("青禾", "小明"))
    assert however_split("青禾：“请坐。”\n小明：谢谢。" + LIST, reading) == ("“请坐。”", OPTIONS)


def test_a_player_who_shares_the_characters_name_silences_no_one():
    assert however_split("Sam: Hello.\nSam: Sit.", Reading(Cast("Sam", "Sam")))[0] == "Hello.\nSit."


def test_plain_text_is_not_delayed():
    reader = ReplyReader(ORLA)
    for chunk in ["Come", " in,", " Sam", ".", " I", " said", "\n\nShe", "请进"]:
        assert reader.feed(chunk) == [Text(chunk)]


def test_a_model_that_thinks_with_no_opening_tag_is_held_back():
    reader = ReplyReader(wary := replace(ORLA, may_be_thinking=True))
    assert reader.feed("I should be warm.") == []
    assert reader.feed("</think>Hello.") == [Text("Hello.")]
    assert however_split("Hello.", wary)[0] == "Hello."
    assert however_split("I should be", wary, cut_off=True)[0] == ""


@pytest.mark.parametrize(
    ("before", "more", "joined"),
    [
        ("She lifts the ket", "tle down.", "She lifts the kettle down."),
        ("She lifts the ket", "lifts the kettle down.", "She lifts the kettle down."),
        ("She lifts the ket", "...kettle.", "She lifts the kettle."),
        ("She lifts the ket", "…tle.", "She lifts the kettle."),
        ("She lifts the", "kettle.", "She lifts the kettle."),
        ("She lifts the", " theory.", "She lifts the theory."),
        ("She lifts", "the kettle.", "She lifts the kettle."),
        ("It is over the", "re.", "It is over there."),
        ("She calls", "Finn.", "She calls Finn."),
        ("She lifts it", ", slowly.", "She lifts it, slowly."),
        ('"I don', "'t know.\"", '"I don\'t know."'),
        ("\"I don'", 't know."', '"I don\'t know."'),
        ('She says, "', 'Come in."', 'She says, "Come in."'),
        ('"Come in.', '" She nods.', '"Come in." She nods.'),
        ("She nods.", '"Come in."', 'She nods. "Come in."'),
        ("It cost 1", "20 coins.", "It cost 120 coins."),
        ("她提起水", "壶。", "她提起水壶。"),
        ("她提起水", "提起水壶。", "她提起水壶。"),
    ],
)
def test_a_reply_that_was_cut_off_is_joined_properly(before, more, joined):
    known = words_in("There is the door. She lifts it.")
    reading = replace(ORLA, after=before, unfinished=True, known_words=known)
    assert however_split(more, reading)[0] == joined


def test_a_finished_reply_gets_a_space_and_a_servers_own_continuation_does_not():
    assert however_split("and sits.", replace(ORLA, after="She nods"))[0] == "She nods and sits."
    assert however_split("re.", replace(ORLA, after="the", verbatim=True))[0] == "there."
    repeated = replace(ORLA, after="She shuts the heavy door.")
    assert however_split("She shuts the heavy door. Sit.", repeated)[0].count("door") == 1


def test_an_answer_loses_its_reasoning_and_keeps_its_labels():
    assert read_answer("Hm.</think>Notes.\nSam: a sailor.<|im_end|>x") == "Notes.\nSam: a sailor."


MORE = ["Sam", "Orla", "\nSam:", "<|im_end|>", "<|", "[THINK]", "[/THINK]", "[End with ", "ket"]
replies = st.lists(st.sampled_from(PIECES + MORE * 2) | st.text(max_size=3), max_size=25).map(
    "".join
)
readings = st.builds(
    Reading,
    st.just(ORLA.cast),
    st.sampled_from(["", "The ket", "It ends in {"]),
    st.booleans(),
    st.booleans(),
    may_be_thinking=st.booleans(),
)


@given(replies, readings, st.booleans())
def test_any_split_gives_the_same_storable_result(reply, reading, cut_off):
    stored, options = read([reply], reading, cut_off)
    assert (stored, options) == read(list(reply), reading, cut_off)
    assert not any(map(contains_ephemeral, [stored, display_text(stored), *options]))
