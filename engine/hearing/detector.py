"""Silero's speech detector, on a stream."""

import numpy as np
from faster_whisper.vad import get_vad_model

from .turn_taking import FRAME_BYTES, Sound

_CONTEXT = 64  # samples of the frame before


class Detector:
    def __init__(self) -> None:
        # The library's own call forgets its state each time, which suits only whole recordings.
        self._session = get_vad_model().session
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}
        self._samples = np.zeros(_CONTEXT, np.float32)

    def sounds_in(self, pcm: bytes) -> list[Sound]:
        """`pcm` is whole frames."""
        return [self._judge(pcm[at : at + FRAME_BYTES]) for at in range(0, len(pcm), FRAME_BYTES)]

    def _judge(self, frame: bytes) -> Sound:
        samples = np.frombuffer(frame, "<i2").astype(np.float32) / 32768
        self._samples = np.concatenate([self._samples[-_CONTEXT:], samples])
        chance, *state = self._session.run(None, {"input": self._samples[None], **self._state})
        self._state = dict(zip("hc", state, strict=True))
        return Sound(frame, chance.item(), float(np.sqrt(np.mean(samples**2))))
