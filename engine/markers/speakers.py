"""Whom a name in a scene's reply stands for."""

import re
from collections import Counter
from functools import lru_cache

import regex

from engine.text.matching import SPACED_LETTER
from engine.text.spelling import stem, without_accents

from .guard import fold, plain
from .registry import SUGGEST, Cast

NARRATOR = "Narrator"
MAX_NAME = 60
ANY_PLAYER = (
    *("user", "you", "用户", "你", "用戶", "ユーザー", "사용자", "пользователь"),
    *("usuario", "usuário", "utilisateur", "benutzer", "utente"),
)

_NARRATORS = (
    *("narrator", "narration", "the narrator", "旁白", "叙述者", "敘述者", "ナレーター", "語り手"),
    *("내레이터", "рассказчик", "narrador", "narrateur", "erzähler", "narratore"),
)
_CHINESE_NAME = regex.compile(r"\p{Han}{1,2}(\p{Han}{2})")  # a family name and a given one
_DECLINED = regex.compile(r"\b[\p{Cyrillic}&&\p{Lu}]\p{Cyrillic}+", regex.V1)
_ASKS = re.compile(r"(?:Will|May) (?:I|you|we|s?he|they|it|the|this|that|there)\b")
_NOT_NAMES = ("name", "speaker", "character", "passer-by", "名字")  # copied from our rule
_ARTICLES = ("the", "a", "an")
_AFTER_A_NAME = re.compile(r"[:：,，(（|｜]")


def stage_name(name: str) -> str:
    """With nothing that could end its marker or its label, or be taken for a list's."""
    kept = "".join(" " if plain(c) in tuple("{}[]<>|:*\0") or c.isspace() else c for c in name)
    tidy = " ".join("".join(filter(str.isprintable, kept)).split())[:MAX_NAME].strip()
    return f"{tidy}_" if fold(tidy) in SUGGEST.spellings else tidy


def name_key(name: str) -> str:
    return " ".join("".join(map(plain, name)).casefold().replace("_", " ").split()).strip('"“” ')


def known_names(cast: Cast) -> dict[str, str]:
    """By `name_key`: the cast, the narrator, and the player, who stands for `cast.user`."""
    known = _known(cast.names, cast.user)
    return known | {name_key(name): cast.user for name in cast.players} if cast.players else known


@lru_cache(maxsize=1024)
def _known(names: tuple[str, ...], user: str) -> dict[str, str]:
    short: dict[str, set[str]] = {}
    for name in (*names, user):
        words = re.sub("[·・]", " ", name_key(name)).split()
        if given := name in names and _CHINESE_NAME.fullmatch(name):
            words.append(given[1])
        # The player's parts are dropped, so "Royal Guard" must not claim every guard's.
        for word in {*words[:1], *(words[-1:] if name in names else ())} - {*_ARTICLES}:
            if not word.isdecimal():  # a namesake's number
                short.setdefault(word, set()).add(name)
    known = {word: min(bearers) for word, bearers in short.items() if len(bearers) == 1}
    known |= dict.fromkeys(_NARRATORS, NARRATOR) | dict.fromkeys(ANY_PLAYER, user)
    known |= {name_key(name): name for name in (user, *names) if name_key(name)}
    return {without_accents(key): name for key, name in known.items()} | known


def callings(players: tuple[str, ...]) -> dict[str, str]:
    """Whose each is, longest first: a whole name, and a first name that no other shares."""
    firsts = {name: name.partition(" ")[0] for name in players}
    count = Counter(first.casefold() for first in (*firsts.values(), *_ARTICLES))
    known = {first: name for name, first in firsts.items() if count[first.casefold()] == 1}
    known |= {name: name for name in players}
    return dict(sorted(known.items(), key=lambda pair: -len(pair[0])))


def whole_name_pattern(*names: str) -> str:
    """A letter beside a name makes it part of another word, except where words have no spaces."""
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return rf"(?<![A-Za-z])(?:{either})(?![A-Za-z])"


def mention_of(*names: str) -> re.Pattern[str]:
    """Not where it opens a question, as in "Will we?"."""
    return re.compile(rf"(?!{_ASKS.pattern}){whole_name_pattern(*names)}")


def speaker_named(written: str, cast: Cast) -> str:
    """A known name as the story spells it, or else a walk-on's. Empty if it is no name."""
    known = known_names(cast)
    if whole := known.get(name_key(written.strip(":：=* "))):
        return whole
    name = stage_name(_AFTER_A_NAME.split(written.lstrip(":：=* "))[0]).strip('"“” ')
    key = name_key(name)
    longer = (each for each in cast.names if key.startswith(f"{name_key(each)} "))
    is_a_name = key not in _NOT_NAMES and not fold(name).startswith(SUGGEST.name)
    return known.get(key) or next(longer, name * (is_a_name and any(map(str.isalnum, name))))


def named_in(line: str, names: tuple[str, ...], cast: Cast) -> list[str]:
    """Those of `names` whom a line calls to, as in "Well, Mara?", and then those it mentions."""
    known, ranks = known_names(cast), list[tuple[bool, str]]()
    text = _undeclined(" ".join(line.split()), known)
    keys = "|".join(map(re.escape, sorted(known, key=len, reverse=True))).replace(r"\ ", "[ _]")
    letter = rf"[{SPACED_LETTER}&&\p{{L}}]"
    edge = rf"(?:(?<!{letter})|(?!{letter}))"
    for found in regex.finditer(rf"(?V1i){edge}(?:{keys}){edge}", text):
        if (name := known.get(name_key(found[0]), "")) in names:
            around = text[: found.start()].rstrip()[-1:] + text[found.end() :].lstrip()[:1]
            is_called = not any(map(str.isalnum, around))
            # A name such as Will, or a piece of one, may be an everyday word.
            is_a_name = found[0] == name or not found[0].islower()
            if is_called or (is_a_name and not _ASKS.match(text, found.start())):
                ranks.append((not is_called, name))
    return list(dict.fromkeys(name for _rank, name in sorted(ranks, key=lambda rank: rank[0])))


def _undeclined(line: str, known: dict[str, str]) -> str:
    """Russian gives a name another ending for each of its cases."""
    names = {stem(key): key.title() for key in known if _DECLINED.fullmatch(key.title())}
    return _DECLINED.sub(lambda word: names.get(stem(word[0].lower()), word[0]), line)
