"""Writes off the reply's path, debounced per thread."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from memgraph.errors import describe

logger = logging.getLogger("memgraph")
_WORKERS = 4


@dataclass
class _Job:
    user: str
    due: float
    writes: list[Callable[[], object]]


class Background:
    """One user's jobs run in order; different users' run side by side."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queued: dict[Hashable, _Job] = {}
        self._running: set[str] = set()
        self._errors: list[Exception] = []
        self._workers = 0
        self._flushes_at_exit = False

    def submit(self, user: str, thread_id: str | None, delay: float, write: Callable[[], object]) -> None:
        """Queue a write, and put off the thread's earlier ones until it has been quiet for `delay` seconds."""
        with self._changed:
            job = self._queued.setdefault((user, thread_id), _Job(user, 0, []))
            job.due = time.monotonic() + delay
            job.writes.append(write)
            if not self._flushes_at_exit:
                # `atexit` is too late: by then the thread pools that models and downloads use refuse work.
                threading._register_atexit(self._flush_at_exit)  # type: ignore[attr-defined]
                self._flushes_at_exit = True
            if self._workers < min(_WORKERS, len(self._queued) + len(self._running)):
                self._workers += 1
                threading.Thread(target=self._work, name="memgraph-writer", daemon=True).start()
            self._changed.notify_all()

    def wait(self, user: str | None = None) -> None:
        """Run what is queued, for one user or all, without its delay."""
        with self._changed:
            while True:
                queued = [job for job in self._queued.values() if user in (None, job.user)]
                if not queued and not any(user in (None, running) for running in self._running):
                    return
                if any(job.due for job in queued):
                    for job in queued:
                        job.due = 0
                    self._changed.notify_all()
                self._changed.wait()

    def flush(self) -> None:
        self.wait()
        with self._changed:
            errors, self._errors = self._errors, []
        if errors:
            raise errors[0] if len(errors) == 1 else ExceptionGroup("Background memory writes failed", errors)

    def _flush_at_exit(self) -> None:
        self.wait()
        if self._errors:
            logger.error("%d background memory writes failed, and flush() never reported them.", len(self._errors))

    def _work(self) -> None:
        while job := self._next():
            for write in job.writes:
                try:
                    write()
                except Exception as error:
                    logger.error("A background memory write failed with %s; flush() raises it.", describe(error))
                    with self._changed:
                        self._errors = [*self._errors[-99:], error]
            with self._changed:
                self._running.remove(job.user)
                self._changed.notify_all()

    def _next(self) -> _Job | None:
        with self._changed:
            while self._queued:
                free = [
                    (job.due, i, key)
                    for i, (key, job) in enumerate(self._queued.items())
                    if job.user not in self._running
                ]
                due, _, key = min(free, default=(None, 0, None))
                if due is not None and due <= time.monotonic():
                    self._running.add(self._queued[key].user)
                    return self._queued.pop(key)
                self._changed.wait(None if due is None else due - time.monotonic())
            self._workers -= 1
            return None
