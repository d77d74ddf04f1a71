"""A judge or a node of the user's own."""

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from writing import CONFIG, State, Verbatim, actions, agent, dump, say, texts, turn

from memgraph import ForgetRequest, Judge, Memory, Policy, Quote, Statement, UsageError, Verdict


class Scripted(Judge):
    def __init__(self, extract):
        self.extract = extract


def quote(turn):
    return Quote(turn.message_id, turn.text)


@pytest.mark.parametrize("path", ["direct", "graph", "middleware", "background", "deferred"])
def test_a_judge_sees_both_sides_speakers_the_date_and_related_memories(path, store):
    judge = Verbatim()
    timing = "conversation_end" if path == "deferred" else "turn_end"
    memory = Memory(judge=judge, store=store, policy=Policy(timing=timing))
    memory.remember("ana", ["My daughter is called Mia"])
    said = [
        HumanMessage(text, name="Ana", additional_kwargs={"at": "2026-03-01"}) for text in ("Mia is ill", "She coughs")
    ]
    if path == "direct":
        memory.write("ana", [said[0], ("ai", "Noted.")])
        memory.write("ana", [said[0], ("ai", "Noted."), said[1], ("ai", "Noted.")])
    else:
        graph = agent(memory, store, InMemorySaver())
        if path in ("middleware", "background"):
            chat, middleware = (
                GenericFakeChatModel(messages=iter(["Noted."] * 2)),
                memory.middleware(background=path != "middleware"),
            )
            graph = create_agent(chat, middleware=[middleware], store=store, checkpointer=InMemorySaver())
        for message in said:
            graph.invoke({"messages": [message], "memory_flush": path == "deferred" and message is said[1]}, CONFIG)
            memory.flush()
    seen = judge.seen[-1]
    assert [(t.role, t.text) for t in seen.turns] == [
        ("user", "Mia is ill"), ("assistant", "Noted."), ("user", "She coughs"), ("assistant", "Noted."),
    ]  # fmt: skip
    assert [turn.new for turn in seen.turns] == [path == "deferred"] * 2 + [True] * 2
    assert (seen.turns[2].speaker, str(seen.turns[2].at.date())) == ("Ana", "2026-03-01")
    assert "My daughter is called Mia" in [record.text for record in seen.related]


def test_what_a_judge_sees_is_bounded(store):
    judge = Verbatim()
    memory = Memory(judge=judge, store=store, embeddings=None)
    memory.remember("ana", [f"Shelf {n} holds atlases" for n in range(500)])
    history = [message for n in range(30) for message in (("user", f"Shelf {n} is oak"), ("ai", "Noted."))]
    memory.write("ana", history)
    memory.write("ana", [*history, ("user", "Shelf 7 is pine")])
    assert len(judge.seen[-1].turns) == 7 and len(judge.seen[-1].related) <= 14


async def test_an_async_twin_is_used_by_async_calls(store):
    class Twin(Verbatim):
        async def aextract(self, conversation):
            return Verbatim(importance=9).extract(conversation)

    memory = Memory(judge=Twin(), store=store, embeddings=None)
    await memory.awrite("ana", "I keep bees")
    memory.write("ana", "I drive a Skoda")
    assert [record.importance for record in memory.list("ana")] == [9, 7]


def test_any_judges_quote_must_stand_in_a_new_turn(store):
    judge = Scripted(lambda c: [Statement(text="Owns a yacht", quote=Quote(c.turns[-1].message_id, "my yacht"))])
    [decision] = say(Memory(judge=judge, store=store, embeddings=None), "I keep bees")
    assert (decision.action, "supports" in decision.reason) == ("rejected", True)


def test_a_judge_that_raises_is_a_failed_decision_and_one_that_misanswers_an_error(store):
    assert actions(say(Memory(judge=Scripted(lambda c: 1 / 0), store=store), "I keep bees")) == ["failed"]
    with pytest.raises(UsageError, match="list of Statement"):
        say(Memory(judge=Scripted(lambda c: ["bees"]), store=store), "I keep bees")
    with pytest.raises(UsageError, match="extract"):
        Memory(judge=object())


def test_the_assistants_words_alone_never_pin_stand_replace_or_delete(store):
    def extract(conversation):
        reply, names = quote(conversation.turns[-1]), [record.id for record in conversation.related]
        firm = {"quote": reply, "pinned": True, "standing": True, "replaces": names, "repeats": [], "importance": 9}
        return [
            Statement(text="Will deliver to Porto", kind="agreement", **firm),
            Statement(text="Lives in Porto", kind="fact", **firm),
            ForgetRequest(quote=reply, targets=names),
        ]

    memory = Memory(judge=Scripted(extract), store=store, embeddings=None)
    memory.remember("ana", ["Deliveries go to Ghent"])
    memory.write("ana", [("user", "Where do deliveries go?"), ("ai", "I will deliver to Porto.")])
    kept, promise = memory.list("ana")
    assert (kept.text, promise.text) == ("Deliveries go to Ghent", "Will deliver to Porto")
    assert (promise.pinned, promise.standing, promise.sources[0].role) == (False, False, "assistant")


def test_an_unsure_correction_never_shows_the_older_without_the_newer(store):
    judge = Verbatim()
    judge.relate = lambda questions: [Verdict(may_correct=[0]) for _ in questions]
    memory = Memory(judge=judge, store=store, embeddings=None)
    say(memory, "The Skoda is my daily car")
    say(memory, "The daily car may go soon, as I have been offered a very long-term loan of an electric one")
    older, newer = texts(memory)
    for budget in range(30, 140, 10):
        shown = [record.text for record in memory.recall("ana", "Skoda", budget=budget).memories]
        assert older not in shown or newer in shown
    assert shown == [newer, older]


def shout(state):
    work = state["memory_write"]
    return {"memory_write": work | {"candidates": [c | {"text": c["text"].upper()} for c in work["candidates"]]}}


@pytest.mark.parametrize("path", ["direct", "graph", "middleware", "background", "tool"])
def test_a_replaced_node_serves_every_path(path, store):
    memory = Memory(judge=Verbatim(), store=store, embeddings=None, nodes={"check_novelty": [shout, "check_novelty"]})
    if path == "direct":
        say(memory, "I keep bees")
    elif path == "graph":
        turn(agent(memory, store), "I keep bees")
    elif path == "tool":
        from test_beside_others import AIMessage, model

        call = AIMessage("", tool_calls=[{"name": "remember", "args": {"quote": "bees"}, "id": "1"}])
        turn(create_agent(model(call, "Ok"), memory.tools(), store=store), "I keep bees")
    else:
        middleware = [memory.middleware(background=path == "background")]
        turn(
            create_agent(GenericFakeChatModel(messages=iter(["Ok"])), middleware=middleware, store=store), "I keep bees"
        )
    memory.flush()
    assert texts(memory) == ["I KEEP BEES"]


def test_a_first_node_of_ones_own_needs_only_a_text_and_honours_a_dry_run(store):
    def keep_all(state):
        return {"memory_write": {"candidates": [{"text": state["messages"][-1].text}]}}

    memory = Memory(store=store, embeddings=None, nodes={"score_importance": keep_all})
    assert actions(say(memory, "hello", dry_run=True)) == ["created"] and dump(store) == "[]"
    memory.erase("ana")
    say(memory, "hello")
    assert texts(memory) == ["hello"]


@pytest.mark.parametrize("in_graph", [False, True])
def test_a_rank_of_ones_own_can_wrap_the_built_in_one(in_graph, store):
    built_in = Memory(embeddings=None).nodes["rank"]

    def without_bees(state):
        picks = built_in.invoke(state)["memory_recall"]["picks"]
        return {"memory_recall": {"picks": [pick for pick in picks if "bees" not in pick["text"]]}}

    memory = Memory(store=store, embeddings=None, nodes={"rank": without_bees})
    memory.remember("ana", ["Keeps bees", "Keeps goats"])
    if in_graph:
        graph = StateGraph(State).add_node("recall", memory.recall_graph).add_edge(START, "recall").compile(store=store)
    block = turn(graph, "What do I keep?")["memory_block"] if in_graph else memory.recall("ana").block
    assert "goats" in block and "bees" not in block


def test_without_check_novelty_every_candidate_is_new(store):
    memory = Memory(store=store, nodes={"check_novelty": None})
    said = ["I'm allergic to peanuts.", "I love jazz.", "I live in Tartu.", "I live in Ghent."]
    assert actions(memory.write("ana", said).decisions) == ["created"] * 4
    assert actions(say(memory, "Forget what I said about jazz.")) == ["rejected"]
    assert len(texts(memory)) == 4 and "check_novelty" not in memory.write_graph.nodes


def test_without_filter_ttl_nothing_expires(store):
    Memory(store=store, embeddings=None).remember("ana", [{"text": "Rents a kayak", "ttl_days": 1}], at="2020-01-01")
    assert Memory(store=store, embeddings=None).recall("ana", "kayak").block == ""
    assert "kayak" in Memory(store=store, embeddings=None, nodes={"filter_ttl": None}).recall("ana", "kayak").block


@pytest.mark.parametrize(
    ("name", "update", "named"),
    [
        ("score_importance", {"memory_write": {"candidates": [{"text": "a", "importance": "high"}]}}, "importance"),
        ("score_importance", {"memory_write": {"candidates": [{"txet": "a"}]}}, "txet"),
        ("score_importance", {"memory_write": {"candidates": [{"text": "a", "importance": 70}]}}, "importance"),
        ("check_novelty", {"memory_write": []}, "memory_write"),
        ("rank", {"memory_recall": {"picks": [{"score": 1}]}}, "id"),
    ],
)
def test_a_wrong_shape_is_an_error_that_names_the_field(name, update, named, store):
    memory = Memory(store=store, embeddings=None, nodes={name: lambda state: update})
    with pytest.raises(UsageError, match=named):
        memory.recall("ana") if name == "rank" else say(memory, "hello")


@pytest.mark.parametrize("nodes", [{"ranking": len}, {"rank": None}, {"rank": 7}, ["rank"]])
def test_a_wrong_arrangement_is_refused_at_once(nodes):
    with pytest.raises(UsageError):
        Memory(nodes=nodes)
