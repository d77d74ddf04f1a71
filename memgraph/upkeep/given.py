"""Store what an application or a person gives, with no judge."""

import time
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace
from pydantic import BaseModel

from memgraph import limits
from memgraph.errors import NotFoundError, UsageError
from memgraph.judges.local.attributes import attribute
from memgraph.judges.protocol import Candidate
from memgraph.policy import Policy
from memgraph.records import GIVEN, Decision, Record, Source, digest, note_fields
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage.format import Adjustment, Item, Mention
from memgraph.storage.view import View
from memgraph.text.dates import moment
from memgraph.text.secrets import redact
from memgraph.text.terms import fingerprint, storable
from memgraph.upkeep.hygiene import evict
from memgraph.write.outcomes import decide, evicted
from memgraph.write.work import Entry

Given = str | Mapping[str, Any] | BaseModel
_Importance = Annotated[int, msgspec.Meta(ge=1, le=10)]
_Days = Annotated[float, msgspec.Meta(gt=0, le=365_000)]


class _Origin(msgspec.Struct, forbid_unknown_fields=True):
    message_id: str | None = None
    thread_id: str | None = None
    at: Any = None


class _Item(msgspec.Struct, forbid_unknown_fields=True):
    text: str = ""
    key: str | None = None
    value: str | int | float | None = None
    kind: str = "fact"
    importance: _Importance = 7
    pinned: bool = False
    standing: bool = False
    ttl_days: _Days | None = None
    expires_at: Any = None
    data: Any = None
    at: Any = None
    source: str | _Origin | None = None
    count: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 1


class _Changes(msgspec.Struct):
    pinned: bool | None
    importance: _Importance | None
    kind: str | None
    ttl_days: _Days | None


def remember(session: Session, items: Iterable[Given], now: datetime) -> Steps[list[Decision]]:
    given = [items] if isinstance(items, str | Mapping | BaseModel) else list(items)
    limits.require(len(given), limits.REMEMBER_ITEMS, "items in one call", "remember them in parts")
    parsed = []
    for number, item in enumerate(given, 1):
        try:
            parsed.append(_parse(item, session.policy, now))
        except (UsageError, msgspec.ValidationError) as error:
            kind = type(error) if isinstance(error, UsageError) else UsageError
            fields = "" if isinstance(error, UsageError) else f" (fields: {', '.join(_Item.__struct_fields__)})"
            raise kind(f"Item {number}: {str(error).rstrip('.')}{fields}. Nothing was stored.") from None
    limits.require(sum(n for _, n in parsed), limits.IMPORT_ITEMS, "mentions in one call", "remember them in parts")
    view = yield from session.repository.view()
    embeddings = yield from session.embed([entry.candidate.text for entry, _ in parsed])
    mentions: dict[str, Item] = {}
    latest: dict[str, tuple[str, str]] = {}  # record -> its last claim and mention in this call
    by_key: dict[str, str] = {}
    placed, order = [], time.time_ns()
    for (entry, count), embedding in zip(parsed, embeddings, strict=True):
        candidate = entry.candidate
        claim = fingerprint(candidate.text, (candidate.key or "").casefold())
        if candidate.key:
            holders = view.keyed(candidate.key)
            default = holders[0].record.id if holders else digest("key", candidate.key.casefold())
            entry.memory = by_key.setdefault(candidate.key.casefold(), default)
        else:
            entry.memory = known.record.id if (known := view.claiming(claim)) else digest(claim)
        for nth in range(count):
            message_id = candidate.source.message_id or GIVEN + claim[:8]
            source = replace(candidate.source, message_id=f"{message_id}-{nth + 1}" if nth else message_id)
            last_claim, key = latest.get(entry.memory, ("", ""))
            if last_claim != claim + source.message_id:
                again = None if entry.memory in latest and not nth else _given_before(view, entry.memory, claim, source)
                key = again or f"m-{uuid.uuid4().hex[:20]}"
            latest[entry.memory] = (claim + source.message_id, key)
            mentions[key] = Mention(
                **note_fields(candidate),
                memory=entry.memory,
                claims=(claim,),
                source=source,
                order=order + len(mentions),
                embedding=None if nth else embedding,
                epoch=view.epoch,
            )
            if not nth:
                placed.append((entry, key))
    if mentions:
        view = yield from session.repository.commit((yield from session.calibration(view)) | mentions)
    for entry, key in placed:
        decide(entry, view, session.policy, key)
    removals = yield from evict(session, now)
    return [entry.decision for entry, _ in placed if entry.decision] + list(map(evicted, removals))


def update(session: Session, memory_id: str, text: str | None, changes: Mapping[str, Any]) -> Steps[Record]:
    view = yield from session.repository.view()
    record = require(view, memory_id)
    if record.parts:
        raise UsageError(f"A consolidated memory is derived: update one of its parts ({', '.join(record.parts)}).")
    try:
        checked = msgspec.convert(changes, _Changes)
    except msgspec.ValidationError as error:
        raise UsageError(f"Cannot update: {error}.") from None
    if checked.kind is not None:
        session.policy.shape(checked.kind, record.data)
    items: dict[str, Item] = {}
    if wanted := {name: value for name, value in changes.items() if value is not None}:
        key, before = f"a-{record.id}", Adjustment(memory=record.id, epoch=view.epoch)
        with view.lock:
            for held in view.keys_of(record.id):
                if isinstance(item := view.items[held], Adjustment):
                    key, before = held, item
        items[key] = replace(before, **wanted)
    if text is not None and (text := _clean(text)) != record.text:
        [embedding] = yield from session.embed([text])
        key, found = f"m-{uuid.uuid4().hex[:20]}", attribute(text)
        said = max(moment(None), record.said_at + timedelta(microseconds=1))
        corrected = replace(
            record,
            text=text,
            reason="corrected by a person",
            key=record.key or (found and found.key),
            value=found and found.value,
            event_date=None,
            expires_at=None,
        )
        items[key] = Mention(
            **note_fields(corrected),
            memory=record.id,
            claims=(digest(key),),
            source=Source(GIVEN + key[2:10], said),
            order=time.time_ns(),
            embedding=embedding,
            epoch=view.epoch,
        )
    return require((yield from session.repository.commit(items)), memory_id)


def require(view: View, memory_id: str) -> Record:
    version = view.current(memory_id)
    if version is None:
        raise NotFoundError(f"User {view.user!r} has no memory {memory_id!r}: list the memories for their ids.")
    return version.record


def _given_before(view: View, memory_id: str, claim: str, source: Source) -> str | None:
    """The mention that already says this from this source, so that giving it again only refreshes it."""
    with view.lock:
        versions = view.versions(memory_id)
        for version in versions:
            for key in version.mentions:
                mention = view.items[key]
                same = isinstance(mention, Mention) and mention.claims[0] == claim
                if isinstance(mention, Mention) and same and mention.source.message_id == source.message_id:
                    if (version is versions[-1] and mention.source.at <= source.at) or mention.source.at == source.at:
                        return key
    return None


def _clean(text: str) -> str:
    if not isinstance(text, str) or not text.strip():
        raise UsageError("A memory needs some text.")
    limits.require(len(text), limits.MEMORY_CHARS, "characters in one memory", "split it into several")
    return redact(storable(text.strip()))


def _parse(given: Given, policy: Policy, now: datetime) -> tuple[Entry, int]:
    if isinstance(given, BaseModel):
        kind = next((name for name, schema in policy.kinds.items() if schema is type(given)), type(given).__name__)
        given = {"kind": kind, "data": given}
    elif isinstance(given, Mapping) and isinstance(source := given.get("source"), Source):
        given = {**given, "source": {name: getattr(source, name) for name in _Origin.__struct_fields__}}
    item = _Item(given) if isinstance(given, str) else msgspec.convert(given, _Item)
    data = policy.shape(item.kind, item.data)
    if data is None and item.data is not None:
        raise UsageError(f"the kind {item.kind!r} takes no data: give it a schema in Policy(kinds=...)")
    value = None if item.value is None else str(item.value)
    text = item.text or (f"{item.key}: {value}" if item.key and value else "")
    text = _clean(text or ", ".join(f"{name}: {field}" for name, field in (data or {}).items()))
    origin = item.source if isinstance(item.source, _Origin) else _Origin(item.source)
    said = origin.at or item.at
    candidate = Candidate(
        text=text,
        kind=item.kind,
        importance=item.importance,
        reason="given by the application",
        key=storable(item.key.strip()) if item.key else None,
        value=value if value and value in text else None,
        data=data,
        pinned=item.pinned,
        standing=item.standing,
        ttl_days=item.ttl_days,
        expires_at=moment(item.expires_at) if item.expires_at else None,
        source=Source(
            storable(origin.message_id or ""),
            moment(said) if said else now,
            storable(origin.thread_id) if origin.thread_id else None,
        ),
    )
    return Entry(candidate), item.count
