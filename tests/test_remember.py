"""remember, update, history and consolidate."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from langgraph.store.memory import InMemoryStore
from pydantic import BaseModel
from stores import *  # noqa: F403
from stores import WordEmbeddings, said, texts

from memgraph import LimitError, Memory, NotFoundError, Policy, UsageError

NOW = datetime.now(UTC)


@pytest.fixture
def memory(store):
    return Memory(store=store, embeddings=None)


def level(value, **more):
    return {"key": "membership", "value": value, **more}


def levels(memory):
    [record] = memory.list("ana")
    return [version.value for version in memory.history("ana", record.id)]


def actions(result):
    return [decision.action for decision in result.decisions]


@pytest.mark.parametrize("at", [None, NOW])
def test_the_same_key_supersedes(backend, at):
    memory = backend.memory()
    given = [actions(memory.remember("ana", [level(value)], at=at)) for value in ("gold", "silver", "gold", "gold")]
    assert given == [["created"], ["superseded"], ["superseded"], ["reinforced"]]
    assert levels(memory) == ["gold", "silver", "gold"]
    [record] = memory.list("ana")
    assert (record.text, record.count) == ("membership: gold", 1)
    assert [version.status for version in memory.history("ana", record.id)] == ["superseded", "superseded", "live"]


@given(st.lists(st.tuples(st.sampled_from(["gold", "silver", "tin"]), st.integers(0, 3)), min_size=1), st.booleans())
@example([("gold", 0), ("silver", 0), ("gold", 0), ("silver", 0), ("tin", 1)], True)
@example([("gold", 0), ("gold", 1), ("silver", 1), ("silver", 2), ("gold", 2), ("tin", 3)], True)
def test_the_later_said_value_wins_and_a_retry_changes_nothing(said_on, dated):
    memory = Memory(store=InMemoryStore(), embeddings=None)
    items = [level(value, at=NOW - timedelta(9 - day) if dated else None) for value, day in said_on]
    memory.remember("ana", items)
    history = levels(memory)
    assert history[-1] == (sorted(said_on, key=lambda pair: pair[1]) if dated else said_on)[-1][0]
    memory.remember("ana", items)
    assert levels(memory) == history


def test_an_older_value_imported_later_is_history(memory):
    memory.remember("ana", [level("gold")])
    [decision] = memory.remember("ana", [level("silver", at=NOW - timedelta(3))]).decisions
    assert "kept as history" in decision.reason
    assert levels(memory) == ["silver", "gold"]


def test_giving_it_again_refreshes_it_and_stores_no_more(memory, store):
    for days_ago in (100, 50, 0):
        memory.remember("ana", ["Keeps bees", "Keeps bees"], at=NOW - timedelta(days_ago))
    assert [(record.count, record.said_at) for record in memory.list("ana")] == [(1, NOW)]
    assert [item.value["type"] for item in store.search(("memgraph", "default", "ana", "items"))].count("mention") == 1


def test_another_source_is_another_mention(memory):
    memory.remember("ana", [{"text": "Keeps bees", "source": source} for source in ("crm", "form", "crm")])
    assert sorted(source.message_id for source in memory.list("ana")[0].sources) == ["crm", "form"]


def test_a_new_value_supersedes_though_the_text_is_the_same(memory):
    for value in ("gold", "silver"):
        memory.remember("ana", [level(value, text="Is a member")])
    assert levels(memory) == ["gold", "silver"]


def test_what_was_forgotten_can_be_given_again(memory):
    [decision] = memory.remember("ana", [level("gold")], at=NOW).decisions
    memory.forget("ana", decision.memory_id)
    assert actions(memory.remember("ana", [level("gold")], at=NOW)) == ["created"]


@pytest.mark.parametrize(
    "bad", ["", None, 7, {"txt": "a"}, {"text": "a", "kind": "mood"}, {"text": "a", "importance": 11}, level(None)]
)
def test_one_bad_item_is_named_and_nothing_is_stored(memory, bad):
    with pytest.raises(UsageError, match=r"Item 2.*Nothing was stored"):
        memory.remember("ana", ["Keeps bees", bad])
    assert memory.users() == []


def test_an_endless_generator_is_refused(memory):
    with pytest.raises(LimitError, match="100,000"):
        memory.remember("ana", map(str, count()))


class Device(BaseModel):
    name: str
    password: str = ""


def test_secrets_stay_out_of_text_value_and_data(store):
    memory = Memory(store=store, embeddings=None, policy=Policy(kinds={"fact": "a fact", "device": Device}))
    secret = "plum-Kettle-4471"
    memory.remember("ana", [{"key": "password", "value": secret}])
    memory.remember("ana", [{"text": f"The password is {secret}", "key": "note", "value": secret}])
    with pytest.raises(UsageError, match="'password' holds") as refusal:
        memory.remember("ana", [Device(name="router", password=secret)])
    assert secret not in str(memory.export("ana")) + str(refusal.value)


def test_update_supersedes_and_keeps_the_rest(backend):
    memory = backend.memory()
    until = NOW + timedelta(3)
    [decision] = memory.remember("ana", [{"text": "Has locker 14", "importance": 9, "expires_at": until}]).decisions
    for _ in range(2):
        record = memory.update("ana", decision.memory_id, "Has locker 41")
    assert (record.id, record.importance, record.expires_at) == (decision.memory_id, 9, until)
    assert texts(memory.history("ana", record.id)) == ["Has locker 14", "Has locker 41"]
    assert memory.update("ana", record.id, "has locker 41").text == "has locker 41"
    assert memory.update("ana", record.id, pinned=True).expires_at is None
    assert memory.update("ana", record.id, pinned=False, ttl_days=30).expires_at > until


def test_corrected_words_are_known_when_given_again(memory):
    [decision] = memory.remember("ana", ["Keeps wasps"]).decisions
    memory.update("ana", decision.memory_id, "Keeps bees")
    assert actions(memory.remember("ana", ["Keeps bees"])) == ["reinforced"]


def test_update_refuses_clearly(memory):
    [decision] = memory.remember("ana", ["Keeps bees"]).decisions
    with pytest.raises(NotFoundError):
        memory.update("ben", decision.memory_id, pinned=True)
    for change in ({"text": " "}, {"importance": 0}, {"kind": "mood"}, {"ttl_days": -1}, {"pinned": "yes"}):
        with pytest.raises(UsageError):
            memory.update("ana", decision.memory_id, **change)
    assert memory.history("ana", "unknown") == []


BEES = ["Keeps bees on the roof", "Keeps bees for honey", "Plays the oboe"]


def test_consolidation_loses_no_source_or_detail(backend):
    memory = backend.memory()
    memory.remember("ana", BEES)
    [summary] = memory.consolidate("ana")
    assert all(word in summary.text for word in ("roof", "honey"))
    assert len(summary.sources) == 2
    assert sorted(texts(backend.memory().list("ana"))) == [summary.text, "Plays the oboe"]
    assert memory.consolidate("ana") == []


def test_correcting_a_part_dissolves_its_summary(memory):
    memory.remember("ana", BEES)
    [summary] = memory.consolidate("ana")
    with pytest.raises(UsageError, match="parts"):
        memory.update("ana", summary.id, "Keeps wasps")
    memory.update("ana", summary.parts[0], "Keeps bees in the garden")
    assert sorted(texts(memory.list("ana"))) == ["Keeps bees for honey", "Keeps bees in the garden", "Plays the oboe"]


def test_a_reader_that_missed_a_pin_and_an_unpin_drops_the_summary_too(memory, store):
    memory.remember("ana", BEES)
    [summary] = memory.consolidate("ana")
    reader = Memory(store=store, embeddings=None)
    reader.list("ana")
    for pinned in (True, False):
        memory.update("ana", summary.parts[0], pinned=pinned)
    assert texts(reader.list("ana")) == BEES


def test_reindex_moves_every_vector_to_the_new_embedder(backend):
    old = backend.memory(embeddings=WordEmbeddings(16))
    old.remember("ana", [*BEES, {"text": "Rents a kayak", "count": 5}])
    old.consolidate("ana")
    for message_id in "123":
        old.write("ana", said("I live in Tartu", message_id))
    backend.memory().remember("ana", ["Collects stamps"])
    assert old.reindex("ana") == 1
    new, progress = backend.memory(embeddings=WordEmbeddings(32)), []
    before = new.list("ana")
    assert "oboe" in new.recall("ana", "oboe", dry_run=True).block
    total = new.reindex("ana", progress=lambda *step: progress.append(step))
    assert progress[-1] == (total, total)
    assert {row.value["embedding"]["model"] for row in backend.rows() if "embedding" in row.value} == {
        "WordEmbeddings:32"
    }
    assert (new.list("ana"), new.reindex("ana")) == (before, 0)
    with pytest.raises(UsageError, match="needs an embedder"):
        backend.memory().reindex("ana")
