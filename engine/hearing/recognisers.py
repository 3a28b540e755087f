"""The ways to turn speech into words. To add one, see CONTRIBUTING.md."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from engine import hub
from engine.speech.endpoint import Endpoint

from . import whisper

if TYPE_CHECKING:
    from .recording import Samples


@dataclass(frozen=True)
class Recogniser(ABC):
    model: str
    endpoint: Endpoint | None

    @property
    @abstractmethod
    def applies(self) -> bool:
        """Whether these settings ask for it."""

    @abstractmethod
    def transcribe(self, windows: Sequence["Samples"], likely: Collection[str]) -> str:
        """`likely` holds the languages to expect. Raises `SpeechError`."""

    @property
    def is_installed(self) -> bool:
        return True

    def install(self, progress: hub.Progress | None = None) -> None:  # noqa: B027
        """Raises `hub.DownloadError`."""

    def load(self) -> None:  # noqa: B027
        """Get ready for a first recording."""


class TranscriptionServer(Recogniser):
    @property
    def applies(self) -> bool:
        return self.endpoint is not None

    def transcribe(self, windows: Sequence["Samples"], likely: Collection[str]) -> str:
        from .recording import to_wav

        assert self.endpoint
        return " ".join(self.endpoint.transcribe(to_wav(window)) for window in windows)


class Whisper(Recogniser):
    @property
    def applies(self) -> bool:
        return True

    def transcribe(self, windows: Sequence["Samples"], likely: Collection[str]) -> str:
        return whisper.transcribe(self._folder, windows, likely)

    @property
    def is_installed(self) -> bool:
        return whisper.installed(self.model) is not None

    def install(self, progress: hub.Progress | None = None) -> None:
        whisper.install(self.model, progress)

    def load(self) -> None:
        whisper.load(self._folder)

    @property
    def _folder(self) -> Path:
        return whisper.install(self.model)


RECOGNISERS: list[type[Recogniser]] = [TranscriptionServer, Whisper]  # the first that applies


def recogniser_for(model: str, endpoint: Endpoint | None) -> Recogniser:
    return next(each for kind in RECOGNISERS if (each := kind(model, endpoint)).applies)
