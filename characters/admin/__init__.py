from . import character, lore, offer, scene, voice  # noqa: F401
