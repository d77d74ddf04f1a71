"""A fault at every store call in turn, then a retry or a resume, gives what a clean run gives."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import PutOp
from stores import *  # noqa: F403
from stores import Tapped, WordEmbeddings, said, texts

from memgraph import Memory, MemoryState, Policy

NOW = datetime.now(UTC)
EARLIER = NOW - timedelta(days=1)


class OutageError(Exception):
    pass


def fail():
    raise OutageError


def tartu(memory, user):
    memory.write(user, said("I live in Tartu", "1"), at=EARLIER)


def said_twice(memory, user):
    for message_id in "12":
        memory.write(user, said("I'm allergic to peanuts", message_id), at=EARLIER)


def notes(memory, user):
    kept = ["Keeps bees on the roof", "Keeps bees for honey", {"text": "Rents a kayak", "ttl_days": 0.5}]
    memory.remember(user, kept, at=EARLIER)
    memory.recall(user, "bees kayak", at=EARLIER)
    assert memory.consolidate(user)


def forget_a_part(memory, user):
    for record in memory.export(user)["memories"]:
        if record["text"] == "Keeps bees for honey":
            return memory.forget(user, record["id"])
    return memory.forget(user, "gone")


LEVELS = [{"key": "membership", "value": level} for level in ("gold", "silver", "gold")]
MESSAGES = {
    "write": (tartu, "I'm allergic to peanuts"),
    "correction": (tartu, "I moved to Ghent"),
    "distillation": (said_twice, "I'm allergic to peanuts"),
    "request to forget": (tartu, "Forget what I said about Tartu"),
}
CALLS = {
    **{
        name: (prepare, lambda memory, user, text=text: memory.write(user, said(text, "new"), at=NOW))
        for name, (prepare, text) in MESSAGES.items()
    },
    "remember": (tartu, lambda memory, user: memory.remember(user, LEVELS)),
    "forget": (notes, forget_a_part),
    "erase": (notes, lambda memory, user: memory.erase(user)),
    "sweep": (notes, lambda memory, user: memory.sweep(user)),
}


def outcome(memory, user):
    return [
        (texts(memory.history(user, record.id)), record.count, record.distilled, record.pinned)
        for record in memory.list(user)
    ]


def stored(backend, user):
    rows = backend.drive(backend.store).search(("memgraph", "default", user, "items"), limit=1000)
    return sorted((row.value["type"], row.value.get("text", "")) for row in rows)


def faults(tap):
    """A new user for each call of the store: it fails before it takes effect and, if it has any, after."""
    for number in count():
        yield f"before{number}", partial(tap.arm, number, "before", fail)
        if not tap.fired:
            assert number > 2
            return
        if isinstance(tap.tapped[0], PutOp):
            yield f"after{number}", partial(tap.arm, number, "after", fail)


@pytest.mark.parametrize("name", CALLS)
def test_a_retry_gives_what_a_clean_run_gives(backend, name):
    prepare, act = CALLS[name]
    tap = Tapped(backend.store)
    memory, reader = backend.memory(tap), backend.memory()
    prepare(memory, "clean")
    before = outcome(memory, "clean")
    act(memory, "clean")
    expected = outcome(memory, "clean"), stored(backend, "clean")
    assert (before != expected[0]) or name == "sweep"
    for turn, (user, arm) in enumerate(faults(tap)):
        tap.disarm()
        prepare(memory, user)
        reader.list(user)
        arm()
        with suppress(OutageError):
            act(memory, user)
        tap.disarm()
        if name == "correction":
            assert len(backend.memory().list(user)) == 1, "both the old and the new were lost"
        act(memory if turn % 4 in (0, 3) else backend.memory(), user)  # the process lives on, or was killed
        assert (outcome(reader, user), stored(backend, user)) == expected, user


class State(MessagesState, MemoryState):
    pass


def agent_on(backend, store, **policy):
    builder = StateGraph(State)
    builder.add_node("write", Memory(embeddings=None, policy=Policy(**policy)).write_graph)
    builder.add_edge(START, "write")
    graph = builder.compile(store=store, checkpointer=InMemorySaver())
    return graph, backend.drive(graph)


def config_of(user):
    return {"configurable": {"thread_id": user, "user_id": user}}


@pytest.mark.parametrize("on_failure", ["raise", "report"])
@pytest.mark.parametrize("name", ["correction", "distillation"])
def test_a_resume_or_the_next_turn_gives_what_a_clean_run_gives(backend, name, on_failure):
    prepare, text = MESSAGES[name]
    tap, memory = Tapped(backend.store), backend.memory()
    _, agent = agent_on(backend, tap, on_failure=on_failure)
    prepare(memory, "clean")
    agent.invoke({"messages": said(text, "new")}, config_of("clean"))
    expected = outcome(memory, "clean"), stored(backend, "clean")
    for user, arm in faults(tap):
        prepare(memory, user)
        arm()
        try:
            agent.invoke({"messages": said(text, "new")}, config_of(user))
        except OutageError:
            agent.invoke(None, config_of(user))
        tap.disarm()
        if on_failure == "report":
            agent.invoke({"messages": [], "memory_flush": True}, config_of(user))
        assert (outcome(memory, user), stored(backend, user)) == expected, user


def test_replaying_from_any_checkpoint_counts_nothing_twice_and_revives_nothing(backend):
    graph, agent = agent_on(backend, backend.store)
    memory = backend.memory()
    for message_id in "12":
        agent.invoke({"messages": said("I'm allergic to peanuts", message_id)}, config_of("ana"))
    checkpoints = [state.config["configurable"] for state in graph.get_state_history(config_of("ana"))]

    def replay():
        for checkpoint in checkpoints:
            agent.invoke(None, {"configurable": {**checkpoint, "user_id": "ana"}})

    replay()
    [record] = memory.list("ana")
    assert record.count == 2
    memory.forget("ana", record.id)
    replay()
    assert "peanuts" not in backend.dump()


def test_a_fact_that_cannot_be_embedded_is_stored_and_embedded_later(backend):
    embeddings = WordEmbeddings()
    memory = backend.memory(embeddings=embeddings)
    embeddings.failing = "Tartu"
    decisions = memory.write("ana", said("I'm allergic to peanuts. I live in Tartu.", "1")).decisions
    assert [d.action for d in decisions] == ["created", "created"]

    def vectors():
        return sum("embedding" in row.value for row in backend.rows("items"))

    assert vectors() == 1
    embeddings.failing = None
    memory.recall("ana", "home")
    assert vectors() == 2
