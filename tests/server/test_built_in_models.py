"""The smallest real model, under two windows at once, and shared between two players."""

import psutil
import pytest

from characters.models import Character
from conversations.stories.opening import open_conversation
from engine.local import server
from engine.local.server import LocalServer
from engine.providers import Model, ModelError
from llms.models import LanguageModel

pytestmark = pytest.mark.one_stack


def test_two_at_once_do_not_end_each_others_replies(small_model, site, tabs, player, mara):
    stories = []
    for character, window in zip(
        (mara, Character.objects.get(slug="tobin")), (2048, 3072), strict=True
    ):
        character.model = LanguageModel.objects.create(
            provider="local",
            model_name=small_model.name,
            context_tokens=window,
            bubble_repair=False,
        )
        character.save()
        stories.append(open_conversation(player, character))
    first, second = (tabs(site, story) for story in stories)
    first.say("Hello.")
    first.until("text")
    second.play("Hello.")
    first.until_reply_to("Hello.")
    assert [story.turns.get().state for story in stories] == ["done", "done"]


def test_short_of_memory_only_an_idle_model_is_unloaded(small_model, monkeypatch):
    models, one, other = (
        LocalServer(),
        Model("local", "", "", "", 512),
        Model("local", "", "", "", 1024),
    )
    monkeypatch.setattr(server, "free_memory", lambda: 0)
    monkeypatch.setattr(server, "WAIT_FOR_MEMORY_SECONDS", 0)
    try:
        with models.in_use(small_model, one):
            models.serve(small_model, one)
            first = psutil.Process(models.pid)
            with pytest.raises(ModelError) as raised:
                models.serve(small_model, other)
            assert "memory" in raised.value.detail and first.is_running()
        models.serve(small_model, other)
        assert not first.is_running() and models.pid
    finally:
        models.stop()
