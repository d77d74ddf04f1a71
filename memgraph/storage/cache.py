"""The views that a process keeps between calls."""

import threading
from dataclasses import dataclass

from cachetools import LRUCache

from memgraph.policy import Policy
from memgraph.storage.hits import HitBuffer
from memgraph.storage.view import View

_CACHED_ITEMS, _ITEMS_PER_USER = 150_000, 50


@dataclass
class Cached:
    """A view and its place in the journal. The view's lock guards both."""

    view: View
    head: str | None
    listed: frozenset[str]  # the journal when it was last read
    seen: dict[str, None]  # entries already applied, oldest first
    hits: HitBuffer


class ViewCache:
    """The most recently used views, bounded by the items that they hold together."""

    def __init__(self, policy: Policy, model: str | None) -> None:
        self.policy, self.model = policy, model
        self._lock = threading.Lock()
        self._views: LRUCache[str, Cached] = LRUCache(
            _CACHED_ITEMS,
            lambda cached: min(len(cached.view.items) + _ITEMS_PER_USER, _CACHED_ITEMS * 9 // 10),
        )

    def get(self, user: str) -> Cached | None:
        with self._lock:
            return self._views.get(user)

    def put(self, user: str, cached: Cached) -> None:
        with self._lock:
            self._views[user] = cached
