import io

import av
import numpy as np
import soundfile
from piper import SynthesisConfig

from engine.hearing.recording import RATE
from engine.speech import piper

VOICE = "en_US-ljspeech-medium"


def speech(text, voice=VOICE):
    """Without Piper's random variation, which now and then makes Whisper mishear a word."""
    loaded = piper.load(voice)
    steady = SynthesisConfig(
        length_scale=loaded.config.length_scale / 0.9, noise_scale=0, noise_w_scale=0
    )
    chunks = [chunk.audio_float_array for chunk in loaded.synthesize(text, steady)]
    return _at_our_rate(np.concatenate(chunks), loaded.config.sample_rate)


def varied_speech(text, voice=VOICE):
    return _at_our_rate(*soundfile.read(io.BytesIO(piper.synthesise(voice, text, speed=0.9))))


def _at_our_rate(samples, rate):
    times = np.arange(0, len(samples), rate / RATE)
    return (np.interp(times, np.arange(len(samples)), samples) * 0.6).astype(np.float32)


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.float32)


def noise(seconds):
    """Hiss with a knock every third of a second."""
    samples = np.random.default_rng(1).normal(0, 0.04, int(seconds * RATE))
    return (samples * (1 + 6 * (np.arange(len(samples)) % (RATE // 3) < 300))).astype(np.float32)


def recorded(samples, container, codec, **options):
    output = io.BytesIO()
    with av.open(output, "w", format=container, options=options) as file:
        stream = file.add_stream(codec, rate=48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0  # with no time, MP4 refuses some lengths
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return output.getvalue()
