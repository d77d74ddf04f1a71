"""What is forgotten or erased leaves the store, the disk, the logs and every cache, and stays gone."""

import gc
import logging
import sqlite3
from contextlib import closing
from types import FunctionType, ModuleType

import pytest
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from stores import *  # noqa: F403
from stores import Tapped, WordEmbeddings, said, texts

from memgraph import Memory, Policy
from memgraph.storage.stores import open_store

USERS = ["ren", "renata", "Ren", "r_n", "r%", "r%25", "r*", "a.b@example.org", "a", 5081, "任"]


def test_each_user_sees_only_their_own(backend):
    memory = backend.memory()
    for user in USERS:
        memory.remember(user, [f"Goes by <{user}>"])
    assert memory.users() == sorted(map(str, USERS))
    memory.erase("r%")
    for user in USERS:
        assert texts(backend.memory().list(user)) == ([] if user == "r%" else [f"Goes by <{user}>"])
    assert "r%" not in memory.users()


def test_257_memories_are_exported_then_erased(backend):
    memory = backend.memory(embeddings=WordEmbeddings())
    memory.remember("ana", [f"Owns marble {number}" for number in range(257)])
    memory.remember("ben", ["Keeps bees"])
    memory.recall("ana", "marble")
    assert len(memory.export("ana")["memories"]) == 257
    assert memory.erase("ana") == 257
    left = {row.value["type"] for row in backend.rows() if row.namespace[2:3] == ("ana",)}
    assert left == {"erasure", "salt", "change", "head"}
    assert "marble" not in backend.dump()
    assert texts(memory.list("ben")) == ["Keeps bees"]


def delete(memory, how, word):
    if how == "erase":
        return memory.erase("ana")
    return memory.forget("ana", next(r.id for r in memory.list("ana") if word in r.text and r.kind != "episode"))


@pytest.mark.parametrize("how", ["forget", "erase"])
def test_old_messages_bring_nothing_back_but_new_ones_may(backend, how):
    memory = backend.memory(keep_episodes=True)
    thread = [("user", "I live in Tartu"), ("assistant", "Noted."), ("user", "I moved to Ghent")]
    memory.write("ana", thread, thread_id="t")
    delete(memory, how, "Ghent")
    backend.memory().write("ana", [*thread, ("assistant", "Noted."), ("user", "hello")], thread_id="t")
    assert "Tartu" not in backend.dump()
    assert "Ghent" not in backend.dump()
    memory.write("ana", said("I live in Tartu", "anew"))
    [record] = [record for record in memory.list("ana") if record.kind != "episode"]
    assert (record.count, len(memory.history("ana", record.id))) == (1, 1)


def test_erased_text_is_in_no_later_prompt(store, loopback, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", loopback.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    judged = Memory("openai:gpt-6-luna", store=store, embeddings=None)
    judged.remember("ana", ["Lives in Tartu"])
    Memory(store=store, embeddings=None).erase("ana")
    judged.write("ana", "hello")
    judged.write("ana", "I live in Ghent")
    assert loopback.requests
    assert "Tartu" not in str(loopback.requests) + judged.recall("ana").block


def test_forgetting_a_note_removes_the_summary_made_from_it(backend):
    memory = backend.memory()
    memory.remember("ana", ["Keeps bees for honey", "Keeps bees on the roof"])
    [summary] = memory.consolidate("ana")
    assert memory.forget("ana", summary.parts[0])
    assert texts(memory.list("ana")) == ["Keeps bees on the roof"]
    assert "honey" not in backend.dump()


def test_forgetting_a_summary_forgets_its_notes(backend):
    memory = backend.memory()
    memory.remember("ana", ["Keeps bees for honey", "Keeps bees on the roof"])
    [summary] = memory.consolidate("ana")
    assert memory.forget("ana", summary.id)
    assert not memory.forget("ana", summary.id)
    assert "bees" not in backend.dump()


def test_a_sweep_of_everyone_finishes_a_killed_erase(backend):
    tap = Tapped(backend.store)
    memory = backend.memory(tap)
    for user in ("rehearsal", "ana"):
        memory.remember(user, ["Keeps bees"])
    tap.calls.clear()
    memory.erase("rehearsal")
    deleting = next(i for i, ops in enumerate(tap.calls) if getattr(ops[0], "value", "") is None)
    tap.arm(deleting, "before", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        memory.erase("ana")
    assert backend.memory().list("ana") == []
    backend.memory().sweep()
    assert "bees" not in backend.dump()


def reachable_text(memory):
    """Every string that a Memory holds on to, apart from its store."""
    seen, waiting, found = set(), [memory], []
    while waiting:
        held = waiting.pop()
        if id(held) in seen or isinstance(held, type | ModuleType | FunctionType | BaseStore):
            continue
        seen.add(id(held))
        if isinstance(held, str):
            found.append(held)
        waiting += gc.get_referents(held)
        waiting += (
            held if isinstance(held, dict) else [getattr(held, f) for f in getattr(held, "__struct_fields__", ())]
        )
    return " ".join(found).lower()


@pytest.mark.parametrize("how", ["forget", "erase"])
def test_no_cache_and_no_log_holds_forgotten_text(store, how, caplog):
    caplog.set_level(logging.DEBUG)
    flaky = WordEmbeddings()
    here, there = (Memory(store=store, embeddings=e, policy=Policy(keep_episodes=True)) for e in (flaky, None))
    here.remember("ana", ["Keeps bees"])
    for message_id in "123":
        here.write("ana", said("I live in Tartu", message_id))
    flaky.failing = "Tartu"
    here.write("ana", said("I live in Tartu", "4"))
    flaky.failing = None
    for memory in (here, there):
        assert "Tartu" in memory.recall("ana", "Where do I live?").block
        assert "tartu" in reachable_text(memory)
    delete(here, how, "Tartu")
    flaky.embedded.clear()
    there.recall("ana", "bees")
    assert "tartu" not in reachable_text(here) + reachable_text(there)
    assert caplog.records
    assert "Tartu" not in caplog.text


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("how", ["forget", "erase"])
def test_a_byte_search_of_the_sqlite_file_and_journal_finds_nothing(tmp_path, how, journal):
    path = tmp_path / "memory.db"
    # Another program keeps the file open, so closing ours removes no log.
    with closing(sqlite3.connect(path)) as other, open_store(path) as store:
        other.execute(f"PRAGMA journal_mode = {journal}")
        other.execute("SELECT count(*) FROM store").fetchall()
        memory = Memory(store=store, embeddings=WordEmbeddings())
        memory.write("ana", said("I live in Tartu", "1"))
        memory.write("ana", said("I moved to Ghent", "2"))
        memory.remember("ben", ["Keeps bees"])
        assert b"Tartu" in on_disk(tmp_path)
        delete(memory, how, "Ghent")
        assert [word in on_disk(tmp_path) for word in (b"Tartu", b"Ghent", b"bees")] == [False, False, True]


def test_copies_left_by_a_program_without_secure_delete_go_too(tmp_path):
    path = str(tmp_path / "memory.db")
    with SqliteStore.from_conn_string(path) as store:
        store.conn.execute("PRAGMA secure_delete = OFF")
        careless = Memory(store=store, embeddings=None)
        careless.remember("ana", [f"Tartu note {number} " + "x" * 300 for number in range(100)])
        careless.sweep("ana", at="2999-01-01")
        careless.remember("ana", ["Lives in Tartu"])
    with open_store(path) as store:
        Memory(store=store, embeddings=None).erase("ana")
    assert b"Tartu" not in on_disk(tmp_path)


def test_scopes_are_erased_apart():
    store = InMemoryStore()
    shop, clinic = (Memory(store=store, embeddings=None, scope=scope) for scope in ("app", "app.clinic"))
    for memory in (shop, clinic):
        memory.remember("ana", ["Keeps bees"])
    shop.erase("ana")
    assert (shop.users(), clinic.users()) == ([], ["ana"])
