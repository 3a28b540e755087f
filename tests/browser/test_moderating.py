"""Undoing, evading and auditing a moderator's work, and word rules."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from accounts import roles
from accounts.models import SiteSettings, User
from conversations.models import Conversation
from conversations.stories.opening import open_conversation
from moderation import actions, keeping
from moderation.models import Action, AuditEntry, Report, WordRule
from moderation.reporting import file_report
from tests.support.cards import card, imported
from tests.support.turns import play
from tests.support.waiting import eventually

from .helpers import PASSWORD, admin_action, admin_save, button

pytestmark = pytest.mark.either_stack


@pytest.fixture
def moderator(staff):
    return staff("mod", roles.MODERATOR)


def take(moderator, kind, story, **fields):
    actions.take(moderator, Action(kind=kind, user=story.owner, conversation=story, **fields))


def test_an_old_lock_is_still_listed_and_apart_from_other_stories(
    visit, moderator, conversation, mara
):
    SiteSettings(pk=1, only_reported=False).save()
    other = open_conversation(conversation.owner, mara)
    take(moderator, "lock", conversation)
    take(moderator, "lock", other)
    take(moderator, "hide", other, message=other.path().get())
    for _ in range(25):
        take(moderator, "dismiss", other, report=file_report(other.path().get()))
    page = visit(moderator, f"/moderation/conversations/{conversation.pk}/")
    hide = page.locator("summary").filter(has_text="Hide")
    for words in ("Mara", str(other.pk)[:6], "message 1", "mod", f"{timezone.now():%Y-}"):
        expect(hide).to_contain_text(words)
    page.locator("summary").first.click()
    with page.expect_navigation():
        button(page, "Undo").first.click()
    assert list(Conversation.objects.filter(is_locked=True)) == [other]


def test_a_locked_story_keeps_its_private_character(visit, moderator, player):
    ida, _ = imported(card(), owner=player)
    open_conversation(player, ida)
    take(moderator, "lock", open_conversation(player, ida))
    page = visit(player, f"/characters/{ida.slug}/edit/")
    page.get_by_label("Delete this character").check()
    button(page, "Delete").click()
    expect(page.locator(".notice.error")).to_contain_text("has locked a story")
    assert Conversation.objects.count() == 2


def test_a_moderator_cannot_decide_their_own_case(visit, moderator, owner, mara):
    story = open_conversation(moderator, mara)
    report = file_report(story.path().get(), rule="Weather")
    take(owner, "lock", story)
    page = visit(moderator, report.get_absolute_url())
    page.locator("summary").click()
    button(page, "Undo").click()
    expect(page.locator(".notice")).to_contain_text("another moderator")
    page.get_by_label("Dismiss").check()
    button(page, "Apply").click()
    expect(page.locator("#action .notice")).to_contain_text("another moderator")
    assert Conversation.objects.get().is_locked and Report.objects.get().state == "open"


def test_open_reports_outlive_an_account_where_the_site_says_so(
    page, visit, moderator, player, conversation
):
    first, second = (file_report(conversation.path().get(), note=note) for note in ("One", "Two"))
    file_report(conversation.path().get(), state="dismissed")
    page.get_by_label("Your message").fill("A secret draft.")
    page.goto("/accounts/privacy/")
    expect(page.locator("main")).to_contain_text("its reports go with it")
    SiteSettings(pk=1, keep_reports_days=30).save()
    page.reload()
    expect(page.locator("main")).to_contain_text("kept for 30 days")

    player.set_password(PASSWORD)
    player.save()
    page.goto("/accounts/delete/")
    page.get_by_label("Username").fill("sam")
    for press in ("Sign in", "Delete"):
        page.locator("[type=password]").fill(PASSWORD)
        with page.expect_navigation():
            button(page, press).click()
    expect(page.locator(".notice.success")).to_have_text("Your account has been deleted.")
    assert "secret" not in page.evaluate("JSON.stringify(localStorage)")

    desk = visit(moderator, "/moderation/")
    expect(desk.locator("#queue li")).to_have_count(2)
    desk.get_by_role("link", name="Account deleted").first.click()
    with desk.expect_navigation():
        button(desk, "Dismiss and delete").click()
    keeping.sweep_kept_reports()
    assert Report.objects.get().pk == second.pk != first.pk
    Report.objects.update(kept_until=timezone.now() - timedelta(seconds=1))
    assert desk.goto(second.get_absolute_url()).status == 404
    keeping.sweep_kept_reports()
    assert not Report.objects.exists()


def test_bulk_deletions_and_roles_are_in_the_audit_log(visit, owner, moderator):
    page = visit(owner, f"/admin/accounts/user/{moderator.pk}/change/")
    page.get_by_label("Moderator").uncheck()
    page.get_by_label("Persona editor").check()
    admin_save(page)
    assert "Gave: Persona editor. Took: Moderator." in AuditEntry.objects.get().note
    for path, action, rows in (
        ("accounts/user", "users", [User.objects.create_user(name) for name in "ab"]),
        ("moderation/wordrule", "word rules", [WordRule.objects.create(name=n) for n in "cd"]),
    ):
        page.goto(f"/admin/{path}/")
        admin_action(page, f"Delete selected {action}", *rows)
        with page.expect_navigation():
            page.get_by_role("button", name="Yes").click()
    deleted = AuditEntry.objects.filter(event="admin delete").values_list("subject", flat=True)
    assert set(deleted) == {"user a", "user b", "wordrule c", "wordrule d"}


def test_a_new_rule_is_run_over_earlier_messages(visit, owner, conversation, model):
    for line in ("A _bomb_.", "Nothing."):
        play(conversation, line)
    rule = WordRule.objects.create(name="Danger", words="bomb\nthe")  # "the" is in the greeting
    page = visit(owner, "/admin/moderation/wordrule/")
    admin_action(page, "Run over earlier messages", rule)
    assert eventually(AuditEntry.objects.filter(event="ran rules").first).note == "New reports: 1."
    page.goto("/moderation/?q=BOMB")
    with page.expect_download() as download:
        page.get_by_role("link", name="JSONL").click()
    row = json.loads(download.value.path().read_text())
    assert (row["id"], row["character"]) == (str(Report.objects.get().pk), "Mara")
