"""Repairs and late news of reasoning, through a real server and real sockets."""

import pytest

from characters.models import Voice
from conversations.stories.opening import open_conversation
from llms.models import LanguageModel, Quirk
from tests.support.cards import card, imported
from tests.support.scripted_model import Status
from tests.support.turns import story
from tests.support.waiting import eventually

LIST, THREE = "{{SUGGEST: One. | Two. | Three.}}", ["One.", "Two.", "Three."]


@pytest.fixture
def repairing(model, transactional_db):
    LanguageModel.objects.create(
        provider="compatible", base_url=model.url, is_default=True, bubble_repair=True
    )


def test_text_and_speech_do_not_wait_for_a_repair(repairing, site, conversation, tabs, model):
    Voice.objects.update(engine="browser")
    tab, listed = tabs(site, conversation), model.gate()
    model.will("Come in")
    model.will(listed, LIST)
    tab.play("Hello.", speak=True)
    tab.until_true(lambda: tab.all("speech_end"))
    assert tab.all("clip")[0]["text"] == "Come in" and "coming" in tab.next
    listed.set()
    tab.until_true(lambda: tab.bubbles == THREE)
    assert not any("Suggest replies" in frame["next"] for frame in tab.all("snapshot"))


def test_a_repair_gives_way_to_the_next_line(repairing, tab, model, conversation):
    model.will("Come in.")
    model.will(model.gate(), LIST)
    tab.play("Hello.")
    eventually(lambda: len(model.requests) == 2)
    tab.play("Never mind.")
    eventually(model.hung_up.is_set)
    tab.until_true(lambda: tab.bubbles == ["Thank you.", "Who are you?", "I should go."])
    assert eventually(lambda: conversation.requests.get(purpose="repair").failure) == "gave_way"


@pytest.mark.parametrize("answer", [LIST, Status(400)], ids=["works", "fails"])
def test_an_imported_greeting_is_asked_about_once(repairing, site, tabs, model, player, answer):
    conversation, listed = open_conversation(player, imported(card())[0]), model.gate()
    model.will(*[listed] * (answer is LIST), answer)
    both = [tabs(site, conversation) for _ in range(2)]
    listed.set()
    eventually(lambda: conversation.requests.exclude(failure="", had_suggestions=None).exists())
    for tab in (*both, tabs(site, conversation)):
        tab.until_true(lambda t=tab: t.bubbles == THREE if answer is LIST else "Suggest" in t.next)
    assert len(model.requests) == 1


def test_without_repair_a_greeting_waits_for_a_tap(site, tabs, model, player):
    tab = tabs(site, open_conversation(player, imported(card())[0]))
    assert "Suggest replies" in tab.next
    model.will(listed := model.gate(), LIST)
    tab.send("suggest")
    tab.send("suggest")
    tab.until_true(lambda: "coming" in tab.next)
    listed.set()
    tab.until_true(lambda: tab.bubbles == THREE)
    assert len(model.requests) == 1


def test_thinking_with_only_a_closing_tag_is_taken_back_and_then_held_back(
    site, conversation, tabs, model
):
    Voice.objects.update(engine="browser")
    tab, closes = tabs(site, conversation), model.gate()
    model.will("I should be warm. Very", closes, "</think>", ending := model.gate(), "Hello.")
    tab.say("One.", speak=True)
    tab.until_true(lambda: tab.all("clip"))
    eventually(lambda: story(conversation)[-1] == "I should be warm. Very")
    closes.set()
    tab.until_true(lambda: tab.all("speech_cancelled") and tab.messages[-1] == "")
    ending.set()
    tab.until_true(lambda: tab.all("speech_end") and not tab.streaming)
    assert tab.all("clip")[-1]["text"] == story(conversation)[-1] == "Hello."

    tab.frames.clear()
    model.will("I should be cold. ", "</think>Go.")
    tab.play("Two.", speak=True)
    tab.until_true(lambda: tab.all("speech_end"))
    assert "cold" not in str(tab.frames) and story(conversation)[-1] == "Go."

    tab.play("A reply with no thinking ends the holding back.")
    assert story(conversation)[-1] == "Come in." and not Quirk.objects.exists()


def test_thinking_that_was_saved_on_the_way_is_not_kept(tab, model, conversation):
    model.will("Only thoughts.", closes := model.gate(), "</think>")
    tab.say("Hello.")
    eventually(lambda: story(conversation)[-1] == "Only thoughts.")
    closes.set()
    tab.until_reply_to("Hello.")
    assert story(conversation)[-1] == "Hello." and "empty reply" in tab.next
