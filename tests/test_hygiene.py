"""Expiry, capacity, idle eviction and hits."""

from datetime import UTC, datetime, timedelta

from langgraph.store.base import PutOp
from stores import *  # noqa: F403
from stores import Tapped, said, texts

from memgraph import Memory, Policy


def day(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(number)


def test_expiry_is_per_kind_and_per_memory_and_spares_the_pinned(backend):
    memory = backend.memory(ttl_days={"fact": 10, "preference": None})
    items = [
        "Rents a kayak",
        {"text": "Likes tea", "kind": "preference"},
        {"text": "Has a cast", "ttl_days": 2},
        {"text": "Holds a voucher", "expires_at": day(20)},
        {"text": "Is diabetic", "pinned": True, "ttl_days": 1},
    ]
    memory.remember("ana", items, at=day(0))
    assert [len(memory.list("ana", at=day(n))) for n in (1, 2, 10, 20, 9000)] == [5, 4, 3, 2, 2]
    assert "kayak" not in memory.recall("ana", "kayak", at=day(10)).block


def test_saying_it_again_refreshes_it(backend):
    memory = backend.memory(ttl_days=10)
    memory.write("ana", said("I live in Tartu", "1"), at=day(0))
    memory.write("ana", said("I live in Tartu", "2"), at=day(8))
    assert memory.sweep(at=day(17)) == []
    assert [record.expires_at for record in memory.list("ana", at=day(17))] == [day(18)]


def test_a_sweep_says_what_and_why_and_a_dry_run_writes_nothing(backend):
    memory = backend.memory(ttl_days=10)
    for user in ("ana", "ben"):
        memory.remember(user, [{"key": "boat", "value": "canoe"}, {"key": "boat", "value": "kayak"}], at=day(0))
        memory.remember(user, ["Keeps bees"], at=day(5))
    before = backend.dump()
    planned = memory.sweep(at=day(11), dry_run=True)
    assert [(r.memory.user, r.memory.text, r.reason) for r in planned] == [
        (user, "boat: kayak", "expired on 2024-01-11") for user in ("ana", "ben")
    ]
    assert backend.dump() == before
    assert memory.sweep("ana", at=day(11)) + memory.sweep(at=day(11)) == planned
    assert [word in backend.dump() for word in ("canoe", "kayak", "bees")] == [False, False, True]


def test_first_in_is_first_out_but_never_the_pinned(backend):
    memory = backend.memory(max_memories=3, eviction="fifo")
    memory.remember("ana", [{"text": "Is diabetic", "pinned": True}, "Rents a kayak", "Keeps bees"], at=day(0))
    decisions = memory.remember("ana", ["Plays the oboe"], at=day(1)).decisions
    assert [(d.action, d.text) for d in decisions] == [("created", "Plays the oboe"), ("forgotten", "Rents a kayak")]
    assert "kayak" not in backend.dump()


def test_the_lowest_decayed_value_is_evicted_and_a_hit_renews_it(backend):
    memory = backend.memory(max_memories=3, ttl_days=None)
    memory.remember("ana", ["Rents a kayak", "Keeps bees", {"text": "Is a nurse", "importance": 10}], at=day(0))
    memory.recall("ana", "kayak", at=day(100))
    backend.memory(max_memories=3, ttl_days=None).write("ana", "I live in Tartu", at=day(101))
    assert texts(memory.list("ana"))[:2] == ["Rents a kayak", "Is a nurse"]


def test_pinned_memories_may_pass_the_capacity(backend):
    memory = backend.memory(max_memories=1)
    memory.remember("ana", [{"text": text, "pinned": True} for text in ("Is diabetic", "Is deaf")])
    assert memory.sweep() == []
    assert len(memory.list("ana")) == 2


def test_a_bulk_import_fills_the_capacity_exactly(store):
    memory = Memory(store=store, embeddings=None, policy=Policy(max_memories=1000))
    memory.remember("ana", [f"Owns marble {number}" for number in range(1001)])
    assert len(memory.list("ana")) == 1000


def test_what_no_recall_hits_is_swept_by_any_process(backend):
    serving, sweeping = (backend.memory(idle_days=30, ttl_days=None) for _ in range(2))
    serving.remember("ana", ["Rents a kayak", "Keeps bees", "Plays the oboe"], at=day(0))
    serving.recall("ana", "kayak", at=day(20))
    serving.recall("ana", "bees", at=day(20))  # waits in the process
    serving.recall("ana", "oboe", at=day(20), dry_run=True)
    serving.sweep(dry_run=True, at=day(20))
    serving.write("ana", "hello")  # and goes out with the turn's marker
    [removal] = sweeping.sweep(at=day(31))
    assert (removal.memory.text, removal.reason) == ("Plays the oboe", "neither recalled nor mentioned for 30 days")
    assert len(sweeping.sweep(at=day(51))) == 2
    assert backend.rows("hits") == []


def test_hits_cost_one_write_in_many_recalls_and_leave_other_indexes_warm(backend):
    tap, other_tap = Tapped(backend.store), Tapped(backend.store)
    memory, other = backend.memory(tap), backend.memory(other_tap)
    memory.remember("ana", [f"Owns marble m{number}" for number in range(20)])
    other.list("ana")
    tap.calls.clear()
    other_tap.calls.clear()
    for number in range(20):
        assert memory.recall("ana", f"m{number}").memories
    assert sum(isinstance(ops[0], PutOp) for ops in tap.calls) == 1
    assert all(record.last_hit for record in memory.list("ana"))
    other.recall("ana", "marble", dry_run=True)
    assert [len(ops) for ops in other_tap.calls] == [1]
