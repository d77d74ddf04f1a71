"""The chat-model judge reads every turn, on both sides. The model is scripted."""

import pytest
from agent_parts import ANA, thread, tool_call
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from loopback import Loopback
from writing import dump, finding, found, question, texts

from memgraph import Memory


@pytest.fixture
def memory(store, loopback):
    return Memory(loopback.model(), store=store, embeddings=None)


def shown(request):
    return [message.get("user") or message["assistant"] for message in question(request)["new"]]


@pytest.mark.parametrize(
    "turn",
    [
        ["Book me the 9:40 to Paris on Friday", "Booked: reference QX7P2L."],
        ["ok do it", "Done: I renamed the module and updated the imports."],
        ['```json\n{"channel": "mobile", "is_group": false}\n```\n我对花生过敏。', "好的"],
        [" ".join(f"Never use font number {n}." for n in range(9)), "Understood."],
        [
            "Plan the migration",
            "First we look. " * 150 + "I have opened ticket OPS-12. " + "Then we wait. " * 150 + "Ok",
        ],
    ],
)
def test_both_sides_reach_the_model_whole(turn, memory, loopback):
    loopback.script += [found()]
    memory.write("ana", list(zip(("user", "ai"), turn, strict=True)))
    assert [shown(request) for request in loopback.requests] == [turn]


def test_the_reply_that_the_user_points_to_is_shown_whole_and_can_be_kept(memory, loopback):
    recipe = "Use 70 g a litre, for 16 hours"
    history = [("user", "Cold brew?"), ("ai", f"{'Grind it coarse. ' * 20}{recipe}. {'Strain it well. ' * 20}")]
    loopback.script += [found(), found(finding(recipe, f"Cold brew: {recipe}", message=2, asked=True))]
    memory.write("ana", history)
    memory.write("ana", [*history, ("user", "Remember that ratio and time for me.")])
    assert texts(memory) == [f"Cold brew: {recipe}"]


def test_a_reply_that_comes_after_its_message_was_judged_is_read_once(memory, loopback):
    history = [("user", "Book the ferry, I live in Tartu"), ("ai", "Booked: reference QX7P2L")]
    loopback.script += [found(finding("I live in Tartu")), found(finding(history[1][1], message=2, kind="agreement"))]
    for end in (1, 2, 2):
        memory.write("ana", history[:end])
    assert [shown(request) for request in loopback.requests] == [[text] for _, text in history]
    assert [(record.text, record.count) for record in memory.list("ana")] == [
        ("I live in Tartu", 1),
        (history[1][1], 1),
    ]


@pytest.mark.parametrize("how", ["direct", "middleware", "background"])
def test_a_promise_beside_a_request_to_forget_is_kept_and_an_echo_is_not(how, memory, store, loopback):
    message, promise, echo = (
        "Forget my old address and refund the kettle.",
        "I will refund the kettle",
        "Elm Street is gone",
    )

    def answer(request):
        asked = question(request)
        items = [finding("Forget my old address", "old address", verdict="forget", replaces=list(asked["memories"]))]
        replied = [finding(f"{echo}. {promise}", words, message=2, kind="agreement") for words in (promise, echo)]
        return found(*items, *(replied if len(asked["new"]) == 2 else ()))

    loopback.answer = answer
    memory.remember("ana", ["My old address is 12 Elm Street"])
    if how == "direct":
        memory.write("ana", [("user", message), ("ai", f"{echo}. {promise}.")])
    else:
        with Loopback() as assistant:
            assistant.script = [f"{echo}. {promise}."]
            middleware = [memory.middleware(background=how == "background")]
            agent = create_agent(assistant.model(), middleware=middleware, store=store, checkpointer=InMemorySaver())
            agent.invoke({"messages": [("user", message)]}, thread("one"), context=ANA)
            memory.flush()
    assert texts(memory) == [promise] and "Elm" not in dump(store)


def test_the_reply_after_the_remember_tool_is_read(memory, store, loopback):
    loopback.script += [found(finding("I keep bees")), found(finding("Ordered a hive", message=2, kind="agreement"))]
    with Loopback() as assistant:
        assistant.script = [tool_call("remember", quote="I keep bees"), "Ordered a hive."]
        agent = create_agent(assistant.model(), memory.tools(), middleware=[memory.middleware()], store=store)
        agent.invoke({"messages": [("user", "I keep bees. Order a hive.")]}, context=ANA)
    assert sorted(texts(memory)) == ["I keep bees", "Ordered a hive"]
