"""A notice is true, leaves when it no longer is, and can be dismissed."""

import pytest
from playwright.sync_api import expect

from conversations.stories import editing
from tests.support.scripted_model import HANG_UP, Status

from .helpers import button, choose, last_reply, open_sheet, save_sheet, say, turn

pytestmark = pytest.mark.either_stack


def notice(page):
    return page.locator("#notice")


def test_a_lost_save_is_said_in_its_sheet_and_forgotten_after_a_good_one(page):
    open_sheet(page, "Memory")
    page.get_by_label("Pinned facts").fill("A fact.")
    page.route("**/memory/", lambda route: route.abort(), times=1)
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("did not reach the server")
    save_sheet(page)
    expect(notice(page)).to_be_hidden()


def test_a_message_that_has_gone_is_not_blamed_on_the_connection(page, conversation):
    choose(page, 0, "Edit")
    editing.set_deleted(conversation.pk, conversation.path().get().pk, True)
    button(page, "Save").click()
    expect(notice(page)).to_contain_text("no longer part of the story")
    button(page, "Dismiss the notice").click()
    expect(notice(page)).to_be_hidden()


def test_wait_for_the_reply_leaves_with_the_reply(page, model):
    for refused in ("line", "edit", "delete"):
        rest = model.gate()
        model.will("Wait", rest, " for it.")
        say(page, "Go.")
        expect(last_reply(page)).to_have_text("Wait")
        if refused == "line":
            say(page, "Too soon.")
        else:
            choose(page, 0, refused.title())
        if refused == "edit":
            button(page, "Save").click()
        expect(notice(page)).to_contain_text("Wait for the reply")
        expect(notice(page)).to_be_visible()
        rest.set()
        expect(notice(page)).to_be_hidden()
        if refused == "edit":
            save_sheet(page)


def test_broke_off_leaves_once_the_reply_is_edited(page, model):
    model.will("Half a", HANG_UP)
    say(page, "Go.")
    expect(page.locator("#next")).to_contain_text("broke off")
    choose(page, 2, "Edit")
    page.get_by_label("Text").fill("A whole one.")
    save_sheet(page)
    expect(button(page, "Suggest replies")).to_be_visible()
    expect(page.get_by_text("broke off").or_(page.get_by_text("Interrupted"))).to_have_count(0)


def test_a_failed_regenerate_leaves_the_old_bubbles(page, model):
    turn(page, model, "Hello.", "First.")
    model.will(Status(401))
    button(page, "Regenerate").click()
    expect(page.locator("#next")).to_contain_text("API key")
    expect(page.locator(".bubble")).to_have_text(["After First."])
    expect(page.locator(".htmx-added")).to_have_count(0)
    page.locator("#next .dismiss").click()
    expect(button(page, "Retry")).to_have_count(0)
    page.reload()
    expect(page.locator("#next")).not_to_contain_text("API key")


def test_regenerate_while_reconnecting_waits_and_says_so(page, model):
    turn(page, model, "Hello.", "First.")
    sockets, is_down = [], [False]

    def connect(socket):
        sockets.append(socket)
        socket.close() if is_down[0] else socket.connect_to_server()

    page.route_web_socket("**/socket/*", connect)
    page.reload()
    expect(page.locator("#chat")).to_have_attribute("data-connected", "")
    is_down[0] = True
    sockets[-1].close()
    expect(page.locator("#chat")).to_have_attribute("data-state", "offline")
    model.will("Second.")
    button(page, "Regenerate").click()
    expect(notice(page)).to_contain_text("once the connection is back")
    is_down[0] = False
    expect(last_reply(page)).to_have_text("Second.")
    expect(notice(page)).to_be_hidden()
    assert len(model.requests) == 2


def test_continue_from_a_stale_menu_does_not_continue_another_reply(open_chat, model):
    page, other = open_chat(), open_chat()
    page.get_by_role("button", name="More").click()
    turn(other, model, "Hello.", "First.")
    button(page, "Continue the reply").click()
    expect(notice(page)).to_contain_text("has moved on")
    assert len(model.requests) == 1
