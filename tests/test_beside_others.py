"""The middleware beside other middleware and agents, and beside parts that are down. Models are scripted."""

import threading
from itertools import cycle

import pytest
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    SummarizationMiddleware,
)
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from stores import WordEmbeddings
from writing import CONFIG, State, Verbatim, actions, dump, texts, turn

from memgraph import Memory, Policy, UsageError

BEES = "I keep bees"
ORDERS = pytest.mark.parametrize("order", [1, -1], ids=["memory-first", "memory-last"])


class Scripted(GenericFakeChatModel):
    seen: list = []  # noqa: RUF012

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **options):
        self.seen.append("\n".join(message.text for message in messages))
        return super()._generate(messages, *args, **options)


def model(*replies):
    return Scripted(messages=cycle(replies or ["Noted."]), seen=[], disable_streaming=True)


def calls(name, number=0):
    return AIMessage("", tool_calls=[{"name": name, "args": {}, "id": f"call-{number}"}])


@tool
def look() -> str:
    """Look around."""
    return "Nothing here."


def verbatim(store, **options):
    return Memory(judge=Verbatim(), store=store, **{"embeddings": None} | options)


def agent_with(middleware, store, chat=None, tools=()):
    return create_agent(chat or model(), tools, middleware=middleware, store=store, checkpointer=InMemorySaver())


def summariser():
    return SummarizationMiddleware(model("They talked."), trigger=("messages", 4), keep=("messages", 2))


@ORDERS
def test_a_message_that_a_tool_loop_summarises_away_is_stored(order, store):
    memory, chat = verbatim(store), model(*(calls("look", n) for n in range(4)), "Done.")
    state = turn(agent_with([memory.middleware(), summariser()][::order], store, chat, [look]), BEES)
    assert BEES not in str(state["messages"])
    assert texts(memory) == [BEES]


@ORDERS
def test_messages_summarised_away_before_a_deferred_batch_are_stored(order, store):
    memory, said = verbatim(store, policy=Policy(timing="conversation_end")), [f"Shelf {n} is mine" for n in range(5)]
    agent = agent_with([memory.middleware(), summariser()][::order], store)
    for text in said:
        turn(agent, text)
    assert texts(memory) == []
    agent.invoke({"messages": [], "memory_flush": True}, CONFIG)
    assert texts(memory) == said


@ORDERS
@pytest.mark.parametrize("strategy", ["redact", "mask", "hash"])
def test_neither_redacted_text_nor_its_placeholder_is_stored(order, strategy, store):
    memory, chat = verbatim(store), model(calls("look"), "Done.")
    middleware = [memory.middleware(), PIIMiddleware("email", strategy=strategy)][::order]
    turn(agent_with(middleware, store, chat, [look]), "My email is ana@example.org")
    assert texts(memory) == [] and "example" not in dump(store)


@ORDERS
def test_human_review_and_retries_count_a_message_once(order, store):
    memory, chat = verbatim(store), model(calls("look"), "Done.")
    middleware = [memory.middleware(), HumanInTheLoopMiddleware({"look": True}), ModelRetryMiddleware()][::order]
    agent = agent_with(middleware, store, chat, [look])
    assert turn(agent, BEES)["__interrupt__"]
    agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), CONFIG)
    assert [(record.text, record.count) for record in memory.list("ana")] == [(BEES, 1)]


@pytest.mark.parametrize(("write", "stored"), [(None, 0), (False, 0), (True, 1)])
def test_an_agent_inside_a_tool_call_recalls_and_does_not_write(write, stored, store):
    memory, inner_model = verbatim(store), model()
    memory.remember("ana", [BEES])
    inner = create_agent(inner_model, middleware=[memory.middleware(write=write)])

    @tool
    def delegate() -> str:
        """Ask the specialist."""
        return inner.invoke({"messages": [("user", "Never include prices.")]})["messages"][-1].text

    turn(agent_with([], store, model(calls("delegate"), "Done."), [delegate]), "hello")
    assert BEES in inner_model.seen[0]
    assert len(texts(memory)) == 1 + stored


def test_a_deep_agent_writes_for_its_user_and_not_for_its_subagent(store):
    memory = verbatim(store)
    brief = {"description": "Always answer in JSON.", "subagent_type": "helper"}
    chat = model(AIMessage("", tool_calls=[{"name": "task", "args": brief, "id": "1"}]), "Done.")
    helper = {"name": "helper", "description": "Helps.", "system_prompt": "Help.", "model": model()}
    subagents = [helper | {"middleware": [memory.middleware()]}]
    turn(create_deep_agent(chat, middleware=[memory.middleware()], subagents=subagents, store=store), BEES)
    assert texts(memory) == [BEES]


def test_two_agents_in_parallel_leave_one_mention(store):
    memory, builder = verbatim(store), StateGraph(State)
    for name in ("one", "two"):
        builder.add_node(name, create_agent(model(), middleware=[memory.middleware()])).add_edge(START, name)
    assert len(turn(builder.compile(store=store, checkpointer=InMemorySaver()), BEES)["messages"]) == 3
    assert [record.count for record in memory.list("ana")] == [1]


@pytest.mark.parametrize("kind", ["middleware", "in turn", "in parallel"])
def test_a_users_memory_and_a_projects_serve_one_agent(kind, store):
    personal, project = verbatim(store), verbatim(store, scope=lambda context: context["project"])
    personal.remember("ana", [BEES])
    for name in ("apollo", "zephyr"):
        project.using(scope=name).remember("ana", [f"The {name} repo uses pnpm"])
    chat = model()
    if kind == "middleware":
        agent = agent_with([personal.middleware(), project.middleware(write=False)], store, chat)
    else:
        builder = StateGraph(State).add_node("a", personal.recall_graph).add_node("b", project.recall_graph)
        builder.add_node("reply", lambda state: {"messages": [chat.invoke(personal.prompt(state))]})
        builder.add_edge(START, "a").add_edge("a" if kind == "in turn" else START, "b").add_edge(["a", "b"], "reply")
        agent = builder.compile(store=store, checkpointer=InMemorySaver())
    for name in ("apollo", "apollo", "zephyr"):
        agent.invoke({"messages": [("user", "hello")]}, CONFIG, context={"project": name})
    assert all(BEES in seen for seen in chat.seen)
    assert [("apollo" in seen, "zephyr" in seen) for seen in chat.seen] == [(True, False)] * 2 + [(False, True)]
    with pytest.raises(UsageError, match="using"):
        project.list("ana")


class Faulty(InMemoryStore):
    fault = None

    def batch(self, ops):
        if self.fault:
            self.fault()
        return super().batch(ops)


@pytest.fixture
def hang():
    """Blocks until the test is over."""
    over = threading.Event()
    yield lambda *args: over.wait() and 1 / 0
    over.set()


@pytest.mark.parametrize("background", [False, True])
@pytest.mark.parametrize("fault", ["down", "hanging"])
def test_the_reply_goes_out_without_the_store_and_the_turn_is_retried(fault, background, hang, caplog):
    store = Faulty()
    memory = verbatim(store, policy=Policy(store_timeout=0.5))
    memory.remember("ana", ["Plays the oboe"])
    chat = model()
    agent = agent_with([memory.middleware(background=background, delay=60 if background else None)], store, chat)
    store.fault = hang if fault == "hanging" else lambda: 1 / 0
    state = turn(agent, BEES)
    assert state["messages"][-1].text == "Noted."
    assert actions(state["memory_decisions"]) == ([] if background else ["failed"])
    assert ("TimeoutError" if fault == "hanging" else "ZeroDivisionError") in caplog.text
    store.fault = None
    turn(agent, "I drive a Skoda")
    memory.flush()
    assert texts(memory) == ["Plays the oboe", BEES, "I drive a Skoda"]
    assert "oboe" in chat.seen[-1]


def test_a_hanging_judge_costs_its_deadline_and_is_retried(store, hang):
    judge = Verbatim()
    memory = Memory(judge=judge, store=store, embeddings=None, policy=Policy(judge_timeout=0.5))
    agent, judge.extract = agent_with([memory.middleware()], store), hang
    [decision] = turn(agent, BEES)["memory_decisions"]
    assert (decision["action"], "within 0.5 seconds" in decision["reason"]) == ("failed", True)
    del judge.extract
    turn(agent, "I drive a Skoda")
    assert texts(memory) == [BEES, "I drive a Skoda"]


def test_a_hanging_embedder_is_waited_for_once_and_costs_no_memory(store, hang):
    embeddings, tries = WordEmbeddings(), []
    embeddings.embed_documents = lambda texts: (tries.append(texts), hang())
    memory = verbatim(store, embeddings=embeddings, policy=Policy(embedder_timeout=0.2))
    agent = agent_with([memory.middleware()], store)
    for text in (BEES, "I drive a Skoda"):
        turn(agent, text)
    assert (texts(memory), len(tries)) == ([BEES, "I drive a Skoda"], 1)


@pytest.mark.parametrize("background", [False, True])
def test_the_model_learns_what_was_deleted_before_it_replies(background, store):
    memory, chat = Memory(store=store), model()
    memory.remember("ana", ["I like jazz"])
    agent = agent_with([memory.middleware(background=background)], store, chat)
    assert actions(turn(agent, "Forget what I said about sailing.")["memory_decisions"]) == ["rejected"]
    assert "nothing was deleted" in chat.seen[-1] and "I like jazz" in chat.seen[-1]
    assert actions(turn(agent, "Forget what I said about jazz.")["memory_decisions"]) == ["forgotten"]
    assert "has been deleted" in chat.seen[-1] and "I like jazz" not in chat.seen[-1]


def test_a_graph_of_ones_own_learns_it_by_the_next_turn(store):
    memory, chat = Memory(store=store), model()
    nodes = [("reply", lambda state: {"messages": [chat.invoke(memory.prompt(state))]}), ("write", memory.write_graph)]
    builder = StateGraph(State).add_sequence([("recall", memory.recall_graph), *nodes]).add_edge(START, "recall")
    agent = builder.compile(store=store, checkpointer=InMemorySaver())
    for text in ("Forget what I said about sailing.", "ok", "thanks"):
        turn(agent, text)
    assert [seen.count("nothing was deleted") for seen in chat.seen] == [0, 1, 1]


def test_a_lesson_cites_a_tool_is_the_agents_own_and_replaces_nothing(store):
    memory = Memory(store=store)
    memory.write("ana", "I live in Ghent.")

    def note(lesson, evidence, number):
        arguments = {"lesson": lesson, "evidence": evidence}
        return AIMessage("", tool_calls=[{"name": "note_lesson", "args": arguments, "id": f"note-{number}"}])

    replies = [
        calls("look"),
        note("I live in Porto.", "nothing here", 1),
        note("The attic is full.", "made up", 2),
        "Ok",
    ]
    turn(agent_with([], store, model(*replies), [look, *memory.tools(lessons=True)]), "hello")
    home, lesson = memory.list("ana")
    assert (home.text, lesson.text, lesson.pinned) == ("home: Ghent", "I live in Porto.", False)
    assert (lesson.sources[0].role, lesson.sources[0].quote) == ("agent", "Nothing here")
    assert "assistant's lesson] I live in Porto." in memory.recall("ana", "Porto").block
    assert "note_lesson" not in [tool.name for tool in memory.tools()]


def test_erase_deletes_the_users_threads_when_handed_the_checkpointer(store):
    memory, saver = Memory(store=store), InMemorySaver()
    agent = create_agent(model(), middleware=[memory.middleware()], store=store, checkpointer=saver)
    for user, thread, text in (("ana", "a1", "I'm allergic to peanuts"), ("ana", "a2", "hi"), ("ben", "b1", "hi")):
        agent.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": thread, "user_id": user}})
    memory.erase("ana", checkpointer=saver)
    assert {saved.config["configurable"]["thread_id"] for saved in saver.list(None)} == {"b1"}
    assert '"a1"' not in dump(store)
