"""Records a release, for the tests beside this file. See CONTRIBUTING.md.

Run it from a checkout of the release, so that the release's own code writes everything.
"""

import json
import os
import runpy
import shutil
import sys
from pathlib import Path

import django

PASSWORD = "a released password"


def write_surface(folder):
    surface = runpy.run_path(str(Path(__file__).with_name("surface.py")))
    for kind in (surface["names"], surface["tasks"], *surface["LISTS"]):
        (folder / f"{kind.__name__}.txt").write_text("".join(f"{line}\n" for line in kind()))


def fill_site(model):
    """At least one row in each of our tables that outlives a process."""
    from django.conf import settings
    from django.core.files.base import ContentFile

    from accounts import roles
    from accounts.models import Invitation, SiteSettings, User
    from characters import revisions
    from characters.models import Character, Voice
    from conversations.prompting import summaries
    from conversations.stories import editing
    from conversations.stories.opening import open_conversation
    from engine.providers import Model
    from llms.models import LanguageModel
    from moderation import actions
    from moderation.models import Action, WordRule
    from moderation.reporting import file_report
    from tests.support.cards import as_png, card, imported, picture
    from tests.support.turns import play, regenerate

    for starter in Character.objects.all():  # their art is large
        starter.delete()
    owner = User.objects.create_superuser("owner", password=PASSWORD)
    sam = User.objects.create_user("sam", password=PASSWORD, display_name="Sam")
    roles.grant(sam, roles.PLAYER)
    SiteSettings(pk=1, user_tokens=10**9, messages=99).save()
    Invitation.objects.create(label="A friend")
    LanguageModel.objects.create(
        provider="deepseek", model_name="kept", api_key="sk-released", input_price="0.27"
    )
    WordRule.objects.create(name="Spells", words="hex\n诅咒")
    sam.personas.create(name="Sam", is_default=True, image=ContentFile(picture(), "sam.png"))

    book = {"entries": [{"keys": ["kettle"], "content": "The kettle is haunted."}]}
    fields = card(character_book=book, alternate_greetings=["欢迎。"], tags=["café"])
    ida, _ = imported(as_png(chara=fields))
    ida.tagline, ida.status = "Keeps a café.", Character.Status.PUBLISHED
    ida.voice = Voice.objects.create(name="Plain", engine="browser", language="en")
    ida.save()
    ida.greetings.filter(pk=ida.greetings.first().pk).update(opening_lines="Tea, please.\nHello.")
    revisions.record(ida, owner)

    settings.DEFAULT_MODEL = Model("compatible", "scripted", model.url, "", 1500, 100)
    story = open_conversation(sam, ida)
    story.title, story.note, story.facts = "雨夜", "Slowly.", "Sam owes Ida a coin."
    story.save()
    while not story.cuts.exclude(summary=None).exists():
        model.will('{{POSE: nod}}*She pours.* "请坐。"')
        play(story, "About that kettle. " * 20)
        summaries.summarise(story.pk)
    regenerate(story)
    editing.edit(story.pk, story.path().last().pk, "Edited by hand.")
    report = file_report(story.path().last())
    actions.take(owner, Action(kind="warn", user=sam, report=report, note="Gently."))
    sam.clips.create(key="k", size=5, audio=ContentFile(b"sound", "k.mp3"))


def main(folder):
    sys.path[0] = os.getcwd()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection

    from conversations.models import Conversation
    from tests.support.scripted_model import ScriptedModel

    folder.mkdir(exist_ok=True)
    write_surface(folder)
    call_command("migrate", verbosity=0)
    with ScriptedModel() as model:
        fill_site(model)
    call_command("backup", folder / "backup.zip")
    call_command("export_character", "ida", folder / "card.png")
    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.make_archive(str(folder / "home"), "zip", settings.HOME)
    story = Conversation.objects.get()
    facts = {"url": story.get_absolute_url(), "story": [m.text for m in story.path()]}
    (folder / "story.json").write_text(json.dumps(facts, ensure_ascii=False, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
