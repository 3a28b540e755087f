"""The built-in Whisper: which one, how to get it, and transcription."""

import logging
import os
import threading
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine import hub

if TYPE_CHECKING:
    from .recording import Samples

logger = logging.getLogger(__name__)

# `small` is clearly better at Chinese, but too slow for conversation on few cores.
RECOMMENDED = "Systran/faster-whisper-" + ("small" if (os.cpu_count() or 1) >= 6 else "base")
FALLBACK = "openai/whisper-base"
SURE_OF_LANGUAGE = 0.8
NO_SPEECH = 0.8
MAX_TOKENS = 224

_READY_FILES = ("config.json", "tokenizer.json", "vocabulary.txt", "model.bin")
_SOURCE_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
_SIMPLIFIED_CHINESE = "以下是普通话的句子。"  # with no example, it writes either script
_one_at_a_time = threading.Lock()


def installed(choice: str = "") -> Path | None:
    """`choice` is a folder, a ready-converted repository, an `openai/whisper-*` one, or empty."""
    if not choice:
        return installed(RECOMMENDED) or installed(FALLBACK)
    for folder in (Path(choice).expanduser(), _converted(choice)):
        if (folder / "model.bin").is_file():
            return folder
    weights = hub.downloaded(choice, "model.bin") if choice.count("/") == 1 else None
    return weights.parent if weights else None


def install(choice: str = "", progress: hub.Progress | None = None) -> Path:
    if found := installed(choice):
        return found
    if not choice:
        try:
            return install(RECOMMENDED, progress)
        except hub.DownloadError as error:
            logger.warning(
                "%s Using %s; `roleplay fetch_models --hearing` retries.", error, FALLBACK
            )
            return install(FALLBACK, progress)
    if not choice.startswith("openai/"):
        files = [
            name.replace(".txt", ".json") if "large-v3" in choice else name for name in _READY_FILES
        ]
        *_, weights = (hub.download(choice, name, progress) for name in files)
        return weights.parent

    from .whisper_convert import whisper_to_ctranslate2

    sources = {name: hub.download(choice, name, progress) for name in _SOURCE_FILES}
    with hub.building(_converted(choice)) as draft:
        whisper_to_ctranslate2(sources, draft)
    return _converted(choice)


def load(folder: Path) -> None:
    with _one_at_a_time:
        _model(folder)


def transcribe(folder: Path, windows: Sequence["Samples"], likely: Collection[str]) -> str:
    """`likely` holds the languages that the player can be expected to speak."""
    with _one_at_a_time:
        return " ".join(_transcribe_window(_model(folder), w, likely) for w in windows).strip()


def _transcribe_window(whisper: Any, samples: "Samples", likely: Collection[str]) -> str:
    from faster_whisper.audio import pad_or_trim
    from faster_whisper.tokenizer import Tokenizer

    # The library's own `transcribe` would run the encoder, which is most of the time, twice.
    encoded = whisper.encode(pad_or_trim(whisper.feature_extractor(samples)))
    tokenizer = Tokenizer(whisper.hf_tokenizer, False)
    earlier: list[int] = []
    if whisper.model.is_multilingual:
        guesses = [(token[2:-2], p) for token, p in whisper.model.detect_language(encoded)[0]]
        # A few words are easily taken for Welsh.
        plausible = (code for code, p in guesses if p > SURE_OF_LANGUAGE or code in likely)
        language = next(plausible, guesses[0][0])
        tokenizer = Tokenizer(whisper.hf_tokenizer, True, task="transcribe", language=language)
        earlier = tokenizer.encode(_SIMPLIFIED_CHINESE) if language == "zh" else []
    (result,) = whisper.model.generate(
        encoded,
        [whisper.get_prompt(tokenizer, earlier, without_timestamps=True)],
        beam_size=1,
        max_length=2 * MAX_TOKENS,
        no_repeat_ngram_size=6,
        return_no_speech_prob=True,
    )
    heard = result.no_speech_prob < NO_SPEECH
    return str(tokenizer.decode(result.sequences_ids[0])).strip() if heard else ""


@lru_cache(maxsize=1)
def _model(folder: Path) -> Any:
    from faster_whisper import WhisperModel

    threads = min(os.cpu_count() or 1, 8)
    return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)


def _converted(repo: str) -> Path:
    return hub.cache_folder() / repo.replace("/", "--")
