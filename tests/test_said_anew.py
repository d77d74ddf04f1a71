"""Words said anew take effect; a retry, a resent history and an old text do not."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from writing import CONFIG, actions, agent, dump, say, texts

from memgraph import Memory, UsageError


def test_a_value_with_no_id_can_return_and_a_retry_counts_once(memory):
    for month, town in enumerate(["Ghent", "Paris", "Ghent"], 1):
        for _ in range(2):
            memory.write("ana", f"I live in {town}.", at=f"2026-0{month}-01")
    memory.write("ana", "I live in Ghent.")
    memory.write("ana", "I live in Paris.", at="2026-02-01")
    [record] = memory.list("ana")
    assert [(v.value, v.count) for v in memory.history("ana", record.id)] == [("Ghent", 1), ("Paris", 1), ("Ghent", 1)]


@pytest.mark.parametrize("how", ["forget", "erase"])
def test_the_same_words_take_effect_after_each_deletion(how, memory):
    for _ in range(3):
        [decision] = memory.write("ana", "I'm allergic to peanuts.").decisions
        assert decision.action == "created" and memory.write("ana", "I'm allergic to peanuts.").decisions == []
        memory.erase("ana") if how == "erase" else memory.forget("ana", decision.memory_id)


def test_the_same_request_deletes_a_new_value(memory):
    for number in ("555 0142", "555 0187"):
        memory.write("ana", f"My phone number is {number}.")
        assert actions(memory.write("ana", "Forget my phone number.").decisions) == ["forgotten"]
        assert memory.write("ana", "Forget my phone number.").decisions == texts(memory) == []


def test_history_resent_with_a_flush_revives_nothing(memory, store):
    graph, history = agent(memory, store), []
    for text in ("I'm allergic to peanuts.", "I live in Ghent."):
        graph.invoke({"messages": [*history, ("user", text)]}, CONFIG)
        history += [("user", text), ("ai", "Noted.")]
    assert memory.erase("ana") == 2
    for resent in (history, history[:1]):
        graph.invoke({"messages": resent, "memory_flush": True}, CONFIG)
    assert texts(memory) == []


@pytest.mark.parametrize("in_graph", [False, True])
@pytest.mark.parametrize(("edit", "left"), [("I'm allergic to prawns.", 1), ("Hello!", 0)])
def test_an_edited_message_replaces_what_it_left(edit, left, in_graph, memory, store):
    graph = agent(memory, store, InMemorySaver())
    for text in ("I'm allergic to pecans.", edit, edit):
        message = {"role": "user", "content": text, "id": "m1"}
        graph.invoke({"messages": [message]}, CONFIG) if in_graph else memory.write("ana", [message])
    assert [(record.text, record.count) for record in memory.list("ana")] == [(edit, 1)] * left
    assert "pecans" not in dump(store)


def test_the_markers_that_forgetting_leaves_are_salted():
    def markers():
        store = InMemoryStore()
        memory = Memory(store=store, embeddings=None)
        [decision] = memory.write("ana", "I'm allergic to peanuts.").decisions
        memory.forget("ana", decision.memory_id)
        assert decision.memory_id not in dump(store) and decision.source.message_id not in dump(store)
        return {item.key for item in store.search(("memgraph", "default", "ana"), limit=99)}

    assert markers() & markers() == {"head"}


def test_decisions_are_logged_without_what_was_rejected_or_forgotten(memory, store):
    for text in ("What is the capital of Peru?", "I love jazz.", "I live in Tartu.", "I live in Ghent."):
        say(memory, text, thread_id="t")
    say(memory, "Forget what I said about jazz.", thread_id="t2")
    past = memory.decisions("ana")
    assert actions(past) == ["rejected", "created", "created", "superseded", "forgotten"]
    assert [decision.text for decision in past] == ["", "", "home: Tartu", "home: Ghent", ""]
    assert all(d.message_id and d.reason for d in past) and [d.thread_id for d in past] == ["t"] * 4 + ["t2"]
    assert "Peru" not in dump(store) and "jazz" not in dump(store)
    memory.erase("ana")
    assert memory.decisions("ana") == []


@pytest.mark.parametrize(("keep_both", "left"), [(False, ["home: Tartu"]), (True, ["home: Tartu", "home: Ghent"])])
def test_a_replacement_can_be_undone(keep_both, left, memory, store):
    *_, decision = memory.write("ana", ["I live in Tartu.", "I live in Ghent."]).decisions
    assert [record.text for record in memory.undo("ana", decision.memory_id, keep_both=keep_both)] == left
    assert texts(memory) == texts(Memory(store=store)) == left
    with pytest.raises(UsageError, match="nothing to undo"):
        memory.undo("ana", decision.memory_id)


def test_a_merge_can_be_split(memory):
    *_, decision = memory.write("ana", ["I like coffee.", "I really love coffee."]).decisions
    assert decision.action == "reinforced"
    memory.undo("ana", decision.memory_id, keep_both=True)
    assert [(r.text, r.count) for r in memory.list("ana")] == [("I like coffee.", 1), ("I really love coffee.", 1)]


def test_an_edited_value_is_still_corrected_by_the_next(memory):
    [decision] = say(memory, "I live in Lisbon.")
    assert memory.update("ana", decision.memory_id, "home: Porto").value == "Porto"
    say(memory, "I live in Faro.", at="2099-01-01")
    assert texts(memory) == ["home: Faro"]
