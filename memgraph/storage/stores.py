"""Open the stores that the command line and the inspector take."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langgraph.store.base import BaseStore, Op, PutOp, Result

from memgraph.errors import NotFoundError, UsageError
from memgraph.forking import reset_after_fork

if TYPE_CHECKING:
    from langgraph.store.postgres import PostgresStore
    from langgraph.store.sqlite import SqliteStore

logger = logging.getLogger("memgraph")
_EMPTY_THE_LOG = "PRAGMA wal_checkpoint(TRUNCATE)"


@contextmanager
def open_store(location: str | os.PathLike[str]) -> Iterator[BaseStore]:
    """A ready store on a SQLite file, set up so that deleted text leaves the disk, or on a Postgres URL."""
    with connect(os.fspath(location), create=True) as store:
        yield store


class _Reconnection:
    """A connection cannot be shared with a forked child, so the child opens its own."""

    def __init__(self, store: Any, connect: Callable[[], object]) -> None:
        self._store, self._connect = store, connect
        self._inherited: list[object] = []  # closing one would end it for the parent too
        reset_after_fork(self)

    def reset(self) -> None:
        self._inherited.append(self._store.conn)
        self._store.conn, self._store.lock = self._connect(), threading.Lock()


def connect(location: str, *, create: bool) -> AbstractContextManager[BaseStore]:
    """Without `create`, a database that holds no store is refused and left as it is."""
    is_url = location.startswith(("postgres://", "postgresql://"))
    return (_postgres if is_url else _sqlite)(location, create)


@contextmanager
def _sqlite(location: str, create: bool) -> Iterator[BaseStore]:
    from langgraph.store.sqlite import SqliteStore

    class ScrubbingStore(SqliteStore):
        has_deleted = False

        def batch(self, ops: Iterable[Op]) -> list[Result]:
            ops = list(ops)
            results = super().batch(ops)
            if any(isinstance(op, PutOp) and op.value is None and op.namespace[-1] == "items" for op in ops):
                self.has_deleted = True
                with self.lock:  # a checkpointer puts the file in WAL mode, and the log keeps deleted text
                    self.conn.execute(_EMPTY_THE_LOG)
            return results

    if "://" in location:
        raise UsageError("A store is a SQLite file's path or a postgresql:// URL.")
    path = Path(location).expanduser()
    try:
        connection = _sqlite_connection(path)
        if not (create or connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'store_migrations'").fetchall()):
            connection.close()
            raise NotFoundError(f"{path} holds no store, and was left as it is: name a file that memgraph wrote to.")
        store = ScrubbingStore(connection)
        _set_up(store)
    except sqlite3.Error as error:
        raise UsageError(
            f"Cannot open {path} as a SQLite store ({error}): name a memgraph file, or a new one in a "
            "folder that exists."
        ) from None
    reconnection = _Reconnection(store, lambda: _sqlite_connection(path))
    try:
        yield store
    finally:
        del reconnection
        with closing(store.conn):
            if store.has_deleted:
                _scrub(store.conn)


def _sqlite_connection(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=60, check_same_thread=False, isolation_level=None)
    connection.execute("PRAGMA secure_delete = ON")
    return connection


def _scrub(connection: sqlite3.Connection) -> None:
    """Rewrite the file: secure_delete misses the copies left when rows moved, or by another program."""
    try:
        connection.execute("VACUUM")
        connection.execute(_EMPTY_THE_LOG)
    except sqlite3.OperationalError as error:
        logger.warning("Deleted text may remain in the file's free space until a VACUUM: %s", error)


@contextmanager
def _postgres(url: str, create: bool) -> Iterator[BaseStore]:
    try:
        import psycopg
        from langgraph.store.postgres import PostgresStore
        from psycopg.rows import dict_row
        from psycopg_pool import ConnectionPool
    except ImportError:
        raise UsageError('Postgres needs the "postgres" extra: pip install ".[postgres]"') from None
    try:
        with psycopg.connect(url, connect_timeout=10) as connection:  # a pool would retry in silence
            absent = connection.execute("SELECT 1 WHERE to_regclass('store_migrations') IS NULL").fetchall()
    except psycopg.OperationalError as error:
        raise UsageError(f"Cannot reach Postgres; check the URL and the server. {error}") from None
    except psycopg.Error:  # its message would repeat the password
        raise UsageError("That is no valid Postgres URL: use postgresql://user:password@host/db.") from None
    if absent and not create:
        raise NotFoundError("That database holds no store, and was left as it is: name one that memgraph wrote to.")
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}

    def new_pool() -> Any:
        return ConnectionPool(url, min_size=1, max_size=8, kwargs=options, open=True)

    store = PostgresStore(new_pool())
    reconnection = _Reconnection(store, new_pool)
    try:
        _set_up(store)
        yield store
    finally:
        del reconnection
        store.conn.close()


def _set_up(store: "SqliteStore | PostgresStore") -> None:
    # Processes that open a new database together race to migrate it; the loser tries again.
    for pause in (0.05, 0.2, 0.5):
        with suppress(Exception):
            return store.setup()
        time.sleep(pause)
    return store.setup()
