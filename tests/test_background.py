"""Writes off the reply's path. Events order these tests: an hour's delay never runs out."""

import asyncio
import json
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from agent_parts import ANA, BEES, PEANUTS, agent, keep_everything, say, texts, thread
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.sqlite import AsyncSqliteStore

from memgraph import Memory, ModelError, Policy, UsageError, open_store

HOUR = 3600
PATIENCE = 60  # only so that a failing test ends


@pytest.fixture
def memory(store):
    memory = Memory(store=store, embeddings=None)
    yield memory
    memory.flush()


@pytest.fixture
def judged(store, loopback):
    """A memory with a chat-model judge."""
    loopback.answer = keep_everything
    return Memory(loopback.model(max_retries=0), store=store, embeddings=None)


def later(memory, delay=HOUR, **options):
    graph = agent(memory, memory.write_later(delay=delay), **{"checkpointer": InMemorySaver()} | options)
    return lambda text, name="one", user="ana": graph.invoke(say(text), thread(name), context={"user_id": user})


class SlowJudge:
    def __init__(self, loopback):
        self.asked, self.may_answer = threading.Event(), threading.Event()
        loopback.answer = self

    def __call__(self, request):
        if BEES in str(request):
            self.asked.set()
            assert self.may_answer.wait(PATIENCE)
        return keep_everything(request)


def test_the_reply_does_not_wait_for_a_slow_judge(judged, loopback):
    judge, turn = SlowJudge(loopback), later(judged, 0)
    assert turn(BEES)["messages"][-1].text == "Noted."
    assert judge.asked.wait(PATIENCE)
    assert turn("I play the oboe")["messages"][-1].text == "Noted."
    assert texts(judged) == []
    judge.may_answer.set()
    judged.flush()
    assert [(record.text, record.count) for record in judged.list("ana")] == [(BEES, 1), ("I play the oboe", 1)]


def test_one_users_slow_write_holds_up_no_other(judged, loopback):
    judge, turn = SlowJudge(loopback), later(judged, 0)
    turn(BEES)
    assert judge.asked.wait(PATIENCE)
    turn("Remember that I play the oboe", "two", "bob")
    assert texts(judged, "bob") and not texts(judged)
    judge.may_answer.set()
    judged.flush()


@pytest.mark.parametrize("checkpointer", [InMemorySaver, lambda: None])
def test_a_threads_turns_are_judged_in_one_call(judged, loopback, checkpointer):
    turn = later(judged, checkpointer=checkpointer())
    for text, name in [(BEES, "one"), ("I play the oboe", "two"), (PEANUTS, "one")]:
        turn(text, name)
    assert loopback.requests == []
    judged.flush()
    asked = [json.loads(request["messages"][-1]["content"]) for request in loopback.requests]
    batches = sorted([item["user"] for item in data["new"] if "user" in item] for data in asked if "new" in data)
    assert batches == [[BEES, PEANUTS], ["I play the oboe"]]
    assert len(turn("Thanks")["memory_pending"]) == 1
    judged.flush()


def test_resent_history_counts_once(memory):
    graph, history = agent(memory, memory.write_later(delay=HOUR)), []
    for text in (PEANUTS, "Thanks", "Go on"):
        history += [("user", text)]
        graph.invoke({"messages": history}, context=ANA)
        history += [("assistant", "Noted.")]
    memory.flush()
    assert [record.count for record in memory.list("ana")] == [1]


def test_explicit_signals_do_not_wait(memory):
    turn = later(memory)
    turn(PEANUTS, "other")
    assert [d["action"] for d in turn("Remember that my locker is 14")["memory_decisions"]] == ["created"]
    turn(PEANUTS, "other")
    assert [d["action"] for d in turn("Forget that I'm allergic to peanuts")["memory_decisions"]] == ["forgotten"]
    memory.flush()
    assert ["locker" in text for text in texts(memory)] == [True]


def test_forget_that_means_the_waiting_message(memory):
    turn = later(memory)
    turn(PEANUTS)
    turn("Forget what I just said")
    memory.flush()
    assert texts(memory) == []


@pytest.mark.parametrize("how", ["forget", "erase", "write"])
def test_a_queued_write_cannot_undo_a_later_deletion(memory, how):
    [decision] = memory.write("ana", PEANUTS).decisions
    turn = later(memory)
    turn(PEANUTS)
    turn(PEANUTS, "two", "bob")
    arguments = {"forget": [decision.memory_id], "erase": [], "write": ["Forget that I'm allergic to peanuts"]}
    getattr(memory, how)("ana", *arguments[how])
    turn("Hello")  # the thread's state still lists the message as waiting
    memory.flush()
    assert texts(memory) == [] and texts(memory, "bob")


def test_an_erase_by_another_process_holds_too(memory, store):
    turn = later(memory)
    turn(PEANUTS)
    Memory(store=store, embeddings=None).erase("ana")
    memory.flush()
    turn("Hello")
    memory.flush()
    assert texts(memory) == []


def test_an_erase_sends_nothing_to_the_judge_and_outlasts_a_running_write(judged, loopback):
    later(judged)(PEANUTS)
    judged.erase("ana")
    assert loopback.requests == []
    judge = SlowJudge(loopback)
    later(judged, 0)(BEES)
    assert judge.asked.wait(PATIENCE)
    with ThreadPoolExecutor() as pool:
        erasing = pool.submit(judged.erase, "ana")
        judge.may_answer.set()
        assert erasing.result(PATIENCE) == 1
    judged.flush()
    assert texts(judged) == []


def test_a_failed_decision_reaches_flush_and_the_next_turn_retries(judged, loopback, caplog):
    loopback.answer, turn = (lambda request: 500), later(judged)
    turn(BEES)
    turn(PEANUTS, "two", "bob")
    with pytest.raises(ModelError, match="HTTP 500") as raised:
        judged.flush()
    assert "first of 2" in raised.value.__notes__[0]
    assert "HTTP 500" in caplog.text and "bees" not in caplog.text
    loopback.answer = keep_everything
    turn("Thanks")
    judged.flush()
    assert BEES in texts(judged)


def test_a_stores_error_reaches_flush(tmp_path):
    with open_store(tmp_path / "memory.db") as store:
        memory = Memory(store=store, embeddings=None)
        later(memory)(PEANUTS)
    with pytest.raises(Exception, match="closed database"):
        memory.flush()


async def test_an_async_store(tmp_path):
    async with AsyncSqliteStore.from_conn_string(str(tmp_path / "memory.db")) as store:
        await store.setup()
        memory = Memory(store=store, embeddings=None)
        graph = agent(memory, memory.write_later(delay=HOUR), store=store)
        await graph.ainvoke(say(PEANUTS), context=ANA)
        with pytest.raises(UsageError, match="aflush"):
            memory.flush()
        await memory.aflush()
        [record] = await memory.alist("ana")
        await graph.ainvoke(say(PEANUTS), context=ANA)
        await memory.aforget("ana", record.id)
        await memory.aflush()
        assert await memory.alist("ana") == []


def test_an_async_store_whose_loop_has_ended_is_an_error(tmp_path):
    memory = Memory(embeddings=None)

    async def main():
        async with AsyncSqliteStore.from_conn_string(str(tmp_path / "memory.db")) as store:
            await store.setup()
            await agent(memory, memory.write_later(delay=HOUR), store=store).ainvoke(say(PEANUTS), context=ANA)

    asyncio.run(main())
    with pytest.raises(UsageError, match="aflush"):
        memory.flush()


def test_every_turn_counts_once_however_turns_and_flushes_interleave(memory):
    turns = [later(memory, delay) for delay in (0, 0.002, HOUR)]

    def converse(seed):
        chance = random.Random(seed)
        for _ in range(6):
            chance.choice(turns)(PEANUTS, f"thread-{seed}", f"user-{seed % 2}")
            if chance.random() < 0.3:
                memory.flush()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(converse, range(4)))
    memory.flush()
    assert [record.count for user in memory.users() for record in memory.list(user)] == [12, 12]


@pytest.mark.parametrize("delay", [-1, float("nan"), "5", True, 10**9])
def test_a_bad_delay_is_refused(memory, delay):
    with pytest.raises(UsageError, match="seconds"):
        memory.write_later(delay=delay)


def test_misuse_is_refused_at_once(memory):
    with pytest.raises(UsageError, match="review"):
        Memory(embeddings=None, policy=Policy(review=True)).write_later()
    with pytest.raises(UsageError, match="user id"):
        agent(memory, memory.write_later()).invoke(say(PEANUTS))


EXITING = """
import sqlite3, sys
from agent_parts import *
from langgraph.store.sqlite import SqliteStore
from memgraph import Memory

store = SqliteStore(sqlite3.connect(sys.argv[1], check_same_thread=False, isolation_level=None))
store.setup()
memory = Memory(sys.argv[2], embeddings=None) if sys.argv[2] else Memory()
graph = agent(memory, memory.write_later(delay=3600), store=store)
graph.invoke(say(PEANUTS), thread("one"), context=ANA)
graph.invoke(say("I'm allergic to shellfish"), thread("two"), context={"user_id": "bob"})
"""


@pytest.mark.parametrize(("model", "works"), [("", True), ("openai:scripted", True), ("openai:scripted", False)])
def test_at_exit_both_writes_are_stored_or_the_error_is_seen(loopback, tmp_path, model, works):
    loopback.answer = keep_everything if works else lambda request: 500
    path = tmp_path / "memory.db"
    env = {"PYTHONPATH": str(Path(__file__).parent), "OPENAI_BASE_URL": loopback.url, "OPENAI_API_KEY": "none"}
    command = [sys.executable, "-c", EXITING, path, model]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=True, timeout=300)
    with open_store(path) as store:
        assert Memory(store=store, embeddings=None).users() == (["ana", "bob"] if works else []), done.stderr
    assert ("not stored before the exit" in done.stderr) is not works
