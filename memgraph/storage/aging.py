"""Expiry, renewal and eviction."""

import time
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

import numpy as np

from memgraph.policy import Policy
from memgraph.records import Removal, digest
from memgraph.steps import Steps
from memgraph.storage import markers
from memgraph.storage.format import Adjustment, Item
from memgraph.storage.index import DAY, Index, Mask, best
from memgraph.storage.repository import Repository
from memgraph.storage.view import View

_HALF_LIFE_DAYS = 90.0
MOST_VERSIONS, VERSIONS_KEPT = 120, 100


def lapsed(view: View, memory_id: str, now: datetime) -> list[str]:
    """The items of a held candidate that expired before it was said again; its count starts anew."""
    version = view.current(memory_id)
    record = version.record if version else None
    if record and record.status == "held" and record.expires_at and record.expires_at <= now:
        return view.keys_of(memory_id)
    return []


def trim_history(repository: Repository, memory_ids: Iterable[str]) -> Steps[None]:
    """Drop the oldest versions of a value that keeps changing."""
    view = yield from repository.view()
    long = (versions for versions in map(view.versions, set(memory_ids)) if len(versions) > MOST_VERSIONS)
    if keys := [key for versions in long for version in versions[:-VERSIONS_KEPT] for key in version.mentions]:
        yield from repository.commit({}, remove=keys)


def renew(repository: Repository, memory_ids: Iterable[str], now: datetime) -> Steps[None]:
    """Start the life of these memories again. It takes a write, so each is renewed at most once a day."""
    view = yield from repository.view()
    items: dict[str, Item] = {}
    for version in filter(None, map(view.current, memory_ids)):
        if version.lapses_from and now - version.lapses_from > timedelta(1):
            name = version.record.id
            adjustment = Adjustment(memory=name, order=time.time_ns(), recalled=now, epoch=view.epoch)
            items[f"a-{digest(view.salt, name)}-recalled"] = adjustment
    if items:
        yield from repository.commit(items)


def evict(repository: Repository, now: datetime, *, exactly: bool = False) -> Steps[list[Removal]]:
    """Bring the user back within capacity.

    Unless `exactly`, a thousandth more goes, so that a full user does not pay for an eviction on every write.
    """
    view = yield from repository.view()
    capacity = view.policy.max_memories
    with view.lock:
        if capacity is None or len(view.index) <= capacity:
            return []
        counted = _counted(view.index)
        if counted.sum() <= capacity or not (counted & ~view.index["pinned"]).any():
            return []
    hits = yield from repository.last_hits()
    with view.lock:
        spare = 0 if exactly else capacity // 1000
        due = _over_capacity(view, _counted(view.index), hits, now, view.policy, spare)
    return (yield from _remove(repository, view, due, hits))


def sweep(repository: Repository, now: datetime, *, dry_run: bool) -> Steps[list[Removal]]:
    if not dry_run:
        yield from repository.note_hits((), now, every=0)
    view = yield from repository.reload()
    policy, hits = view.policy, (yield from repository.last_hits())
    with view.lock:
        index = view.index
        own = index["used"] & index["current"] & ~index["summary"]
        expired = own & (index["expires"] <= now.timestamp())
        due = [
            Removal(record, f"expired on {record.expires_at:%Y-%m-%d}")
            for record in (index.at(slot).record for slot in np.flatnonzero(expired))
        ]
        left = _counted(index) & ~expired
        if policy.idle_days:
            idle = left & ~index["pinned"] & (_last_used(view, hits) <= now.timestamp() - policy.idle_days * DAY)
            reason = f"neither recalled nor mentioned for {policy.idle_days:g} days"
            due += [Removal(index.at(slot).record, reason) for slot in np.flatnonzero(idle)]
            left &= ~idle
        due += _over_capacity(view, left, hits, now, policy)
    if dry_run:
        return due
    due = yield from _remove(repository, view, due, hits)
    yield from markers.prune(repository)
    return due


def _counted(index: Index) -> Mask:
    return np.asarray(index["used"] & index["current"] & ~index["summary"] & ~index["held"])


def _last_used(view: View, hits: dict[str, datetime]) -> np.typing.NDArray[np.float64]:
    used = view.index["said"].copy()
    for memory_id, at in hits.items():
        if version := view.current(memory_id):
            used[version.slot] = max(used[version.slot], at.timestamp())
    return used


def _over_capacity(
    view: View, counted: Mask, hits: dict[str, datetime], now: datetime, policy: Policy, spare: int = 0
) -> list[Removal]:
    index, capacity = view.index, policy.max_memories
    if capacity is None or counted.sum() <= capacity:
        return []
    excess = int(counted.sum()) - capacity + spare
    if policy.eviction == "fifo":
        worth = np.argsort(np.lexsort((index["order"], index["first_said"]))).astype(np.float64)
        why = "first in"
    else:
        idle_days = np.maximum(now.timestamp() - _last_used(view, hits), 0) / DAY
        worth = np.log2(index["importance"] * (1 + np.log(index["count"]))) - idle_days / _HALF_LIFE_DAYS
        worth += np.argsort(np.argsort(index["order"])) * 1e-12
        why = "lowest decayed value"
    worth[index["expires"] <= now.timestamp()] = -np.inf
    slots = best(-worth, counted & ~index["pinned"], excess)
    return [Removal(index.at(slot).record, f"evicted over the capacity of {capacity:,}: {why}") for slot in slots]


def _remove(repository: Repository, view: View, due: Sequence[Removal], hit: Iterable[str]) -> Steps[list[Removal]]:
    """Spares a memory that changed meanwhile, and drops the hits of whatever is gone."""
    with view.lock:
        due = [r for r in due if (version := view.current(r.memory.id)) and version.record == r.memory]
        keys = [key for removal in due for key in view.keys_of(removal.memory.id)]
    view = yield from repository.commit({}, remove=keys)
    yield from repository.delete_hits([name for name in hit if not view.current(name)])
    return due
