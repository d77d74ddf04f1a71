"""Export a user, import an export, and move memories to another embedder."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import UsageError
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage import format
from memgraph.storage.format import Content, Distillate, Embedding, Erasure, Heard, Hit, Item, Mention, Summary
from memgraph.storage.view import View, tombstone_key
from memgraph.text.terms import storable
from memgraph.upkeep.items import map_text

_REINDEX_BATCH = 500
_KEY = re.compile(r"[a-z0-9_-]{1,100}")


def export(session: Session) -> Steps[dict[str, Any]]:
    """`memories` is for people to read; the rest is what an import restores."""
    repository = session.repository
    view = yield from repository.reload()
    heard = yield from repository.listing("heard")
    hits = yield from repository.last_hits()
    with view.lock:
        items = {key: item for key, item in view.items.items() if not isinstance(item, Erasure)}
        memories = [
            record.to_dict() | {"history": [v.record.to_dict() for v in view.versions(record.id)[:-1]]}
            for record in sorted(view.records(), key=lambda record: (record.said_at, record.id))
        ]
        hits = {name: at for name, at in hits.items() if view.current(name)}
    return {
        "format": format.FORMAT,
        "user": session.user,
        "memories": memories,
        "items": {key: format.encode(replace(items[key], epoch=0)) for key in sorted(items)},
        "unreadable": sorted(view.unreadable),
        "heard": sorted(heard),
        "hits": {name: format.encode(Hit(at=at)) for name, at in sorted(hits.items())},
    }


def exported_user(data: object) -> str:
    if not isinstance(data, Mapping) or not {"format", "user", "items", "heard", "hits"} <= data.keys():
        format.require_readable(data)
        raise UsageError("This is not a memgraph export: pass what export() returned.")
    return str(data["user"])


def restore(session: Session, data: Mapping[str, Any]) -> Steps[int]:
    """The number of memories in the export. All is checked before any is written, and what is there stays."""
    format.require_readable(data)
    items, hits, heard = _parsed(data, "items", Content), _parsed(data, "hits", Hit), data["heard"]
    if not isinstance(heard, list) or not all(isinstance(key, str) and key.isalnum() for key in heard):
        raise UsageError('The export\'s "heard" is damaged: export it again. Nothing was imported.')
    limits.require(len(heard), limits.IMPORT_ITEMS, "heard messages in one import", "import it in parts")
    repository = session.repository
    view = yield from repository.view()
    # Mentions go first: what is derived from them is void without them.
    ordered = sorted(items, key=lambda key: not isinstance(items[key], Mention))
    if buried := [tombstone_key(key) for key in ordered if tombstone_key(key) in view.items]:
        yield from repository.commit({}, remove=buried)
    kept = [key for key in ordered if key not in view.items]
    view = yield from repository.commit({key: replace(items[key], epoch=view.epoch) for key in kept})
    yield from repository.put("heard", dict.fromkeys(heard, Heard()))
    known = yield from repository.last_hits()
    yield from repository.put("hits", {name: hit for name, hit in hits.items() if name not in known})
    return len({view.resolve(item.memory) for item in items.values() if isinstance(item, Mention)})


def _parsed(data: Mapping[str, Any], part: str, expected: Any) -> dict[str, Item]:
    if not isinstance(data[part], Mapping):
        raise UsageError(f'The export\'s "{part}" is damaged: export it again. Nothing was imported.')
    limits.require(len(data[part]), limits.IMPORT_ITEMS, "items in one import", "sweep the user before exporting")
    parsed = {}
    for key, value in data[part].items():
        try:
            parsed[key] = format.parse(value)
            if not isinstance(parsed[key], expected) or isinstance(parsed[key], Erasure) or key == format.ERASURE_KEY:
                raise ValueError("it does not belong there")
            if not isinstance(key, str) or not _KEY.fullmatch(key) or map_text(value, storable) != value:
                raise ValueError("it has a key or a character that a store would refuse")
        except ValueError as error:
            raise UsageError(f"The export's item {key!r} is damaged ({error}). Nothing was imported.") from None
    return parsed


def reindex(session: Session, progress: Callable[[int, int], object] | None) -> Steps[int]:
    """The number of texts embedded."""
    embedder, repository = session.setup.embedder, session.repository
    if embedder is None:
        raise UsageError("Reindexing needs an embedder: pass Memory(embeddings=...).")
    view = yield from repository.view()
    size = 2 * len((yield from embedder.query("size")))
    with view.lock:
        stale = _stale(view, embedder.model, size)
    for start in range(0, len(stale), _REINDEX_BATCH):
        chunk = stale[start : start + _REINDEX_BATCH]
        texts = list({item.text: None for _, item in chunk})
        embeddings = dict(zip(texts, (yield from embedder.documents(texts)), strict=True))
        view = yield from session.repository_of(session.user).view()
        items: dict[str, Item] = {
            key: replace(item, embedding=embeddings[item.text])
            for key, item in chunk
            if view.items.get(key) == item  # not deleted meanwhile
        }
        yield from repository.commit((yield from session.calibration(view)) | items)
        if progress:
            progress(start + len(chunk), len(stale))
    yield from repository.reload()
    return len(stale)


def _stale(view: View, model: str, size: int) -> list[tuple[str, Mention | Distillate | Summary]]:
    """Items with another embedder's vector, or with none where no other item of the same words lends one."""

    def fits(embedding: Embedding | None) -> bool:
        return embedding is not None and embedding.model == model and len(embedding.vector) == size

    texts = [(key, item) for key, item in view.items.items() if isinstance(item, Mention | Distillate | Summary)]
    lacking = {v.record.text for v in view.index.versions if v and not fits(v.embedding)}
    return [(key, item) for key, item in texts if not fits(item.embedding) and (item.embedding or item.text in lacking)]
