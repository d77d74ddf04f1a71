"""Large and awkward input. Past a limit it is refused at once; below it, nothing breaks."""

import json

import pytest
from pydantic import BaseModel
from stores import *  # noqa: F403
from stores import Tapped, WordEmbeddings, said, texts

from memgraph import LimitError, Memory, Policy, limits
from memgraph.storage.access import Access


class Label(BaseModel):
    words: list[str]


@pytest.mark.parametrize("odd", ["\0", "\ud83d", "🐝👩‍👩‍👧", "<|endoftext|>", "\\u0000'; --"], ids=ascii)
def test_odd_characters_break_nothing(backend, odd):
    memory = backend.memory(embeddings=None, keep_episodes=True, kinds={"fact": "a fact", "label": Label})
    message = {"role": "user", "content": f"I live in Tartu. {odd}", "id": f"id{odd}", "name": f"Ana{odd}"}
    memory.write("ana", [message], thread_id=f"t{odd}")
    item = {"text": f"Keeps {odd} bees", "key": f"k{odd}", "value": odd, "source": f"s{odd}"}
    bees, _ = memory.remember("ana", [item, {"kind": "label", "data": {"words": [odd]}}]).decisions
    memory.update("ana", bees.memory_id, f"Keeps {odd} wasps")
    stored = "\ufffd" if odd in ("\0", "\ud83d") else odd
    assert f"Keeps {stored} wasps" in texts(backend.memory().recall("ana", f"wasps {odd}").memories)
    memory.restore(json.loads(json.dumps(memory.export("ana"))), user="ben")
    assert texts(memory.list("ben")) == texts(memory.list("ana"))


def test_input_past_a_limit_is_refused_before_anything_is_embedded_or_stored(store):
    embeddings = WordEmbeddings()
    memory = Memory(store=store, embeddings=embeddings)
    for items in (["x" * (limits.MEMORY_CHARS + 1)], ["x"] * (limits.REMEMBER_ITEMS + 1)):
        with pytest.raises(LimitError, match="over the limit"):
            memory.remember("ana", items)
    with pytest.raises(LimitError, match="over the limit"):
        memory.write("ana", [("user", "hi")] * (limits.BATCH_MESSAGES + 1))
    [decision] = memory.write("ana", "x" * (limits.MESSAGE_CHARS + 1)).decisions
    assert (decision.action, "over the limit" in decision.reason) == ("rejected", True)
    assert (embeddings.embedded, memory.users()) == ([], [])
    memory.remember("ana", ["x" * limits.MEMORY_CHARS])
    assert memory.users() == ["ana"]


def test_a_pasted_log_of_1_mb_is_not_kept_but_the_fact_beside_it_is(store):
    log = "".join(f"2024-03-01T09:{n % 60:02}:00Z INFO worker-{n} GET /api/items/{n} 200 12ms\n" for n in range(16_000))
    assert len(log) > 1_000_000
    memory = Memory(store=store, embeddings=None)
    result = memory.write("ana", said(f"I'm allergic to peanuts.\n{log}", "1"))
    assert ["peanuts" in text for text in texts(memory.list("ana"))] == [True]
    assert len(json.dumps(result.to_dict())) < 20_000


def test_a_thread_of_2000_messages_takes_a_few_store_calls_and_counts_each_once(backend, monkeypatch):
    tap = Tapped(backend.store)
    monkeypatch.setattr(Access, "is_unlimited", True)  # as the store behind the tap is
    memory = backend.memory(tap)
    turns = [("user", "I'm left-handed" if number % 50 == 0 else "thanks") for number in range(1000)]
    thread = [message for turn in turns for message in (turn, ("assistant", "Noted."))]
    for _ in range(2):
        memory.write("ana", thread, thread_id="t")
    assert [record.count for record in memory.list("ana")] == [20]
    assert len(tap.calls) < 30


def test_a_commit_larger_than_one_batch_reaches_a_warm_reader(backend):
    memory, reader = backend.memory(), backend.memory()
    memory.remember("ana", ["Keeps bees"])
    reader.list("ana")
    memory.remember("ana", [f"Owns marble {number}" for number in range(2_100)])
    assert len(reader.list("ana")) == 2_101
    assert memory.erase("ana") == 2_101
    assert sorted(row.value["type"] for row in backend.rows("items")) == ["erasure", "salt"]


def test_oversized_typed_data_is_refused(store):
    memory = Memory(store=store, embeddings=None, policy=Policy(kinds={"label": Label}))
    with pytest.raises(LimitError, match="bytes of data"):
        memory.remember("ana", [{"text": "Labels", "kind": "label", "data": {"words": ["x" * limits.DATA_BYTES]}}])
