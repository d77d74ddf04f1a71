"""Store what an application or a person gives, with no judge."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

import msgspec
from msgspec.structs import replace

from memgraph.errors import NotFoundError, UsageError
from memgraph.judges.local.attributes import attribute
from memgraph.records import GIVEN, Action, Decision, Record, Source, digest, note_fields
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage.fold import Version
from memgraph.storage.format import Adjustment, Item, Mention
from memgraph.storage.view import View
from memgraph.text.dates import moment
from memgraph.text.terms import fingerprint
from memgraph.upkeep.hygiene import evict
from memgraph.upkeep.items import Days, Importance, clean, parse_items
from memgraph.upkeep.items import Given as Given
from memgraph.write.outcomes import evicted


class _Changes(msgspec.Struct):
    pinned: bool | None
    importance: Importance | None
    kind: str | None
    ttl_days: Days | None


def remember(session: Session, items: Iterable[Given], now: datetime) -> Steps[list[Decision]]:
    parsed = parse_items(items, session.policy, now)
    view = yield from session.repository.view()
    texts = list({mention.text: None for mention, _ in parsed})
    embeddings = dict(zip(texts, (yield from session.embed(texts)), strict=True))
    calibration = (yield from session.calibration(view)) if parsed else {}
    by_record: dict[str, list[Mention]] = defaultdict(list)
    orders, order = [], time.time_ns()
    with view.lock:
        for mention, count in parsed:
            memory, *joins = _records_for(view, mention)
            orders.append(order)
            first = replace(mention, memory=memory, joins=tuple(joins), order=order, epoch=view.epoch)
            by_record[memory].append(replace(first, embedding=embeddings[mention.text]))
            for nth in range(1, count):
                source = replace(mention.source, message_id=f"{mention.source.message_id}-{nth + 1}")
                by_record[memory].append(replace(first, source=source, order=order + nth))
            order += count
        keyed = [pair for memory, mentions in by_record.items() for pair in _with_keys(view, memory, mentions)]
        known = {key for key, _ in keyed if key in view.items}
    view = yield from session.repository.commit(calibration | dict(keyed))
    decisions = _decisions(view, sorted(keyed, key=lambda pair: pair[1].order), known)
    removals = yield from evict(session, now, exactly=True)
    return [decisions[order] for order in orders] + list(map(evicted, removals))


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
    blank = Adjustment(memory=record.id, order=time.time_ns(), epoch=view.epoch)
    items: dict[str, Item] = {
        f"a-{record.id}-{name}": replace(blank, **{name: value}) for name, value in changes.items() if value is not None
    }
    if text is not None and (text := clean(text)) != record.text:
        if record.data is not None:
            raise UsageError("New text would contradict this memory's data: remember new data under the same key.")
        [embedding] = yield from session.embed([text])
        items[_new_key()] = replace(_correction(view, record, text), embedding=embedding)
    return require((yield from session.repository.commit(items)), memory_id)


def require(view: View, memory_id: str) -> Record:
    version = view.current(memory_id)
    if version is None:
        raise NotFoundError(f"User {view.user!r} has no memory {memory_id!r}: list the memories for their ids.")
    return version.record


def _new_key() -> str:
    # Not derived from the words: what is given again after a forget must get past its tombstone.
    return f"m-{uuid.uuid4().hex[:20]}"


def _stored(view: View, version: Version) -> list[tuple[str, Mention]]:
    return [(key, item) for key in version.mentions if isinstance(item := view.items[key], Mention)]


def _records_for(view: View, mention: Mention) -> list[str]:
    """The record that it belongs to, then any others that hold its key."""
    if mention.key:
        holders = [version.record.id for version in view.keyed(mention.key)]
        return holders or [view.resolve(digest("key", mention.key.casefold()))]
    known = view.claiming(mention.claims[0])
    return [known.record.id if known else digest(mention.claims[0])]


def _with_keys(view: View, memory_id: str, mentions: list[Mention]) -> Iterator[tuple[str, Mention]]:
    """What the same source gave before keeps its key, so that giving it again only refreshes it."""
    versions = view.versions(memory_id)
    mentions.sort(key=lambda mention: mention.source.at)
    runs = [list(run) for _, run in groupby(mentions, lambda mention: mention.claims[0])]
    backdated = sum(run[-1].source.at < versions[-1].record.said_at for run in runs) if versions else 0
    repeated = dict(enumerate(versions[len(versions) - _overlap(view, versions, runs[backdated:]) :], backdated))
    # A value can come and go several times at one instant, and each of those has its own key.
    past: dict[tuple[str, str, datetime], list[str]] = defaultdict(list)
    for earlier in reversed(versions):
        for key, mention in _stored(view, earlier):
            if mention.source.at < versions[-1].record.said_at:
                past[mention.claims[0], mention.source.message_id, mention.source.at].append(key)
    for place, run in enumerate(runs):
        version = repeated.get(place)
        # A sweep may be deleting an expired one's keys at this moment.
        alive = version and not (version.record.expires_at and version.record.expires_at <= run[-1].source.at)
        stored = _stored(view, version) if version and alive else []
        given = {old.source.message_id: (key, old) for key, old in stored if old.claims[0] == run[0].claims[0]}
        latest = {mention.source.message_id: mention.source.at for mention in run}  # the time that gets stored
        for mention in run:
            source = mention.source
            key, old = given.get(source.message_id, ("", None))
            if old is None or old.source.at > latest[source.message_id]:
                keys = past[mention.claims[0], source.message_id, latest[source.message_id]]
                key = keys.pop() if keys else _new_key()
            else:  # it keeps what it was found to repeat or join
                mention = replace(mention, claims=old.claims, joins=tuple({*old.joins, *mention.joins}))
            given[source.message_id] = (key, mention)
            yield key, mention


def _overlap(view: View, versions: Sequence[Version], runs: Sequence[Sequence[Mention]]) -> int:
    """How many of the last versions this call starts with: the current one, or those of a call that it retries."""
    last_call = [version for version in versions if version.record.said_at == versions[-1].record.said_at]
    claims = [{old.claims[0] for _, old in _stored(view, version)} for version in last_call]
    for size in range(min(len(claims), len(runs)), 0, -1):
        if all(runs[place][0].claims[0] in claims[place - size] for place in range(size)):
            return size
    return 0


def _decisions(view: View, keyed: Sequence[tuple[str, Mention]], known: set[str]) -> dict[int, Decision]:
    """By the mention's order. `known` are the keys that were in the store before."""
    ours, decisions = {key for key, _ in keyed} - known, {}
    with view.lock:
        histories = [view.versions(name) for name in {mention.memory for _, mention in keyed}]
    places = {key: (history, i) for history in histories for i, v in enumerate(history) for key in v.mentions}
    met: set[int] = set()
    for key, mention in keyed:
        action: Action = "rejected"
        reason, memory_id = "it was deleted while it was being stored", None
        if key in places:
            history, place = places[key]
            version, current = history[place], history[-1]
            memory_id = current.record.id
            if id(version) in met or not ours.issuperset(version.mentions):
                action, reason = "reinforced", "already known, and refreshed"
            elif version is not current and current.order < mention.order:
                action, reason = "superseded", f"kept as history: “{current.record.text}” was said later"
            elif place and history[place - 1].order < mention.order:
                action, reason = "superseded", f"replaces “{history[place - 1].record.text}”"
            else:
                action, reason = "created", mention.reason
            met.add(id(version))
        decisions[mention.order] = Decision(
            action=action,
            text=mention.text,
            reason=reason,
            kind=mention.kind,
            importance=mention.importance,
            memory_id=memory_id,
            source=mention.source,
        )
    return decisions


def _correction(view: View, record: Record, text: str) -> Mention:
    said = max(moment(None), record.said_at + timedelta(microseconds=1))
    found, speaker = attribute(text), record.sources[-1].speaker
    with view.lock:
        earlier = [old for version in view.versions(record.id) for _, old in _stored(view, version)]
        current = [old for version in view.versions(record.id)[-1:] for _, old in _stored(view, version)]
    # Given under a key, it is claimed as `remember` would claim it; otherwise as the user's own words would be.
    is_given = any(old.source.message_id.startswith(GIVEN) for old in earlier)
    claim = fingerprint(text, (record.key or "").casefold() if is_given else speaker or "")
    if any(claim in old.claims for old in current):  # the person wants this wording, not one more repeat
        claim = digest(claim, said)
    fixed = current[-1].expires_at if current else None
    corrected = replace(
        record,
        text=text,
        reason="corrected by a person",
        key=record.key or (found and found.key),
        value=found and found.value,
        event_date=None,
        expires_at=fixed if fixed and fixed > said else None,
    )
    return Mention(
        **note_fields(corrected),
        memory=record.id,
        claims=(claim,),
        source=Source(GIVEN + claim[:8], said, speaker=speaker),
        order=time.time_ns(),
        epoch=view.epoch,
    )
