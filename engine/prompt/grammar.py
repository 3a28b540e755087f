"""GBNF grammars: for a list of suggestions, and for a built-in model's whole reply."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from engine.markers import AS, MARKERS, NOTE, SUGGEST, Cast
from engine.markers.options import slot_labels
from engine.markers.stored import PART_GAP

# A very small model rambles and writes junk options, so it gets whole words and set openers. Each
# option has its own openers, which also keeps the three distinct.
_TIGHT = {
    "en": r"""
story ::= sentence (" " sentence){1,2}
sentence ::= [A-Z] [a-z]{0,12} ending? (","? " " word){2,32} [.!?]
word ::= [A-Za-z] [a-z]{0,11} ending?
ending ::= "'s" | "'t" | "'m" | "'d" | "'re" | "'ll" | "'ve"
words ::= (" " word){1,11}
first ::= ("What" | "Why" | "How" | "Where" | "Who") (" is" | " are" | " do" | " did") words "?"
second ::= ("I want to" | "I think" | "I'd like to" | "I have") words "."
third ::= ("Tell me about" | "Show me" | "Let's") words "."
""",
    "zh": r"""
story ::= sentence{1,2}
sentence ::= han{2,10} ("，" han{2,10})? [。！？]
han ::= [\u4e00-\u9fa5]
first ::= ("为什么" | "你能" | "这是") han{2,6} "？"
second ::= ("我想" | "我觉得") han{2,6} "。"
third ::= ("请" | "给我") han{2,6} "。"
""",
}
_SLOTS = (0, 1, 2, 1, 0, 2, 1, 0)  # of `slot_labels`, for a list with some to spare
# A model that reaches the limit stops in the middle of a word, so such an option is thrown away.
RAMBLING_BYTES = 120
_LINES = {
    "en": r"""
asking ::= "What" | "Why" | "How" | "Where" | "Who" | "When" | "Which" | verb
verb ::= "Can" | "Could" | "Do" | "Does" | "Did" | "Is" | "Are" | "Will" | "Would" | "Have"
question ::= asking [ '] [^{}|"*\n.!?]{1,120} "?"
remark ::= [A-Z] [^{}|"*\n.!?]{1,120} [.!]
action ::= "I " [a-z] [^{}|"*\n.!?]{1,120} "."
""",
    "zh": r"""
han ::= [\u4e00-\u9fa5]
question ::= han (han | "，"){2,40} "？"
remark ::= han (han | "，"){2,40} [。！]
action ::= "我" (han | "，"){2,40} "。"
""",
    "": r"""
question ::= [^{}|"*\n ] [^{}|"*\n]{1,120}
remark ::= question
action ::= question
""",
}
_FORMS = (r'"\"" question "\""', r'"\"" remark "\""', '"*" action "*"')
# Or it may be a label, such as "Surprised."
_OWN_REMARK = """remark ::= ("I" | "That" | "This" | "It" | "You") [ '’]"""
# Any words and cues, but no list, and no asterisk that opens or closes no action. A paragraph
# that began in lower case would be the list's form, copied from the reminder. One that stops at a
# comma, a colon or an item goes on, or the limit on paragraphs would cut a letter or a list short.
_FREE = r"""
paragraph ::= (cue gap?){0,3} (aside | "\""? [^{"*\n a-z;|]) (letter | aside | cue | onward)* "\""?
letter ::= [^{"*\n] | "\"" [^*{\n] | "{" [^{\n]
onward ::= [,:，：] gap [^{*\n a-z;|] | gap [2-9] ". "
aside ::= "*" [^{"*\n ] [^{*\n]* "*"
cue ::= "{{" stored ":" [^{}\n]{1,200} "}}"
gap ::= "\n"{1,2}
"""
_OPENER, _CLOSER = SUGGEST.spell("\n").split(" \n")


def reply_grammar(
    cast: Cast,
    language: str,
    reply_tokens: int,
    *,
    tight: bool,
    suggest: bool = True,
    speakers: Sequence[str] = (),
) -> str:
    """Empty unless `tight`: SmolLM2 pads its story if it may not stop where it likes."""
    rules = _TIGHT.get(language[:2]) if tight else None
    if rules is None:
        return ""
    # Left to itself, a very small model never writes a cue.
    ending = '" "? suggest' if suggest else ""
    casts = {a.name: replace(cast, pictures=a.pictures, poses=a.poses) for a in cast.actors}
    parts = [
        f"{_literal(AS.spell(name))} {' '.join(_cues(casts.get(name, cast)))} story"
        for name in speakers
    ]
    whole = f" {_literal(PART_GAP)} ".join(parts) or f"{' '.join(_cues(cast))} story"
    return f"root ::= {whole} {ending}\n" + _tight_list(_OPENER) + rules


def suggestions_grammar(cast: Cast, language: str, *, tight: bool, opened: bool = False) -> str:
    """`opened` says that the marker's start is in the prompt already."""
    opener, language = "" if opened else _OPENER, language[:2]
    if tight and language == "zh":  # of which a small model knows a few words at most
        return "root ::= suggest\n" + _tight_list(opener) + _TIGHT[language]
    return f"root ::= {_list(cast, opener, _SLOTS)}" + _LINES.get(language, _LINES[""])


def listed_reply_grammar(cast: Cast, language: str, paragraphs: int | None = None) -> str:
    """It cannot end without its list. A model that may not end pads, so `paragraphs` is a limit."""
    more = "*" if paragraphs is None else f"{{0,{paragraphs - 1}}}"
    story = f"paragraph (gap paragraph){more} (gap cue){{0,2}} gap?"
    lines = _LINES.get(language[:2], _LINES[""]).replace("remark ::= [A-Z]", _OWN_REMARK)
    asked = (m for m in MARKERS.values() if m.rule and (m is not NOTE or cast.is_companion))
    stored = _any_of(marker.name for marker in asked if not marker.ephemeral)
    lists = _player_lists(cast, cast.players) or _list(cast, _OPENER, _SLOTS[:3])
    root = f"root ::= {story} {lists}"
    return f"{root}\nstored ::= {stored}{_FREE}{lines}"


def player_lists_grammar(cast: Cast, names: Sequence[str], language: str) -> str:
    return f"root ::= {_player_lists(cast, names)}" + _LINES.get(language[:2], _LINES[""])


def _player_lists(cast: Cast, names: Sequence[str]) -> str:
    lists = (_list(cast.for_player(name), f"{_OPENER} {name}:", _SLOTS[:3]) for name in names)
    return ' "\\n" '.join(lists)


def language_of_lines(language: str, sample: str) -> str:
    """A story's "en" stands for any language in Latin letters."""
    is_other = language == "en" and not re.search(r"\b(the|you|and|is)\b", sample, re.I)
    return "" if is_other else language


def _list(cast: Cast, opener: str, slots: Sequence[int]) -> str:
    labels = slot_labels(cast)
    options = ' " |" '.join(f"{_literal(' ' + labels[slot])} {_FORMS[slot]}" for slot in slots)
    return f"{_literal(opener)} {options} {_literal(_CLOSER)}"


def _tight_list(opener: str) -> str:
    return (
        f'suggest ::= {_literal(opener + " ")} first " | " second " | " third {_literal(_CLOSER)}'
    )


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _cues(cast: Cast) -> list[str]:
    named = ((marker, marker.choices(cast)) for marker in MARKERS.values() if marker.choices)
    return [_any_of(map(marker.spell, names)) for marker, names in named if names]


def _any_of(literals: Iterable[str]) -> str:
    return "(" + " | ".join(map(_literal, literals)) + ")"
