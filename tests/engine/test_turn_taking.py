import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.hearing import turn_taking as turns
from engine.hearing.heard import Heard
from engine.hearing.names import names_in
from engine.hearing.turn_taking import Began, Ended, Paused, Sound, TurnTaker, quiet_needed
from engine.markers import Text
from engine.speech.sentences import SentenceSplitter

SOUNDS = {"S": Sound(b"S", 0.9, 0.2), ".": Sound(b".", 0, 0.001), "h": Sound(b"h", 0.1, 0.05)}


def listen(script, *answers, delay=0, taker=None):
    """Each event, with the frame that it came at. An answer takes `delay` frames."""
    taker, answers, seen, due = taker or TurnTaker(), iter(answers), [], None
    for at, letter in enumerate(script):
        events = taker.take([SOUNDS[letter]])
        due = at + delay if any(isinstance(event, Paused) for event in events) else due
        while due == at:
            later = taker.transcribed(Heard(next(answers, "And so on to the end.")))
            due = at + delay if any(isinstance(event, Paused) for event in later) else None
            events += later
        seen += [(at, event) for event in events]
    return seen


def only(kind, seen):
    return [(at, event) for at, event in seen if isinstance(event, kind)]


@pytest.mark.parametrize(
    ("words", "wait"),
    [
        ("Who could have sent that letter?", turns.AFTER_A_QUESTION),
        ("这封信是谁送来的吗", turns.AFTER_A_QUESTION),
        ("Do you remember?", turns.AFTER_A_FEW_WORDS),
        ("I came over on the ferry.", turns.AFTER_A_STATEMENT),
        ("I walked along the sand.", turns.AFTER_A_STATEMENT),
        ("I came over on the ferry and.", turns.AFTER_A_DANGLING_WORD),
        ("I was going to say...", turns.AFTER_A_DANGLING_WORD),
        ("我本来想去的，但是。", turns.AFTER_A_DANGLING_WORD),
    ],
)
def test_the_words_decide_the_wait(words, wait):
    assert quiet_needed(words) == wait
    ((at, ended),) = only(Ended, listen("." * 20 + "S" * 20 + "." * 50, words))
    assert (at - 39, ended.heard.text) == (wait, words)


@pytest.mark.parametrize("delay", [0, 10, 40])
def test_a_guess_is_thrown_away_when_they_go_on(delay):
    script = "." * 20 + "S" * 20 + "." * 15 + "S" * 20 + "." * 90
    seen = listen(script, "I left my old bag.", "I left my old bag here.", delay=delay)
    assert [ended.heard.text for _, ended in only(Ended, seen)] == ["I left my old bag here."]
    assert only(Paused, seen)[-1][1].pcm.startswith(script[7:75].encode())  # with its lead-in


def test_a_soft_ending_is_not_a_pause_and_lasting_noise_is_not_speech():
    speech = "." * 20 + "S" * 20
    assert len(only(Ended, listen(speech + "h" * 8 + "." * 14 + "S" * 20 + "." * 30))) == 1
    assert len(only(Ended, listen(speech + "h" * 60))) == 1
    assert listen("." * 20 + "h" * 60) == []


def test_a_paid_recogniser_is_asked_once_and_what_follows_is_kept():
    script = ("S" * 20 + "." * 10) * 2 + "." * 14 + "S" * 20 + "." * 90
    seen = listen(script, "One.", "Two.", delay=30, taker=TurnTaker(may_guess=False))
    assert [paused.pcm.count(b"S") for _, paused in only(Paused, seen)] == [40, 20]
    assert [ended.heard.text for _, ended in only(Ended, seen)] == ["One.", "Two."]


def test_an_echo_must_be_outdone():
    taker = TurnTaker()
    taker.echo = 0.3
    assert listen("S" * 30, taker=taker) == []


def test_endless_speech_is_taken_in_parts_and_none_is_lost():
    seen = listen("S" * 4000 + "." * 60, delay=5)
    assert [paused.pcm.count(b"S") for _, paused in only(Paused, seen)] == [1812, 1812, 376]


@given(st.lists(st.tuples(st.sampled_from("S.h"), st.integers(1, 30))), st.integers(0, 30))
def test_whatever_begins_ends(runs, delay):
    seen = listen("".join(letter * count for letter, count in runs) + "." * 140, delay=delay)
    kinds = [type(event) for _, event in seen if isinstance(event, Began | Ended)]
    assert kinds == [Began, Ended] * (len(kinds) // 2)


def test_names_are_capitals_in_mid_sentence():
    texts = ["The ship took Finn to Saltmere, and Élodie. Then Finn left."]
    assert names_in(texts, ["青禾", "", "x" * 99]) == ["青禾", "Finn", "Saltmere", "Élodie"]


@pytest.mark.parametrize(
    ("tokens", "pieces"),
    [
        ("Well|,| no|,| not| yet|.", ["Well,", "no, not yet."]),
        ("I| kept| the| lamp| because| he| asked|.", ["I kept the lamp,", "because he asked."]),
        ("It| is| 1|,|000| years| old|.", ["It is 1,000 years old."]),
        ("好|，|请进|，|坐。", ["好，", "请进，坐。"]),
    ],
)
def test_in_a_call_the_first_clause_is_spoken_at_once(tokens, pieces):
    splitter = SentenceSplitter(in_a_call=True)
    said = [piece for token in tokens.split("|") for piece in splitter.feed([Text(token)])]
    assert [piece.text for piece in said + splitter.finish()] == pieces
