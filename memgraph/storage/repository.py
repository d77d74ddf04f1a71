"""Read and change one user's items, and keep this process's view of them fresh.

Every commit also puts a journal entry, which lists the keys it changed, and the head, which names that
entry. A reader whose head still matches is fresh after one get. Otherwise it lists the journal and fetches
what it has not seen. A writer does the same after its own commit, since its head may cover another's.
"""

import threading
import time
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from cachetools import LRUCache
from langgraph.store.base import BaseStore, GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp

from memgraph.policy import Policy
from memgraph.records import digest
from memgraph.steps import Steps
from memgraph.storage import format
from memgraph.storage.access import BATCH, EVERYTHING, send
from memgraph.storage.format import HEAD_KEY, Blank, Change, Head, Heard, Hit, Item, Shelf
from memgraph.storage.view import View

_JOURNAL_MAX, _JOURNAL_KEPT = 40, 20
_KEYS_PER_ENTRY = 100
_CACHED_ITEMS, _ITEMS_PER_USER = 150_000, 50


@dataclass
class _Cached:
    view: View
    head: str | None
    listed: frozenset[str]  # the journal when it was last read
    seen: dict[str, None]  # entries already applied, oldest first
    hits: dict[str, datetime] = field(default_factory=dict)  # not yet in the store
    hits_saved: float = -float("inf")


class ViewCache:
    """The most recently used views, bounded by the items that they hold together."""

    def __init__(self, policy: Policy, model: str | None) -> None:
        self.policy, self.model = policy, model
        self._lock = threading.Lock()
        self._views: LRUCache[str, _Cached] = LRUCache(
            _CACHED_ITEMS,
            lambda cached: min(len(cached.view.items) + _ITEMS_PER_USER, _CACHED_ITEMS * 9 // 10),
        )

    def get(self, user: str) -> _Cached | None:
        with self._lock:
            return self._views.get(user)

    def put(self, user: str, cached: _Cached) -> None:
        with self._lock:
            self._views[user] = cached

    def drop(self, user: str) -> None:
        with self._lock:
            self._views.pop(user, None)


class Repository:
    """Lives for one call or node."""

    def __init__(self, store: BaseStore, scope: str, user: str, cache: ViewCache) -> None:
        self.store, self.scope, self.user, self._cache = store, scope, user, cache
        self._cached: _Cached | None = None
        self._journal: dict[str, Change] = {}
        self._own: set[str] = set()

    def view(self) -> Steps[View]:
        """The view, checked against the store once for this call."""
        return (self._cached or (yield from self._refresh({}))).view

    def reload(self) -> Steps[View]:
        """A view read whole from the store, which also finds what an interrupted removal left."""
        self._cache.drop(self.user)
        return (yield from self._refresh({})).view

    def mark(self) -> list[str]:
        """The journal as last read. `changed_since` compares against it."""
        return sorted(self._cached.listed) if self._cached else []

    def changed_since(self, mark: Sequence[str]) -> bool:
        """Whether anyone else has committed since the mark."""
        return bool(self._cached and self._cached.listed - self._own - set(mark))

    def commit(
        self, items: Mapping[str, Item], *, remove: Iterable[str] = (), heard: Iterable[str] = ()
    ) -> Steps[View]:
        """Put and remove items, then delete whatever that has left void."""
        view = yield from self._publish({**items, **dict.fromkeys(remove, Blank())}, heard)
        with view.lock:
            garbage = sorted(view.garbage)
        if garbage:
            yield from self.delete("items", garbage)
            with view.lock:
                view.garbage.difference_update(garbage)
        return view

    def already_heard(self, message_ids: Sequence[str]) -> Steps[set[str]]:
        found = yield from self._fetch("heard", [digest(message_id) for message_id in message_ids])
        return {message_id for message_id in message_ids if found[digest(message_id)]}

    def mark_heard(self, message_ids: Iterable[str]) -> Steps[None]:
        yield from send(self.store, self._markers(message_ids))

    def note_hits(self, memory_ids: Iterable[str], at: datetime, *, every: float) -> Steps[None]:
        """Buffer hits, and save them if `every` seconds have passed. They are outside the journal."""
        cached = self._cached or (yield from self._refresh({}))
        with cached.view.lock:
            cached.hits.update(dict.fromkeys(memory_ids, at))
            if not cached.hits or time.monotonic() - cached.hits_saved < every:
                return
            hits, cached.hits, cached.hits_saved = cached.hits, {}, time.monotonic()
        yield from self.put("hits", {key: Hit(at=at) for key, at in hits.items() if cached.view.current(key)})

    def last_hits(self) -> Steps[dict[str, datetime]]:
        stored = yield from self.listing("hits")
        hits = {key: hit.at for key, hit in stored.items() if isinstance(hit, Hit)}
        return hits | (self._cached.hits if self._cached else {})

    def listing(self, shelf: Shelf) -> Steps[dict[str, Item | None]]:
        """Every item on a shelf; None for an unreadable one."""
        space = self._space(shelf)
        [found] = yield from send(self.store, [SearchOp(space, limit=EVERYTHING, refresh_ttl=False)])
        return {item.key: format.decode(item.key, item.value) for item in found if item.namespace == space}

    def put(self, shelf: Shelf, items: Mapping[str, Item]) -> Steps[None]:
        yield from send(self.store, self._puts(shelf, items))

    def delete(self, shelf: Shelf, keys: Iterable[str]) -> Steps[None]:
        yield from send(self.store, [PutOp(self._space(shelf), key, None) for key in sorted(keys)])

    def _space(self, shelf: Shelf) -> format.Namespace:
        return format.namespace(self.scope, self.user, shelf)

    def _puts(self, shelf: Shelf, items: Mapping[str, Item]) -> list[PutOp]:
        # Every writer locks rows in the same order, so Postgres has no deadlock to break.
        space = self._space(shelf)
        return [PutOp(space, key, format.encode(items[key]), index=False) for key in sorted(items)]

    def _markers(self, message_ids: Iterable[str]) -> list[PutOp]:
        return self._puts("heard", {digest(message_id): Heard() for message_id in message_ids})

    def _fetch(self, shelf: Shelf, keys: Collection[str]) -> Steps[dict[str, Item | None]]:
        space = self._space(shelf)
        found = yield from send(self.store, [GetOp(space, key, refresh_ttl=False) for key in keys])
        return {key: item and format.decode(key, item.value) for key, item in zip(keys, found, strict=True)}

    def _announce(self, change: Change) -> tuple[str, list[PutOp]]:
        entry = uuid.uuid4().hex[:20]
        self._own.add(entry)
        return entry, self._puts("journal", {entry: change}) + self._puts("head", {HEAD_KEY: Head(change=entry)})

    def _publish(self, items: Mapping[str, Item], heard: Iterable[str]) -> Steps[View]:
        keys, size = list(items), BATCH // 2
        markers = self._markers(heard)
        own: dict[str, Sequence[str]] = {}
        for start in range(0, len(keys), size):
            chunk = keys[start : start + size]
            listable = len(chunk) <= _KEYS_PER_ENTRY and format.ERASURE_KEY not in chunk
            entry, news = self._announce(Change(at=time.time_ns(), keys=tuple(chunk) if listable else None))
            ops = self._puts("items", {key: items[key] for key in chunk})
            if start + size >= len(keys):  # a message is marked with or after its memories, never before
                ops, markers = ops + markers[: size - 2], markers[size - 2 :]
            yield from send(self.store, ops + news)
            if format.ERASURE_KEY not in chunk:
                own[entry] = chunk
        yield from send(self.store, markers)
        if not keys:
            return (yield from self.view())
        cached = yield from self._refresh(own)
        yield from self._prune_journal()
        return cached.view

    def _prune_journal(self) -> Steps[None]:
        if len(self._journal) > _JOURNAL_MAX:
            oldest = sorted(self._journal, key=lambda entry: self._journal[entry].at)[:-_JOURNAL_KEPT]
            # Named before they go, so a reader that missed one knows to reload.
            yield from send(self.store, self._announce(Change(at=time.time_ns(), pruned=tuple(oldest)))[1])
            yield from self.delete("journal", oldest)
            self._journal = {}

    def _refresh(self, own: Mapping[str, Sequence[str]]) -> Steps[_Cached]:
        cached = self._cache.get(self.user)
        listed_before = cached.listed if cached else frozenset()
        stored = (yield from self._fetch("head", [HEAD_KEY]))[HEAD_KEY]
        head = stored.change if isinstance(stored, Head) else None
        if cached is None or head is None or head != cached.head:
            entries = yield from self.listing("journal")
            self._journal = {
                entry: change if isinstance(change, Change) else Change(at=0, keys=None)
                for entry, change in entries.items()
            }
            if cached is None or not (yield from self._catch_up(cached, listed_before, head, own)):
                cached = yield from self._load(head, cached)
            self._cache.put(self.user, cached)
        self._cached = cached
        return cached

    def _known_entries(self) -> set[str]:
        return {*self._journal, *(entry for change in self._journal.values() for entry in change.pruned)}

    def _catch_up(
        self,
        cached: _Cached,
        listed_before: frozenset[str],
        head: str | None,
        own: Mapping[str, Sequence[str]],
    ) -> Steps[bool]:
        """Apply the entries that the view has not seen. False if the journal cannot bridge the gap."""
        known = self._known_entries()
        if not listed_before or not listed_before <= known:  # pruned long ago, or another store altogether
            return False
        missed: dict[str, Sequence[str]] = {}
        for entry in known:
            if entry not in cached.seen:
                keys = own.get(entry) or (self._journal[entry].keys if entry in self._journal else None)
                if keys is None:
                    return False
                missed[entry] = keys
        items = yield from self._fetch("items", {key for keys in missed.values() for key in keys})
        with cached.view.lock:
            # Another thread may have applied some of them meanwhile, from a later fetch.
            due = [entry for entry in missed if entry not in cached.seen]
            cached.view.apply({key: items[key] for entry in due for key in missed[entry]})
            cached.seen.update(dict.fromkeys(due))
            for entry in list(cached.seen)[: -10 * max(_JOURNAL_MAX, len(known))]:
                del cached.seen[entry]
            cached.head, cached.listed = head, frozenset(self._journal)
        return True

    def _load(self, head: str | None, before: _Cached | None) -> Steps[_Cached]:
        view = View(self.user, self._cache.policy, self._cache.model)
        items = yield from self.listing("items")
        view.apply(items)
        view.unreadable = [key for key, item in items.items() if item is None]
        cached = _Cached(view, head, frozenset(self._journal), dict.fromkeys(self._known_entries()))
        if before:
            cached.hits, cached.hits_saved = before.hits, before.hits_saved
        return cached


def list_users(store: BaseStore, scope: str) -> Steps[list[str]]:
    """Users with at least one mention. An erased user leaves only markers."""
    prefix = format.scope_prefix(scope)
    [spaces] = yield from send(
        store, [ListNamespacesOp((MatchCondition("prefix", prefix),), max_depth=3, limit=EVERYTHING)]
    )
    users = sorted(format.user_of(space) for space in spaces if space[:2] == prefix and len(space) == 3)
    probes = [
        SearchOp(format.namespace(scope, user, "items"), format.MENTIONS, limit=1, refresh_ttl=False) for user in users
    ]
    found: list[Any] = yield from send(store, probes)
    return [user for user, items in zip(users, found, strict=True) if items]
