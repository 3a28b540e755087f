"""`python -m tests.film` records the README's animation: a real site, and a scripted model."""

import io
import tempfile
import time
from itertools import pairwise

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.browser.helpers import become_owner
from tests.support import chromium
from tests.support.scripted_model import Pause, ScriptedModel
from tests.support.site import ROOT, Site, environment_for

SIZE = {"width": 1200, "height": 700}
WIDTH = 900
REPLY = (
    '{{AS: Tobin}}{{SHOW: surprised}}*He checks his timetable.* "Tomorrow at dawn. How odd. It is '
    'written in pencil."\n\n{{AS: Mara}}{{POSE: lean_in}}{{SHOW: surprised}}"Let me see that. This '
    "is my brother's handwriting.\" {{STATE: time left = 55 minutes}} "
    "{{SUGGEST: Who else can write in it? | So he has been on this train. | *I rub it out.*}}"
)


def film(page, until):
    frames = []
    while not until():
        frames.append((time.monotonic(), page.screenshot(type="jpeg", quality=95)))
        page.wait_for_timeout(60)
    return frames


def for_seconds(page, seconds):
    end = time.monotonic() + seconds
    return film(page, lambda: time.monotonic() > end)


def main():
    with (
        tempfile.TemporaryDirectory() as home,
        ScriptedModel() as model,
        Site(environment_for(home, ROLEPLAY_BASE_URL=model.url)) as site,
        sync_playwright() as playwright,
    ):
        page = chromium.launch(playwright).new_page(viewport=SIZE, color_scheme="light")
        become_owner(page, site.printed_link)
        page.get_by_role("button", name="The Night Train").click()
        chat = page.locator("#chat")
        expect(chat).to_have_attribute("data-state", "speaking", timeout=60_000)
        page.keyboard.press("Escape")
        page.locator("#log").evaluate("log => log.scrollTo(0, log.scrollHeight)")
        model.will(*(step for word in REPLY.split(" ") for step in (word + " ", Pause(0.12))))
        page.locator(".bubble").first.hover()
        page.wait_for_timeout(1000)
        frames = for_seconds(page, 1.5)
        page.locator(".bubble").first.click()
        frames += for_seconds(page, 2)
        frames += film(page, lambda: chat.get_attribute("data-state") == "idle")
        frames += for_seconds(page, 2)
    times, shots = zip(*frames, strict=True)
    size = (WIDTH, WIDTH * SIZE["height"] // SIZE["width"])
    first, *rest = (Image.open(io.BytesIO(shot)).resize(size, Image.LANCZOS) for shot in shots)
    lengths = [round(1000 * (b - a)) for a, b in pairwise(times)] + [1000]
    path = ROOT / "docs/scene.webp"
    first.save(path, save_all=True, append_images=rest, duration=lengths, quality=70, method=4)
    print(f"{path.name}: {len(shots)} frames, {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
