from . import character, lore, offer, voice  # noqa: F401
