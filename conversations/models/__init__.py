from .clip import Clip
from .ledger import ModelRequest
from .library import KeptFile, Move
from .memory import Chapter, ChapterReading, Cut, FiredLore, Summary
from .recall import Passage, Recalled
from .story import Conversation, Message, MessageEdit, Turn

__all__ = [
    "Chapter",
    "ChapterReading",
    "Clip",
    "Conversation",
    "Cut",
    "FiredLore",
    "KeptFile",
    "Message",
    "MessageEdit",
    "ModelRequest",
    "Move",
    "Passage",
    "Recalled",
    "Summary",
    "Turn",
]
