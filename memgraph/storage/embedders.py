"""Embedders: naming them, running them, and learning what their similarities mean."""

import functools
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache
from langchain_core.embeddings import Embeddings

from memgraph.errors import ModelError, UsageError, describe
from memgraph.records import digest
from memgraph.steps import Steps, T, call
from memgraph.storage.format import Calibration, Embedding
from memgraph.storage.index import Floats, unpack
from memgraph.text import words
from memgraph.text.terms import is_chinese

if TYPE_CHECKING:
    from fastembed import TextEmbedding

LOCAL = "local"
_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_LOCAL_DIMENSIONS = 384
_EMBEDDED_CHARS = 4_000
_loading = threading.Lock()

# Pairs that mean the same thing in different words. Across pairs, nothing is related.
_PROBES = {
    "en": [
        ("I ride a motorcycle to the office.", "How do I commute?"),
        ("My grandmother turns ninety soon.", "How old is granny?"),
        ("We keep two goldfish.", "What pets are at home?"),
        ("I play the cello in an orchestra.", "Which musical instrument did I learn?"),
        ("Spicy noodles are the best dinner.", "What food do I enjoy?"),
        ("The mortgage costs a lot each month.", "How big is the housing loan?"),
        ("I take pills for high blood pressure.", "Any medical conditions?"),
        ("I write backend code in Rust.", "Which programming language do I use?"),
    ],
    "zh": [
        ("我骑摩托车去单位。", "我平时怎么通勤？"),
        ("奶奶快九十了。", "我祖母多大年纪？"),
        ("家里有两条金鱼。", "我养了什么宠物？"),
        ("我在乐团拉大提琴。", "我会演奏哪种器具？"),
        ("晚饭最爱麻辣米线。", "我喜欢什么食物？"),
        ("每个月要还不少按揭。", "我的房贷压力如何？"),
        ("我一直在吃降压药。", "我有什么疾病？"),
        ("我写后端代码。", "我做哪方面的软件开发？"),
    ],
}


class LocalEmbeddings(Embeddings):
    """A fastembed model, downloaded and loaded on first use."""

    def __init__(self, model: str) -> None:
        self.model = model

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        # One at a time: the quantised model's vectors vary with their batch, and padding wastes time.
        return [vector.tolist() for vector in self._loaded().embed(texts, batch_size=1)]

    def embed_query(self, text: str) -> list[float]:
        return list(next(iter(self._loaded().query_embed(text))).tolist())

    def _loaded(self) -> "TextEmbedding":
        with _loading:
            return _load(self.model)


class BilingualEmbeddings(Embeddings):
    """The default. MiniLM cannot read Chinese, so the word table does, in dimensions of its own."""

    model = f"{_LOCAL_MODEL}+words-1"  # a new word table needs a new name

    def __init__(self) -> None:
        self._english = LocalEmbeddings(_LOCAL_MODEL)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        if is_chinese(text):
            return [*[0.0] * _LOCAL_DIMENSIONS, *words.table().meaning(text).tolist()]
        return [*self._english.embed_query(text), *[0.0] * words.DIMENSIONS]


@functools.cache
def _load(model: str) -> "TextEmbedding":
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if model == _LOCAL_MODEL and all(known["model"] != model for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(
            model,
            PoolingType.MEAN,
            True,
            ModelSource(hf=model),
            dim=_LOCAL_DIMENSIONS,
            model_file="onnx/model_quantized.onnx",
        )
    if all(known["model"].lower() != model.lower() for known in TextEmbedding.list_supported_models()):
        raise UsageError(
            f"Unknown embedder {model!r}: name a fastembed model, or 'provider:model' such as "
            "'openai:text-embedding-3-small'."
        )
    # fastembed's own default is the temp folder, which a reboot empties.
    cache = os.environ.get("FASTEMBED_CACHE_PATH") or str(Path.home() / ".cache" / "memgraph")
    return TextEmbedding(model, cache_dir=cache, threads=1)


def _resolve(embeddings: str | Embeddings) -> Embeddings:
    if isinstance(embeddings, Embeddings):
        return embeddings
    if not isinstance(embeddings, str):
        raise UsageError("embeddings must be a name, a LangChain Embeddings, or None for keywords only.")
    if ":" not in embeddings:
        return BilingualEmbeddings() if embeddings == LOCAL else LocalEmbeddings(embeddings)
    from langchain.embeddings import init_embeddings

    try:
        return init_embeddings(embeddings)
    except Exception as error:
        raise UsageError(f"Cannot set up the embedder {embeddings!r}: {error}") from error


class Embedder:
    def __init__(self, embeddings: str | Embeddings) -> None:
        self._embeddings = _resolve(embeddings)
        traits = ("model", "model_name", "model_id", "dimensions", "size")
        named = [getattr(self._embeddings, trait, None) for trait in traits]
        ours = isinstance(self._embeddings, LocalEmbeddings | BilingualEmbeddings)
        owner = "fastembed" if ours else type(self._embeddings).__name__
        self.model = ":".join([owner, *(str(name) for name in named if isinstance(name, str | int))])
        self._calibration: Calibration | None = None
        self._lock = threading.Lock()
        self._parked: LRUCache[str, Embedding] = LRUCache(4_096)

    def query(self, text: str) -> Steps[Floats]:
        embeddings = self._embeddings
        vector = yield from _guarded(call(embeddings.embed_query, embeddings.aembed_query, text[:_EMBEDDED_CHARS]))
        return np.asarray(_unit([vector], 1)[0])

    def documents(self, texts: Sequence[str]) -> Steps[list[Embedding]]:
        embeddings, embedded = self._embeddings, []
        for start in range(0, len(texts), 256):
            chunk = [text[:_EMBEDDED_CHARS] for text in texts[start : start + 256]]
            vectors = yield from _guarded(call(embeddings.embed_documents, embeddings.aembed_documents, chunk))
            embedded += [Embedding(self.model, row.tobytes()) for row in _unit(vectors, len(chunk)).astype("<f2")]
        return embedded

    def each(self, texts: Sequence[str], *, park: bool) -> Steps[list[Embedding | ModelError]]:
        """An outcome for each text. Graph state carries no vectors, so they are parked here between nodes."""
        with self._lock:
            found: dict[str, Embedding | ModelError] = {
                text: parked for text in texts if (parked := self._parked.pop(digest(text), None))
            }
        missing = list(dict.fromkeys(text for text in texts if text not in found))
        try:
            found.update(zip(missing, (yield from self.documents(missing)), strict=True))
        except ModelError as error:
            failures, found = 0, found | dict.fromkeys(missing, error)
            for text in missing if len(missing) > 1 else ():
                try:
                    [found[text]] = yield from self.documents([text])
                    failures = 0
                except ModelError:
                    if (failures := failures + 1) == 3:  # the service is down, not one text bad
                        break
        if park:
            with self._lock:
                self._parked.update({digest(t): e for t, e in found.items() if isinstance(e, Embedding)})
        return [found[text] for text in texts]

    def drop_parked(self) -> None:
        """A write that failed between its nodes leaves vectors here, and they may be of what is being forgotten."""
        with self._lock:
            self._parked.clear()

    def calibration(self) -> Steps[Calibration]:
        """Measured once, and stored with a user's first memories, so that recall embeds only its query."""
        if self._calibration is None:
            languages = {}
            for language, pairs in _PROBES.items():
                embedded = yield from self.documents([text for pair in pairs for text in pair])
                vectors = np.stack([unpack(embedding) for embedding in embedded])
                cosines = vectors[1::2] @ vectors[::2].T
                unrelated = cosines[~np.eye(len(pairs), dtype=bool)]
                mean, spread = float(unrelated.mean()), float(unrelated.std())
                reads = float(np.median(cosines.diagonal())) > mean + 2 * spread + 1e-3
                languages[language] = (round(mean, 4), round(spread, 4), reads)
            self._calibration = Calibration(model=self.model, languages=languages)
        return self._calibration


def _guarded(steps: Steps[T]) -> Steps[T]:
    try:
        return (yield from steps)
    except UsageError:
        raise
    except Exception as error:
        raise ModelError(f"the embedder failed with {describe(error)}") from error


def _unit(vectors: Sequence[Sequence[float]], count: int) -> Floats:
    if len(vectors) != count or len({len(vector) for vector in vectors}) != 1:
        raise ModelError("the embedder did not return one vector of one size for each text")
    matrix = np.asarray(vectors, np.float32)
    if not np.isfinite(matrix).all():
        raise ModelError("the embedder returned a vector that is not finite")
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12))
