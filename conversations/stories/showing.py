"""One reading of a story's messages, for the page, the voice, search, previews and word rules."""

from dataclasses import dataclass

from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator

from conversations.models import Conversation, Message
from engine import markup, reading
from engine.markers import Text, display_text
from engine.regex_scripts import Place
from engine.speech.sentences import SentenceSplitter

PREVIEWED, PREVIEW_LENGTH = 4000, 240  # characters


@dataclass(frozen=True)
class Showing:
    """A message's text once the character's scripts have had their say."""

    text: str
    is_reply: bool  # which may have tags

    @property
    def html(self) -> SafeString:
        return mark_safe(markup.to_html(self.text, tags=self.is_reply))

    @property
    def words(self) -> str:
        return reading.as_read(self.text, tags=self.is_reply)

    @property
    def preview(self) -> str:
        """As it would be read aloud, and so with no status block or code."""
        splitter = SentenceSplitter()
        sentences = splitter.feed([Text(self.text[:PREVIEWED])]) + splitter.finish()
        return Truncator(" ".join(filter(None, (s.text for s in sentences)))).chars(PREVIEW_LENGTH)


class Shower:
    def __init__(self, conversation: Conversation) -> None:
        self._rewriters = {
            Message.Role.USER.value: conversation.rewriter(Place.LINE, for_page=True),
            Message.Role.ASSISTANT.value: conversation.rewriter(Place.REPLY, for_page=True),
        }

    def __call__(self, role: str, stored: str, *, is_whole: bool = True) -> Showing:
        text = self._rewriters[role].apply(display_text(stored), is_whole=is_whole)
        return Showing(text, role == Message.Role.ASSISTANT)
