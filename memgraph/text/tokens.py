"""Count tokens: exactly where an encoding is known, and otherwise with an estimate that errs high."""

import logging
import math
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future

from memgraph.errors import UsageError, describe
from memgraph.text.terms import HAN

Counter = Callable[[str], int]
_DOWNLOAD_SECONDS = 3.0
_PIECE = re.compile(
    rf"(?P<word> ?[a-z]+|'[a-z]{{1,2}}\b)|(?P<name> ?[A-Z][a-z]+)|(?P<caps> ?[A-Z]+)|(?P<digits>\d{{1,3}})"
    rf"|(?P<han>[{HAN}]+)|(?P<mark> ?[!-/:-@\[-`{{-~])|(?P<other>[\s\S])",
    re.ASCII,
)

logger = logging.getLogger("memgraph")


def estimate(text: str) -> int:
    total = 0.0
    for piece in _PIECE.finditer(text):
        size, kind = len(piece[0]), piece.lastgroup
        if kind == "word":
            total += 1 + max(size - 6, 0) * 0.15
        elif kind == "name":
            total += 1 + max(size - 3, 0) * 0.25
        elif kind == "caps":
            total += 0.5 + size * 0.5
        elif kind == "han":
            total += size * 1.05
        else:
            total += (
                1
                if kind != "other" or piece[0] in "，。：；！？、（）“”’ \n"
                else len(piece[0].encode(errors="replace"))
            )
    return math.ceil(total)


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
    """tiktoken downloads with no timeout and again after each failure, so it gets one try, on a thread."""

    def __init__(self, name: str) -> None:
        self._name, self._lock = name, threading.Lock()
        self._loaded: Future[Counter] | None = None

    def __call__(self, text: str) -> int:
        with self._lock:
            if self._loaded is None:
                self._loaded = Future()
                threading.Thread(target=self._load, args=(self._loaded,), daemon=True).start()
                try:
                    self._loaded.result(_DOWNLOAD_SECONDS)
                except Exception as error:
                    logger.warning("Estimating tokens: %s did not load (%s).", self._name, describe(error))
        ready = self._loaded.done() and not self._loaded.exception()
        return self._loaded.result()(text) if ready else estimate(text)

    def _load(self, loaded: "Future[Counter]") -> None:
        import tiktoken

        try:
            encoding = tiktoken.get_encoding(self._name)
            loaded.set_result(lambda text: len(encoding.encode_ordinary(text)))
        except Exception as error:
            loaded.set_exception(error)
