"""The words we add around a definition. Changing the head's costs every open chat one cache miss.

Small models copy whatever looks like story or like a bubble, so there are no examples of either.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from engine.dice import Roll
from engine.markers import CHECK, MOTIONS, NOTE, POSE, SHOW, STATE, SUGGEST, Cast, Marker
from engine.markers.options import SLOT_HINTS, slot_labels

from . import companion, table
from .layout import BLOCK_GAP
from .length import is_stated_in
from .live_text import Names, is_live, names_in, parted
from .macros import Macros
from .standing_rules import placed

_ROLE = "You play {{char}} in a story told together with {{user}}. Never speak or act for {{user}}."
_NARRATOR = (
    "You narrate {{char}}, a story told together with {{user}}: its world, and everyone in it but "
    "{{user}}. Never speak or act for {{user}}."
)
FORM = (
    " Write in the language {{user}} writes in, with actions in *asterisks* and speech in "
    "quotation marks."
)
BEFORE_A_STYLE = " Write in the language {{user}} writes in."
STANDING_RULES = "Standing rules, for every reply:\n"
LIST_LAST, STORY_NOW = "[End with what", "[Now write"
POINTER = "[Keep to the standing rules.]"
CONTINUE = "[Go on from exactly where your last reply ends, without repeating it.]"
FINISH = "[Your last reply was cut short. Begin with its last three words, and go on from there.]"
CHAPTER = "CHAPTER"
ECHOED = 120  # characters
RECALLED = "Remembered from earlier in the story, and not said now."
_WORTH_KEEPING = (
    "who is who, all that the player has told of themselves, how they stand with each other, "
    "dates, promises, possessions and open threads, but no background that is yet to be revealed"
)
SECRETS = (
    "Secret from the player, who can find it out only in the story. "
    "Never hint at it in a suggestion: "
)
ALL_VARIABLES = "The variables now:\n{{format_message_variable::stat_data}}"
UNROLLED = "The check that you asked for has not been rolled, so that deed has not succeeded."
TRACKED = "What moves each tracked value:\n"
ROLLED = "The game itself has just rolled the dice: {}."
HONOUR = {
    None: "Go by that total.",
    True: "The check succeeded. Tell how it works.",
    False: "The check failed. Tell how it goes wrong, and what that costs. Do not let it work.",
}
_OPENING = (
    *("instructions", "style", "description", "personality", "scenario"),
    *("secrets", "example_dialogue"),
)
REPLY_ASIDES = (CONTINUE, FINISH, POINTER)


@dataclass(frozen=True)
class Definition:
    """A character's own words, before macros."""

    description: str = ""
    personality: str = ""
    scenario: str = ""
    example_dialogue: str = ""
    instructions: str = ""  # stands in for ours, never for the marker rules
    closing_instructions: str = ""
    constant_lore: tuple[str, ...] = ()
    language: str = "en"
    closing_lore: tuple[str, ...] = ()  # a depth prompt, and shallow constant lore
    style: str = ""  # the story's, not the character's
    standing_rules: tuple[str, ...] = ()  # closing texts that are too long to send on every turn
    style_closing: str = ""
    secrets: str = ""
    tracked: str = ""  # what moves each value
    live: tuple[str, ...] = ()  # what reads the state, from wherever it was

    @property
    def names(self) -> Names:
        """Of its variables, before its texts are placed."""
        closing = (*self.closing_lore, self.closing_instructions)
        own = tuple(text for text in self.opening_texts if text is not self.style)
        return names_in(own, closing, (self.style, self.style_closing))

    @property
    def texts(self) -> tuple[str, ...]:
        last = (*self.closing_lore, self.style_closing, self.closing_instructions)
        return (*self.opening_texts, *self.live, *last)

    def with_rules_placed(self) -> "Definition":
        """What changes goes last, and what is long and does not goes first."""
        constant, live = self.names.constant, list[str]()

        def fixed(text: str) -> str:
            stays, moves = parted(text, constant)
            live.extend(filter(None, [moves]))
            return stays

        first = {name: fixed(getattr(self, name)) for name in _OPENING}
        constant_lore = tuple(map(fixed, self.constant_lore))
        closing = [*self.closing_lore, self.style_closing, self.closing_instructions]
        in_head, last = placed([parted(text, constant)[0] for text in closing])
        # A short one stays whole, and a long one leaves its live text in its place.
        *lore, instructions = (
            text if kept == stays else f"{moves}\n{kept}".strip()
            for text, kept in zip(closing, last, strict=True)
            for stays, moves in [parted(text, constant)]
        )
        told = (*self.live, *live, *lore, instructions)
        is_mvu = any("<UpdateVariable" in text for text in self.texts)
        if is_mvu and not any("stat_data" in text and is_live(text) for text in told):
            live.append(ALL_VARIABLES)  # a script would have sent them
        return replace(
            self,
            **first,
            constant_lore=constant_lore,
            standing_rules=(*self.standing_rules, *in_head),
            live=(*self.live, *live),
            closing_lore=tuple(lore),
            style_closing="",
            closing_instructions=instructions,
        )

    @property
    def states_length(self) -> bool:
        return any(map(is_stated_in, filter(None, self.texts)))

    @property
    def opening_texts(self) -> tuple[str, ...]:
        own = (getattr(self, name) for name in _OPENING if name != "example_dialogue")
        return (*own, *self.constant_lore, *self.standing_rules)


def head_text(
    definition: Definition,
    cast: Cast,
    macros: Macros,
    *,
    about_user: str = "",
    suggest: bool = True,
    asks_for_notes: bool = False,
) -> str:
    role = _NARRATOR if cast.is_narrator else _ROLE
    usual = role + (BEFORE_A_STYLE if definition.style or cast.is_narrator else FORM)
    ours = macros.expand(usual)
    examples = re.sub(r"(?i)\s*<START>\s*", BLOCK_GAP, definition.example_dialogue)
    sections = [
        ("", definition.instructions or usual),
        ("", companion.ROLE * cast.is_companion),
        ("", definition.style),
        ("", definition.description),
        ("Personality: ", definition.personality),
        ("Scenario: ", definition.scenario),
        *(("Background: ", lore) for lore in definition.constant_lore),
        (SECRETS, definition.secrets),
        (f"About {cast.user}: ", about_user),
        ("Examples:\n" if cast.is_narrator else f"How {cast.character} talks:\n", examples),
        (STANDING_RULES, BLOCK_GAP.join(definition.standing_rules)),
        (TRACKED, definition.tracked),
    ]
    titles, texts = zip(*sections, strict=True)
    expanded = map(str.strip, macros.expand_in_turn(texts, original=ours))
    parts = [title + text for title, text in zip(titles, expanded, strict=True) if text]
    return BLOCK_GAP.join([*parts, _marker_rules(cast, suggest, asks_for_notes)]).strip()


def reply_tail(
    definition: Definition,
    macros: Macros,
    *,
    note: str = "",
    reminder: str = "",
    state: str = "",
    direction: str = "",
    has_rules: bool = False,
) -> str:
    """`has_rules` says that the head has some, apart from this definition's."""
    texts = (*definition.live, *definition.closing_lore, note, definition.closing_instructions)
    earlier = definition.opening_texts if macros.fixed else ()
    notes = map(str.strip, macros.expand_in_turn((*earlier, *texts))[len(earlier) :])
    last = [POINTER] * bool(definition.standing_rules or has_rules)
    last += [f"[{STATE.name} now: {state}]"] * bool(state)
    last += filter(None, [macros.expand(direction), reminder])
    return "\n".join([*(f"[{text}]" for text in notes if text), *last])


def reminder(cast: Cast, *, spelt_out: bool = False) -> str:
    """Every word of it is paid for on every turn, so it is `spelt_out` only where that is free."""
    if not spelt_out:
        state = f"{STATE.name} next if it has changed, " * cast.tracks_state
        state += f"a {NOTE.name} for any new fact, " * cast.is_companion
        person, whose = ("in the third person, ", "each player's") if cast.players else ("", "the")
        return f"[The story comes first, {person}{state}and {whose} {SUGGEST.name} marker last.]"
    asks, says, does = slot_labels(cast)
    question, opinion, deed = SLOT_HINTS
    form = SUGGEST.spell(f'{asks}"{question}" | {says}"{opinion}" | {does}*{deed}*')
    if cast.players:
        form = SUGGEST.spell(f'Name: "{question}" | "{opinion}" | *{deed}*') + " for each"
    story = f"{cast.character}'s answer to {cast.user}, as {cast.character}."
    if cast.actors or cast.is_narrator:
        story = f"what comes next, and nothing that {cast.user} says or does."
    if cast.players:
        story = f"something new that happens to {cast.user}, each called by name, never as you."
    story += f" Note any change in a {STATE.name} marker." * cast.tracks_state
    story += (
        f" If {cast.user} tries something risky, stop at a {CHECK.name} marker." * cast.has_checks
    )
    fact = f" If {cast.user} has just told a lasting fact, add {NOTE.spell(cast.user + ' …')}."
    story += fact * cast.is_companion
    # With the list's form last, a small model goes on to tell the story as the player.
    return f"{LIST_LAST} {cast.user} could say after that: {form}]\n{STORY_NOW} {story}]"


def rolled(rolls: Sequence[Roll]) -> str:
    """For the tail, where no player's words can pass for it."""
    outcomes = dict.fromkeys(HONOUR[roll.is_success] for roll in rolls)
    return " ".join(
        [ROLLED.format(", ".join(str(roll.total) for roll in rolls)), *outcomes]
    ) * bool(rolls)


def suggestions_tail(cast: Cast, *, others: bool = False) -> str:
    # A numbered list, which models that cannot manage the marker still write well.
    return (
        f"[Do not continue the story. Suggest what {cast.user} could say to {cast.character} next: "
        f"a numbered list of five short, different{', less obvious' * others} lines, each in "
        f"quotation marks, in {cast.user}'s own words and in the language of the conversation. "
        "Write only the list.]"
    )


def ghostwriting_tail(cast: Cast) -> str:
    return (
        f"[Just this once, write as {cast.user} and not as {cast.character}: what {cast.user} "
        f"says or does next, in answer to {cast.character}. One to three sentences in the first "
        f"person, in {cast.user}'s own manner and language, with no markers.]"
    )


def about_bubbles(cast: Cast) -> tuple[str, ...]:
    """All that a model is told about them, none of which is itself a bubble."""
    return (
        SUGGEST.rule.replace("{user}", cast.user),
        reminder(cast, spelt_out=True),
        reminder(cast),
        suggestions_tail(cast),
    )


def summary_tail(tokens: int) -> str:
    return (
        "[Step out of the story. Summarise all of it so far, including any earlier summary, as "
        f"notes for continuing it: what happened, {_WORTH_KEEPING}. Use the story's "
        f"language, at most {tokens // 2} words, and no markers.]"
    )


def synopsis_and_chapter_tail(tokens: int, opening_words: str) -> str:
    """With no `opening_words`, the chapter is of all the messages."""
    part = f'the part from "{opening_words}" on' if opening_words else "the messages above"
    return (
        "[Step out of the story. Summarise all of it so far, including any earlier summary, as "
        f"short notes for continuing it: {_WORTH_KEEPING}, in "
        f"at most {tokens // 5} words. Then write a line with {CHAPTER}: and a short title, and "
        f"under it what happened in {part}, with names, places, dates and things, in at most "
        f"{tokens // 4} words. Use the story's language, and no markers.]"
    )


def chronicler(cast: Cast) -> str:
    """The head of a request that needs no definition, and so does not pay for one."""
    return f"You keep the record of a story between {cast.character} and {cast.user}."


def chapter_tail(tokens: int) -> str:
    return (
        f"[Step out of the story. Write a line with {CHAPTER}: and a short title, and under it "
        "summarise what happened in the messages above, with names, places, dates, promises, "
        "things, and what the player told of themselves. "
        f"Use the story's language, at most {tokens // 2} words, and no markers.]"
    )


def recollection(passages: Iterable[str], cast: Cast, line: str) -> str:
    """It ends with the line again: without that, a small model answers the last passage."""
    told = "".join(f"- {passage}\n" for passage in passages)
    if cast.players:  # each keeps its name, or it would be taken for the host's
        named = [each.partition(": ") for each in line.split("\n")]
        share = ECHOED // len(named)
        line = "\n".join(_end_of(n, ECHOED) + colon + _end_of(t, share) for n, colon, t in named)
    else:
        line = _end_of(line, ECHOED)
    now = f"Do not replay it, and invent no past. Use it if it helps to answer {cast.user} now:"
    return told and f"[{RECALLED}\n{told}{now}]\n{line}"


def _end_of(text: str, most: int) -> str:
    return text if len(text) <= most else f"…{text[len(text) - most :]}"


def _marker_rules(cast: Cast, suggest: bool, asks_for_notes: bool) -> str:
    motions = MOTIONS * cast.has_figure
    shown = cast.pictures if len(cast.pictures) + len(cast.poses) > 1 else ()
    choices: dict[Marker, Collection[str]] = {
        SHOW: shown,
        POSE: dict.fromkeys(cast.poses + motions),
    }
    return marker_rules(replace(cast, is_companion=asks_for_notes), choices, suggest)


def marker_rules(
    cast: Cast, choices: Mapping[Marker, Collection[str]], suggest: bool, joint: str = ", "
) -> str:
    """None is offered that has nothing to choose from."""
    rules = [m.rule.replace("{choices}", joint.join(its)) for m, its in choices.items() if its]
    rules += [STATE.rule] * cast.tracks_state + [CHECK.rule] * cast.has_checks
    rules += [NOTE.rule] * cast.is_companion
    rules += [table.SUGGEST_RULE if cast.players else SUGGEST.rule] * suggest
    lines = ["- " + rule.replace("{user}", cast.user) for rule in rules]
    return "\n".join(["Markers, which the reader never sees:", *lines]) if lines else ""
