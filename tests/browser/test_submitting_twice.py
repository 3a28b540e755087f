"""A double click is dropped by the page, and a form that arrives twice is acted on once."""

import pytest
from playwright.sync_api import expect

from accounts.models import Invitation, User
from characters.models import Character
from conversations.models import Conversation
from moderation.models import Action, Report
from tests.support.cards import as_json, card
from tests.support.chromium import PHONE

from .helpers import PASSWORD, button, choose, last_reply, upload

pytestmark = pytest.mark.either_stack

# As a browser does when the second press comes before the first answer.
SEND_TWICE = """async (press) => {
  const body = () => new FormData(press.form, press);
  const send = () => fetch(press.form.getAttribute("action") ?? "", {method: "POST", body: body()});
  return (await Promise.all([send(), send()])).map((answer) => [answer.status, answer.url]);
}"""


def send_twice(press):
    first, second = press.evaluate(SEND_TWICE)
    assert first == second and first[0] == 200
    return first[1]


def test_a_story_and_a_persona(visit, player, mara):
    page = visit(player, "/")
    assert "/chat/" in send_twice(page.locator(".poster").first)
    page.reload()
    page.locator(".poster").first.click()
    button(page, "New story").dblclick()
    expect(last_reply(page)).to_be_visible()
    assert Conversation.objects.count() == 2
    page.goto("/personas/")
    page.get_by_label("Name").fill("Kit")
    send_twice(button(page, "Save"))
    assert player.personas.count() == 1


@pytest.mark.parametrize("kind", ["lock", "warn"])
def test_a_moderators_action(visit, owner, conversation, kind):
    page = visit(owner, f"/moderation/conversations/{conversation.pk}/")
    page.locator(f"[value={kind}]").check()
    page.get_by_label("Note").fill("Careful.")
    send_twice(button(page, "Apply"))
    assert Action.objects.count() == 1


def test_a_pin_stays_even_if_the_second_click_lands_on_the_next_page(visit, conversation):
    page, other = (visit(conversation.owner, "/stories/") for _ in range(2))
    pin = page.get_by_title("Pin")
    pin.click()
    expect(pin).to_have_attribute("aria-pressed", "true")
    page.wait_for_load_state()
    pin.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    with other.expect_navigation():
        other.get_by_title("Pin").click()
    assert Conversation.objects.get().is_pinned


def test_signing_up_on_an_invitations_last_use(visit, site, owner):
    page = visit(None, Invitation.objects.create().path)
    page.get_by_label("Username").fill("kim")
    for box in page.locator("[type=password]").all():
        box.fill(PASSWORD)
    assert send_twice(button(page, "Begin")) == site.url + "/"
    page.goto("/accounts/")
    expect(page.get_by_role("heading", name="kim")).to_be_visible()
    assert User.objects.count() == 2


def test_adding_a_character_in_admin_and_trying_it_again_later(visit, owner):
    page = visit(owner, "/admin/characters/character/add/")
    page.locator("#id_name").fill("Ida")
    page.locator("#id_slug").fill("ida")
    page.goto(send_twice(page.get_by_role("button", name="Save and continue").first))
    assert Character.objects.get().status == "draft"
    page.clock.install()
    for _ in range(2):
        with page.context.expect_page():
            page.get_by_role("button", name="Try it").click()
        page.clock.run_for(2000)
    assert Conversation.objects.count() == 2


def test_reloading_an_import_shows_it_again_and_imports_nothing(visit, player):
    page = visit(player, "/import/")
    upload(page, {"ida.json": as_json(card())})
    page.reload()
    expect(page.locator(".result")).to_contain_text("Ida is ready")
    assert Character.objects.count() == 1


def test_a_double_tap_on_send_does_not_stop_the_reply(open_chat, model):
    page, rest = open_chat(**PHONE), model.gate()
    model.will("One", rest, " two.")
    page.clock.set_fixed_time(0)  # so that the taps are close together on the slowest machine
    page.get_by_label("Your message").fill("Count.")
    button(page, "Send").tap()
    button(page, "Stop").tap()
    rest.set()
    expect(last_reply(page)).to_have_text("One two.")


def test_the_same_report_is_filed_once(page):
    for _ in range(2):
        choose(page, 0, "Report")
        page.get_by_role("button", name="Send the report").dblclick()
        expect(page.get_by_role("dialog")).to_contain_text("Thank you")
        button(page, "Close").click()
    assert Report.objects.count() == 1


def test_a_second_tap_that_lands_on_the_next_page_is_dropped(visit, conversation):
    page = visit(conversation.owner, "/stories/", **PHONE)
    page.clock.set_fixed_time(1000)
    with page.expect_navigation():
        page.get_by_title("Pin").tap()
    sent = []
    page.on("request", lambda request: sent.append(request.method))
    page.get_by_title("Pin").tap()
    page.reload()
    assert "POST" not in sent and Conversation.objects.get().is_pinned
