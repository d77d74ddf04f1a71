"""The views that a process keeps between calls."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from cachetools import LRUCache

from memgraph.forking import reset_after_fork
from memgraph.policy import Policy
from memgraph.steps import Steps, call
from memgraph.storage.hits import HitBuffer
from memgraph.storage.view import View

Name = tuple[str, str]  # scope and user
DEFAULT_BYTES = 512 * 2**20
# Measured: what an item keeps in the view and the index apart from its vector, and what an empty view keeps.
_BYTES_PER_ITEM, _BYTES_PER_USER = 2_000, 30_000
_LONGEST_WAIT_SECONDS = 30


@dataclass
class Cached:
    """A view and its place in the journal. The view's lock guards both."""

    view: View
    head: str | None
    listed: frozenset[str]  # the journal when it was last read
    seen: dict[str, None]  # entries already applied, oldest first
    hits: HitBuffer
    renewed: float = 0.0  # when its oldest item was written, on a store with a TTL of its own


class ViewCache:
    """The most recently used views, bounded by the memory that they take together."""

    def __init__(self, policy: Policy, model: str | None, size: int = DEFAULT_BYTES) -> None:
        self.policy, self.model, self._size = policy, model, size
        self._limits_saved: set[str] = set()
        self.reset()
        reset_after_fork(self)

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._loading: dict[Name, tuple[object, Future[None]]] = {}
        self._views: LRUCache[Name, Cached] = LRUCache(self._size, self._bytes)

    def _bytes(self, cached: Cached) -> int:
        """The user in hand always fits, or no call would ever be warm."""
        per_item = _BYTES_PER_ITEM + 3 * cached.view.index.dimensions
        return min(_BYTES_PER_USER + per_item * len(cached.view.items), self._size * 9 // 10)

    def get(self, name: Name) -> Cached | None:
        with self._lock:
            return self._views.get(name)

    def put(self, name: Name, cached: Cached) -> None:
        with self._lock:
            self._views[name] = cached

    def begin_loading(self, name: Name, caller: object) -> Steps[bool]:
        """True if the caller is to load the view. Otherwise it has waited for the one who does."""
        with self._lock:
            leader, loaded = self._loading.setdefault(name, (caller, Future()))
        if leader is not caller:
            with suppress(TimeoutError):
                yield from call(
                    lambda: loaded.result(_LONGEST_WAIT_SECONDS),
                    lambda: asyncio.wait_for(asyncio.shield(asyncio.wrap_future(loaded)), _LONGEST_WAIT_SECONDS),
                )
        return leader is caller

    def end_loading(self, name: Name, caller: object) -> None:
        with self._lock:
            if name in self._loading and self._loading[name][0] is caller:
                self._loading.pop(name)[1].set_result(None)

    def owes_limits(self, scope: str) -> bool:
        return self.policy.is_the_applications and scope not in self._limits_saved

    def saved_limits(self, scope: str) -> None:
        self._limits_saved.add(scope)
