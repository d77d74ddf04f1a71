"""Each request of a thread starts with the one before, shown with the real ChatAnthropic against a strict server."""

import json
from itertools import pairwise

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from providers import Anthropic, parts_of
from writing import CONFIG, State

from memgraph import Memory, Policy
from memgraph.language.tokens import estimate

THINGS = "kayak oboe telescope sourdough tortoise allotment bicycle harmonica aquarium tent".split()  # noqa: SIM905


@pytest.fixture
def claude():
    with Anthropic() as server:
        server.answer = lambda request: "Here is a reply of a sentence or two, as a helpful assistant might give it."
        yield server


def known(store, **policy):
    memory = Memory(store=store, embeddings=None, policy=Policy(**policy))
    memory.remember("ana", [{"text": f"Cupboard {n} is locked", "importance": 9} for n in range(8)])
    memory.remember("ana", [{"text": "Never upsell me", "pinned": True}, *(f"Her {t} is from Lviv" for t in THINGS)])
    return memory


def agent_of(kind, memory, model, store, checkpointer):
    if kind == "middleware":
        middleware = [memory.middleware()]
        return create_agent(model, system_prompt="Help.", middleware=middleware, store=store, checkpointer=checkpointer)

    def reply(state):
        return {"messages": [model.invoke(memory.prompt(state, "Help."))]}

    builder = StateGraph(State).add_sequence([("recall", memory.recall_graph), reply, ("write", memory.write_graph)])
    return builder.add_edge(START, "recall").compile(store=store, checkpointer=checkpointer)


def ask(agent, text):
    return agent.invoke({"messages": [("user", text)]}, CONFIG)


def find(memory, word):
    return next(record.id for record in memory.list("ana") if word in record.text)


def injected(request):
    return [block["text"] for _, block in parts_of(request)[2:] if "<memory>" in block.get("text", "")]


def cacheable(requests):
    """The share of all input that repeats the request before it."""
    sizes = [len(json.dumps(parts_of(request))) for request in requests]
    assert all(parts_of(b)[: len(parts_of(a))] == parts_of(a) for a, b in pairwise(requests))
    return sum(sizes[:-1]) / sum(sizes)


@pytest.mark.parametrize("kind", ["middleware", "prompt"])
def test_thirty_turns_only_grow_and_cache_as_well_as_without_memory(kind, claude, store):
    memory, questions = known(store), [f"How do I clean a {thing}?" for thing in THINGS * 3]
    agent = agent_of(kind, memory, claude.model(), store, InMemorySaver())
    for turn, question in enumerate(questions):
        if turn == 12:
            memory.update("ana", find(memory, "kayak"), "Her kayak is from Split")
        state = ask(agent, question)
    last, share = claude.requests[-1], cacheable(claude.requests)
    notes = "\n".join(injected(last))
    assert "no longer true] Her kayak is from Lviv" in notes and "Her kayak is from Split" in notes
    assert "Her oboe" in notes and notes.count("red lines") > 1
    assert "<memory>" not in str(state["messages"])

    claude.requests.clear()
    bare = create_agent(claude.model(), system_prompt="Help.", checkpointer=InMemorySaver())
    for question in questions:
        ask(bare, question)
    assert share > cacheable(claude.requests) - 0.05


@pytest.mark.parametrize("kind", ["middleware", "prompt"])
def test_forgotten_text_leaves_on_the_next_request_with_the_thinking_that_saw_it(kind, claude, store):
    memory = known(store)
    agent = agent_of(kind, memory, claude.model(), store, InMemorySaver())
    for thing in THINGS[:3]:
        ask(agent, f"How do I clean a {thing}?")
    memory.forget("ana", find(memory, "oboe"))
    for _ in range(3):
        ask(agent, "go on")
    assert "Her oboe" in str(claude.requests[2]) and "Her oboe" not in str(claude.requests[3:])
    assert cacheable(claude.requests[3:]) > 0
    assert str(claude.requests[-1]).count("'signature'") == 2


@pytest.mark.parametrize("kind", ["middleware", "prompt"])
def test_a_full_budget_rebuilds_and_is_never_passed(kind, claude, store):
    agent = agent_of(kind, known(store, budget=330), claude.model(), store, InMemorySaver())
    for thing in THINGS:
        ask(agent, f"How do I clean a {thing}?")
        request = claude.requests[-1]
        shown = [request["system"].removeprefix("Help.\n\n"), *injected(request)]
        assert sum(map(estimate, shown)) <= 330 and f"Her {thing}" in "".join(shown)


@pytest.mark.parametrize("kind", ["middleware", "prompt"])
def test_without_a_checkpointer_no_request_is_refused(kind, claude, store):
    agent, messages = agent_of(kind, known(store), claude.model(), store, None), []
    for thing in THINGS[:3]:
        messages = agent.invoke({"messages": [*messages, ("user", f"How do I clean a {thing}?")]}, CONFIG)["messages"]
    assert len(claude.requests) == 3 and "Her telescope" in claude.requests[-1]["system"]


def test_a_deletion_by_the_tool_leaves_the_very_next_request(claude, store):
    memory = known(store)
    call = {"type": "tool_use", "id": "t1", "name": "forget_memory", "input": {"memory_id": find(memory, "Cupboard 7")}}
    replies = iter(["Hello.", call, "Done.", "Fine."])
    claude.answer = lambda request: next(replies)
    options = {"middleware": [memory.middleware(write=False)], "store": store, "checkpointer": InMemorySaver()}
    agent = create_agent(claude.model(), memory.tools(), **options)
    for text in ("hello", "Please delete the second one from your memory.", "thanks"):
        ask(agent, text)
    assert ["Cupboard 7" in str(request) for request in claude.requests] == [True, True, False, False]
