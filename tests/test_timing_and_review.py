import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from writing import CONFIG, actions, agent, agreeable, dump, say, texts, turn

from memgraph import Memory, Policy
from memgraph.errors import UsageError


def build(store, model=None, saver=None, **policy):
    memory = Memory(model, store=store, embeddings=None, policy=Policy(**policy))
    return memory, agent(memory, store, saver or InMemorySaver())


def test_a_turn_is_judged_at_its_end(store):
    memory, graph = build(store)
    assert actions(turn(graph, "I love jazz.")["memory_decisions"]) == ["created"]
    assert texts(memory) == ["I love jazz."]


def test_deferred_turns_are_one_batch_dated_when_they_were_said(store, loopback):
    loopback.answer = agreeable()
    memory, graph = build(store, loopback.model(), timing="conversation_end")
    turn(graph, "I love jazz.")
    waiting = turn(graph, "My car is a Skoda.")["memory_pending"]
    assert (texts(memory), loopback.requests) == ([], [])
    state = graph.invoke({"messages": [], "memory_flush": True}, CONFIG)
    assert [record.said_at.isoformat() for record in memory.list("ana")] == list(waiting.values())
    assert (len(loopback.requests), state["memory_pending"], state["memory_flush"]) == (1, {}, False)


@pytest.mark.parametrize("message", ["Remember that the van is blue.", "记住，车是蓝色的。"])
def test_an_explicit_signal_does_not_wait(message, store):
    memory, graph = build(store, timing="conversation_end")
    turn(graph, "I love jazz.")
    state = turn(graph, message)
    assert (actions(state["memory_decisions"]), len(state["memory_pending"])) == (["created"], 1)
    assert len(texts(memory)) == 1


def test_a_request_to_forget_reaches_what_is_still_waiting(store):
    _, graph = build(store, timing="conversation_end")
    turn(graph, "I love jazz.")
    assert "forgotten" in actions(turn(graph, "Forget what I said about jazz.")["memory_decisions"])
    turn(graph, "Bye!", memory_flush=True)
    assert "jazz" not in dump(store)


def test_what_was_waiting_at_an_erasure_is_never_stored(store):
    memory, graph = build(store, timing="conversation_end")
    turn(graph, "I love jazz.")
    memory.erase("ana")
    turn(graph, "I love tea.")
    turn(graph, "Bye!", memory_flush=True)
    assert texts(memory) == ["I love tea."]


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ("approve", ["I love jazz.", "I'm allergic to peanuts."]),
        ("refuse", []),
        (["refuse", "approve"], ["I'm allergic to peanuts."]),
        ([{"text": "Likes bebop"}, "refuse"], ["Likes bebop"]),
    ],
)
def test_a_person_approves_edits_or_refuses_after_a_restart(answer, kept, store, tmp_path):
    with SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
        memory, graph = build(store, saver=saver, review=True)
        [pause] = turn(graph, "I love jazz. I'm allergic to peanuts.")["__interrupt__"]
    assert [c["text"] for c in pause.value["candidates"]] == ["I love jazz.", "I'm allergic to peanuts."]
    assert texts(memory) == []
    with SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
        memory, graph = build(store, saver=saver, review=True)
        state = graph.invoke(Command(resume=answer), CONFIG)
    assert texts(memory) == kept
    assert actions(state["memory_decisions"]).count("rejected") == 2 - len(kept)
    assert ("jazz" in dump(store)) == ("I love jazz." in kept)


async def test_a_bad_answer_is_asked_for_again_and_the_model_is_not(store, loopback):
    loopback.answer = agreeable(importance=3)
    memory, graph = build(store, loopback.model(), review=True, novelty_weight=0.1)
    await graph.ainvoke({"messages": [("user", "I like green pens")]}, CONFIG)
    for bad in ("maybe", ["approve", "approve"], {"text": " "}):
        [pause] = (await graph.ainvoke(Command(resume=bad), CONFIG))["__interrupt__"]
        assert "error" in pause.value
    await graph.ainvoke(Command(resume="approve"), CONFIG)
    assert (texts(memory), len(loopback.requests)) == (["I like green pens"], 1)


@pytest.mark.parametrize(("answer", "kept"), [("approve", []), ("refuse", ["I love jazz"])])
def test_a_request_to_forget_is_reviewed(answer, kept, store):
    memory, graph = build(store, review=True)
    memory.remember("ana", ["I love jazz"])
    [pause] = turn(graph, "Forget what I said about jazz.")["__interrupt__"]
    assert [(c["kind"], c["deletes"]) for c in pause.value["candidates"]] == [("forget", ["I love jazz"])]
    assert texts(memory) == ["I love jazz"]
    state = graph.invoke(Command(resume=answer), CONFIG)
    assert (texts(memory), actions(state["memory_decisions"])) == (kept, ["rejected" if kept else "forgotten"])


def test_nothing_to_keep_needs_no_review(store):
    assert "__interrupt__" not in turn(build(store, review=True)[1], "Thanks!")


def test_a_direct_write_cannot_pause(store):
    memory, _ = build(store, review=True)
    assert actions(say(memory, "I love jazz.", dry_run=True)) == ["created"]
    with pytest.raises(UsageError, match="checkpointer"):
        say(memory, "I love jazz.")
