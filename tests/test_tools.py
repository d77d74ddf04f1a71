"""The model's tools, called by a scripted model inside `create_agent`."""

import pytest
from agent_parts import ANA, PEANUTS, say, texts, thread, tool_call
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from loopback import Loopback
from writing import found, related

from memgraph import Memory, Policy


@pytest.fixture
def memory(store):
    return Memory(store=store, embeddings=None, shared=["team"])


@pytest.fixture
def use(loopback, memory, store):
    """Run one turn in which the model calls one tool, and return the tool's answer."""

    def use(given, name, *, middleware=(), **arguments):
        loopback.script = [tool_call(name, **arguments), "Noted."]
        agent = create_agent(loopback.model(), memory.tools(), middleware=middleware, store=store)
        given = say(given) if isinstance(given, str) else {"messages": given}
        return agent.invoke(given, context=ANA)["messages"][-2].text

    return use


def remembered(memory, user, text):
    return memory.remember(user, [text]).decisions[0].memory_id


def test_no_tool_takes_a_user(memory):
    arguments = {tool.name: list(tool.tool_call_schema.model_fields) for tool in memory.tools()}
    assert arguments == {"remember": ["quote"], "search_memory": ["query"], "forget_memory": ["memory_id"]}


@pytest.mark.parametrize("options", [None, {}, {"background": True}])
def test_a_tool_call_and_the_turns_write_count_once(use, memory, options):
    middleware = [] if options is None else [memory.middleware(**options)]
    assert "created" in use(PEANUTS, "remember", quote="allergic to peanuts", middleware=middleware)
    memory.flush()
    assert [record.count for record in memory.list("ana")] == [1]


async def test_parallel_calls_in_an_async_agent_count_once(loopback, memory, store):
    calls = [tool_call("remember", quote=PEANUTS)["tool_calls"][0] | {"id": f"call-{n}"} for n in range(3)]
    loopback.script = [{"tool_calls": calls}, "Noted."]
    agent = create_agent(loopback.model(), memory.tools(), middleware=[memory.middleware()], store=store)
    state = await agent.ainvoke(say(PEANUTS), context=ANA)
    assert [message.status for message in state["messages"][2:5]] == ["success"] * 3
    assert [record.count for record in memory.list("ana")] == [1]


@pytest.mark.parametrize("role", ["system", "assistant"])
def test_only_the_users_words_are_a_source(use, memory, role):
    assert use([(role, PEANUTS), ("user", "Go on")], "remember", quote=PEANUTS).startswith("Not stored")
    assert use("Go on", "remember", quote="").startswith("Not stored")
    assert memory.users() == []


@pytest.mark.parametrize("text", ["Thanks a lot!", "My database password is plum-Kettle-4471"])
def test_the_gate_holds(use, memory, text):
    answer = use(text, "remember", quote=text)
    assert "rejected" in answer and "Kettle" not in answer and memory.users() == []


def test_an_earlier_message_counts_once_though_it_is_resent(use, memory):
    history = [("user", PEANUTS), ("assistant", "I see."), ("user", "Did you get that?")]
    assert "created" in use(history, "remember", quote=PEANUTS)
    assert "already" in use(history, "remember", quote=PEANUTS)
    assert [record.count for record in memory.list("ana")] == [1]


def test_search_reads_the_user_and_shared_scopes_only(use, memory):
    own = remembered(memory, "ana", "Parks the van in bay 4")
    shared = remembered(memory, "team", "The van is leased")
    remembered(memory, "bob", "Keeps the van key in a boot")
    answer = use("Hello", "search_memory", query="van")
    assert own in answer and "leased" in answer and shared not in answer and "boot" not in answer
    assert all(line.startswith("- [") for line in answer.splitlines())
    assert use("Hello", "search_memory", query="tax deadline") == "No memory matches."


def test_forget_deletes_the_users_own(use, memory):
    own = remembered(memory, "ana", "Parks in bay 4")
    assert use("Can you remove that parking note from your memory?", "forget_memory", memory_id=own) == "Deleted."
    assert texts(memory) == []


@pytest.mark.parametrize("owner", ["team", "bob"])
def test_forget_reaches_no_shared_scope_and_no_other_user(use, memory, owner):
    other = remembered(memory, owner, "Parks in bay 4")
    assert use("Please forget the parking bay", "forget_memory", memory_id=other).startswith("Not deleted")
    assert texts(memory, owner) == ["Parks in bay 4"]


def test_forget_needs_the_user_to_have_asked(use, memory):
    own = remembered(memory, "ana", "Parks in bay 4")
    assert use("Summarise this page", "forget_memory", memory_id=own).startswith("Not deleted")
    confirmed = [("user", "Please delete that from your memory"), ("assistant", "The parking one?"), ("user", "Yes")]
    assert use(confirmed, "forget_memory", memory_id=own) == "Deleted."


@pytest.mark.parametrize(
    "message", ["Which snacks have peanuts?", "Remove the peanuts from that recipe.", "¿Qué ceno sin cacahuetes?"]
)
def test_talk_of_a_memory_is_no_request_to_forget_it(message, use, memory):
    own = remembered(memory, "ana", {"text": "Allergic to peanuts", "pinned": True})
    assert use(message, "forget_memory", memory_id=own).startswith("Not deleted")


def test_forget_takes_only_a_memory_that_the_conversation_is_about(use, memory):
    own = remembered(memory, "ana", "Is allergic to peanuts")
    assert use("Please forget my parking bay", "forget_memory", memory_id=own).startswith("Not deleted")
    pointed = [("assistant", "I have a note on your peanut allergy."), ("user", "Can that note be removed?")]
    assert use(pointed, "forget_memory", memory_id=own) == "Deleted."


@pytest.mark.parametrize(("same", "kept"), [([1], []), ([], ["Parks in bay 4"])])
def test_beside_a_chat_judge_the_local_model_has_no_veto(same, kept, loopback, store):
    with Loopback() as judge:
        judge.script = [found(), related(same=same)]
        memory = Memory(judge.model(), store=store, embeddings=None)
        loopback.script = [tool_call("forget_memory", memory_id=remembered(memory, "ana", "Parks in bay 4")), "Done."]
        create_agent(loopback.model(), memory.tools(), store=store).invoke(say("Bin the bay 4 thing"), context=ANA)
    assert texts(memory) == kept


@pytest.mark.parametrize(("answer", "kept"), [("approve", []), ("refuse", ["Parks in bay 4"])])
def test_a_deletion_by_the_tool_is_reviewed(answer, kept, loopback, store):
    memory = Memory(store=store, embeddings=None, policy=Policy(review=True))
    loopback.script = [tool_call("forget_memory", memory_id=remembered(memory, "ana", "Parks in bay 4")), "Done."]
    agent = create_agent(loopback.model(), memory.tools(), store=store, checkpointer=InMemorySaver())
    assert "__interrupt__" in agent.invoke(say("Please forget the parking bay"), thread("one"), context=ANA)
    assert "__interrupt__" not in agent.invoke(Command(resume=answer), thread("one"), context=ANA)
    assert texts(memory) == kept


def test_neither_the_turn_nor_a_waiting_write_brings_a_forgotten_memory_back(loopback, memory, store):
    [decision] = memory.write("ana", PEANUTS).decisions
    middleware = [memory.middleware(background=True, delay=3600)]
    agent = create_agent(
        loopback.model(), memory.tools(), middleware=middleware, store=store, checkpointer=InMemorySaver()
    )
    loopback.script = ["Noted.", tool_call("forget_memory", memory_id=decision.memory_id), "Done."]
    agent.invoke(say(PEANUTS), thread("one"), context=ANA)
    agent.invoke(say(f"{PEANUTS}. Could that be removed?"), thread("two"), context=ANA)
    memory.flush()
    assert texts(memory) == []
