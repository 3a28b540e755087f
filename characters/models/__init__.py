from .character import Character, Greeting, Picture
from .history import Arrival, Attachment, LooseFile, OwedStarter, Revision
from .lore import Lorebook, LoreEntry
from .offer import Offer
from .player import PlayerPersona
from .scene import Role, Scene
from .voice import Voice

__all__ = [
    "Arrival",
    "Attachment",
    "Character",
    "Greeting",
    "LooseFile",
    "LoreEntry",
    "Lorebook",
    "Offer",
    "OwedStarter",
    "Picture",
    "PlayerPersona",
    "Revision",
    "Role",
    "Scene",
    "Voice",
]
