"""The ways models begin a marker, as patterns that can also match half of one.

Patterns see characters in their plain form (`guard.plain`). Every repeat is bounded, which bounds
what the filter holds back and keeps it linear.
"""

import regex

from .registry import AS, CHECK, CUES, EPHEMERAL, NOTE, STATE

# The filter strips control characters from its input, so it can use them as its own signs.
REMOVED = "\x00"  # a marker stood here
EMPTY_LIST = "\x01"  # an empty SUGGEST stood here; its options may follow outside the braces
LINE_START = "\x02"
SENTENCE_START = "\x04"
SHORT_LIST = "\x03"  # a list with too few options stood here; the rest may follow

_LIST = "(?:" + "|".join(marker.name for marker in EPHEMERAL) + ")"
_ANY_CUE = "(?P<marker>" + "|".join(marker.name for marker in CUES) + ")"
# `[VOICE: Who goes there?]` is prose.
_CUE = "(?P<marker>" + "|".join(marker.name for marker in CUES if not marker.takes_any) + ")"
_PAD = r"[\s*_]{0,8}"
_ONE = r"(?P<brackets>[{\[])" + _PAD
_TWO = r"(?P<brackets>[{\[](?:\s?[{\[]){1,3})" + _PAD
_BRACES = r"(?P<brackets>\{(?:\s?\{){1,3})" + _PAD
_LIST_TITLE = _LIST + r"(?i:[a-z]{0,4}(?:[ _][a-z]{1,10})?)[ *]{0,4}:"
# The titles that name a list beyond doubt. `[Suggested route: north]` is prose.
_SURE_TITLE = (
    rf"(?:{_LIST}(?:S|IONS?)?|(?i:{_LIST}(?:s|ions)?"
    rf"|{_LIST}(?:ed|ion)?[ _](?:replies|responses|options|actions|answers)))[ *]{{0,4}}:"
)
_STATE = rf"(?i:{STATE.name}(?: now)?)[ *]{{0,4}}:"
_FIRST_PAIR = r"(?P<first>[^=\n{}\[\]]{1,42}=)"
_FIRST_OPTION = r"(?P<first>[^|\n{\[<]{0,120}\|)"
_FIRST_INSIDE = r"(?P<first>[^|\n{}\[\]]{0,120}\|)"
_HEADING = rf"{LINE_START}(?:[#>]{{1,6}} ?\*{{0,2}})?"
_WORDS = r"[^|\n{}\[\]<:]{1,120}"
_SENTENCE = _WORDS + r"[.!?。\"”*] ?"
_ANYWHERE = f"[{LINE_START}{SENTENCE_START}]?"
_ITEM = r"\s{0,4}\n ?(?:[-•]|\d[.)]) "

_OPENERS = {
    "list": [
        rf"{_TWO}/?(?i:{_LIST})[a-zA-Z]{{0,6}}(?:[_][a-zA-Z]{{1,10}})?(?P<first>[^a-zA-Z_])",
        rf"{_ONE}{_SURE_TITLE}",
        rf"{_ONE}(?i:{_LIST_TITLE})(?:{_FIRST_INSIDE}|(?P<first>{_ITEM}))",
        rf"{_ONE}{_LIST}[A-Z]{{0,4}}(?P<first>[}}\]]| )",
        rf"(?P<brackets>[(<]){_LIST_TITLE}",
        rf"(?P<brackets><)(?i:{_LIST}[a-z]{{0,4}})(?P<first>>)",
        rf"{_HEADING}{_LIST_TITLE}",
        rf"{SENTENCE_START}{_LIST}(?:IONS)?[ *]{{0,4}}:",
        # Without brackets or capitals it may be prose, until a pipe says otherwise.
        rf"{_HEADING}(?i:{_LIST_TITLE}){_FIRST_OPTION}",
        rf"{_ANYWHERE}{_LIST_TITLE}{_FIRST_OPTION}",
        rf"{_ANYWHERE}{_LIST_TITLE}(?P<first>{_ITEM})",
        rf"[{EMPTY_LIST}{SHORT_LIST}](?P<first>{_ITEM}| ?\|)",
        rf"{EMPTY_LIST}:?\n?{_FIRST_OPTION}",
    ],
    "cue": [
        rf"{_TWO}(?i:{_ANY_CUE})\*{{0,2}}(?P<first>[\s:=}}])",
        rf"{_ONE}{_CUE}[ *]{{0,4}}:",
        rf"(?P<brackets>[(<]){_CUE} ?:",
    ],
    "state": [rf"{_TWO}{_STATE}"],
    # Only in a story that tracks any.
    "possible_state": [
        rf"{_ONE}{_STATE}{_FIRST_PAIR}",
        rf"{LINE_START}{STATE.name}:{_FIRST_PAIR}",
    ],
    "check": [rf"{_TWO}(?i:{CHECK.name})[ *]{{0,4}}:"],
    "possible_check": [rf"{_ONE}{CHECK.name}[ *]{{0,4}}:"],
    "note": [rf"{_TWO}(?i:{NOTE.name})[ *]{{0,4}}:"],
    "possible_note": [rf"{_ONE}{NOTE.name}[ *]{{0,4}}:"],
    # SillyTavern's macros for variables, which its cards have models write.
    "variable": [
        rf"{_BRACES}(?P<name>(?i:set|add|inc|dec|delete))(?i:(?:global)?var):",
        rf"{_BRACES}[.$](?P<first>\w[\w.-]{{0,40}} ?(?:[-+]?=|\+\+|--))",
    ],
    "possible_cue": [rf"(?:{_ONE}|\()(?i:{_CUE}) ?:(?P<name>[\w -]{{1,40}})[}}\])]"],
    "unbracketed_cue": [rf"{_ANYWHERE}{_CUE}: ?(?P<name>\w{{1,40}})(?P<first>\W)"],
    "macro": [rf"{_BRACES}(?P<name>(?i:char|user))\s{{0,4}}\}}"],
    "bare_cue": [r"\{\{(?P<name>[\w -]{1,40})\}\}"],
    # Lists that have lost the marker's name. Only from a model, which has been asked for one.
    "bare_list": [
        rf"(?P<brackets>\{{\{{)(?P<first>{_WORDS}(?:\|{_WORDS}){{2,4}}\}})",
        rf"(?P<brackets>[{{\[])(?P<first>{_SENTENCE}(?:\|{_SENTENCE}){{2,4}}[}}\]])",
        rf"{_HEADING}{_SURE_TITLE}\*{{0,2}}(?P<first>{_ITEM})",
    ],
    "invented": [rf"{_BRACES}[^\W\d][\w -]{{0,30}}\*{{0,2}}:"],
    "reasoning": [r"<(?P<name>(?i:think|thinking|reasoning))>"],
    "nothing": [
        rf"</(?i:think|thinking|reasoning|{_LIST}[a-z]{{0,4}})>",
        rf"{_ANYWHERE}{_LIST} marker",  # as our reminder calls it
        # Emphasis or a code fence that held nothing but markers.
        rf"(?P<name>[*_`]{{1,3}})(?:{REMOVED} ?){{1,4}}(?P=name)",
        rf"```\w{{0,12}}\s{{0,4}}(?:{REMOVED}\s{{0,4}}){{1,4}}```",
    ],
}

_SPEAKERS = {
    "speaker": [
        rf"{_TWO}(?i:{AS.name}|speaker|character)\*{{0,2}}(?P<first>[\s:=])",
        rf"{_ONE}(?:(?i:{AS.name})[ *]{{0,4}}:|{AS.name} )",
        rf"(?P<brackets>[(<]){AS.name} ?:",
        rf"[{LINE_START}{SENTENCE_START}]{AS.name}:",
    ],
    "nothing": [rf"[{{\[<]{{1,2}} ?/ ?(?i:{AS.name}) ?(?:\}}\}}|[\]>])"],
}


def _any_of(*tables: dict[str, list[str]]) -> regex.Pattern[str]:
    kinds = (each for table in tables for each in table.items())
    return regex.compile("|".join(f"(?P<{kind}>{'|'.join(found)})" for kind, found in kinds))


OPENER, SCENE_OPENER = _any_of(_OPENERS), _any_of(_SPEAKERS, _OPENERS)
# What may wrap a marker, and is worth holding to see whether it does.
WRAPPER = regex.compile(rf"([*_`]{{1,3}}|```\w{{0,12}}\s{{0,4}})({REMOVED}\s{{0,4}}){{0,3}}")
# At the end of a reply these are markers cut short; other held text is prose.
CUT_SHORT = regex.compile(
    rf"\{{\s?\{{.*|[{{\[]+{_PAD}(?i:SUG[^:]*|(?:SHO|POS|STATE$).*)"
    rf"|{LINE_START}SUG[A-Z]*|</?(?i:thi|rea).*",
    regex.DOTALL,
)
FIRST_CHARACTERS = frozenset(
    "{[(<*_`#>" + "".join(m.name[0] + m.name[0].lower() for m in EPHEMERAL)
) | {marker.name[0] for marker in CUES if not marker.takes_any}
BARE_LINE = regex.compile(rf"^[ *]{{0,4}}{_LIST}[A-Z]{{0,4}}[ *]{{0,4}}[:：]", regex.MULTILINE)
