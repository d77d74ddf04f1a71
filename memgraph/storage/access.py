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


def send(store: BaseStore, ops: Sequence[Op]) -> Steps[list[Any]]:
    results: list[Any] = []
    for start in range(0, len(ops), BATCH):
        for attempt in range(_ATTEMPTS):
            try:
                results += yield from call(_batch, _abatch, store, ops[start : start + BATCH])
                break
            except (sqlite3.OperationalError, RuntimeError) as error:
                # Another process holds the SQLite file, or another thread is growing an InMemoryStore.
                passing = "is locked" in str(error) or "during iteration" in str(error)
                if not passing or attempt == _ATTEMPTS - 1:
                    raise
                yield from call(time.sleep, asyncio.sleep, 0.001 * 2**attempt)
    return results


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
        return await store.abatch(ops)
    return await asyncio.to_thread(store.batch, ops)


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
