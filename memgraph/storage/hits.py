"""When each memory was last recalled. Hits wait here, so that a recall seldom writes to the store."""

import threading
import time
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

_NEWS = timedelta(hours=1)


class HitBuffer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[str, datetime] = {}
        self._saved: dict[str, datetime] = {}
        self._flushed = -float("inf")

    def note(self, memory_ids: Iterable[str], at: datetime) -> None:
        with self._lock:
            for name in memory_ids:
                if at >= self._waiting.get(name, self._saved.get(name, at)):
                    self._waiting[name] = at

    def waiting(self) -> dict[str, datetime]:
        with self._lock:
            return dict(self._waiting)

    def due(self, every: float) -> dict[str, datetime]:
        """Every waiting hit, at most once in `every` seconds."""
        with self._lock:
            if not self._waiting or time.monotonic() - self._flushed < every:
                return {}
            self._flushed = time.monotonic()
            return dict(self._waiting)

    def news(self) -> dict[str, datetime]:
        """The hits that the store has nothing close to: worth adding to a write that is going out anyway."""
        with self._lock:
            saved = self._saved
            return {name: at for name, at in self._waiting.items() if name not in saved or at - saved[name] > _NEWS}

    def saved(self, hits: Mapping[str, datetime]) -> None:
        with self._lock:
            self._saved.update(hits)
            self._waiting = {name: at for name, at in self._waiting.items() if hits.get(name) != at}

    def discard(self, memory_ids: Iterable[str]) -> None:
        with self._lock:
            for name in memory_ids:
                self._waiting.pop(name, None)
                self._saved.pop(name, None)
