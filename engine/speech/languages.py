"""Which language a sentence is mostly in."""

from collections import Counter
from functools import cache
from threading import Lock
from typing import Any

import regex

LATIN = ("en", "fr", "de", "es", "it", "pt", "nl", "pl", "tr", "vi", "id", "sv")
SURE = 0.75  # a guess from a few words that is less sure than this does not change the voice

_SCRIPTS = {
    "ja": r"[\p{Hiragana}\p{Katakana}]",
    "ko": r"\p{Hangul}",
    "zh": r"\p{Han}",
    "ru uk bg sr kk": r"\p{Cyrillic}{2,}",
    "ar fa ur": r"\p{Arabic}{2,}",
    "he": r"\p{Hebrew}{2,}",
    "th": r"\p{Thai}{2,}",
    "hi ne mr": r"\p{Devanagari}{2,}",
    "el": r"\p{Greek}{2,}",
}
_UNITS = {tuple(codes.split()): regex.compile(unit) for codes, unit in _SCRIPTS.items()}
_WORD = regex.compile(r"\p{Latin}[\p{Latin}'’]*")
_NAME = regex.compile(r"(?<=\p{L}[ ,]+)\p{Lu}\p{L}+")
_loading = Lock()


def by_script(text: str, usual: str, *, may_be_a_name: bool = False) -> str:
    """Among a script's languages it goes by the usual one. Names and numbers do not count."""
    usual = usual[:2]
    counts = Counter({codes: len(unit.findall(text)) for codes, unit in _UNITS.items()})
    kana, han = counts.pop(("ja",)), counts.pop(("zh",))
    is_japanese = kana * 5 > han or usual == "ja"
    counts[("ja",) if is_japanese else ("zh",)] = kana + han
    codes, most = counts.most_common(1)[0]
    words = sum(word.islower() and len(word) > 1 for word in _WORD.findall(text))
    if most > words or (most and most == words and usual in codes):
        return usual if usual in codes else codes[0]
    is_latin = not any(usual in codes for codes in _UNITS)
    has_words = words or (not may_be_a_name and _WORD.search(text))
    return "en" if has_words and not is_latin else usual


def spoken_in(text: str, usual: str, before: str = "") -> str:
    """`before` is that of the sentence before. It can take half a second, the first time."""
    language = by_script(text, usual, may_be_a_name=True)
    if language not in LATIN or not _WORD.search(text):
        return language
    chances = dict(_guesser().rank(_NAME.sub("", text[:2000])))
    likeliest = max(chances, key=chances.__getitem__)
    is_a_name = len(words := _WORD.findall(text)) == 1 and words[0].istitle()
    if chances[likeliest] >= SURE and not (is_a_name and before):
        return str(likeliest)
    return max([language, before], key=lambda code: chances.get(code, 0))


def _guesser() -> Any:
    with _loading:
        return _load()


@cache
def _load() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    guesser = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    guesser.set_languages(LATIN)
    return guesser
