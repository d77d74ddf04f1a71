"""A store, an export and checkpointed threads that format 1 wrote. Never regenerate the fixtures."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from agent_parts import agent, say, texts
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from memgraph import Memory, Policy, open_store

FIXTURES = Path(__file__).parent / "fixtures"
LASTING = ["I'm allergic to peanuts.", "My sister Maya is a nurse.", "name: Priya"]


@pytest.fixture
def opened(tmp_path):
    path = str(tmp_path / "old.db")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((FIXTURES / "format-1-threads.sql").read_text("utf-8"))
    with open_store(path) as store, SqliteSaver.from_conn_string(path) as saver:

        def open_with(**policy):
            memory = Memory(store=store, policy=Policy(**policy))
            return memory, agent(memory, store=store, checkpointer=saver)

        yield open_with


def thread(name):
    return {"configurable": {"thread_id": name, "user_id": "ana"}}


def test_old_identity_and_family_no_longer_lapse_and_are_found_by_meaning(opened):
    memory, _ = opened()
    assert texts(memory) == LASTING
    assert memory.recall("ana", "我的姐妹做什么工作？").memories[0].text == "My sister Maya is a nurse."


def test_an_open_thread_goes_on(opened):
    memory, graph = opened()
    assert "peanuts" in graph.invoke(say("go on"), thread("open"))["memory_block"]
    graph.invoke({"messages": [], "memory_flush": True}, thread("open"))
    assert [record.count for record in memory.list("ana")] == [1, 1, 1]


def test_a_deferred_message_is_still_judged(opened):
    _, graph = opened(timing="conversation_end")
    state = graph.invoke({"messages": [], "memory_flush": True}, thread("deferred"))
    assert [(d["action"], d["text"]) for d in state["memory_decisions"]] == [("created", "I play the cello.")]


def test_a_write_that_waits_for_review_resumes(opened):
    memory, graph = opened(review=True)
    graph.invoke(Command(resume="approve"), thread("review"))
    assert "home: Ghent" in texts(memory)


def test_an_export_restores(memory):
    assert memory.restore(json.loads((FIXTURES / "format-1-export.json").read_text("utf-8"))) == 4
    assert texts(memory) == LASTING
