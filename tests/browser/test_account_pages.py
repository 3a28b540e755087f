"""Owners, names, resets, and pages that must fit a phone."""

from playwright.sync_api import expect

from accounts.adapters import password_reset_path
from accounts.models import User
from conversations.models import Conversation
from moderation.reporting import file_report
from tests.support.chromium import DESKTOP, PHONE
from tests.support.turns import play

from .helpers import PASSWORD, admin_action, admin_save, button


def fill_passwords(page, password=PASSWORD):
    for box in page.locator("[type=password]").all():
        box.fill(password)


def sign_in(page, username, password):
    page.get_by_label("Username").fill(username)
    fill_passwords(page, password)
    with page.expect_navigation():
        button(page, "Sign in").click()


def test_an_owner_cannot_remove_themselves_and_a_demoted_one_is_not_staff(visit, owner):
    page = visit(owner, f"/admin/accounts/user/{owner.pk}/change/")
    expect(page.locator("#id_is_active, #id_is_superuser, .deletelink")).to_have_count(0)
    page.goto("/admin/accounts/user/")
    admin_action(page, "Delete selected users", owner)
    expect(page.locator("#content")).to_contain_text("only under Account")
    expect(page.get_by_role("button", name="Yes")).to_have_count(0)
    page.goto(f"/admin/accounts/user/{owner.pk}/password/")
    refusal = page.request.post(
        page.url,
        form={
            "usable_password": "false",
            "unset-password": "1",
            "csrfmiddlewaretoken": page.locator("[name=csrfmiddlewaretoken]").first.input_value(),
        },
    )
    assert "cannot turn off your own" in refusal.text()
    other = User.objects.create_superuser("other")
    page.goto(f"/admin/accounts/user/{other.pk}/change/")
    page.locator("#id_is_superuser").uncheck()
    admin_save(page)
    assert not User.objects.get(pk=other.pk).is_staff


def test_names_that_differ_only_in_case_are_refused(visit, owner, player):
    User.objects.create_user("élodie")
    page = visit(owner, "/admin/accounts/user/add/")
    for path, name in (("add", "SAM"), (f"{player.pk}/change", "Élodie")):
        page.goto(f"/admin/accounts/user/{path}/")
        page.locator("#id_username").fill(name)
        fill_passwords(page)
        admin_save(page)
        expect(page.locator(".errorlist")).to_have_text("A user with that username already exists.")


def test_a_reset_lifts_the_throttle_and_leads_back_to_sign_in(visit, owner):
    user = User.objects.create_user("throttled")
    page = visit(None, "/accounts/login/")
    for _ in range(6):
        sign_in(page, "throttled", "wrong")
    expect(page.locator(".notice")).to_contain_text("Too many")
    page.goto(password_reset_path(user))
    expect(page.locator(".button.primary")).to_have_text("Change Password")
    fill_passwords(page)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.get_by_role("link", name="Back to sign-in").click()
    sign_in(page, "throttled", PASSWORD)
    expect(page.get_by_role("link", name="My stories")).to_be_visible()


def test_every_page_for_a_stranger_leads_back_to_sign_in(visit, owner):
    page = visit(None, "/accounts/login/")
    for path in ("password/reset", "signup", "inactive", "privacy", "password/reset/key/1-x"):
        page.goto(f"/accounts/{path}/")
        expect(page.get_by_role("link", name="Back to sign-in")).to_be_visible()


def test_the_two_factor_code_is_on_white_in_the_dark(visit, player):
    player.set_password(PASSWORD)
    player.save()
    page = visit(None, "/accounts/2fa/totp/activate/", **DESKTOP, color_scheme="dark")
    sign_in(page, "sam", PASSWORD)
    fill_passwords(page)
    button(page, "Confirm").click()
    expect(page.locator(".card img")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_long_words_leave_a_phones_layout_whole(visit, conversation, player, model):
    play(conversation, "Hello.")
    User.objects.update(username="W" * 150, is_superuser=True, is_staff=True)
    Conversation.objects.update(title="W" * 120)
    player.actions.create(kind="warn", note="W" * 1000, moderator="W" * 150)
    report, chat = file_report(conversation.path().last()), conversation.get_absolute_url()
    page = visit(player, "/", **PHONE)
    paths = ["/accounts/", "/stories/", f"{chat}delete/", "/moderation/", "/admin/"]
    for path in (*paths, report.get_absolute_url(), "/moderation/conversations/", chat):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
    for thing in (page.get_by_label("Your message"), button(page, "Understood")):
        expect(thing).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("Come in.")).to_be_in_viewport()
    page.goto("/")
    button(page, "Menu").click()
    expect(page.locator("#account-menu")).to_be_in_viewport(ratio=1)
