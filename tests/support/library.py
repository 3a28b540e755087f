"""A SillyTavern data folder, as paths and their bytes."""

from .cards import as_chat, as_json, as_png, card, picture, said

SECRET = "sk-never-read"


def world(*contents):
    entries = {
        str(n): {"uid": n, "key": [text.split()[0]], "content": text}
        for n, text in enumerate(contents)
    }
    return as_json({"entries": entries})


def chat(*more):
    lines = [said("Hello.", name="Ida"), said("Tea?", True, extra={"memory": "Kim wants tea."})]
    header = {"user_name": "unused", "chat_metadata": {"world_info": "Chat book"}}
    return as_chat(*lines, *(said(text, name="Ida") for text in more), header=header)


def small_library(root=""):
    embedded = {"entries": [{"keys": ["Kettle"], "content": "Kettle is haunted."}]}
    settings = {
        "power_user": {
            "personas": {"kim.png": "Kim"},
            "persona_descriptions": {"kim.png": {"description": "A pedlar."}},
            "default_persona": "kim.png",
        },
        "world_info_settings": {
            "world_info": {
                "globalSelect": ["Everywhere"],
                "charLore": [{"name": "ida_2", "extraBooks": ["Extra"]}],
            }
        },
    }
    ida = card(extensions={"world": "Café"}, character_book=embedded)
    files = {
        "settings.json": as_json(settings),
        "secrets.json": as_json({"api_key_openai": SECRET}),
        "characters/ida_2.png": as_png(chara=ida),
        "characters/青禾.png": as_png(chara=card(name="青禾")),
        "characters/broken.png": picture(),
        "characters/ida_2/joy.png": picture("red"),
        "characters/ida_2/neutral.png": picture("blue"),
        "chats/ida_2/Tea - 2026.jsonl": chat(),
        "chats/nobody/lost.jsonl": chat(),
        "worlds/Café.json": world("Kettle is haunted.", "Cups are chipped."),
        "worlds/Extra.json": world("Extra lore."),
        "worlds/Everywhere.json": world("Global lore."),
        "worlds/Chat book.json": world("Story lore."),
        "groups/1.json": as_json(
            {"name": "Both", "members": ["ida_2.png", "青禾.png"], "chats": ["1"]}
        ),
        "group chats/1.jsonl": as_chat(said("Tea.", name="Ida", original_avatar="ida_2.png")),
        "OpenAI Settings/Mine.json": as_json({"temperature": 1, "proxy_password": SECRET}),
        "User Avatars/kim.png": picture("green"),
        "thumbnails/avatar/ida_2.png": picture(),
        "backups/chat_ida.jsonl": chat(),
    }
    return {root + path: data for path, data in files.items()}


def write_folder(folder, files):
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder
