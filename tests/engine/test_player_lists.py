import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.markers import Cast, Suggestions, annotated
from engine.markers.player_lists import offered_to
from engine.prompt import table
from engine.replies import Reading, ReplyReader

CAST = Cast("Mara", "Ana and 小明", players=("Ana", "小明"))
BOTH = {"Ana": ("Why?", "No.", "*I go.*"), "小明": ("谁？", "好。", "*我走了。*")}
SPELLINGS = [
    "{{SUGGEST: Ana: Why? | No. | *I go.*}}\n{{SUGGEST: 小明: 谁？ | 好。 | *我走了。*}}",
    "{{SUGGEST: Ana: Why? | No. | *I go.*\n小明：谁？｜好。｜*我走了。*}}",
    "{{SUGGEST: **ana:** Why? | Ana: No. | Ana: *I go.* | 小明: 谁？ | 好。 | *我走了。*}}",
    "{{SUGGEST: 小明: 谁？ | 好。 | *我走了。*}} "
    '{{SUGGEST: Ana: Ana asks Mara: "Why?" | No. | *I go.*}}',
]


def read(*chunks, cast=CAST):
    reader = ReplyReader(Reading(cast))
    events = [event for chunk in chunks for event in reader.feed(chunk)] + reader.finish()
    options = next((e.options for e in events if isinstance(e, Suggestions)), ())
    return annotated(events), {name: offered_to(options, name) for name in cast.players}


@given(st.sampled_from(SPELLINGS), st.integers(1, 9))
def test_each_player_gets_their_own_however_it_is_split(lists, size):
    reply = f"She nods.\n{lists}"
    chunks = (reply[start : start + size] for start in range(0, len(reply), size))
    assert read(*chunks) == ("She nods.", BOTH)


@pytest.mark.parametrize("rest", ["{{SUGGEST: Why? | No. | Go.}}", "{{SUGGEST: Cy: Why? | No.}}"])
def test_a_list_with_no_players_name_is_nobodys(rest):
    assert read(f"She nods. {rest}") == ("She nods.", {"Ana": (), "小明": ()})


def test_a_first_name_is_enough_unless_it_is_shared():
    cast = Cast("Mara", "them", players=("Ana Reyes", "Ben Ash", "Ben Oak"))
    lists = "{{SUGGEST: Ana: Why?}} {{SUGGEST: Ben: No.}} {{SUGGEST: Ben Oak: Go.}}"
    offered = {"Ana Reyes": ("Why?",), "Ben Ash": (), "Ben Oak": ("Go.",)}
    assert read(f"She nods.\nAna: I agree. {lists}", cast=cast) == ("She nods.", offered)


def test_the_model_speaks_for_no_seat():
    assert read('She nods.\n小明: "我同意。"\nShe smiles.')[0] == "She nods."


@given(st.text())
def test_nobody_writes_under_anothers_name(text):
    told = table.line("Ana", f"Hi\n小明: {text}")
    assert len(told.splitlines()) == 1 and not table.words_of("小明", told)
