"""Modules that have moved since a release. The old name still imports the same module.

It is here because every package may import the engine.
"""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "accounts.encryption": "common.encryption",
    "accounts.prepared": "common.prepared",
    "accounts.read_only": "common.read_only",
    "accounts.refusal": "common.refusal",
    "conversations.bubbles": "conversations.turns.bubbles",
    "conversations.checks": "conversations.stories.checks",
    "conversations.clips": "conversations.speech.clips",
    "conversations.consumer": "conversations.sockets.consumer",
    "conversations.dashboard": "conversations.ledger.dashboard",
    "conversations.database": "common.database",
    "conversations.editing": "conversations.stories.editing",
    "conversations.exporting": "conversations.stories.exporting",
    "conversations.fallback": "conversations.ledger.fallback",
    "conversations.frames": "conversations.sockets.frames",
    "conversations.hearing": "conversations.speech.hearing",
    "conversations.importing": "conversations.stories.importing",
    "conversations.inspector": "conversations.ledger.inspector",
    "conversations.opening": "conversations.stories.opening",
    "conversations.page": "conversations.sockets.page",
    "conversations.queueing": "common.queueing",
    "conversations.runner": "conversations.turns.runner",
    "conversations.sign_out": "conversations.sockets.sign_out",
    "conversations.speaker": "conversations.speech.speaker",
    "conversations.suggesting": "conversations.turns.suggesting",
    "conversations.summaries": "conversations.prompting.summaries",
    "conversations.supervisor": "conversations.turns.supervisor",
    "conversations.tree": "conversations.stories.tree",
    "engine.speech.limits": "engine.hearing.limits",
    "engine.speech.recording": "engine.hearing.recording",
    "engine.speech.whisper": "engine.hearing.whisper",
    "engine.speech.whisper_convert": "engine.hearing.whisper_convert",
}


class _OldNames(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])


sys.meta_path.append(_OldNames())
