"""Writers that race: threads, tasks, processes, and one call cutting into another at every store call."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from langgraph.store.sqlite import AsyncSqliteStore
from stores import *  # noqa: F403
from stores import Backend, Tapped, WordEmbeddings, said, texts

from memgraph import Memory, NotFoundError
from memgraph.storage.stores import open_store

NOW = datetime.now(UTC)


@pytest.mark.parametrize("style", ["threads", "tasks"])
@pytest.mark.parametrize("distinct_ids", [16, 1])
def test_16_parallel_writes_make_one_record(backend, style, distinct_ids):
    memories = [Memory(store=backend.store, embeddings=None) for _ in range(3)]
    jobs = [(memories[i % 3], said("I'm left-handed", f"m{i % distinct_ids}")) for i in range(16)]

    async def gathered():
        await asyncio.gather(*(memory.awrite("ana", message) for memory, message in jobs))

    if style == "threads":
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda job: job[0].write("ana", job[1]), jobs))
    else:
        (backend.wait if backend.loop else asyncio.run)(gathered())
    for memory in [*memories, backend.memory()]:
        assert [record.count for record in memory.list("ana")] == [distinct_ids]


WORKER = """
import sys
from memgraph import Memory
from memgraph.storage.stores import open_store

with open_store(sys.argv[1]) as store:
    memory = Memory(store=store, embeddings=None)
    memory.write("warm-up", "I'm left-handed")
    print("ready", flush=True)
    input()
    for i in range(15):
        memory.write("ana", [{"role": "user", "content": "I'm left-handed", "id": f"{sys.argv[2]}-{i}"}])
    print("written", flush=True)
    input()
    print([record.count for record in memory.list("ana") if "left" in record.text], flush=True)
"""


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_3_processes_of_15_mentions_read_as_45(kind, request, tmp_path):
    location = request.getfixturevalue("postgres_url") if kind == "postgres" else str(tmp_path / "store.db")
    with open_store(location) as store, ExitStack() as stack:
        warm = Memory(store=store, embeddings=None)
        warm.remember("ana", ["Keeps bees"])
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        workers = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", WORKER, location, name], **pipes))
            for name in "abc"
        ]
        for stage in ("ready\n", "written\n"):
            assert [worker.stdout.readline() for worker in workers] == [stage] * 3
            for worker in workers:
                print(file=worker.stdin, flush=True)
        assert [worker.stdout.readline() for worker in workers] == ["[45]\n"] * 3
        assert [record.count for record in warm.list("ana")] == [1, 45]


def interleavings(backend, prepare, first, second, **options):
    """Run `second` whole, just before each store call of `first` in turn. Yields the user and their memories."""
    tap = Tapped(backend.store)
    one, other, warm = (backend.memory(store, **options) for store in (tap, None, None))
    for number in count():
        user = f"u{number}"
        prepared = prepare(other, user)
        warm.list(user)
        tap.arm(number, "before", lambda user=user, prepared=prepared: second(other, user, prepared))
        first(one, user, prepared)
        tap.disarm()
        if not tap.fired:
            other.erase(user)  # this round had no rival
            assert number > 1
            return
        cold = backend.memory(**options).list(user)
        for memory in (one, other, warm):
            assert [(r.id, r.text, r.count) for r in memory.list(user)] == [(r.id, r.text, r.count) for r in cold]
        yield user, cold


def nothing(memory, user):
    return None


def writes(text, message_id, days_ago=0):
    return lambda memory, user, *_: memory.write(user, said(text, message_id), at=NOW - timedelta(days_ago))


def tartu(memory, user):
    return writes("I live in Tartu", "old", 9)(memory, user).decisions[0].memory_id


def erases(memory, user, _):
    memory.erase(user)


def forgets(memory, user, memory_id):
    assert memory.forget(user, memory_id)


def test_racing_paraphrases_become_one_record(backend):
    race = writes("I'm allergic to peanuts", "1"), writes("I am allergic to peanuts", "2")
    for _, records in interleavings(backend, nothing, *race):
        assert [record.count for record in records] == [2]


@pytest.mark.parametrize(("prepare", "flip"), [(nothing, 1), (tartu, -1)])
def test_racing_corrections_settle_on_the_later_said(backend, prepare, flip):
    race = [writes("I live in Ghent", "1", 1), writes("I live in Porto", "2", 2)][::flip]
    for _, records in interleavings(backend, prepare, *race):
        assert len(records) == 1
        assert "Ghent" in records[0].text


def test_racing_changes_to_different_fields_both_hold(backend):
    def changes(**change):
        return lambda memory, user, memory_id: memory.update(user, memory_id, **change)

    for _, [record] in interleavings(backend, tartu, changes(pinned=True), changes(importance=2)):
        assert (record.pinned, record.importance) == (True, 2)


def recalls(memory, user, _):
    memory.recall(user, "Tartu")


def pins(memory, user, memory_id):
    with suppress(NotFoundError):
        memory.update(user, memory_id, pinned=True)


def reindexes(memory, user, _):
    memory.reindex(user)


@pytest.mark.parametrize("flip", [1, -1])
@pytest.mark.parametrize("delete", [erases, forgets])
@pytest.mark.parametrize("rival", [recalls, pins, reindexes])
def test_a_deletion_racing_upkeep_never_restores_older_text(store, delete, rival, flip):
    check_deletion(Backend(store), delete, rival, flip)


@pytest.mark.parametrize(
    ("delete", "rival", "flip"),
    [
        (erases, writes("I live in Ghent", "new"), 1),
        (erases, recalls, 1),
        (erases, writes("I live in Ghent", "new"), -1),
        (forgets, writes("I live in Ghent", "new"), 1),
    ],
)
def test_a_deletion_racing_a_write_or_a_hit_never_restores_older_text(backend, delete, rival, flip):
    check_deletion(backend, delete, rival, flip)


def check_deletion(backend, delete, rival, flip):
    def prepare(_, user):
        return tartu(backend.memory(), user)

    for user, _ in interleavings(backend, prepare, *[rival, delete][::flip], embeddings=WordEmbeddings()):
        rows = backend.drive(backend.store).search(("memgraph", "default", user), limit=1000)
        assert "Tartu" not in str([row.value for row in rows]), user


def test_a_summary_written_while_a_part_is_forgotten_goes_too(backend):
    def prepare(memory, user):
        return memory.remember(user, ["Keeps bees for honey", "Keeps bees on the roof"]).decisions[0].memory_id

    for _, records in interleavings(backend, prepare, lambda memory, user, _: memory.consolidate(user), forgets):
        assert texts(records) == ["Keeps bees on the roof"]
        assert "honey" not in backend.dump()


def test_a_sweep_spares_what_is_said_again_meanwhile(backend):
    def sweeps(memory, user, _):
        memory.sweep(user)

    for _, records in interleavings(backend, tartu, sweeps, writes("I live in Tartu", "new"), ttl_days=5):
        assert [record.sources[-1].message_id for record in records] == ["new"]


def test_a_sweep_spares_what_is_given_again_meanwhile(backend):
    def gives(days_ago):
        return lambda memory, user, *_: memory.remember(user, ["Keeps bees"], at=NOW - timedelta(days_ago))

    for _, records in interleavings(
        backend, gives(9), lambda memory, user, _: memory.sweep(user), gives(0), ttl_days=5
    ):
        assert texts(records) == ["Keeps bees"]


async def test_a_cancelled_call_leaves_the_store_usable(tmp_path):
    async with AsyncSqliteStore.from_conn_string(str(tmp_path / "store.db")) as store:
        await store.setup()
        memory, execute = Memory(store=store, embeddings=None), store.conn.execute
        call = asyncio.create_task(memory.aremember("ana", ["Keeps bees"]))

        async def cancel_in_transaction(statement):
            cursor = await execute(statement)
            call.cancel()
            await asyncio.sleep(0)
            return cursor

        store.conn.execute = cancel_in_transaction
        with pytest.raises(asyncio.CancelledError):
            await call
        store.conn.execute = execute
        await memory.aremember("ana", ["Plays the oboe"])
        assert texts(await memory.alist("ana")) == ["Plays the oboe"]
