from .clip import Clip
from .ledger import ModelRequest
from .library import KeptFile, Move
from .memory import Cut, FiredLore, Summary
from .story import Conversation, Message, MessageEdit, Turn

__all__ = [
    "Clip",
    "Conversation",
    "Cut",
    "FiredLore",
    "KeptFile",
    "Message",
    "MessageEdit",
    "ModelRequest",
    "Move",
    "Summary",
    "Turn",
]
