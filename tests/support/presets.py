"""A preset in SillyTavern's shape."""

_PROMPTS = [
    {"identifier": "main", "name": "Main", "content": "{{setvar::mood::grim}}Write as {{char}}."},
    {"identifier": "last", "name": "Last", "content": "Stay {{getvar::mood}}."},
    {"identifier": "terse", "name": "Terse", "content": "Be terse."},
    {"identifier": "unused", "name": "Unused", "content": "Rhyme."},
    {"identifier": "depth", "name": "Depth", "content": "Deep note.", "injection_position": 1},
    {"identifier": "prefill", "name": "Prefill", "role": "assistant", "content": "Certainly!"},
    {"identifier": "chatHistory", "marker": True},
]
_ORDER = ("main", "unused", "terse", "depth", "chatHistory", "last", "prefill")
PRESET = {
    "chat_completion_source": "openai",
    "temperature": 1.2,
    "top_p": 0.9,
    "top_k": 0,
    "top_a": 0,
    "min_p": 0.05,
    "proxy_password": "hunter2",
    "prompts": _PROMPTS,
    "prompt_order": [
        {
            "character_id": 100001,
            "order": [{"identifier": n, "enabled": n != "unused"} for n in _ORDER],
        },
        {"character_id": 100000, "order": [{"identifier": "unused", "enabled": True}]},
    ],
}
