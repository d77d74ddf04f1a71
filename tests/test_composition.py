"""The subgraphs and their nodes in graphs of a user's own."""

import operator
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import pytest
from agent_parts import ANA, BEES, PEANUTS, State, agent, keep_everything, reply, say, texts, thread
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph, add_messages
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore
from pydantic import BaseModel

from memgraph import Memory, Policy, UsageError

WRITE = ["score_importance", "check_novelty", "increment_and_distill"]
RECALL = ["filter_ttl", "rank", "pack_budget"]
QUESTION = "Are peanuts safe for me?"


@pytest.fixture
def memory(store):
    return Memory(store=store, embeddings=None)


def sequence(nodes, state=State, **options):
    builder = StateGraph(state)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0][0])
    return builder.compile(**options)


def test_memory_crosses_threads_and_stays_out_of_the_history(store):
    memory = Memory()
    graph = agent(memory, store=store, checkpointer=InMemorySaver())
    graph.invoke(say(PEANUTS), thread("one"), context=ANA)
    state = graph.invoke(say(QUESTION), thread("two"), context=ANA)
    assert [message.text for message in state["messages"]] == [QUESTION, "Noted."]
    system = memory.prompt(state, "Be brief.")[0]
    assert system.type == "system" and system.text.startswith("Be brief.") and "peanuts" in system.text
    assert graph.invoke(say(QUESTION), thread("three"), context={"user_id": "bob"})["memory_block"] == ""


def test_the_six_nodes_are_drawn(memory):
    drawn = {name.rpartition(":")[2] for name in agent(memory).get_graph(xray=True).nodes}
    assert drawn >= {*WRITE, *RECALL}


def test_a_parents_reducers_see_nothing_twice(memory, store):
    class Own(State):
        log: Annotated[list[str], operator.add]
        turns: Annotated[int, operator.add]

    state = agent(memory, state=Own, store=store).invoke(say(PEANUTS) | {"log": ["in"], "turns": 1}, context=ANA)
    assert (state["log"], state["turns"], len(state["messages"])) == (["in"], 1, 2)
    assert texts(memory)


def test_subgraphs_run_beside_each_other_and_a_sibling(memory, store):
    class Own(State):
        topic: str

    builder = StateGraph(Own)
    nodes = {"recall": memory.recall_graph, "write": memory.write_graph, "own": lambda state: {"topic": "food"}}
    for name, node in nodes.items():
        builder.add_node(name, node).add_edge(START, name)
    state = builder.compile(store=store).invoke(say(PEANUTS) | {"topic": "none"}, context=ANA)
    assert state["topic"] == "food" and "memory_block" in state
    assert [decision["action"] for decision in state["memory_decisions"]] == ["created"]


class PydanticState(BaseModel):
    messages: Annotated[list, add_messages]
    memory_block: str = ""
    memory_decisions: list[dict[str, Any]] | None = None


@dataclass(slots=True)
class DataclassState:
    messages: Annotated[list, add_messages]
    memory_block: str = ""
    memory_decisions: list[dict[str, Any]] = field(default_factory=list)


@pytest.mark.parametrize("state", [PydanticState, DataclassState])
@pytest.mark.parametrize("later", [False, True])
def test_pydantic_and_dataclass_state(memory, store, state, later):
    prompts = []
    look = ("look", lambda state: prompts.append(memory.prompt(state, "Be brief.")))
    write = memory.write_later() if later else memory.write_graph
    graph = sequence([("recall", memory.recall_graph), look, ("write", write)], state, store=store)
    graph.invoke(say(PEANUTS), context=ANA)
    memory.flush()
    graph.invoke(say(QUESTION), context=ANA)
    memory.flush()
    assert "peanuts" in prompts[1][0].text and prompts[1][-1].text == QUESTION


async def test_each_subgraph_runs_alone(memory):
    written = memory.write_graph.invoke(say(PEANUTS), context=ANA)
    assert [decision["action"] for decision in written["memory_decisions"]] == ["created"]
    recalled = await memory.recall_graph.ainvoke(say(QUESTION), {"configurable": ANA})
    assert "peanuts" in recalled["memory_block"]


def test_each_node_runs_alone(memory, store):
    state = say(PEANUTS)
    for name in WRITE:
        assert texts(memory) == []
        state = sequence([(name, memory.nodes[name])], store=store).invoke(state, context=ANA)
    assert len(texts(memory)) == 1
    state = say(QUESTION)
    for name in RECALL:
        assert not state.get("memory_block")
        state = sequence([(name, memory.nodes[name])], store=store).invoke(state, context=ANA)
    assert "peanuts" in state["memory_block"]


@pytest.mark.parametrize("name", WRITE[1:] + RECALL[1:])
def test_a_node_without_those_before_it_writes_nothing(memory, store, name):
    sequence([(name, memory.nodes[name])], store=store).invoke(say(PEANUTS), context=ANA)
    assert memory.users() == []


def test_a_node_outside_a_graph_names_the_fix(memory):
    with pytest.raises(UsageError, match="inside a graph"):
        memory.nodes["rank"].invoke(say(QUESTION))


async def test_sqlite_stores_across_restarts(tmp_path):
    path = str(tmp_path / "memory.db")
    with SqliteStore.from_conn_string(path) as store:
        store.setup()
        agent(Memory(embeddings=None), store=store).invoke(say(PEANUTS), context=ANA)
        state = await agent(Memory(embeddings=None), store=store).ainvoke(say(QUESTION), context=ANA)
        assert "peanuts" in state["memory_block"]
    async with AsyncSqliteStore.from_conn_string(path) as store:
        graph = agent(Memory(embeddings=None), store=store)
        await graph.ainvoke(say("I'm allergic to shellfish"), context=ANA)
        block = (await graph.ainvoke(say("Am I allergic to anything?"), context=ANA))["memory_block"]
        assert "peanuts" in block and "shellfish" in block


class Death(BaseException):
    pass


def test_a_write_that_dies_after_scoring_resumes_without_asking_again(loopback, tmp_path):
    class DyingStore(InMemoryStore):
        dying = True

        def batch(self, ops):
            if self.dying and loopback.requests:
                raise Death
            return super().batch(ops)

    loopback.answer, store = keep_everything, DyingStore()

    def run(given):
        with SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
            graph = agent(Memory(loopback.model(), embeddings=None), store=store, checkpointer=saver)
            return graph.invoke(given, thread("one"), context=ANA)

    with pytest.raises(Death):
        run(say(BEES))
    store.dying = False
    assert [decision["action"] for decision in run(None)["memory_decisions"]] == ["created"]
    assert len(loopback.requests) == 1


STRICT = """
from agent_parts import *
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from memgraph import Memory

memory = Memory(store=InMemoryStore(), embeddings=None)
graph = agent(memory, checkpointer=InMemorySaver())
config = {"configurable": {"thread_id": "one", **ANA}}
for given in (say(PEANUTS), say("Are peanuts safe?"), say("Go on")):
    graph.invoke(given, config)
own = StateGraph(State).add_sequence(list(memory.nodes.items())).add_edge(START, "score_importance")
own = own.compile(checkpointer=InMemorySaver(), interrupt_after="*")
own.invoke(say("I'm allergic to shellfish"), config)
while own.get_state(config).next:
    own.invoke(None, config)
print(graph.get_state(config).values["memory_block"], own.get_state(config).values["memory_block"])
"""


def test_checkpoints_hold_plain_values_only():
    env = os.environ | {"LANGGRAPH_STRICT_MSGPACK": "true", "PYTHONPATH": str(Path(__file__).parent)}
    done = subprocess.run([sys.executable, "-c", STRICT], env=env, capture_output=True, text=True, check=True)
    assert "peanuts" in done.stdout and "shellfish" in done.stdout
    assert "msgpack" not in done.stderr.lower() and "deserializ" not in done.stderr.lower()


@pytest.mark.parametrize("subgraphs", [False, True])
async def test_no_judge_output_is_streamed(loopback, store, subgraphs):
    loopback.answer = keep_everything
    graph = agent(Memory(loopback.model(), embeddings=None), store=store)
    options = {"context": ANA, "stream_mode": "messages", "subgraphs": subgraphs}
    parts = [*graph.stream(say(BEES), **options), *[part async for part in graph.astream(say(PEANUTS), **options)]]
    assert [(part[1] if subgraphs else part)[0].text for part in parts] == ["Noted.", "Noted."]
    assert len(loopback.requests) >= 2


def test_no_store_or_no_user_names_the_fix_before_the_reply(store):
    memory = Memory(embeddings=None)

    def unreachable(state):
        pytest.fail("the reply ran")

    nodes = [("recall", memory.recall_graph), ("reply", unreachable)]
    with pytest.raises(UsageError, match=r"compile\(store="):
        sequence(nodes).invoke(say(PEANUTS), context=ANA)
    with pytest.raises(UsageError, match=r'context=\{"user_id"'):
        sequence(nodes, store=store).invoke(say(PEANUTS))
    with pytest.raises(UsageError, match=r"Memory\(store="):
        memory.list("ana")


async def test_direct_calls_in_a_graph_use_its_store(store):
    memory = Memory(embeddings=None)

    def upgrade(state):
        memory.remember("ana", ["Membership: gold"])

    async def greet(state):
        await memory.aremember("ana", ["Lives in Ghent"])
        return {"memory_block": (await memory.arecall("ana", "membership")).block}

    state = await sequence([("upgrade", upgrade), ("greet", greet)], store=store).ainvoke(say("Hi"))
    assert "gold" in state["memory_block"]
    assert texts(Memory(store=store, embeddings=None)) == ["Lives in Ghent", "Membership: gold"]


def test_the_graphs_store_wins_in_the_subgraphs(memory):
    other = InMemoryStore()
    agent(memory, store=other).invoke(say(PEANUTS), context=ANA)
    assert texts(memory) == [] and texts(Memory(store=other, embeddings=None))


def test_scopes_are_apart(store):
    shop, clinic = (Memory(store=store, embeddings=None, scope=name) for name in ("shop.eu", "shop"))
    agent(clinic, store=store).invoke(say(PEANUTS), context=ANA)
    assert agent(shop, store=store).invoke(say(QUESTION), context=ANA)["memory_block"] == ""
    assert (shop.users(), clinic.users()) == ([], ["ana"])
    shop.erase("ana")
    assert texts(clinic)


@pytest.mark.parametrize("shared", ["team:7", ["team:7"], lambda user: "team:7", lambda user: ["team:7", user]])
def test_a_shared_scope_is_read_under_the_one_budget_and_never_written(store, shared):
    memory = Memory(store=store, embeddings=None, shared=shared, policy=Policy(budget=120))
    memory.remember("team:7", [f"Supplier {n} ships peanuts" for n in range(20)] + ["Invoices go out on Fridays"])
    graph = agent(memory, store=store)
    graph.invoke(say(PEANUTS), context=ANA)
    assert "Fridays" in graph.invoke(say("When do invoices go out?"), context=ANA)["memory_block"]
    result = memory.recall("ana", "which supplier ships peanuts")
    assert {record.user for record in result.memories} == {"ana", "team:7"} and result.tokens <= 120
    assert len(texts(memory)) == 1 and len(texts(memory, "team:7")) == 21


def test_conversation_end_waits_for_memory_flush(store):
    memory = Memory(store=store, embeddings=None, policy=Policy(timing="conversation_end"))
    graph = sequence([("reply", reply), ("write", memory.write_graph)], checkpointer=InMemorySaver())
    graph.invoke(say(PEANUTS), thread("one"), context=ANA)
    assert texts(memory) == []
    graph.invoke(say("Bye") | {"memory_flush": True}, thread("one"), context=ANA)
    assert len(texts(memory)) == 1
