"""The ways to turn a sentence into sound. To add one, see CONTRIBUTING.md."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from engine.translation import gettext as _

from . import piper
from .endpoint import Endpoint
from .errors import SpeechError


@dataclass(frozen=True)
class VoiceSettings:
    name: str  # the engine's own name for the voice
    speaker: int = 0
    speed: float = 1.0
    base_url: str = ""
    model: str = ""
    api_key: str = field(default="", repr=False)


class VoiceError(ValueError):
    """A voice's settings cannot work. `is_about_name` says which field to show that beside."""

    def __init__(self, message: str, *, is_about_name: bool = False) -> None:
        super().__init__(message)
        self.is_about_name = is_about_name


class SpeechEngine(ABC):
    makes_clips = True  # if not, the page is sent the text to speak by itself
    is_slow_to_load = False

    @abstractmethod
    def synthesise(self, voice: VoiceSettings, text: str, *, urgent: bool) -> bytes:
        """The text as MP3. Raises `SpeechError`."""

    def check(self, voice: VoiceSettings) -> str:
        """Its language, or nothing if the engine cannot tell. Raises `VoiceError`."""
        return ""

    def is_installed(self, name: str) -> bool:
        return True

    def install(self, name: str) -> None:  # noqa: B027
        """Raises `hub.DownloadError`."""

    def load(self, name: str) -> None:  # noqa: B027
        """Get ready for a first sentence."""


class Piper(SpeechEngine):
    is_slow_to_load = True

    def synthesise(self, voice: VoiceSettings, text: str, *, urgent: bool) -> bytes:
        return piper.synthesise(
            voice.name, text, speaker=voice.speaker, speed=voice.speed, urgent=urgent
        )

    def check(self, voice: VoiceSettings) -> str:
        if parts := piper.VOICE_NAME.match(voice.name):
            return parts[2]
        raise VoiceError(_("A Piper voice is named like en_US-john-medium."), is_about_name=True)

    def is_installed(self, name: str) -> bool:
        return piper.is_installed(name)

    def install(self, name: str) -> None:
        piper.install(name)

    def load(self, name: str) -> None:
        piper.load(name)


class SpeechServer(SpeechEngine):
    def synthesise(self, voice: VoiceSettings, text: str, *, urgent: bool) -> bytes:
        server = Endpoint(voice.base_url, voice.model, voice.api_key)
        return server.synthesise(voice.name, text, voice.speed)

    def check(self, voice: VoiceSettings) -> str:
        if not voice.base_url:
            raise VoiceError(_("A speech server needs an address, which an admin can enter."))
        return ""


class Browser(SpeechEngine):
    makes_clips = False

    def synthesise(self, voice: VoiceSettings, text: str, *, urgent: bool) -> bytes:
        raise SpeechError(_("Each player's browser has its own voices."))


ENGINES: dict[str, SpeechEngine] = {
    "piper": Piper(),
    "endpoint": SpeechServer(),
    "browser": Browser(),
}
