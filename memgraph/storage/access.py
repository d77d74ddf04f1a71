"""Send a batch to any LangGraph store, around the ways in which the stores differ."""

import asyncio
import contextlib
import sqlite3
import time
from collections.abc import Sequence
from typing import Any

from langgraph.store.base import BaseStore, Op
from langgraph.store.base.batch import AsyncBatchedBaseStore

from memgraph.errors import UsageError
from memgraph.steps import Steps, call
from memgraph.storage.format import ROOT

# Below what SQLite and Postgres take in one statement.
BATCH = 2_000
# Offset paging loses rows on Postgres, so a listing is one search.
EVERYTHING = 2**31 - 1
_ATTEMPTS = 12
_POSTGRES_CONFLICTS = ("40001", "40P01")


def send(store: BaseStore, ops: Sequence[Op]) -> Steps[list[Any]]:
    results: list[Any] = []
    for start in range(0, len(ops), BATCH):
        for attempt in range(_ATTEMPTS):
            try:
                results += yield from call(_batch, _abatch, store, ops[start : start + BATCH])
                break
            except Exception as error:
                if not _passes(error) or attempt == _ATTEMPTS - 1:
                    raise
                yield from call(time.sleep, asyncio.sleep, 0.001 * 2**attempt)
    return results


def _passes(error: Exception) -> bool:
    """Another process holds the SQLite file or the Postgres rows, or another thread is growing an InMemoryStore."""
    if isinstance(error, sqlite3.OperationalError | RuntimeError):
        return "is locked" in str(error) or "during iteration" in str(error)
    return getattr(error, "sqlstate", None) in _POSTGRES_CONFLICTS


def _batch(store: BaseStore, ops: Sequence[Op]) -> list[Any]:
    if isinstance(store, AsyncBatchedBaseStore) and _in_event_loop():
        try:
            store.get((ROOT,), "probe")  # raises on the store's own loop, where `batch` would hang
        except asyncio.InvalidStateError:
            raise UsageError(
                f"{type(store).__name__} takes no sync calls on its own event loop: "
                "use the async twin (awrite, arecall, ainvoke)."
            ) from None
    return store.batch(ops)


async def _abatch(store: BaseStore, ops: Sequence[Op]) -> list[Any]:
    with contextlib.suppress(NotImplementedError):  # SqliteStore is sync only
        if isinstance(store, AsyncBatchedBaseStore):
            # Cancelled mid-batch, AsyncSqliteStore stays in its transaction and fails every later call.
            return await asyncio.shield(store.abatch(ops))
        return await store.abatch(ops)
    return await asyncio.to_thread(store.batch, ops)


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
