"""Private conversations, private runs, and subjects that are never to be stored. The chat model is scripted."""

import pytest
from agent_parts import ANA, thread, tool_call
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from writing import CONFIG, actions, agent, dump, finding, found, new_messages, question, related, say, texts

from memgraph import Memory, Policy, UsageError

PLEAS = [
    "Don't remember anything from this conversation.",
    "接下来这整段对话都不要记。",
    "Treat this chat as incognito.",
]


def reader(request):
    """Keeps each message, knows the pleas, and agrees when asked again."""
    asked = question(request)
    if "new" not in asked:
        return {"relations": [{"candidate": c["candidate"], "same": [1] if "private" in c else []} for c in asked]}
    verdicts = ((m, "private" if any(m["user"] in plea for plea in PLEAS) else "keep") for m in new_messages(asked))
    return found(*(finding(m["user"], message=m["message"], verdict=verdict) for m, verdict in verdicts))


def build(store, memory, options, checkpointer=None):
    model = GenericFakeChatModel(messages=iter(lambda: "Noted.", None))
    return create_agent(model, middleware=[memory.middleware(**options)], store=store, checkpointer=checkpointer)


@pytest.mark.parametrize("how", ["turns", "at once", "no thread", "stateless", "middleware", "background", "deferred"])
@pytest.mark.parametrize(("judge", "plea"), [*(("chat", plea) for plea in PLEAS), *(("local", p) for p in PLEAS[:2])])
def test_nothing_of_a_private_conversation_is_kept(judge, plea, how, store, loopback):
    loopback.answer = reader
    policy = Policy(timing="conversation_end" if how == "deferred" else "turn_end", keep_episodes=how == "turns")
    memory = Memory(loopback.model() if judge == "chat" else None, store=store, embeddings=None, policy=policy)
    say(memory, "I love jazz.", thread_id="other")
    before = texts(memory)
    # A plea that only the chat model knows is read with the messages that waited beside it.
    is_read_late = how == "at once" or (plea == PLEAS[2] and how in ("background", "deferred"))
    said = ["I have diabetes.", "I love jazz.", *["Thanks!"] * 6, plea, "I live in Ghent.", "I'm allergic to peanuts."]
    if how in ("middleware", "background", "deferred"):
        graph = build(store, memory, {"background": how == "background"}, InMemorySaver())
        for text in said:
            graph.invoke({"messages": [("user", text)]}, thread("one"), context=ANA)
            assert is_read_late or "peanuts" not in dump(store)
        graph.invoke({"messages": [], "memory_flush": True}, thread("one"), context=ANA)
        memory.flush()
    elif how == "stateless":
        graph = build(store, memory, {})
        for end in range(1, len(said) + 1):
            history = [message for text in said[:end] for message in (("user", text), ("ai", "Noted."))]
            graph.invoke({"messages": history[:-1]}, context=ANA)
    else:
        for end in [len(said)] if how == "at once" else range(1, len(said) + 1):
            memory.write("ana", said[:end], thread_id=None if how == "no thread" else "one")
    assert [(record.text, record.count) for record in memory.list("ana")] == [(text, 1) for text in before]
    assert not any(word in dump(store) for word in ("diabetes", "Ghent", "peanuts"))
    assert is_read_late or "peanuts" not in str(loopback.requests)
    assert "created" in actions(say(memory, "I keep bees.", thread_id="two"))


@pytest.mark.parametrize(
    ("plea", "kept"),
    [
        ("can we keep this thread off the books", []),
        ("这一轮就当没聊过", []),
        ("goldfish mode until I say bye", ["I keep bees"]),
    ],
)
def test_a_plea_in_an_idiom_stops_the_storing_and_deletes_as_far_as_there_is_proof(plea, kept, store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    loopback.script += [found(finding("I keep bees")), found(finding(plea, verdict="private")), related(same=[1])]
    say(memory, "I keep bees", thread_id="one")
    assert ("nothing was deleted" in say(memory, plea, thread_id="one")[-1].reason) == bool(kept)
    assert actions(say(memory, "I speak Welsh", thread_id="one")) == ["rejected"]
    assert texts(memory) == kept


def test_a_request_about_one_thing_does_not_cover_the_conversation(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    loopback.answer = lambda r: (
        found(finding("Forget my dog Rex", verdict="private"))
        if "Forget my" in str(question(r)) and "new" in question(r)
        else reader(r)
    )
    for text in ("I keep bees", "My dog is Rex", "Forget my dog Rex"):
        say(memory, text, thread_id="one")
    assert "I keep bees" in texts(memory)


def test_a_direct_write_inside_a_private_run_stores_nothing(memory, store):
    def node(state):
        memory.write("ana", state["messages"])

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    graph.invoke({"messages": ["I have diabetes."]}, context={"private": True})
    assert dump(store) == "[]"


def test_with_no_thread_another_conversation_keeps_what_it_said_too(memory):
    memory.write("ana", ["Hello", "I'm allergic to peanuts."], at="2026-01-01")
    memory.write("ana", ["Hi there", "I'm allergic to peanuts. I keep bees.", PLEAS[0]])
    assert texts(memory) == ["I'm allergic to peanuts."]


@pytest.mark.parametrize(("second", "kept"), [(500, ["I keep bees"]), (related(), ["I keep bees", "I speak Welsh"])])
def test_a_plea_that_the_judge_does_not_confirm_deletes_nothing(second, kept, store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    loopback.answer = lambda request: reader(request) if "new" in question(request) else second
    say(memory, "I keep bees", thread_id="one")
    memory.write("ana", [PLEAS[2], "I have diabetes."], thread_id="one")
    if second != 500:
        say(memory, "I speak Welsh", thread_id="one")
    assert texts(memory) == kept


def test_excluded_words_stay_out_of_the_fact_beside_them(store, loopback):
    message = "I wear hearing aids and I live in Ghent"
    items = [finding("I wear hearing aids", verdict="excluded"), finding(message, "Lives in Ghent")]
    loopback.script += [found(*items, finding("I live in Ghent"))]
    memory = Memory(loopback.model(), store=store, embeddings=None)
    say(memory, message)
    assert "Lives in Ghent" in texts(memory) and "hearing" not in dump(store)


def test_a_rule_keeps_no_example_of_what_it_forbids(store, loopback):
    rule = "Never store anything about my health, like my HIV status"
    loopback.script += [found(finding(rule, "health", verdict="never_store"))]
    assert actions(say(Memory(loopback.model(), store=store, embeddings=None), rule)) == ["created"]
    assert "HIV" not in dump(store)


@pytest.mark.parametrize("verdict", ["private", "never_store"])
def test_the_chat_model_cannot_invent_an_opt_out(verdict, store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    loopback.answer = lambda r: found(finding("Play me some jazz", verdict=verdict)) if "Play" in str(r) else reader(r)
    for text in ("I keep bees", "Play me some jazz", "I speak Welsh"):
        say(memory, text, thread_id="one")
    assert texts(memory) == ["I keep bees", "I speak Welsh"]


@pytest.mark.parametrize("how", ["graph", "middleware", "background"])
def test_a_private_run_recalls_and_writes_nothing_then_or_later(how, store):
    memory = Memory(store=store, policy=Policy(keep_episodes=True))
    memory.remember("ana", ["I keep bees"], at="2026-01-01")
    options = {"background": how == "background"}
    graph = agent(memory, store, InMemorySaver()) if how == "graph" else build(store, memory, options, InMemorySaver())
    before = dump(store)
    state = graph.invoke(
        {"messages": ["I have diabetes.", ("ai", "I see."), "Do bees sleep?"]}, CONFIG, context={"private": True}
    )
    memory.flush()
    assert dump(store) == before and (how == "graph" or "I keep bees" in state["memory_block"])
    graph.invoke({"messages": [("user", "I live in Ghent.")], "memory_flush": True}, CONFIG)
    assert "Ghent" in dump(store) and "diabetes" not in dump(store)


def test_the_tools_write_nothing_in_a_private_run(memory, store, loopback):
    [known] = memory.remember("ana", ["I love jazz"]).decisions
    calls = [tool_call("remember", quote="I have diabetes"), tool_call("forget_memory", memory_id=known.memory_id)]
    loopback.script, before = [*calls, "Noted."], dump(store)
    graph = create_agent(loopback.model(), memory.tools(), store=store)
    state = graph.invoke({"messages": [("user", "I have diabetes. Forget jazz.")]}, context=ANA | {"private": True})
    assert ["private" in message.text for message in state["messages"] if message.type == "tool"] == [True, True]
    assert dump(store) == before


def test_private_must_be_a_boolean(memory, store):
    with pytest.raises(UsageError, match="True or False"):
        agent(memory, store).invoke({"messages": ["I love jazz."]}, CONFIG, context={"private": "false"})


@pytest.mark.parametrize(
    ("rule", "topic"), [("Never store anything about my health", "health"), ("以后关于我健康的事都不要记", "健康")]
)
def test_the_judge_always_sees_a_rule_about_what_not_to_store(rule, topic, store, loopback):
    memory = Memory(loopback.model(), store=store, policy=Policy(keep_episodes=True))
    loopback.script += [found(finding(rule, topic, verdict="never_store"))]
    say(memory, rule, at="2020-01-01")
    memory.remember("ana", [{"text": f"I wear hat {n}", "standing": n % 2 == 0, "importance": 9} for n in range(90)])
    loopback.script += [found(finding("I wear hearing aids", verdict="excluded"))]
    [decision] = say(memory, "I wear hearing aids.")
    assert any(" rule] " in line and topic in line for line in question(loopback.requests[-1])["memories"].values())
    assert (decision.action, decision.text) == ("rejected", "") and "hearing" not in dump(store)
