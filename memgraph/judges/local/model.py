"""Runs the model. It is loaded on first use, and works on the calling thread."""

import functools
import os
import threading
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from cachetools import TTLCache
from numpy.typing import NDArray

from memgraph.forking import reset_after_fork
from memgraph.judges.local.labels import ROLES
from memgraph.judges.local.vocabulary import WEIGHTS, Tokens, Vocabulary

Floats = NDArray[np.float32]
Ids = tuple[int, ...]
Reader = Literal["judge", "checker"]
WINDOW = 110  # the most tokens that the frozen layers read at once
_CACHED_TOKENS, _CACHED_SECONDS = 8_000, 600


class Part(NamedTuple):
    """A sentence, or a stretch of one. Parts of the same turn share its number."""

    ids: Ids
    turn: int
    role: str


class Outputs(NamedTuple):
    """All but `pair` have a row for each token."""

    pieces: Floats
    marks: Floats
    asks: Floats
    offers: Floats
    pair: Floats


class Model:
    def __init__(self) -> None:
        self._sessions: dict[str, Any] = {}
        self.reset()
        reset_after_fork(self)

    def reset(self) -> None:
        """Also for after a deletion, since what is cached here stands for the user's words."""
        self._lock = threading.RLock()
        self._states: TTLCache[Ids, Floats] = TTLCache(_CACHED_TOKENS, _CACHED_SECONDS, getsizeof=len)
        self._readings: TTLCache[object, Any] = TTLCache(512, _CACHED_SECONDS)

    @functools.cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary()

    def tokens(self, text: str, offset: int = 0) -> Tokens:
        with self._lock:
            vocabulary = self._vocabulary
        return vocabulary.tokens(text, offset)

    def embed(self, ids: Ids) -> Floats:
        states = self._trunk(ids)[None]
        return np.asarray(self._run("embedder", states=states, present=np.ones(states.shape[:2], bool))[0][0])

    def judge(self, parts: Sequence[Part], reader: Reader = "judge") -> Outputs:
        """Reads them all in one run. Each brings the row for its start, and not the one for its end."""
        places = np.repeat(np.arange(len(parts), dtype=np.int64), [len(part.ids) + 1 for part in parts])
        *rows, pair = self._run(
            reader,
            states=np.concatenate([self._trunk(part.ids)[:-1] for part in parts])[None],
            places=places[None],
            matches=matches([part.ids for part in parts], is_pair=parts[0].role == "older")[None],
            turns=np.array([[part.turn for part in parts]], np.int64),
            roles=np.array([[ROLES.index(part.role) for part in parts]], np.int64),
        )
        is_token = np.diff(places, prepend=-1) == 0
        pieces, marks, asks, offers = (output[0][is_token] for output in rows)
        return Outputs(pieces, marks, asks, offers, pair[0])

    def remembered(self, key: object) -> Any:
        with self._lock:
            return self._readings.get(key)

    def remember(self, key: object, reading: object) -> None:
        with self._lock:
            self._readings[key] = reading

    def _trunk(self, ids: Ids) -> Floats:
        """The frozen layers read a sentence alone, so the judge, its pairs and the embedder share the result."""
        with self._lock:
            states = self._states.get(ids)
        if states is None:
            words = self._vocabulary.vectors(ids)[None]
            states = self._run("trunk", words=words, present=np.ones(words.shape[:2], bool))[0][0]
            with self._lock:
                self._states[ids] = states
        return states

    def _run(self, name: str, **inputs: NDArray[Any]) -> list[Any]:
        with self._lock:
            if name not in self._sessions:
                self._sessions[name] = _session(name)
        return list(self._sessions[name].run(None, inputs))


def matches(parts: Sequence[Ids], *, is_pair: bool) -> Floats:
    """For each row: whether its token also stands in the other half of a pair."""
    shared = set(parts[0]) & set(parts[1]) if is_pair else set()
    return np.array([token in shared for ids in parts for token in (None, *ids)], np.float32)


def _session(name: str) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers would only contend
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(WEIGHTS / f"{name}.onnx", options, ["CPUExecutionProvider"])


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(odds / odds.sum(-1, keepdims=True))


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(logits, -30, 30))))


model = Model()
