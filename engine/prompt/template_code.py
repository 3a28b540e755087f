"""Code in a card's text. It never runs here, and the model is not to read it."""

import re

_CODE = re.compile(r"<%(.*?)(?:%>|\Z)|<script\b.*?(?:</script\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_STRINGS = re.compile(r"""'[^'\n]*'|"[^"\n]*"|`[^`]*`""")
_FENCED_PAGE = re.compile(
    r"```\w*\s*(?=<(?i:!doctype|html|head|body|style|div))(.*?)(?:```|\Z)", re.S
)


def unfenced(text: str) -> str:
    """A card puts a page in a fence for an extension that would run it. Here its words show."""
    return _FENCED_PAGE.sub(r"\1", text)


def has_code(text: str) -> bool:
    return ("<%" in text and "%>" in text) or "</script" in text.lower()


def without_code(text: str) -> str:
    """What the code would choose between goes too, since the choices contradict each other."""
    if "<" not in text or not has_code(text):
        return text
    kept, start, depth = [], 0, 0
    for code in _CODE.finditer(text):
        kept.append(text[start : code.start()] * (depth == 0))
        bare = _STRINGS.sub("", code[1] or "")
        start, depth = code.end(), max(0, depth + bare.count("{") - bare.count("}"))
    return "".join([*kept, text[start:]]).strip()
