"""Runs an embedder within its limits, and learns what its similarities mean."""

import logging
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import numpy as np
from cachetools import LRUCache
from langchain_core.embeddings import Embeddings

from memgraph.errors import ModelError, UsageError, describe, http_status
from memgraph.forking import reset_after_fork
from memgraph.language.base import Language
from memgraph.language.known import LANGUAGES
from memgraph.records import digest
from memgraph.steps import Steps, within
from memgraph.storage.embedder_names import FastEmbeddings, identity, prefixes
from memgraph.storage.format import Calibration
from memgraph.storage.format import Embedding as Embedding
from memgraph.storage.index import Floats, unpack

logger = logging.getLogger("memgraph")
_EMBEDDED_CHARS = 4_000
_BATCH_SIZES = (64, 10, 1)  # tried in turn while a service refuses the batch
_REST_SECONDS = 30.0


class Embedder:
    """`timeout` bounds a call for a few texts. The built-in model cannot hang, and knows its `chance` level."""

    def __init__(
        self, embeddings: Embeddings, timeout: float | None, chance: tuple[float, float] | None = None
    ) -> None:
        self._embeddings, self._timeout, self._chance = embeddings, timeout, chance
        self._query_prefix, self._document_prefix = prefixes(embeddings)
        self.model = identity(embeddings)
        self.is_remote = timeout is not None and not isinstance(embeddings, FastEmbeddings)
        self._calibration: Calibration | None = None
        self._batch_size = _BATCH_SIZES[0]
        self._rests_until = 0.0
        self.reset()
        reset_after_fork(self)

    def reset(self) -> None:
        """Also for after a deletion: a write that failed between its nodes leaves vectors parked here."""
        self._lock = threading.Lock()
        self._parked: LRUCache[str, Embedding] = LRUCache(4_096)

    @property
    def is_resting(self) -> bool:
        """After a hang or a lost connection it is left alone for a while, so that only one turn waits for it."""
        return time.monotonic() < self._rests_until

    def query(self, text: str) -> Steps[Floats]:
        embeddings, text = self._embeddings, self._query_prefix + text[:_EMBEDDED_CHARS]
        vector = yield from self._call(embeddings.embed_query, embeddings.aembed_query, text, 1)
        return np.asarray(_unit([vector], 1)[0])

    def documents(self, texts: Sequence[str]) -> Steps[list[Embedding]]:
        """Raises ModelError unless it can embed them all."""
        embedded: list[Embedding] = []
        while len(embedded) < len(texts):
            embedded += yield from self._first_batch(texts[len(embedded) : len(embedded) + self._batch_size])
        return embedded

    def available(self, texts: Sequence[str], *, park: bool = False) -> Steps[dict[str, Embedding]]:
        """The vectors that can be had now, by text. Graph state carries none, so they are parked between nodes."""
        with self._lock:
            found = {text: parked for text in texts if (parked := self._parked.pop(digest(text), None))}
        missing, failures = [text for text in dict.fromkeys(texts) if text not in found], 0
        while missing and failures < 3:  # then the service is down, and not one text bad
            try:
                embedded = yield from self._first_batch(missing[: 1 if failures else self._batch_size])
                found.update(zip(missing, embedded, strict=False))
                missing, failures = missing[len(embedded) :], 0
            except ModelError as error:
                logger.warning("Storing without a vector, which a later call adds: %s.", error)
                missing, failures = missing[bool(failures) or len(missing) == 1 :], failures + 1 + 3 * self.is_resting
        if park:
            with self._lock:
                self._parked.update({digest(text): embedding for text, embedding in found.items()})
        return found

    def calibration(self) -> Steps[Calibration]:
        """Measured once, and stored with a user's first memories, so that recall embeds only its query."""
        if self._calibration is None:
            languages, requests = {}, []
            for language in LANGUAGES:
                requests += list((yield from self._as_queries(list(language.profile_requests))))
                languages[language.code] = (
                    (*self._chance, True) if self._chance else (yield from self._probed(language))
                )
            profile = Embedding(self.model, _unit([np.mean(requests, axis=0)], 1).astype("<f2").tobytes())
            self._calibration = Calibration(model=self.model, languages=languages, profile=profile)
        return self._calibration

    def _probed(self, language: Language) -> Steps[tuple[float, float, bool]]:
        statements, questions = zip(*language.probes, strict=True)
        known = np.stack([unpack(embedding) for embedding in (yield from self.documents(statements))])
        return _measured((yield from self._as_queries(list(questions))) @ known.T)

    def _as_queries(self, texts: list[str]) -> Steps[Floats]:
        vectors = []
        if self._query_prefix == self._document_prefix:  # they can go as one batch
            vectors = [unpack(embedding) for embedding in (yield from self.documents(texts))]
        for text in texts[len(vectors) :]:
            vectors.append((yield from self.query(text)))
        return np.stack(vectors)

    def _first_batch(self, texts: Sequence[str]) -> Steps[list[Embedding]]:
        """As many from the start as the service takes at once. The size that it took is remembered."""
        embeddings = self._embeddings
        shown = [self._document_prefix + text[:_EMBEDDED_CHARS] for text in texts]
        smaller = [size for size in _BATCH_SIZES if size < len(shown)]
        try:
            vectors = yield from self._call(embeddings.embed_documents, embeddings.aembed_documents, shown, len(shown))
        except ModelError as error:
            if not smaller or http_status(error) not in (400, 413, 422):
                raise
            embedded = yield from self._first_batch(texts[: smaller[0]])
            self._batch_size = max(len(embedded), _BATCH_SIZES[1])
            return embedded
        return [Embedding(self.model, row.tobytes()) for row in _unit(vectors, len(shown)).astype("<f2")]

    def _call(
        self, blocking: Callable[[Any], Any], awaitable: Callable[[Any], Awaitable[Any]], given: object, count: int
    ) -> Steps[Any]:
        if self.is_resting:
            raise ModelError("the embedder failed a moment ago")
        seconds, started = self._timeout and self._timeout * (1 + count // 16), time.monotonic()
        try:
            return (yield from within(seconds, blocking, awaitable, given))
        except UsageError:
            raise
        except Exception as error:
            if seconds and time.monotonic() - started > min(seconds / 2, 1):
                self._rests_until = time.monotonic() + _REST_SECONDS
            raise ModelError(f"the embedder failed with {describe(error)}") from error


def _measured(cosines: Floats) -> tuple[float, float, bool]:
    unrelated = cosines[~np.eye(len(cosines), dtype=bool)]
    mean, spread = float(unrelated.mean()), float(unrelated.std())
    return round(mean, 4), round(spread, 4), float(np.median(cosines.diagonal())) > mean + 2 * spread + 1e-3


def _unit(vectors: Sequence[Sequence[float]], count: int) -> Floats:
    if len(vectors) != count or len({len(vector) for vector in vectors}) != 1:
        raise ModelError("the embedder did not return one vector of one size for each text")
    matrix = np.asarray(vectors, np.float32)
    if not np.isfinite(matrix).all():
        raise ModelError("the embedder returned a vector that is not finite")
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12))
