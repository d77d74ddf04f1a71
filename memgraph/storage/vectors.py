"""Gives stored memories the vectors that they lack."""

import logging
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from memgraph.errors import ModelError
from memgraph.records import Note, digest
from memgraph.steps import Steps
from memgraph.storage.embedder_names import is_renamed
from memgraph.storage.embedders import Embedder
from memgraph.storage.format import Calibration, Distillate, Embedding, Item, Mention, Summary
from memgraph.storage.repository import Repository
from memgraph.storage.view import View

logger = logging.getLogger("memgraph")
Worded = Mention | Distillate | Summary
_REINDEX_BATCH, _CATCH_UP_BATCH = 500, 128


def embedded_text(item: Note | Worded) -> str:
    """Cues draw a memory towards the requests in which it will matter."""
    cues = item.cues if isinstance(item, Note) else ()
    return f"{item.text} ({', '.join(cues)})" if cues else item.text


def calibration(embedder: Embedder | None) -> Steps[Calibration | None]:
    try:
        return (yield from embedder.calibration()) if embedder else None
    except ModelError as error:
        logger.warning("Could not calibrate the embedder; the next write tries again: %s", error)
        return None


def calibration_items(view: View, embedder: Embedder | None) -> Steps[dict[str, Item]]:
    """The embedder's calibration, to store with the next commit if this user lacks it."""
    measured = None if view.calibration and view.calibration.profile else (yield from calibration(embedder))
    return {f"c-{digest(measured.model)}": replace(measured, epoch=view.epoch)} if measured else {}


def catch_up(repository: Repository, embedder: Embedder | None) -> Steps[None]:
    """Embed the newest few of the memories that have no usable vector.

    Those of another working embedder are left to `reindex`: two programs would otherwise undo each other's work.
    """
    view = yield from repository.view()
    if embedder is None or embedder.is_resting:
        return
    with view.lock:
        index = view.index
        lacking = [index.at(slot) for slot in np.flatnonzero(index["used"] & ~index["embedded"])[::-1]]
        texts = {v.record.text for v in lacking if not v.embedding or is_renamed(v.embedding.model, embedder.model)}
        texts -= view.unembeddable
        due = [pair for pair in _worded(view) if pair[1].text in texts] if texts else []
    due = [(key, item) for key, item in due if not (item.embedding and item.embedding.model == embedder.model)]
    due = sorted(due, key=lambda pair: -getattr(pair[1], "order", 0))[:_CATCH_UP_BATCH]
    if embeddings := (yield from embedder.available([embedded_text(item) for _, item in due])):
        view.unembeddable.update(item.text for _, item in due if embedded_text(item) not in embeddings)
        yield from _save(repository, embedder, due, embeddings)


def reindex(repository: Repository, embedder: Embedder, progress: Callable[[int, int], object] | None) -> Steps[int]:
    """The number of texts embedded."""
    view = yield from repository.view()
    size = 2 * len((yield from embedder.query("size")))
    with view.lock:
        stale = _stale(view, embedder.model, size)
    for start in range(0, len(stale), _REINDEX_BATCH):
        chunk = stale[start : start + _REINDEX_BATCH]
        texts = list({embedded_text(item): None for _, item in chunk})
        yield from _save(
            repository, embedder, chunk, dict(zip(texts, (yield from embedder.documents(texts)), strict=True))
        )
        if progress:
            progress(start + len(chunk), len(stale))
    yield from repository.reload()
    return len(stale)


def _save(
    repository: Repository, embedder: Embedder, due: list[tuple[str, Worded]], embeddings: dict[str, Embedding]
) -> Steps[None]:
    calibration = yield from calibration_items((yield from repository.view()), embedder)
    view = yield from repository.of(repository.user).view()
    items: dict[str, Item] = {
        key: replace(item, embedding=embeddings[embedded_text(item)])
        for key, item in due
        if embedded_text(item) in embeddings and view.items.get(key) == item  # not changed meanwhile
    }
    yield from repository.commit(calibration | items)


def _worded(view: View) -> list[tuple[str, Worded]]:
    return [(key, item) for key, item in view.items.items() if isinstance(item, Worded)]


def _stale(view: View, model: str, size: int) -> list[tuple[str, Worded]]:
    """Items with another embedder's vector, or with none where no other item of the same words lends one."""

    def fits(embedding: Embedding | None) -> bool:
        return embedding is not None and embedding.model == model and len(embedding.vector) == size

    lacking = {v.record.text for v in view.index.versions if v and not fits(v.embedding)}
    worded = _worded(view)
    return [
        (key, item) for key, item in worded if not fits(item.embedding) and (item.embedding or item.text in lacking)
    ]
