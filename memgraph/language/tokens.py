"""Count tokens: exactly where an encoding is known, and otherwise with an estimate that errs high."""

import logging
import math
import re
import threading
from collections.abc import Callable

from memgraph.errors import UsageError, describe
from memgraph.language.words import common_words
from memgraph.language.zh import HAN, HAN_RUN, segment
from memgraph.steps import wait_for

Counter = Callable[[str], int]
_DOWNLOAD_SECONDS = 3.0
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_CONTRACTION = re.compile(r"'(?:s|t|m|re|ve|ll|d)\b")
_MARK = re.compile(r"[!-/:-@\[-`{-~\x00-\x09\x0b-\x1f\x7f]")
# Digits go in threes, a space does not join them, and a line break joins only a mark.
# Each of these opens with a fixed character or set, which `re` finds several times faster than one alternation.
_ONE_TOKEN = [
    re.compile(pattern)
    for pattern in (r"[0-9][0-9]{0,2}", r" (?=[0-9 ])", r"\n(?<![!-/:-@\[-`{-~。：]\n)", r"[，。：；！？、（）“”’]")
]
_OTHER = re.compile(rf"[^\x00-\x7f{HAN}，。：；！？、（）“”’]+")

logger = logging.getLogger("memgraph")


def estimate(text: str) -> int:
    """Costs fitted to stay just over o200k_base: a common word is one token, and a rare one several."""
    vocabulary = common_words()
    total = 1.1 * len(_MARK.findall(text)) - len(_CONTRACTION.findall(text))
    total += sum(len(pattern.findall(text)) for pattern in _ONE_TOKEN)
    for word in _WORD.findall(text):
        total += 1 if word.lower() in vocabulary else 1 + len(word) * (0.25 if len(word) < 14 else 0.6)
        if not word.islower():
            total += 0.3 * (len(word) - 1) if word.isupper() else 0.2 * (len(word) > 4)
    if not text.isascii():
        han = " ".join(HAN_RUN.findall(text))
        total += sum(1.34 * len(word) - 1.19 * (len(word) > 1) for word in segment(han))
        total += 1.33 * sum(char != " " and not _is_common(char) for char in han)
        total += sum(len(run.encode(errors="replace")) - 0.5 * len(run) for run in _OTHER.findall(text))
    return math.ceil(total)


def _is_common(character: str) -> bool:
    """GB 2312 lists the 3,755 commonest characters first."""
    return 0xB0 <= character.encode("gb2312", "replace")[0] < 0xD8


def counter(tokenizer: str | Counter | None, model: str | None) -> Counter:
    if callable(tokenizer):
        return tokenizer
    if not (tokenizer or model):
        return estimate
    import tiktoken

    if tokenizer in tiktoken.list_encoding_names():
        return _Encoding(str(tokenizer))
    try:
        return _Encoding(tiktoken.encoding_name_for_model(str(tokenizer or model)))
    except KeyError:
        if tokenizer:
            raise UsageError(
                f"tiktoken knows no encoding or model {tokenizer!r}: use one such as 'o200k_base', or a function."
            ) from None
        return estimate


class _Encoding:
    """tiktoken downloads with no timeout and again after each failure, so it gets one try, with a deadline."""

    def __init__(self, name: str) -> None:
        self._name, self._lock = name, threading.Lock()
        self._count: Counter | None = None

    def __call__(self, text: str) -> int:
        with self._lock:  # chosen once, so that every block of this process is measured alike
            self._count = self._count or self._load()
        return self._count(text)

    def _load(self) -> Counter:
        import tiktoken

        try:
            encoding = wait_for(_DOWNLOAD_SECONDS, lambda: tiktoken.get_encoding(self._name))
        except Exception as error:
            logger.warning("Estimating tokens: %s did not load (%s).", self._name, describe(error))
            return estimate
        return lambda text: len(encoding.encode_ordinary(text))
