"""Check and clean what is given to `remember` and `update`."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from itertools import islice
from typing import Annotated, Any

import msgspec
from pydantic import BaseModel

from memgraph import limits
from memgraph.errors import UsageError
from memgraph.language.dates import moment
from memgraph.language.secrets import REMOVED, redact
from memgraph.language.terms import fingerprint, map_text, storable
from memgraph.policy import Policy
from memgraph.records import GIVEN, Note, Source, digest
from memgraph.storage.giving import Gift

Given = str | Mapping[str, Any] | BaseModel
Importance = Annotated[int, msgspec.Meta(ge=1, le=10)]
Days = Annotated[float, msgspec.Meta(gt=0, le=365_000)]
Labels = Annotated[tuple[Annotated[str, msgspec.Meta(max_length=200)], ...], msgspec.Meta(max_length=20)]


class _Origin(msgspec.Struct, forbid_unknown_fields=True):
    message_id: str | None = None
    thread_id: str | None = None
    at: Any = None


class _Item(msgspec.Struct, forbid_unknown_fields=True):
    text: str = ""
    key: str | None = None
    value: str | bool | int | float | None = None
    kind: str = "fact"
    importance: Importance = 7
    pinned: bool = False
    standing: bool = False
    ttl_days: Days | None = None
    expires_at: Any = None
    until: date | None = None
    about: Labels = ()
    cues: Labels = ()
    data: Any = None
    at: Any = None
    source: str | _Origin | None = None
    count: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 1


def parse_items(items: Iterable[Given], policy: Policy, now: datetime) -> list[Gift]:
    if isinstance(items, str | Mapping | BaseModel):
        items = [items]
    if not isinstance(items, Iterable):
        raise UsageError('remember takes a list of texts or dicts, as in remember(user, ["Keeps bees"]).')
    given = list(islice(items, limits.REMEMBER_ITEMS + 1))  # a generator may have no end
    limits.require(len(given), limits.REMEMBER_ITEMS, "items or more in one call", "remember them in parts")
    parsed = []
    for number, item in enumerate(given, 1):
        try:
            parsed.append(_parse(item, policy, now))
        except UsageError as error:
            raise type(error)(f"Item {number}: {str(error).rstrip('.')}. Nothing was stored.") from None
        except (msgspec.ValidationError, UnicodeError) as error:
            fields = ", ".join(_Item.__struct_fields__)
            raise UsageError(f"Item {number}: {error} (fields: {fields}). Nothing was stored.") from None
    limits.require(
        sum(gift.times for gift in parsed), limits.IMPORT_ITEMS, "mentions in one call", "remember them in parts"
    )
    return parsed


def clean(text: str) -> str:
    if not isinstance(text, str) or not text.strip():
        raise UsageError("A memory needs some text.")
    limits.require(len(text), limits.MEMORY_CHARS, "characters in one memory", "split it into several")
    return redact(storable(text.strip()))


def _parse(given: Given, policy: Policy, now: datetime) -> Gift:
    if isinstance(given, BaseModel):
        kind = next((name for name, schema in policy.kinds.items() if schema is type(given)), type(given).__name__)
        given = {"kind": kind, "data": given}
    elif isinstance(given, Mapping) and isinstance(source := given.get("source"), Source):
        given = {**given, "source": {name: getattr(source, name) for name in _Origin.__struct_fields__}}
    item = _Item(given) if isinstance(given, str) else msgspec.convert(given, _Item)
    data = _data(item, policy)
    key, value = _name(item.key, "key"), None if item.value is None else storable(str(item.value))
    text = item.text or (f"{key}: {value}" if key and value else "")
    text = clean(text or ", ".join(f"{name}: {field}" for name, field in (data or {}).items()))
    origin = item.source if isinstance(item.source, _Origin) else _Origin(item.source)
    said = origin.at or item.at
    claim = fingerprint(text, (key or "").casefold())
    if value and (value not in text or data):  # the text alone does not tell two values apart
        claim = digest(claim, value)
    if data:
        claim = digest(claim, msgspec.json.encode(data, order="sorted"))
    if value and value not in text and (REMOVED in text or REMOVED in clean(f"{key}: {value}")):
        value = None
    note = Note(
        text=text,
        kind=item.kind,
        importance=item.importance,
        reason="given by the application",
        key=key and redact(key),
        value=value,
        data=data,
        pinned=item.pinned,
        standing=item.standing,
        ttl_days=item.ttl_days,
        expires_at=moment(item.expires_at) if item.expires_at else None,
        until=item.until,
        about=tuple(map(clean, item.about)),
        cues=tuple(map(clean, item.cues)),
        lasting=True,
    )
    source = Source(
        _name(origin.message_id, "source") or GIVEN + claim[:8],
        moment(said) if said else now,
        _name(origin.thread_id, "thread id"),
    )
    return Gift(note, claim, source, item.count)


def _data(item: _Item, policy: Policy) -> dict[str, Any] | None:
    data: dict[str, Any] | None = map_text(policy.shape(item.kind, item.data), storable)
    if data is None:
        if item.data is not None:
            raise UsageError(f"the kind {item.kind!r} takes no data: give it a schema in Policy(kinds=...)")
        return None
    limits.require(len(msgspec.json.encode(data)), limits.DATA_BYTES, "bytes of data in one memory", "split it up")
    # Redacting could break the schema. A field's name may be all that marks its value as a secret.
    for name, field in data.items():
        if redact(line := f"{name}: {field}") != line:
            raise UsageError(f"the field {name!r} holds a password, key or card number, which is never stored")
    return data


def _name(name: str | None, what: str) -> str | None:
    limits.require(len(name or ""), limits.KEY_CHARS, f"characters in a {what}", "use a shorter one")
    return storable((name or "").strip()) or None
