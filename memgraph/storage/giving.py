"""Store what an application or a person gives, with no judge."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any, NamedTuple

from msgspec.structs import replace

from memgraph.errors import NotFoundError
from memgraph.language.dates import moment
from memgraph.language.terms import fingerprint, normal
from memgraph.language.words import common_words
from memgraph.records import GIVEN, Action, Decision, Note, Record, Source, detached, digest, note_fields
from memgraph.steps import Steps
from memgraph.storage.fold import Version
from memgraph.storage.format import Adjustment, Distillate, Embedding, Item, Mention
from memgraph.storage.repository import Repository
from memgraph.storage.vectors import embedded_text
from memgraph.storage.view import View


class Gift(NamedTuple):
    note: Note
    claim: str  # the same for gifts that say the same
    source: Source
    times: int


def give(
    repository: Repository, gifts: Sequence[Gift], embeddings: Mapping[str, Embedding], also: Mapping[str, Item]
) -> Steps[list[Decision]]:
    view = yield from repository.view()
    by_record: dict[str, list[Mention]] = defaultdict(list)
    orders, order = [], time.time_ns()
    with view.lock:
        for note, claim, source, count in gifts:
            memory, *joins = _records_for(view, note.key, claim)
            orders.append(order)
            first = Mention(
                **note_fields(note),
                memory=memory,
                claims=(claim,),
                source=source,
                joins=tuple(joins),
                order=order,
                epoch=view.epoch,
            )
            by_record[memory].append(replace(first, embedding=embeddings.get(embedded_text(note))))
            for nth in range(1, count):
                again = replace(source, message_id=f"{source.message_id}-{nth + 1}")
                by_record[memory].append(replace(first, source=again, order=order + nth))
            order += count
        keyed = [pair for memory, mentions in by_record.items() for pair in _with_keys(view, memory, mentions)]
        known = {key for key, _ in keyed if key in view.items}
    view = yield from repository.commit({**also, **dict(keyed)})
    decisions = _decisions(view, sorted(keyed, key=lambda pair: pair[1].order), known)
    return [decisions[order] for order in orders]


def edit(
    repository: Repository,
    record: Record,
    changes: Mapping[str, Any],
    reworded: Note | None,
    embedding: Embedding | None,
) -> Steps[Record]:
    view = yield from repository.view()
    blank = Adjustment(memory=record.id, order=time.time_ns(), epoch=view.epoch)
    items: dict[str, Item] = {
        f"a-{digest(view.salt, record.id)}-{name}": replace(blank, **{name: value})
        for name, value in changes.items()
        if value is not None and (name != "pinned" or value or record.pinned)
    }
    if reworded and is_typo(record.text, reworded.text):
        items |= _respelled(view, record, reworded, embedding)
    elif reworded:
        items[_new_key()] = replace(_correction(view, record, reworded), embedding=embedding)
    return require((yield from repository.commit(items)), record.id)


def is_typo(old: str, new: str) -> bool:
    """At most one word differs, and it is an unknown word that was nearly the new one. A number is a new value."""
    changed = [(a, b) for a, b in zip(normal(old).split(), normal(new).split(), strict=False) if a != b]
    if len(old.split()) != len(new.split()) or len(changed) > 1:
        return False
    words = ((a.strip(".,!"), b.strip(".,!")) for a, b in changed)
    return all(a == b or (a.isalpha() and a not in common_words() and _nearly(a, b)) for a, b in words)


def _nearly(first: str, second: str) -> bool:
    return second.isalpha() and SequenceMatcher(None, first, second).ratio() >= 0.75


def _respelled(view: View, record: Record, note: Note, embedding: Embedding | None) -> dict[str, Item]:
    """The same mentions under the new spelling, so that the count, the dates and the distillation stay."""
    own = [(key, view.items.get(key)) for key in view.keys_of(record.id)]
    worded = [(key, item) for key, item in own if isinstance(item, Mention | Distillate) and item.text == record.text]
    items: dict[str, Item] = {key: replace(item, text=note.text, embedding=embedding) for key, item in worded}
    values = {key: replace(item, value=note.value) for key, item in items.items() if isinstance(item, Mention)}
    return items | values


def require(view: View, memory_id: str) -> Record:
    version = view.current(memory_id)
    if version is None:
        raise NotFoundError(f"User {view.user!r} has no memory {memory_id!r}: list the memories for their ids.")
    return detached(version.record)


def _new_key() -> str:
    # Not derived from the words: what is given again after a forget must get past its tombstone.
    return f"m-{uuid.uuid4().hex[:20]}"


def _stored(view: View, version: Version) -> list[tuple[str, Mention]]:
    return [(key, item) for key in version.mentions if isinstance(item := view.items[key], Mention)]


def _records_for(view: View, key: str | None, claim: str) -> list[str]:
    """The record that it belongs to, then any others that hold its key."""
    if key:
        holders = [version.record.id for version in view.keyed(key)]
        return holders or [view.resolve(digest("key", key.casefold()))]
    known = view.claiming(claim)
    return [known.record.id if known else digest(claim)]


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


def _correction(view: View, record: Record, note: Note) -> Mention:
    said = max(moment(None), record.said_at + timedelta(microseconds=1))
    text, speaker = note.text, record.sources[-1].speaker
    with view.lock:
        earlier = [old for version in view.versions(record.id) for _, old in _stored(view, version)]
        current = [old for version in view.versions(record.id)[-1:] for _, old in _stored(view, version)]
    # Given under a key, it is claimed as `remember` would claim it; otherwise as the user's own words would be.
    is_given = any(old.source.message_id.startswith(GIVEN) for old in earlier)
    claim = fingerprint(text, (record.key or "").casefold() if is_given else speaker or "")
    if any(claim in old.claims for old in current):  # the person wants this wording, not one more repeat
        claim = digest(claim, said)
    fixed = current[-1].expires_at if current else None
    corrected = replace(note, expires_at=fixed if fixed and fixed > said else None)
    return Mention(
        **note_fields(corrected),
        memory=record.id,
        claims=(claim,),
        source=Source(GIVEN + claim[:8], said, speaker=speaker),
        order=time.time_ns(),
        epoch=view.epoch,
    )
