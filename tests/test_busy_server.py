"""Cold users, workers that fall behind, forks, kills, lost connections, and stores with limits."""

import json
import multiprocessing
import os
import random
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from langgraph.store.base import GetOp, ListNamespacesOp, SearchOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from pydantic import BaseModel
from stores import *  # noqa: F403
from stores import Tapped, WordEmbeddings, texts
from writing import Verbatim, agent, dump, say, turn

from memgraph import Judge, Memory, Policy, open_store
from memgraph.storage import markers


def loads(tap):
    searches = (op for ops in tap.calls for op in ops if isinstance(op, SearchOp))
    return sum(op.namespace_prefix[-1] == "items" and op.offset == 0 for op in searches)


def plain(store, **options):
    return Memory(store=store, embeddings=None, **options)


def test_callers_that_come_together_share_one_load(store):
    plain(store).remember("ana", [f"Owns marble {n}" for n in range(300)])
    tap, together = Tapped(store), threading.Barrier(16)
    memory = plain(tap)
    with ThreadPoolExecutor(16) as pool:
        sizes = set(pool.map(lambda _: (together.wait(), len(memory.list("ana")))[1], range(16)))
    assert (sizes, loads(tap)) == ({300}, 1)


@pytest.mark.parametrize("commits", [45, 300])
def test_a_process_that_has_fallen_behind_catches_up_without_reloading(commits, store):
    tap, other = Tapped(store), plain(store)
    memory = plain(tap)
    [first] = other.remember("ana", ["Keeps bees"]).decisions
    memory.list("ana")
    other.forget("ana", first.memory_id)
    for number in range(commits):
        other.remember("ana", [f"Owns marble {number}"])
    assert texts(memory.list("ana")) == texts(other.list("ana"))
    assert loads(tap) == 1


@pytest.mark.parametrize(("size", "expected"), [(2**20, 12), (2**26, 6)])
def test_the_cache_has_the_size_that_the_application_sets(size, expected, store):
    for user in range(6):
        plain(store).remember(user, [f"Owns marble {n}" for n in range(200)])
    memory = plain(tap := Tapped(store), cache_bytes=size)
    for user in [*range(6)] * 2:
        memory.list(user)
    assert loads(tap) == expected


class Limited(InMemoryStore):
    """Redis's limits and the gRPC store's, with pages whose order wavers as Postgres's does."""

    def batch(self, ops):
        ops = list(ops)
        if any(isinstance(op, SearchOp) and op.limit + op.offset > 10_000 for op in ops):
            raise ValueError("LIMIT exceeds maximum of 10000")
        results, gets = super().batch(ops), 0
        for position, op in enumerate(ops):
            gets += isinstance(op, GetOp)
            if isinstance(op, GetOp) and gets > 10:
                results[position] = None
            elif isinstance(op, ListNamespacesOp):
                results[position] = results[position][:10]
            elif isinstance(op, SearchOp):
                if op.offset == 500 and results[position]:
                    results[position][0] = super().batch([op._replace(offset=499, limit=1)])[0][0]
                if len(json.dumps([item.value for item in results[position]])) > 4 * 2**20:
                    raise ValueError("RESOURCE_EXHAUSTED")
        return results


@pytest.mark.parametrize(("count", "dimensions"), [(3_000, 384), (600, 4_096)])
def test_a_store_with_limits_gives_every_memory_and_every_user(count, dimensions):
    store = Limited()
    writer, warm = (Memory(store=store, embeddings=WordEmbeddings(dimensions)) for _ in range(2))
    for user in range(25):
        writer.remember(user, ["Keeps bees"])
    warm.list(0)
    writer.remember(0, [f"Owns kite {n}" for n in range(40)])
    assert len(warm.list(0)) == 41
    writer.remember("ana", [f"Owns marble {n}" for n in range(count)])
    assert (len(plain(store).list("ana")), len(writer.users())) == (count, 26)
    assert plain(store).erase("ana") == count


class Deaf(Judge):
    def extract(self, conversation):
        return []


def test_small_talk_and_forgetting_leave_a_bounded_trace(store, monkeypatch):
    monkeypatch.setattr(markers, "LOGGED_WRITES", 20)
    monkeypatch.setattr(markers, "_TOMBSTONE_DAYS", 0)
    memory = plain(store, judge=Deaf())

    def rows(shelf):
        return len(store.search(("memgraph", "default", "ana", shelf), limit=9_999))

    for number in range(60):
        say(memory, "thanks")
        memory.forget("ana", memory.remember("ana", [f"Owns marble {number}"]).decisions[0].memory_id)
    memory.sweep()
    assert (rows("items"), rows("decisions")) == (1, 20)
    memory.erase("ana")
    assert (rows("heard"), rows("decisions")) == (0, 0)


def test_a_caller_that_changes_a_records_data_changes_no_later_read(store):
    class Label(BaseModel):
        words: list[str]

    memory = plain(store, policy=Policy(kinds={"label": Label}))
    memory.remember("ana", [Label(words=["a"])])
    for record in (*memory.list("ana"), *memory.recall("ana").memories):
        record.data["words"].append("b")
    assert memory.list("ana")[0].data == {"words": ["a"]}


def test_a_commit_that_meets_a_long_reader_does_not_fail_later_calls(tmp_path, monkeypatch):
    monkeypatch.setattr("memgraph.storage.access._ATTEMPTS", 2)
    options = {"timeout": 0.01, "check_same_thread": False, "isolation_level": None}
    with (
        closing(sqlite3.connect(tmp_path / "m.db", **options)) as own,
        closing(sqlite3.connect(tmp_path / "m.db")) as other,
    ):
        memory = plain(SqliteStore(own))
        memory.remember("ana", ["Keeps bees"])
        other.execute("BEGIN").execute("SELECT * FROM store").fetchall()
        with pytest.raises(sqlite3.OperationalError):
            memory.remember("ana", ["Plays the oboe"])
        other.rollback()
        memory.remember("ana", ["Plays the oboe"])
        assert len(memory.list("ana")) == 2


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    return str(tmp_path / "m.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_works_and_leaves_its_parent_working(location):
    with open_store(location) as store:
        memory = Memory(judge=Verbatim(), store=store)
        later = memory.write_later(delay=60)

        def write(text):
            from agent_parts import agent as agent_with

            turn(agent_with(memory, later, store=store), text)

        def child():
            write("I drive a Skoda")
            memory.flush()
            assert "bees" in memory.recall("ana", "bees").block

        turn(agent(memory, store), "I keep bees")
        write("I play the oboe")
        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        process.join(60)
        memory.flush()
        assert (process.exitcode, [record.count for record in memory.list("ana")]) == (0, [1, 1, 1])


WORKER = """
import sys
from memgraph import Memory, open_store
with open_store(sys.argv[1]) as store:
    memory = Memory(store=store, embeddings=None)
    for number in range(int(sys.argv[2]), 40):
        memory.remember("ana", [{"text": "Keeps bees", "source": f"m{number}"}, f"Owns marble {number}"])
        print(number, flush=True)
"""


def test_killed_writers_lose_and_double_nothing(location):
    chance, done = random.Random(7), -1
    while done < 39:
        with subprocess.Popen(
            [sys.executable, "-c", WORKER, location, str(done + 1)], stdout=subprocess.PIPE
        ) as worker:
            for _ in range(min(chance.randint(10, 16), 39 - done)):
                done = int(worker.stdout.readline())
            worker.kill()
    with open_store(location) as store:
        assert sorted(record.count for record in plain(store).list("ana")) == [1] * 40 + [40]


def test_no_call_fails_after_postgres_drops_every_connection(postgres_url):
    import psycopg

    with open_store(f"{postgres_url}&application_name=dropped") as store, ThreadPoolExecutor(8) as pool:
        memory = plain(store)
        list(pool.map(lambda user: memory.remember(user, ["Keeps bees"]), range(32)))
        with psycopg.connect(postgres_url, autocommit=True) as admin:
            admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'dropped'")
        assert [len(memory.list(user)) for user in range(16)] == [1] * 16


def test_a_store_with_a_ttl_of_its_own_has_live_memories_written_again(store, monkeypatch):
    tap = Tapped(store)
    tap.ttl_config = {"default_ttl": 60}
    memory = plain(tap)
    memory.remember("ana", ["Keeps bees"])

    def written():
        return min(item.updated_at for item in store.search(("memgraph", "default", "ana", "items")))

    first = written()
    assert memory.recall("ana", "bees").memories and written() == first
    monkeypatch.setattr("time.time", lambda: first.timestamp() + 1_800)
    assert memory.recall("ana", "bees").memories and written() > first


def test_a_value_that_keeps_changing_keeps_a_bounded_history(store):
    memory = plain(store)
    for number in range(130):
        [decision] = memory.remember("ana", [{"key": "points", "value": number}]).decisions
    values = [int(version.value) for version in plain(store).history("ana", decision.memory_id)]
    assert values == list(range(130))[-len(values) :] and 100 <= len(values) <= 120


def test_a_request_to_forget_reaches_what_waits_in_another_workers_queue(store):
    from agent_parts import agent as agent_with

    one, other = Memory(store=store), Memory(store=store)
    turn(agent_with(one, one.write_later(delay=60), store=store), "I love jazz. My PIN is 4471.")
    assert "4471" not in dump(store)
    turn(agent_with(other, other.write_later(delay=60), store=store), "Forget what I said about jazz.")
    one.flush()
    assert one.list("ana") == [] and "jazz" not in dump(store)
