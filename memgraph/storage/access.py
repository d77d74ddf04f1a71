"""Send a batch to any LangGraph store, around the ways in which the stores differ."""

import asyncio
import contextlib
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from langgraph.store.base import BaseStore, GetOp, ListNamespacesOp, MatchCondition, Op, SearchItem, SearchOp
from langgraph.store.base.batch import AsyncBatchedBaseStore

from memgraph.errors import MemgraphError, UsageError
from memgraph.steps import Steps, call, within
from memgraph.storage.format import ROOT, Namespace

# Below what SQLite and Postgres take in one statement.
BATCH = 2_000
_EVERYTHING = 2**31 - 1
# For any other store: Redis answers ten gets of a batch, and a gRPC message holds 4 MiB.
_GETS, _PUTS, _PAGE, _SMALLEST_PAGE = 10, 100, 500, 16
_UNLIMITED = tuple(f"langgraph.store.{name}" for name in ("memory", "sqlite", "postgres"))
_ATTEMPTS = 12
_POSTGRES_CONFLICTS = ("40001", "40P01")
_LOST_CONNECTION = ("OperationalError", "AdminShutdown", "CrashShutdown", "CannotConnectNow")


class Access(NamedTuple):
    """A store, and how many seconds one call to it may take."""

    store: BaseStore
    timeout: float | None = None

    @property
    def is_unlimited(self) -> bool:
        """Whether the store is one that is known to answer a request of any size whole."""
        return type(self.store).__module__.startswith((*_UNLIMITED, "memgraph.storage.stores"))

    @property
    def ttl_seconds(self) -> float | None:
        """How soon the store itself deletes what is not written again. The SQL stores spare our raw puts."""
        minutes = None if self.is_unlimited else (getattr(self.store, "ttl_config", None) or {}).get("default_ttl")
        return 60 * minutes if minutes else None

    def send(self, ops: Sequence[Op]) -> Steps[list[Any]]:
        size = BATCH if self.is_unlimited else _GETS if ops and isinstance(ops[0], GetOp) else _PUTS
        results: list[Any] = []
        for start in range(0, len(ops), size):
            results += yield from self._attempts(ops[start : start + size])
        return results

    def items(self, space: Namespace) -> Steps[list[SearchItem]]:
        """Every item in a namespace, or an error: never some of them."""
        if self.is_unlimited:  # offset paging loses rows on Postgres
            [found] = yield from self.send([SearchOp(space, limit=_EVERYTHING, refresh_ttl=False)])
            return list(found)
        known: dict[tuple[Namespace, str], SearchItem] = {}
        size = _PAGE
        for _ in range(_ATTEMPTS):
            rows = yield from self._pages(lambda limit, offset: SearchOp(space, None, limit, offset), size)
            known |= {(item.namespace, item.key): item for item in rows}
            if len(known) >= len(rows):
                return list(known.values())
            size = size * 3 // 2 + 1  # pages overlapped, so rows were missed: cut them elsewhere
        raise MemgraphError("The store keeps repeating rows between pages, so its listing cannot be trusted.")

    def namespaces(self, prefix: Namespace, depth: int) -> Steps[set[Namespace]]:
        def page(limit: int, offset: int) -> Op:
            return ListNamespacesOp((MatchCondition("prefix", prefix),), depth, limit, offset)

        if self.is_unlimited:
            return set((yield from self.send([page(_EVERYTHING, 0)]))[0])
        return set(map(tuple, (yield from self._pages(page, _PAGE))))

    def _pages(self, page: Callable[[int, int], Op], size: int) -> Steps[list[Any]]:
        """Until a page is empty, since a store may return fewer rows than it was asked for."""
        rows: list[Any] = []
        while True:
            try:
                [found] = yield from self.send([page(size, len(rows))])
            except (TimeoutError, MemgraphError):
                raise
            except NotImplementedError:  # MongoDB has no offset, and answers a request of any size
                return list((yield from self.send([page(_EVERYTHING, 0)]))[0])
            except Exception:
                if size <= _SMALLEST_PAGE:
                    raise
                size //= 4  # the reply may have been too large
                continue
            if not found:
                return rows
            rows += found

    def _attempts(self, ops: Sequence[Op]) -> Steps[list[Any]]:
        """Every operation of ours can be repeated."""
        for attempt in range(_ATTEMPTS - 1):
            try:
                return (yield from within(self.timeout, _batch, _abatch, self.store, ops))
            except Exception as error:
                if not _passes(error):
                    raise
            yield from call(time.sleep, asyncio.sleep, 0.001 * 2**attempt)
        return (yield from within(self.timeout, _batch, _abatch, self.store, ops))


def _passes(error: Exception) -> bool:
    """Another process holds the file or the rows, a thread is growing an InMemoryStore, or Postgres restarted."""
    if isinstance(error, sqlite3.OperationalError | RuntimeError):
        return "is locked" in str(error) or "during iteration" in str(error)
    lost = type(error).__module__.startswith("psycopg") and type(error).__name__ in _LOST_CONNECTION
    return lost or getattr(error, "sqlstate", None) in _POSTGRES_CONFLICTS


def _batch(store: BaseStore, ops: Sequence[Op]) -> list[Any]:
    if isinstance(store, AsyncBatchedBaseStore) and _in_event_loop():
        try:
            store.get((ROOT,), "probe")  # raises on the store's own loop, where `batch` would hang
        except asyncio.InvalidStateError:
            raise UsageError(
                f"{type(store).__name__} takes no sync calls on its own event loop: "
                "use the async twin (awrite, arecall, ainvoke)."
            ) from None
    return _rolled_back_on_failure(store, ops)


def _rolled_back_on_failure(store: Any, ops: Sequence[Op]) -> list[Any]:
    try:
        return list(store.batch(ops))
    except sqlite3.OperationalError:
        # When its COMMIT fails, SqliteStore stays in the transaction and fails every later call.
        if isinstance(getattr(store, "conn", None), sqlite3.Connection):
            with store.lock:
                store.conn.rollback()
        raise


async def _abatch(store: BaseStore, ops: Sequence[Op]) -> list[Any]:
    with contextlib.suppress(NotImplementedError):  # SqliteStore is sync only
        if isinstance(store, AsyncBatchedBaseStore):
            # Cancelled mid-batch, AsyncSqliteStore stays in its transaction and fails every later call.
            return await asyncio.shield(store.abatch(ops))
        return await store.abatch(ops)
    return await asyncio.to_thread(_rolled_back_on_failure, store, ops)


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
