"""Too much at once, and a mail server in each of its moods."""

import asyncio
import re

import pytest
from aiosmtpd.controller import Controller
from playwright.sync_api import expect

from accounts.models import SiteSettings, User
from tests.support.site import Site
from tests.support.waiting import free_port

from .helpers import PASSWORD, button


@pytest.mark.parametrize(
    ("sizes", "cause"), [([1] * 101, "more than 100 files"), ([152 * 2**20], "limit of 150 MB")]
)
def test_too_much_is_refused_by_the_page_and_by_the_server(visit, player, tmp_path, sizes, cause):
    for number, size in enumerate(sizes):
        with open(tmp_path / f"{number}.json", "wb") as file:
            file.truncate(size)
    page = visit(player, "/import/")
    page.get_by_label("Files").set_input_files(list(tmp_path.iterdir()))
    button(page, "Import").click()
    expect(page.locator("form").get_by_role("alert")).to_contain_text(cause)
    page.locator("form.card").evaluate("(form) => form.submit()")  # which no script can stop
    expect(page.get_by_role("heading", name="Nothing was saved")).to_be_visible()
    expect(page.locator(".card")).to_contain_text(cause)


class Postbox:
    mood = "250 OK"

    def __init__(self):
        self.letters = []

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.mood == "silent":
            await asyncio.sleep(600)
        if self.mood.startswith("250"):
            self.letters.append(envelope.content.decode())
        return self.mood


def test_mail_that_is_refused_hangs_or_arrives(new_page, site_environment, owner):
    SiteSettings(pk=1, sign_up="open").save()
    postbox = Postbox()
    smtp = Controller(postbox, hostname="127.0.0.1", port=free_port())
    environment = site_environment | {"ROLEPLAY_SMTP_URL": f"smtp://127.0.0.1:{smtp.port}"}

    def ask_for_reset():
        stranger.goto("/accounts/password/reset/")
        stranger.get_by_label("Email").fill("kim@example.org")
        stranger.get_by_role("button", name="Reset My Password").click()
        return stranger.locator("main")

    with Site(environment) as site:
        page, stranger = new_page(site), new_page(site)
        page.goto("/accounts/signup/")
        page.get_by_label("Username").fill("kim")
        page.get_by_label("Email").fill("kim@example.org")
        for box in page.locator("[type=password]").all():
            box.fill(PASSWORD)
        button(page, "Begin").click()
        expect(page.locator(".notice")).to_have_text(re.compile("could not be reached.*no mail"))
        expect(page.get_by_role("link", name="My stories")).to_be_visible()

        smtp.start()
        try:
            for postbox.mood, cause in (("554 No", "with code 554"), ("silent", "in time")):
                expect(ask_for_reset()).to_contain_text(cause)
            postbox.mood = "250 OK"
            expect(ask_for_reset()).to_contain_text("We have sent you an email")
            page.goto("/accounts/email/")
            page.get_by_role("button", name="Re-send").click()
            expect(page.locator(".notice")).to_contain_text("Confirmation email sent")
        finally:
            smtp.stop()
        stranger.goto(re.search(r"http://\S+/key/\S+", postbox.letters[0])[0])
        for box in stranger.locator("[type=password]").all():
            box.fill("another harbour password")
        with stranger.expect_navigation():
            stranger.locator(".button.primary").click()
        assert "Traceback" not in site.output
    assert User.objects.get(username="kim").check_password("another harbour password")
