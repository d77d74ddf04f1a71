"""Run a test on every kind of store: `from stores import *`, then ask for the `backend` fixture."""

import asyncio
import json
import os
import threading
import uuid
import zlib
from contextlib import ExitStack, contextmanager

import pytest
from langchain_core.embeddings import Embeddings
from langgraph.store.base import BaseStore, SearchOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore

from memgraph import Memory, Policy

__all__ = ["backend", "postgres_schema", "postgres_url"]
KINDS = ["memory", "sqlite", "async-sqlite", "postgres", "async-postgres"]
KINDS += ["mongodb"] * bool(os.environ.get("MEMGRAPH_TEST_MONGODB"))


@pytest.fixture(scope="session")
def postgres_schema():
    """The URL of a schema of our own, so that nothing else in the database is touched."""
    url = os.environ.get("MEMGRAPH_TEST_POSTGRES")
    if not url:
        pytest.skip("no Postgres server: set MEMGRAPH_TEST_POSTGRES to its URL")
    import psycopg

    schema = f"memgraph_test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        yield f"{url}{'&' if '?' in url else '?'}options=-csearch_path%3D{schema}"
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def postgres_url(postgres_schema):
    """An empty Postgres store."""
    from langgraph.store.postgres import PostgresStore

    with PostgresStore.from_conn_string(postgres_schema) as store:
        store.setup()
        store.conn.execute("DELETE FROM store")
    return postgres_schema


@pytest.fixture(params=KINDS)
def backend(request, tmp_path):
    kind, pool = request.param, {"min_size": 1, "max_size": 4}
    with ExitStack() as stack:
        loop = stack.enter_context(_running_loop()) if kind.startswith("async") else None
        if kind == "memory":
            yield Backend(InMemoryStore())
            return
        if kind == "mongodb":
            from langgraph.store.mongodb import MongoDBStore

            url, name = os.environ["MEMGRAPH_TEST_MONGODB"], f"memgraph_test_{uuid.uuid4().hex}"
            yield Backend(store := stack.enter_context(MongoDBStore.from_conn_string(url, name)))
            store.collection.database.client.drop_database(name)
            return
        if kind.endswith("sqlite"):
            location = str(tmp_path / "store.db")
            opening = (AsyncSqliteStore if loop else SqliteStore).from_conn_string(location)
        else:
            location = request.getfixturevalue("postgres_url")
            from langgraph.store.postgres import AsyncPostgresStore, PostgresStore

            opening = (AsyncPostgresStore if loop else PostgresStore).from_conn_string(location, pool_config=pool)
        opened = Backend(None, loop, location)
        if loop:
            opened.store = opened.wait(opening.__aenter__())
            stack.callback(lambda: opened.wait(opening.__aexit__(None, None, None)))
        else:
            opened.store = stack.enter_context(opening)
        if kind.endswith("sqlite"):  # no test cuts the power, so none waits for the disk
            opened.wait(opened.store.conn.execute("PRAGMA synchronous = OFF"))
            opened.wait(opened.store.setup())
        yield opened


@contextmanager
def _running_loop():
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    async def wind_down():
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    yield loop
    asyncio.run_coroutine_threadsafe(wind_down(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


class Backend:
    """A store, and the loop that it lives on if it is async."""

    def __init__(self, store, loop=None, location=None):
        self.store, self.loop, self.location = store, loop, location

    def wait(self, outcome):
        async def awaited():
            return await outcome

        return asyncio.run_coroutine_threadsafe(awaited(), self.loop).result(60) if self.loop else outcome

    def memory(self, store=None, embeddings=None, **policy):
        """A new Memory: its cache is its own, as another process's would be."""
        return self.drive(Memory(store=store or self.store, embeddings=embeddings, policy=Policy(**policy)))

    def drive(self, target):
        """On an async store, every method call goes to its async twin."""
        return _Twins(target, self) if self.loop else target

    def rows(self, shelf=None):
        [found] = self.drive(self.store).batch([SearchOp(("memgraph",), limit=10**6)])
        return [row for row in found if shelf in (None, row.namespace[-1])]

    def dump(self):
        return json.dumps([(row.namespace, row.key, row.value) for row in self.rows()], ensure_ascii=False)


class _Twins:
    def __init__(self, target, backend):
        self.target, self._backend = target, backend

    def __getattr__(self, name):
        return lambda *args, **options: self._backend.wait(getattr(self.target, f"a{name}")(*args, **options))


class Tapped(BaseStore):
    """Counts the calls to a real store, and can run an action just before or after one of them."""

    def __init__(self, store):
        self.store, self.calls, self.fired, self._plan = store, [], False, {}

    def arm(self, number, moment, action):
        self.calls, self.fired, self._plan = [], False, {(number, moment): action}

    def disarm(self):
        self._plan = {}

    def _reach(self, moment):
        if action := self._plan.pop((len(self.calls) - 1, moment), None):
            self.fired, self.tapped = True, self.calls[-1]
            action()

    def batch(self, ops):
        self.calls.append(ops := list(ops))
        self._reach("before")
        results = self.store.batch(ops)
        self._reach("after")
        return results

    async def abatch(self, ops):
        self.calls.append(ops := list(ops))
        if self._plan:
            await asyncio.to_thread(self._reach, "before")
        results = await self.store.abatch(ops)
        if self._plan:
            await asyncio.to_thread(self._reach, "after")
        return results


class WordEmbeddings(Embeddings):
    """Hashes words into a small vector. It fails on any text that holds `failing`."""

    def __init__(self, size=32):
        self.size, self.failing, self.embedded = size, None, []

    def embed_query(self, text):
        if self.failing and self.failing in text:
            raise ConnectionError(f"cannot embed {text}")
        vector = [0.0] * self.size
        for word in text.lower().split():
            vector[zlib.crc32(word.encode()) % self.size] += 1
        return vector

    def embed_documents(self, texts):
        self.embedded += texts
        return [self.embed_query(text) for text in texts]


def said(text, message_id):
    return [{"role": "user", "content": text, "id": message_id}]


def texts(records):
    return [record.text for record in records]
