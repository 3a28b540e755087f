"""Decodes what a browser recorded, and finds the speech in it."""

import io
import wave
from typing import Any

import av
import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray

from engine.speech.errors import SpeechError
from engine.translation import gettext as _

from .limits import MAX_RECORDING_SECONDS

RATE = 16_000
WINDOW_SECONDS = 30  # what Whisper takes at once

Samples = NDArray[np.float32]
# The container is named, never guessed: FFmpeg also knows playlists, which open other addresses.
_CONTAINERS = {
    (0, b"RIFF"): "wav",
    (0, b"\x1aE\xdf\xa3"): "matroska",
    (0, b"OggS"): "ogg",
    (4, b"ftyp"): "mp4",
}
_SPEECH = VadOptions(
    min_speech_duration_ms=180,
    min_silence_duration_ms=400,
    speech_pad_ms=250,
    max_speech_duration_s=WINDOW_SECONDS - 1,
)


def decode(data: bytes) -> Samples:
    kind = next((k for (at, magic), k in _CONTAINERS.items() if data.startswith(magic, at)), None)
    if kind is None:
        raise SpeechError(_("The recording is not WebM, Ogg, MP4 or WAV."))
    pieces: list[Any] = []
    length = 0
    resampler = av.AudioResampler("flt", "mono", RATE)
    try:
        with av.open(io.BytesIO(data), "r", format=kind) as container:
            for frame in container.decode(audio=0):
                for resampled in resampler.resample(frame):
                    pieces.append(resampled.to_ndarray()[0])
                    length += resampled.samples
                if length > (MAX_RECORDING_SECONDS + 2) * RATE:
                    raise SpeechError(
                        _("A recording can last {} seconds.").format(MAX_RECORDING_SECONDS)
                    )
    except (av.FFmpegError, IndexError, ValueError):
        if not pieces:  # one that only breaks off at its end is still worth hearing
            raise SpeechError(_("The recording could not be decoded.")) from None
    return np.concatenate(pieces) if pieces else np.zeros(0, np.float32)


def speech_in(samples: Samples) -> list[Samples]:
    """The parts that are speech, joined into windows. Whisper invents words for the others."""
    windows: list[Samples] = []
    for span in get_speech_timestamps(samples, _SPEECH) if len(samples) else ():
        part = samples[span["start"] : span["end"]]
        if windows and len(windows[-1]) + len(part) <= WINDOW_SECONDS * RATE:
            part = np.concatenate([windows.pop(), part])
        windows.append(part)
    return windows


def to_wav(samples: Samples) -> bytes:
    return pcm_to_wav((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())


def pcm_to_wav(pcm: bytes) -> bytes:
    output = io.BytesIO()
    with wave.open(output, "wb") as wav:
        wav.setparams((1, 2, RATE, 0, "NONE", ""))
        wav.writeframes(pcm)
    return output.getvalue()
