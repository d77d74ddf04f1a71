"""Export a user, and import an export."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import UsageError
from memgraph.language.terms import map_text, storable
from memgraph.steps import Steps
from memgraph.storage import format
from memgraph.storage.format import Content, Erasure, Heard, Hit, Item, Logged, Mention
from memgraph.storage.repository import Repository
from memgraph.storage.view import tombstone_key

_KEY = re.compile(r"[a-z0-9_-]{1,100}")


def export(repository: Repository) -> Steps[dict[str, Any]]:
    """`memories` is for people to read; the rest is what an import restores."""
    view = yield from repository.reload()
    heard = yield from repository.listing("heard")
    logged = yield from repository.listing("decisions")
    hits = yield from repository.last_hits()
    with view.lock:
        items = {key: item for key, item in view.items.items() if not isinstance(item, Erasure)}
        memories = [
            record.to_dict() | {"history": [old.to_dict() for old in view.history(record.id)[:-1]]}
            for record in sorted(view.records(), key=lambda record: (record.said_at, record.id))
        ]
        hits = {name: at for name, at in hits.items() if view.current(name)}
    return {
        "format": format.FORMAT,
        "user": repository.user,
        "memories": memories,
        "items": {key: format.encode(replace(items[key], epoch=0)) for key in sorted(items)},
        "unreadable": sorted(view.unreadable),
        "heard": {key: format.encode(heard[key] or Heard()) for key in sorted(heard)},
        "decisions": {
            key: format.encode(replace(entry, epoch=0))
            for key, entry in sorted(logged.items())
            if isinstance(entry, Logged) and entry.epoch >= view.epoch
        },
        "hits": {name: format.encode(Hit(at=at)) for name, at in sorted(hits.items())},
    }


def exported_user(data: object) -> str:
    if not isinstance(data, Mapping) or not {"format", "user", "items", "heard", "hits"} <= data.keys():
        format.require_readable(data)
        raise UsageError("This is not a memgraph export: pass what export() returned.")
    return str(data["user"])


def restore(repository: Repository, data: Mapping[str, Any]) -> Steps[int]:
    """The number of memories in the export. All is checked before any is written, and what is there stays."""
    format.require_readable(data)
    if data["format"] == 1:
        data = _from_format_1(data)
    items, hits = _parsed(data, "items", Content), _parsed(data, "hits", Hit)
    heard, logged = _parsed(data, "heard", Heard), _parsed(data, "decisions", Logged)
    view = yield from repository.view()
    # Mentions go first: what is derived from them is void without them.
    ordered = sorted(items, key=lambda key: not isinstance(items[key], Mention))
    if buried := [tombstone_key(key) for key in ordered if tombstone_key(key) in view.items]:
        yield from repository.commit({}, remove=buried)
    kept = [key for key in ordered if key not in view.items]
    view = yield from repository.commit({key: replace(items[key], epoch=view.epoch) for key in kept})
    yield from repository.put("heard", heard)
    yield from repository.put("decisions", {key: replace(entry, epoch=view.epoch) for key, entry in logged.items()})
    known = yield from repository.last_hits()
    yield from repository.put("hits", {name: hit for name, hit in hits.items() if name not in known})
    return len({view.resolve(item.memory) for item in items.values() if isinstance(item, Mention)})


def _from_format_1(data: Mapping[str, Any]) -> Mapping[str, Any]:
    """Its markers are bare keys, and it has no decisions."""
    keys = data["heard"]
    sound = isinstance(keys, list) and all(isinstance(key, str) for key in keys)
    return {**data, "heard": dict.fromkeys(keys, format.encode(Heard())) if sound else None, "decisions": {}}


def _parsed(data: Mapping[str, Any], part: str, expected: Any) -> dict[str, Item]:
    if not isinstance(data.get(part), Mapping):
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
