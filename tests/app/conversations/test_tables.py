import json
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.models import SiteSettings, User
from characters.models import Character
from characters.starters import add_adventure
from common.batches import about_to_delete
from common.refusal import Refusal
from conversations.memory import summaries
from conversations.models import Message, Table
from conversations.models.story import get_conversation
from conversations.stories import bubbles
from conversations.stories.lines import rolls_in
from conversations.stories.opening import open_conversation
from conversations.stories.settings import set_details
from conversations.stories.state import state_before
from conversations.tables import seating, sheets, waiting
from conversations.turns import rounds
from moderation import actions
from moderation.models import Action, Report, WordRule
from moderation.reporting import apply_rules
from tests.support.tables import lists, open_to, play_round, present, send
from tests.support.turns import exported, play, take


@pytest.fixture
def table(conversation, model):
    return open_to(conversation, "Ana", "Ben")


def signed_in(user):
    (client := Client()).force_login(user)
    return client


def test_one_request_answers_a_round_and_the_prefix_holds(table, model):
    story, seats = table
    model.will("She looks from one to the other.", lists("Sam", "Ana", "Ben"))
    play_round(seats, Ana="I knock.", Ben="I wait.")
    assert model.prompts[0][-1]["content"].startswith("Ana: I knock.\n\nBen: I wait.")
    reply = story.last_message()
    assert bubbles.recall(story, reply, "Ben") == [
        "Who is 3?",
        "I feel 3 years old.",
        "*I count to 3.*",
    ]
    assert reply.text == "She looks from one to the other."
    play_round(seats, Sam="Hello.")
    first, second = model.prompts
    assert second[: len(first) - 1] == first[:-1] and "Who is" not in json.dumps(second)
    assert "Ana: I knock.\n\nBen: I wait." in exported(story, "txt")


def test_a_missed_list_is_repaired_for_that_seat_alone(table, model, window):
    story, seats = table
    window(8192, bubble_repair=True)
    model.will("She nods.", lists("Sam", "Ana"))
    model.will("{{SUGGEST: Ben: Where to? | I am cold. | *I sit down.*}}")
    play_round(seats, Ben="I wait.")
    assert "Ana: …" not in model.prompts[1][-1]["content"]
    offered = [bubbles.recall(story, story.last_message(), name)[0] for name in seats]
    assert offered == ["Who is 1?", "Who is 2?", "Where to?"]


@pytest.mark.one_stack
def test_a_host_alone_sends_the_prompt_of_any_story(player, mara, model):
    play(open_conversation(player, mara), "Hello.")
    play_round(open_to(open_conversation(player, mara))[1], Sam="Hello.")
    assert model.prompts[0] == model.prompts[1]


def test_a_round_waits_only_for_those_who_are_here_and_not_for_long(table):
    story, seats = table
    sam, ana, ben = seats.values()
    for _sent_again in range(2):
        waiting.add_line(ana, "same", "I knock.")
    assert rounds.claim_round(story.pk, present(sam, ana, ben)) is None
    waiting.mark(sam, has_passed=True)
    assert rounds.Round(story, present(sam, ana)).is_due
    (now := rounds.Round(story, present(sam, ana, ben))).keep_time()
    assert (now.awaited, now.is_due) == ([ben], False)
    Table.objects.update(deadline=timezone.now() - timedelta(seconds=1))
    take(rounds.claim_round, story.pk, present(sam, ana, ben))
    waiting.add_line(ana, "same", "I knock.")
    assert story.path().filter(role="user").count() == 1 and not ana.waiting.exists()

    send(ben, "Sorry, I am late.")
    Table.objects.update(unattended=rounds.MOST_UNATTENDED)
    assert not rounds.Round(story, present(ben)).is_due
    waiting.mark(sam, has_passed=True)
    assert rounds.Round(story, present(ben)).is_due


@pytest.mark.one_stack
def test_a_check_is_for_one_player_and_a_sheet_is_their_own(player, mara, model):
    add_adventure()
    ember = open_conversation(player, Character.objects.get(name="The Last Ember"))
    story, seats = open_to(ember, "Ana")
    sheets.write_sheet(story, seats["Ana"], "condition = well", "condition = well\nStealth = +2")
    assert state_before(story).values["Ana"] == {"condition": "well", "Stealth": "+2"}
    model.will("The gate groans. {{CHECK: Ana: Nerve 1d20+2 vs 12}}")
    play_round(seats, Ana="*I shove.*")
    play_round(seats, Sam="/roll", Ana="/roll")
    sams, anas = (rolls_in(line.text)[0] for line in [*story.path().filter(role="user")][1:])
    assert (sams.throw.target, anas.throw.target) == (None, 12)
    assert f"For Ana: The game itself has just rolled the dice: {anas.total}." in str(
        model.prompts[-1]
    )
    model.will("The ice cracks. {{CHECK: Ana: Wits 1d20+1 vs 10}}")
    play_round(seats, Ana="*I step out.*")
    play_round(seats, Sam="*I watch.*")
    assert "For Ana: The check that you asked for has not been rolled" in str(model.prompts[-1])


@pytest.mark.one_stack
def test_whispers_talk_and_personal_lore_go_only_where_they_should(conversation, player, model):
    diary = player.lorebooks.create(name="Diary", is_everywhere=True)
    diary.entries.create(keys="gull", content="My therapist is Dr Wu.")
    play(conversation, "A gull.")
    story, seats = open_to(conversation, "Ana")
    waiting.remark(story, seats["Ana"], "Pizza is here.")
    send(seats["Ana"], "I pocket the key.\n/roll to pocket it", is_whisper=True)
    play_round(seats, Sam="Another gull.")
    before, after = map(str, model.prompts)
    assert "Dr Wu" in before and "Dr Wu" not in after and "Pizza" not in after
    assert "Ana (whispers, to you alone; never give it away): I pocket the key." in after

    host, url = signed_in(player), story.get_absolute_url()
    whisper = story.path().exclude(whisper=None).get()
    pages = (url, f"{url}messages/{whisper.pk}/", f"{url}before/99/", "/stories/?q=Ana")
    assert "pocket" not in "".join([*(host.get(p).text for p in pages), exported(story)])
    assert "pocket" in signed_in(seats["Ana"].user).get(url).text
    assert "pocket" not in signed_in(seats["Ana"].user).get(f"{url}?stage").text


@pytest.mark.one_stack
def test_a_companions_story_stays_private(conversation):
    set_details(conversation.pk, is_companion=True)
    conversation.notes.create(text="Sam has a dog.")
    set_details(conversation.pk, is_companion=False)
    with pytest.raises(Refusal, match="stays private"):
        seating.open_table(conversation.pk)


@pytest.mark.one_stack
def test_each_changes_only_their_own_and_answers_for_it(table, player):
    story, seats = table
    play_round(seats, Ana="Blast it.", Ben="Hush.")
    anas, bens = story.path().filter(role="user")
    url, ana = story.get_absolute_url(), signed_in(seats["Ana"].user)
    for client, message, allowed in (
        (ana, anas, 204),
        (ana, bens, 404),
        (signed_in(player), bens, 404),
    ):
        edit = client.post(f"{url}messages/{message.pk}/edit/", {"text": "Blast it all."})
        assert edit.status_code == allowed
    assert ana.post(f"{url}messages/{anas.pk}/branch/").status_code == 404
    assert Message.objects.get(pk=anas.pk).prompt_text == "Ana: Blast it all."

    WordRule.objects.create(name="oaths", words="blast")
    apply_rules(story.messages.all())
    ana.post(f"/moderation/report/{story.pk}/{bens.pk}/", {"reason": "other"})
    assert {r.user for r in Report.objects.exclude(rule="")} == {seats["Ana"].user}
    assert Report.objects.get(rule="").user == seats["Ben"].user


@pytest.mark.one_stack
def test_a_guest_reaches_that_story_alone_and_only_where_allowed(table, mara, tobin):
    story, _seats = table
    guest, link = Client(), story.table.path
    assert guest.post(link, {"name": "Cy"}).status_code == 403
    SiteSettings(pk=1, guests=True).save()
    assert "called Mara already" in guest.post(link, {"name": "Mara"}).text
    assert guest.post(link, {"name": "Cy"}).url == story.get_absolute_url()
    assert User.objects.filter(is_guest=True).count() == 1
    for path in ("/", "/stories/", "/accounts/password/set/", "/accounts/2fa/", "/import/"):
        assert guest.get(path).url == "/accounts/guest/"
    shown = [guest.get(each.portrait.get_absolute_url()).status_code for each in (mara, tobin)]
    assert shown == [200, 404]

    seating.remove(story.seats.get(name="Cy"))
    assert guest.get(story.get_absolute_url()).status_code == guest.get(link).status_code == 404
    Character.objects.update(is_mature=True)
    assert "for adults" in Client().get(get_conversation(story.pk).table.path).text


@pytest.mark.one_stack
@pytest.mark.parametrize("name", ["1", "我", "trust", "SHOW"])
def test_a_name_that_could_not_be_erased_is_refused(conversation, model, name):
    set_details(conversation.pk, tracks_state=True)
    with pytest.raises(Refusal):
        open_to(conversation, name)


def test_a_deleted_account_leaves_neither_name_nor_words(conversation, model):
    play(conversation, "Will it rain?")
    story, seats = open_to(conversation, "Ana", "Ben", "Will")
    about_to_delete.send(User, instance=seats["Will"].user)
    assert "Will it rain?" in exported(story)
    model.will("Mara hands Ana a banana. {{STATE: Ana.condition = fed}}")
    play_round(seats, Ana="I live on Elm Street.", Ben="Hello, Ana.")
    waiting.remark(story, seats["Ana"], "Elm Street, number 4.")
    about_to_delete.send(User, instance=seats["Ana"].user)
    seats["Ana"].user.delete()
    play_round(seats, Ben="Where did she go?")
    left = str([*story.messages.values(), *story.seats.values(), *story.remarks.values()])
    for kept in (left, str(model.prompts[-1]), exported(get_conversation(story.pk))):
        assert "Ana" not in kept and "Elm" not in kept and "hands Someone 1 a banana" in kept


@pytest.mark.one_stack
def test_erasing_takes_each_word_of_a_name_but_no_everyday_one(conversation, model):
    story, seats = open_to(conversation, "Will", "Old Tom Hardcastle", "Ben")
    model.will("Will nods at Tom. Old ropes hang in the old shed. Hardcastle waits.")
    play_round(seats, Ben="Will we make it, Will?")
    for name in ("Will", "Old Tom Hardcastle"):
        about_to_delete.send(User, instance=seats[name].user)
    assert [message.text for message in story.path()][-2:] == [
        "Will we make it, Someone 1?",
        "Someone 1 nods at Someone 2. Old ropes hang in the old shed. Someone 2 waits.",
    ]


@pytest.mark.one_stack
def test_a_name_from_the_card_is_taken_only_on_purpose(table, mara):
    story, _seats = table
    Character.objects.filter(pk=mara.pk).update(description="She misses Finn. Will he come?")
    SiteSettings(pk=1, guests=True).save()
    for typed in ("Finn", "finn"):
        warning = Client().post(story.table.path, {"name": typed})
        assert "has a Finn already" in warning.text
        assert 'name="warned_of" value="Finn"' in warning.text
    for sent in ({"name": "Finn", "warned_of": "Finn"}, {"name": "Will"}):
        assert Client().post(story.table.path, sent).url == story.get_absolute_url()


@pytest.mark.one_stack
def test_the_ledger_counts_a_round_that_left_a_seat_without_bubbles(table, model):
    story, seats = table
    for names in (("Sam", "Ana", "Ben"), ("Sam", "Ana")):
        model.will("She nods.", lists(*names))
        play_round(seats, Ana="I knock.")
    replies = story.requests.filter(purpose="reply").order_by("pk")
    assert [row.had_suggestions for row in replies] == [True, False]


@pytest.mark.one_stack
def test_a_moderator_hides_a_reported_remark_and_can_undo_that(table, owner):
    story, seats = table
    waiting.remark(story, seats["Ben"], "Blast you.")
    url = reverse("moderation:report_talk", args=[story.pk, story.remarks.get().pk])
    signed_in(seats["Ana"].user).post(url, {"reason": "other"})
    signed_in(owner).post(Report.objects.get().get_absolute_url(), {"kind": "hide"})
    assert story.remarks.get().is_hidden
    actions.undo(owner, Action.objects.get(), "")
    assert not story.remarks.get().is_hidden


@pytest.mark.one_stack
def test_the_prompt_goes_by_those_who_are_playing(conversation, model):
    set_details(conversation.pk, tracks_state=True)
    _story, seats = open_to(conversation, "Ana", "小雨", "Dee")
    seating.unseat(seats.pop("Dee"))
    play_round(seats, Sam="Who is there?", Ana="I row.", 小雨="我把蛋糕掰一半给小火苗。你冷吗？")
    tail = model.prompts[-1][-1]["content"]
    assert "Ana.condition" in tail and "Dee" not in tail and " words." in tail


def test_recall_names_each_writer_and_keeps_a_whisper_one(table, model, window):
    story, seats = table
    window(2400)
    send(seats["Ana"], "I hide the zither under the pier.", is_whisper=True)
    for _ in range(9):
        play_round(seats, Ben="On and on. " * 60)
        summaries.summarise(story.pk)
    play_round(seats, Ana="Where is the zither?", Ben="On and on. " * 20)
    recalled, _bracket, echo = model.prompts[-1][-1]["content"].partition(" now:]\n")
    assert "- Ana (whispers, to you alone; never give it away): I hide the zither" in recalled
    assert echo.startswith("Ana: Where is the zither?\nBen: …")
