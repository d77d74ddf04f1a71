"""When recall searches, and what an open thread's block does between searches."""

from datetime import UTC, datetime, timedelta

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt

from memgraph import Memory, MemoryState, Policy
from memgraph.recall import work

CONFIG = {"configurable": {"thread_id": "t", "user_id": "u"}}


class Counting(DeterministicFakeEmbedding):
    queries: int = 0

    def embed_query(self, text):
        self.queries += 1
        return super().embed_query(text)


class State(MessagesState, MemoryState):
    pass


class Thread:
    def __init__(self, pause=False, **policy):
        self.embeddings, store = Counting(size=32), InMemoryStore()
        self.memory = Memory(store=store, embeddings=self.embeddings, policy=Policy(**policy))
        self.memory.remember("u", [{"text": f"Cupboard {n} is locked", "importance": 9} for n in range(30)])
        self.memory.remember("u", ["My sourdough starter is called Hob", "My kayak is yellow", "我的猫叫汤圆"])

        def reply(state):
            if pause:
                interrupt("go on?")
            return {"messages": [("ai", self.memory.prompt(state, "")[0].content)]}

        builder = StateGraph(State).add_sequence([("recall", self.memory.recall_graph), ("reply", reply)])
        self.graph = builder.add_edge(START, "recall").compile(store=store, checkpointer=InMemorySaver())

    def say(self, text, config=CONFIG):
        return self.graph.invoke({"messages": [("user", text)]}, config)["memory_block"]

    def find(self, word):
        return next(record.id for record in self.memory.list("u") if word in record.text)


def test_a_thread_starts_with_the_standing_set_and_what_the_message_touches():
    thread = Thread()
    thread.memory.write("u", "Keep replies under three sentences.")
    thread.memory.remember("u", [{"text": "Never upsell me", "pinned": True}])
    block = thread.say("How do I feed sourdough?")
    assert all(part in block for part in ("three sentences", "upsell", "Cupboard", "Hob"))
    assert "kayak" not in block
    assert "three sentences" in thread.say("Which cupboard is locked?")


@pytest.mark.parametrize(
    "follow_up",
    [
        "go on",
        "Thanks, that's great!",
        "Can you make it shorter?",
        "And the sourdough?",
        "好的，继续",
        "再简单一点",
    ],
)
def test_without_a_new_topic_the_block_is_the_same_and_nothing_is_embedded(follow_up):
    thread = Thread()
    block, queries = thread.say("How do I feed sourdough?"), thread.embeddings.queries
    thread.memory.remember("u", ["My sourdough starter is called Hob", "I also bake sourdough pizza"])
    assert (thread.say(follow_up), thread.embeddings.queries) == (block, queries)


@pytest.mark.parametrize(
    ("message", "found"), [("Is it a good day for the kayak?", "yellow"), ("我的猫不吃饭", "汤圆")]
)
def test_a_new_topic_searches_again_and_keeps_what_was_found(message, found):
    thread = Thread()
    assert found not in thread.say("How do I feed sourdough?")
    block = thread.say(message)
    assert found in block and "Hob" in block


def test_asking_what_was_said_searches_again():
    thread = Thread()
    thread.say("How do I feed sourdough?")
    thread.memory.remember("u", ["I also bake sourdough pizza"])
    assert "pizza" in thread.say("What did I tell you about sourdough?")


def test_every_turn_recall_is_an_option():
    thread = Thread(recall="every_turn")
    thread.say("How do I feed sourdough?")
    thread.memory.remember("u", ["I also bake sourdough pizza"])
    assert "pizza" in thread.say("And the sourdough?")


@pytest.mark.parametrize("change", ["correct", "forget", "erase", "expire"])
def test_what_is_no_longer_true_leaves_an_open_thread(change, monkeypatch):
    thread = Thread(ttl_days=180)
    assert "Hob" in thread.say("How do I feed sourdough?")
    if change == "correct":
        thread.memory.update("u", thread.find("Hob"), "My sourdough starter is called Nib")
    elif change == "forget":
        thread.memory.forget("u", thread.find("Hob"))
    elif change == "erase":
        thread.memory.erase("u")
    else:
        monkeypatch.setattr(work, "moment", lambda _: datetime.now(UTC) + timedelta(200))
    block = thread.say("go on")
    assert "Hob" not in block and ("Nib" in block) == (change == "correct")


def test_the_block_survives_an_interrupt():
    thread = Thread(pause=True)
    block = thread.say("How do I feed sourdough?")
    assert "Hob" in block
    assert thread.graph.invoke(Command(resume="yes"), CONFIG)["messages"][-1].content == block


def test_another_user_on_the_same_thread_sees_nothing_of_the_first():
    thread = Thread()
    thread.say("How do I feed sourdough?")
    assert thread.say("go on", {"configurable": {"thread_id": "t", "user_id": "other"}}) == ""


def test_a_question_about_oneself_finds_what_was_just_said():
    thread = Thread()
    thread.say("I live in Oslo")
    thread.memory.write("u", "I live in Oslo")
    assert "Oslo" in thread.say("Where do I live?")


def test_an_episode_is_marked_once_its_fact_is_corrected():
    thread = Thread(keep_episodes=True)
    thread.memory.write("u", "I live in Porto.", thread_id="earlier")
    assert "corrected" not in thread.say("Where do I live?")
    thread.memory.write("u", "I moved to Leeds.", thread_id="t")
    assert "since corrected] I live in Porto." in thread.say("ok")


def test_the_parts_of_a_dissolved_summary_stay_in_the_block():
    thread = Thread()
    thread.memory.remember("u", ["I hike in the Alps", "I hike in autumn"])
    autumn = thread.find("autumn")
    thread.memory.consolidate("u")
    assert "Alps; I hike in autumn" in thread.say("hiking?")
    thread.memory.forget("u", autumn)
    block = thread.say("ok")
    assert "Alps" in block and "autumn" not in block
