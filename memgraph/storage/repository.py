"""Read and change one user's items, and keep this process's view of them fresh.

Every commit also puts a journal entry, which lists the keys it changed, and the head, which names that
entry. A reader whose head still matches is fresh after one get. Otherwise it lists the journal and fetches
what it has not seen. A writer does the same after its own commit, since its head may cover another's.
"""

import time
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from langgraph.store.base import GetOp, PutOp

from memgraph.language.dates import moment
from memgraph.steps import Steps
from memgraph.storage import format, scopes
from memgraph.storage.access import BATCH, Access
from memgraph.storage.cache import Cached, ViewCache
from memgraph.storage.format import HEAD_KEY, Archive, Blank, Change, Head, Hit, Item, Salt, Shelf
from memgraph.storage.hits import HitBuffer
from memgraph.storage.view import View

Shelves = Mapping[Shelf, Mapping[str, Item]]
_JOURNAL_MAX, _JOURNAL_KEPT, _ARCHIVES_KEPT = 40, 20, 25
_KEYS_PER_ENTRY = 100


class Repository:
    """Lives for one call or node."""

    def __init__(self, access: Access, scope: str, user: str, cache: ViewCache) -> None:
        self.access, self.scope, self.user, self._cache = access, scope, user, cache
        self._cached: Cached | None = None
        self._listed: frozenset[str] = frozenset()  # our own copy: other threads move the cache's back and forth
        self._journal: dict[str, Change] = {}
        self._own: set[str] = set()
        self._oldest = time.time()

    def of(self, user: str) -> "Repository":
        """Another user's, or this one's afresh."""
        return Repository(self.access, self.scope, user, self._cache)

    def view(self) -> Steps[View]:
        """The view, checked against the store once for this call."""
        if self._cached is None:
            yield from self._outlive_ttl((yield from self._refresh({})))
        return (self._cached or (yield from self._refresh({}))).view

    def reload(self) -> Steps[View]:
        """A view read whole from the store, which also finds what an interrupted removal left."""
        yield from self._outlive_ttl((yield from self._refresh({}, whole=True)))
        return (yield from self.view())

    def mark(self) -> list[str]:
        """The journal as last read. `changed_since` compares against it."""
        return sorted(self._listed)

    def changed_since(self, mark: Sequence[str]) -> bool:
        """Whether anyone else has committed since the mark."""
        return bool(self._listed - self._own - set(mark))

    def commit(
        self, items: Mapping[str, Item], *, remove: Iterable[str] = (), beside: Shelves | None = None
    ) -> Steps[View]:
        """Put and remove items, then delete whatever that has left void. `beside` goes with or after them."""
        view = yield from self.view()
        if (items or beside) and not view.salts:
            items = {f"s-{view.salt}": Salt(value=view.salt), **items}
        if items and self._cache.owes_limits(self.scope):
            yield from scopes.save_limits(self.access, self.scope, view.policy)
            self._cache.saved_limits(self.scope)
        view = yield from self._publish({**items, **dict.fromkeys(remove, Blank())}, beside or {})
        with view.lock:
            revoked = sorted(view.revoked & view.garbage)
        if revoked:
            view = yield from self._publish(dict.fromkeys(revoked, Blank()), {})
        with view.lock:
            garbage = sorted(view.garbage)
        if garbage:
            yield from self.delete("items", garbage)
            with view.lock:
                view.garbage.difference_update(garbage)
        return view

    def note_hits(self, memory_ids: Iterable[str], at: datetime, *, every: float) -> Steps[None]:
        """Buffer hits, and save them if `every` seconds have passed. They are outside the journal."""
        cached = self._cached or (yield from self._refresh({}))
        cached.hits.note(memory_ids, at)
        if hits := cached.hits.due(every):
            yield from self.access.send(self._hit_puts(cached, hits))
            cached.hits.saved(hits)

    def last_hits(self) -> Steps[dict[str, datetime]]:
        stored = yield from self.listing("hits")
        hits = {key: hit.at for key, hit in stored.items() if isinstance(hit, Hit)}
        waiting = self._cached.hits.waiting() if self._cached else {}
        return hits | {name: max(at, hits.get(name, at)) for name, at in waiting.items()}

    def delete_hits(self, memory_ids: Collection[str]) -> Steps[None]:
        if self._cached:
            self._cached.hits.discard(memory_ids)
        yield from self.delete("hits", memory_ids)

    def listing(self, shelf: Shelf) -> Steps[dict[str, Item | None]]:
        """Every item on a shelf; None for an unreadable one."""
        space = self._space(shelf)
        found = yield from self.access.items(space)
        items, has_ttl = {}, shelf == "items" and self.access.ttl_seconds
        while found:  # each raw item is freed as it is read, so that its memory serves the next
            if (item := found.pop()).namespace == space:
                items[item.key] = format.decode(item.key, item.value)
                if has_ttl:
                    self._oldest = min(self._oldest, moment(item.updated_at).timestamp())
        return items

    def put(self, shelf: Shelf, items: Mapping[str, Item]) -> Steps[None]:
        yield from self.access.send(self._puts(shelf, items))

    def delete(self, shelf: Shelf, keys: Iterable[str]) -> Steps[None]:
        yield from self.access.send([PutOp(self._space(shelf), key, None) for key in sorted(keys)])

    def _outlive_ttl(self, cached: Cached) -> Steps[None]:
        """Write everything again well before the store's own TTL would take it."""
        ttl = self.access.ttl_seconds
        if ttl is None or time.time() - cached.renewed < ttl / 4:
            return
        cached.renewed = time.time()
        with cached.view.lock:
            items: dict[str, Item] = dict(cached.view.items)
        heard = {key: marker for key, marker in (yield from self.listing("heard")).items() if marker}
        yield from self.commit(items, beside={"heard": heard} if heard else None)

    def _space(self, shelf: Shelf) -> format.Namespace:
        return format.namespace(self.scope, self.user, shelf)

    def _puts(self, shelf: Shelf, items: Mapping[str, Item]) -> list[PutOp]:
        # Every writer locks rows in the same order, so Postgres has no deadlock to break.
        space = self._space(shelf)
        return [PutOp(space, key, format.encode(items[key]), index=False) for key in sorted(items)]

    def _hit_puts(self, cached: Cached, hits: Mapping[str, datetime]) -> list[PutOp]:
        return self._puts("hits", {name: Hit(at=at) for name, at in hits.items() if cached.view.current(name)})

    def fetch(self, shelf: Shelf, keys: Collection[str]) -> Steps[dict[str, Item | None]]:
        space = self._space(shelf)
        found = yield from self.access.send([GetOp(space, key, refresh_ttl=False) for key in keys])
        return {key: item and format.decode(key, item.value) for key, item in zip(keys, found, strict=True)}

    def _announce(self, change: Change) -> tuple[str, list[PutOp]]:
        entry = uuid.uuid4().hex[:20]
        self._own.add(entry)
        return entry, self._puts("journal", {entry: change}) + self._puts("head", {HEAD_KEY: Head(change=entry)})

    def _publish(self, items: Mapping[str, Item], beside: Shelves) -> Steps[View]:
        keys, size = list(items), BATCH // 2
        markers = [op for shelf in sorted(beside) for op in self._puts(shelf, beside[shelf])]
        # Most turns store no memory, but every turn stores a marker. Waiting hits travel with it.
        hits = self._cached.hits.news() if self._cached and markers else {}
        if self._cached:
            markers += self._hit_puts(self._cached, hits)
        own: dict[str, Sequence[str]] = {}
        for start in range(0, len(keys), size):
            chunk = keys[start : start + size]
            listable = len(chunk) <= _KEYS_PER_ENTRY and format.ERASURE_KEY not in chunk
            entry, news = self._announce(Change(at=time.time_ns(), keys=tuple(chunk) if listable else None))
            ops = self._puts("items", {key: items[key] for key in chunk})
            if start + size >= len(keys):  # a message is marked with or after its memories, never before
                ops, markers = ops + markers[: size - 2], markers[size - 2 :]
            yield from self.access.send(ops + news)
            if format.ERASURE_KEY not in chunk:
                own[entry] = chunk
        yield from self.access.send(markers)
        if self._cached and hits:
            self._cached.hits.saved(hits)
        if not keys:
            return (yield from self.view())
        cached = yield from self._refresh(own)
        yield from self._prune_journal()
        return cached.view

    def _prune_journal(self) -> Steps[None]:
        if len(self._journal) > _JOURNAL_MAX:
            oldest = sorted(self._journal, key=lambda entry: self._journal[entry].at)[:-_JOURNAL_KEPT]
            archives = yield from self._archives()
            archive = Archive(at=time.time_ns(), entries={entry: self._journal[entry].keys for entry in oldest})
            yield from self.put("archive", {uuid.uuid4().hex[:20]: archive})
            yield from self.delete("archive", list(archives)[: -_ARCHIVES_KEPT + 1])
            # Named before they go, so a reader that missed one knows to look in the archive.
            yield from self.access.send(self._announce(Change(at=time.time_ns(), pruned=tuple(oldest)))[1])
            yield from self.delete("journal", oldest)
            self._journal = {}

    def _archives(self) -> Steps[dict[str, Archive]]:
        """Oldest first."""
        listed = yield from self.listing("archive")
        archives = {key: item for key, item in listed.items() if isinstance(item, Archive)}
        return dict(sorted(archives.items(), key=lambda pair: pair[1].at))

    def _refresh(self, own: Mapping[str, Sequence[str]], *, whole: bool = False) -> Steps[Cached]:
        name = (self.scope, self.user)
        if cached := self._cache.get(name):
            return (yield from self._bring_up_to_date(cached, own, whole=whole))
        try:  # callers that come together share one load
            leads = yield from self._cache.begin_loading(name, self)
            return (yield from self._bring_up_to_date(self._cache.get(name), own, whole=whole and not leads))
        finally:
            self._cache.end_loading(name, self)

    def _bring_up_to_date(
        self, cached: Cached | None, own: Mapping[str, Sequence[str]], *, whole: bool
    ) -> Steps[Cached]:
        head_before, listed = None, frozenset[str]()
        if cached and not whole:
            with cached.view.lock:
                head_before, listed = cached.head, cached.listed
        stored = (yield from self.fetch("head", [HEAD_KEY]))[HEAD_KEY]
        head = stored.change if isinstance(stored, Head) else None
        if cached is None or head is None or head != head_before:
            entries = yield from self.listing("journal")
            self._journal = {
                entry: change if isinstance(change, Change) else Change(at=0, keys=None)
                for entry, change in entries.items()
            }
            if cached is None or not (yield from self._catch_up(cached, listed, head, own)):
                cached = yield from self._load(head, cached)
            self._cache.put((self.scope, self.user), cached)
            listed = frozenset(self._journal)
        self._cached, self._listed = cached, listed
        return cached

    def _known_entries(self) -> set[str]:
        return {*self._journal, *(entry for change in self._journal.values() for entry in change.pruned)}

    def _archived_since(self, listed: frozenset[str]) -> Steps[dict[str, tuple[str, ...] | None]]:
        entries: dict[str, tuple[str, ...] | None] = {}
        for archive in (yield from self._archives()).values():
            if entries or not listed.isdisjoint(archive.entries):
                entries |= archive.entries
        return entries

    def _catch_up(
        self,
        cached: Cached,
        listed_before: frozenset[str],
        head: str | None,
        own: Mapping[str, Sequence[str]],
    ) -> Steps[bool]:
        """Apply the entries that the view has not seen. False if the journal cannot bridge the gap."""
        if not listed_before:
            return False
        known = self._known_entries()
        changes = {entry: change.keys for entry, change in self._journal.items()}
        if not listed_before <= known or known - changes.keys() - cached.seen.keys():
            changes |= yield from self._archived_since(listed_before)
            known.update(changes)
        if not listed_before <= known:  # pruned long ago, or another store altogether
            return False
        missed: dict[str, Sequence[str]] = {}
        for entry in known - cached.seen.keys():
            if (keys := own.get(entry) or changes.get(entry)) is None:
                return False
            missed[entry] = keys
        items = yield from self.fetch("items", {key for keys in missed.values() for key in keys})
        with cached.view.lock:
            # Another thread may have applied some of them meanwhile, from a later fetch.
            due = [entry for entry in missed if entry not in cached.seen]
            cached.view.apply({key: items[key] for entry in due for key in missed[entry]})
            cached.seen.update(dict.fromkeys(due))
            for entry in list(cached.seen)[: -10 * max(_JOURNAL_MAX, len(known))]:
                del cached.seen[entry]
            cached.head, cached.listed = head, frozenset(self._journal)
        return True

    def _load(self, head: str | None, earlier: Cached | None) -> Steps[Cached]:
        view = View(self.user, self._cache.policy, self._cache.model)
        items = yield from self.listing("items")
        view.apply(items)
        view.unreadable = [key for key, item in items.items() if item is None]
        if earlier and not earlier.view.salts:  # a write in progress has made its keys with it
            view.unsaved_salt = earlier.view.unsaved_salt
        hits = earlier.hits if earlier else HitBuffer()
        return Cached(view, head, frozenset(self._journal), dict.fromkeys(self._known_entries()), hits, self._oldest)
