"""The worker's side of listening. A recording is only ever in memory and in its task's message."""

import logging
import threading
from collections.abc import Collection
from typing import Any

from django.conf import settings
from django.core.cache import cache

from engine import hub
from engine.hearing import whisper
from engine.speech.errors import SpeechError

logger = logging.getLogger(__name__)

_PROGRESS, _FAILURE = "hearing:progress", "hearing:failure"
_installing = threading.Lock()


def hear(audio: bytes, languages: Collection[str], *, words: bool) -> dict[str, Any]:
    """Without `words` it only says whether there is speech. With no audio it warms up."""
    from engine.hearing import recording

    folder = None if settings.HEARING_ENDPOINT else whisper.installed(settings.HEARING_MODEL)
    if folder is None and not settings.HEARING_ENDPOINT:
        if failure := cache.get(_FAILURE):
            raise SpeechError(failure)
        return {"preparing": cache.get(_PROGRESS, 0)}
    if not audio:
        if folder:
            whisper.load(folder)
        return {"speech": False, "text": ""}
    windows = recording.speech_in(recording.decode(audio))
    text = ""
    if windows and words and folder:
        text = whisper.transcribe(folder, windows, languages)
    elif words and settings.HEARING_ENDPOINT:
        text = " ".join(settings.HEARING_ENDPOINT.transcribe(recording.to_wav(w)) for w in windows)
    return {"speech": bool(windows), "text": text if any(map(str.isalnum, text)) else ""}


def install() -> None:
    """Fetch Whisper, unless another thread already is."""
    if not _installing.acquire(blocking=False):
        return
    try:
        whisper.install(settings.HEARING_MODEL, lambda percent: cache.set(_PROGRESS, percent, 60))
    except hub.DownloadError as error:
        logger.warning("%s", error)
        cache.set(_FAILURE, str(error), 30)
    finally:
        _installing.release()
