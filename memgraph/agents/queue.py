"""This process's waiting writes: debounced per thread, and finished before a normal exit."""

import asyncio
import concurrent.futures.thread  # noqa: F401  Its exit hook must be registered first, to run after ours.
import logging
import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass

from memgraph.agents.batch import Batch
from memgraph.errors import ModelError, UsageError, cause
from memgraph.forking import reset_after_fork
from memgraph.session import Session
from memgraph.steps import Steps, run
from memgraph.storage import queued

logger = logging.getLogger("memgraph")
_WORKERS = 4
_LOOP_CHECK_SECONDS = 0.5
_LOOP_ENDED = "The async store's event loop ended before a background write: `await memory.aflush()` before it ends."


@dataclass
class _Job:
    batch: Batch
    due: float
    loop: asyncio.AbstractEventLoop | None  # the one that its store needs

    @property
    def user(self) -> str:
        return self.batch.session.user

    @property
    def stranded(self) -> bool:
        return self.loop is not None and not self.loop.is_running()


class WriteQueue:
    """One user's jobs run one at a time; different users' run side by side."""

    def __init__(self) -> None:
        self._flushes_at_exit = False
        self.reset()
        reset_after_fork(self)

    def reset(self) -> None:
        """What waited before a fork is the parent's to write."""
        self._changed = threading.Condition()
        self._queued: dict[Hashable, _Job] = {}
        self._running: dict[str, _Job] = {}
        self._first_error: Exception | None = None
        self._failures = self._workers = 0

    def submit(self, batch: Batch, delay: float, loop: asyncio.AbstractEventLoop | None) -> None:
        """Join the thread's waiting batch, and put it off until the thread has been quiet for `delay` seconds."""
        session = batch.session
        key = (session.repository.scope, session.user, session.thread_id, id(session.repository.access.store))
        with self._changed:
            if not self._flushes_at_exit:
                # `atexit` is too late: by then the thread pools that models and downloads use refuse work.
                threading._register_atexit(self._flush_at_exit)  # type: ignore[attr-defined]
                self._flushes_at_exit = True
            earlier = self._queued.pop(key, None)
            self._queued[key] = _Job(earlier.batch.then(batch) if earlier else batch, time.monotonic() + delay, loop)
            if self._workers < min(_WORKERS, len(self._queued) + len(self._running)):
                threading.Thread(target=self._work, name="memgraph-writer", daemon=True).start()
                self._workers += 1
            self._changed.notify_all()

    def hurry(self) -> None:
        """End the delay of what is queued."""
        with self._changed:
            for job in self._queued.values():
                job.due = 0
            self._changed.notify_all()

    def take(self, session: Session) -> list[Batch]:
        """Hand over the user's waiting batches, once the one being written is done."""
        user, scope = session.user, session.repository.scope
        with self._changed:
            self._refuse_own_loop()
            jobs = list(self._queued.items())
            own = [key for key, job in jobs if job.user == user and job.batch.session.repository.scope == scope]
            taken = [self._queued.pop(key).batch for key in own]
            self._changed.notify_all()
            while user in self._running:
                self._wait()
            return taken

    def write(self, batch: Batch) -> Steps[None]:
        """Write one batch, and keep any failure for `flush`."""
        try:
            written = yield from batch.write()
            yield from queued.remove(batch.session.repository, batch.pending)
            for decision in written["memory_decisions"]:
                if decision["action"] == "failed":
                    raise ModelError(f"A background write failed: {decision['reason']}.")
        except Exception as error:
            self._report(error)

    def flush(self) -> None:
        with self._changed:
            self._refuse_own_loop()
            self.hurry()
            # Only these users: in a busy process the queue is never empty.
            awaited = {job.user for job in self._jobs()}
            while awaited := awaited & {job.user for job in self._jobs()}:
                if any(job.due and job.user in awaited for job in self._queued.values()):
                    self.hurry()
                self._wait()
            error, failures = self._first_error, self._failures
            self._first_error, self._failures = None, 0
        if error:
            if failures > 1:
                error.add_note(f"It is the first of {failures} failed background writes; the log names each.")
            raise error

    def _jobs(self) -> list[_Job]:
        return [*self._queued.values(), *self._running.values()]

    def _flush_at_exit(self) -> None:
        try:
            self.flush()
        except Exception as error:
            logger.error("Memories were not stored before the exit (%s). Call flush() to handle this.", cause(error))

    def _refuse_own_loop(self) -> None:
        try:
            here = asyncio.get_running_loop()
        except RuntimeError:
            return
        if any(job.loop is here for job in self._jobs()):
            raise UsageError("Waiting here would block the store's event loop: use the async twin, such as aflush().")

    def _wait(self) -> None:
        self._changed.wait(_LOOP_CHECK_SECONDS)
        # A store call that was sent to a loop as it stopped never returns.
        for job in [job for job in self._running.values() if job.stranded]:
            del self._running[job.user]
            self._report(UsageError(_LOOP_ENDED))

    def _report(self, error: Exception) -> None:
        logger.error("A background memory write failed, and flush() will raise it: %s", cause(error))
        with self._changed:
            self._first_error = self._first_error or error
            self._failures += 1
            self._changed.notify_all()

    def _work(self) -> None:
        while job := self._next():
            try:
                run(self.write(job.batch))
            finally:
                with self._changed:
                    if self._running.get(job.user) is job:
                        del self._running[job.user]
                    self._changed.notify_all()

    def _next(self) -> _Job | None:
        with self._changed:
            while self._queued:
                free = [key for key, job in self._queued.items() if job.user not in self._running]
                if not free:
                    self._changed.wait()
                    continue
                key = min(free, key=lambda key: self._queued[key].due)
                if (remaining := self._queued[key].due - time.monotonic()) > 0:
                    self._changed.wait(remaining)
                elif (job := self._queued.pop(key)).stranded:
                    self._report(UsageError(_LOOP_ENDED))
                else:
                    self._running[job.user] = job
                    return job
            self._workers -= 1
            return None
