import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.store.memory import InMemoryStore
from writing import actions, agent, agreeable, finding, found, say, texts

from memgraph import Memory, Policy


def history(memory):
    [record] = memory.list("ana", at="2024-07-01")
    return [(version.value, version.status) for version in memory.history("ana", record.id)]


@pytest.mark.parametrize("text", ["I'm allergic to mango.", "我对芒果过敏"])
def test_the_third_mention_distils_in_the_language_said(text, memory):
    assert [say(memory, text)[0].action for _ in range(4)] == ["created", "reinforced", "distilled", "reinforced"]
    [record] = memory.list("ana")
    assert (record.text, record.count, len(record.sources), record.distilled) == (text, 4, 4, True)


def test_a_repeat_refreshes_the_time(memory):
    say(memory, "I love jazz.", at="2024-01-01")
    say(memory, "I love jazz.", at="2024-06-01")
    assert texts(memory, at="2024-10-01") == ["I love jazz."]


def test_one_message_counts_once_however_often_it_says_it(memory):
    say(memory, "I love jazz. I love jazz. I love jazz!")
    assert [record.count for record in memory.list("ana")] == [1]


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("in_graph", [True, False])
def test_resent_history_counts_each_message_once(ids, in_graph, memory, store):
    graph, messages = agent(memory, store), []
    for n, text in enumerate(["I love jazz.", "Thanks!", "I love jazz.", "Bye!"]):
        messages.append({"role": "user", "content": text} | ({"id": str(n)} if ids else {}))
        if in_graph:
            graph.invoke({"messages": messages}, context={"user_id": "ana"})
        else:
            memory.write("ana", messages)
        messages.append({"role": "assistant", "content": "Noted."})
    assert [record.count for record in memory.list("ana")] == [2]


@pytest.mark.parametrize("chat", [False, True])
def test_what_the_assistant_repeats_is_not_counted(chat, store, loopback):
    loopback.answer = lambda request: found(finding("go on", "Oriel keeps bees"))
    memory = Memory(loopback.model() if chat else None, store=store, embeddings=None)
    memory.remember("ana", ["Oriel keeps bees"])
    messages = []
    for n in range(20):
        echo = ["Oriel keeps bees. Shall I go on?", "Did you know that Oriel keeps bees?"][n % 2]
        messages += [("ai", echo), ("user", "go on")]
        memory.write("ana", [("system", memory.recall("ana").block), *messages])
    assert [(record.text, record.count) for record in memory.list("ana")] == [("Oriel keeps bees", 1)]


@pytest.mark.parametrize("at_once", [True, False])
def test_a_value_can_return(at_once, memory):
    said = [f"I live in {town}." for town in ("Tartu", "Ghent", "Tartu")]
    decisions = memory.write("ana", said).decisions if at_once else [say(memory, text)[0] for text in said]
    assert actions(decisions) == ["created", "superseded", "superseded"]
    assert history(memory) == [("Tartu", "superseded"), ("Ghent", "superseded"), ("Tartu", "live")]
    assert memory.list("ana")[0].count == 1


def test_the_later_said_wins_not_the_later_written(memory):
    say(memory, "I moved to Ghent", at="2024-06-01")
    [decision] = say(memory, "I live in Tartu", at="2024-01-01")
    assert "said later" in decision.reason
    assert history(memory) == [("Tartu", "superseded"), ("Ghent", "live")]


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["Tartu", "Ghent", "Porto"]), min_size=1, max_size=5), st.randoms())
def test_the_order_of_writing_makes_no_difference(towns, random):
    def outcome(said):
        memory = Memory(store=InMemoryStore(), embeddings=None)
        for day, town in said:
            say(memory, f"I live in {town}.", at=f"2024-06-0{day}")
        return history(memory)

    said = list(enumerate(towns, 1))
    assert outcome(random.sample(said, len(said))) == outcome(said)
    assert outcome(said)[-1] == (towns[-1], "live")


def test_keep_both_keeps_each_side_with_its_date(store):
    memory = Memory(store=store, policy=Policy(on_conflict="keep_both"))
    say(memory, "I live in Tartu.", at="2024-05-01")
    [decision] = say(memory, "I live in Ghent.", at="2024-06-01")
    assert (decision.action, "both are kept" in decision.reason) == ("created", True)
    assert [(r.value, r.said_at.month) for r in memory.list("ana", at="2024-07-01")] == [("Tartu", 5), ("Ghent", 6)]


@pytest.fixture
def slight(store, loopback):
    loopback.answer = agreeable(importance=4)
    return Memory(loopback.model(), store=store, embeddings=None)


def test_a_slight_remark_is_held_and_promoted_at_its_third_mention(slight):
    for _ in range(2):
        assert actions(say(slight, "I like green pens")) == ["held"]
        assert slight.list("ana") == slight.recall("ana", "green pens").memories == []
    [decision] = say(slight, "I like green pens")
    assert (decision.action, "promoted" in decision.reason) == ("distilled", True)
    assert [(r.count, r.importance) for r in slight.recall("ana", "green pens").memories] == [(3, 6)]


def test_a_held_remark_expires_soon_and_its_count_starts_again(slight):
    for at in ("2024-01-01", "2024-01-02", "2024-03-01"):
        [decision] = say(slight, "I like green pens", at=at)
    assert (decision.action, "mention 1 of 3" in decision.reason) == ("held", True)


WORDINGS = ["I drink coffee", "I drink my coffee black", "I drink coffee at 7"]


@pytest.mark.parametrize(
    ("statement", "kept"),
    [
        ("Drinks black coffee at 7", True),
        ("Drinks coffee at 7", False),
        ("Drinks black coffee at 8", False),
        ("Drinks black Kenyan coffee at 7", False),
        ("Never drinks black coffee at 7", False),
        ("每天7点喝黑咖啡", False),
    ],
)
def test_a_distillate_loses_and_adds_no_detail(statement, kept, store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    loopback.script += [found(finding(wording, repeats=[1][:n])) for n, wording in enumerate(WORDINGS)]
    loopback.script += [{"statements": [statement]}]
    assert [say(memory, wording)[0].action for wording in WORDINGS] == ["created", "reinforced", "distilled"]
    [record] = memory.list("ana")
    assert record.text == (statement if kept else "I drink my coffee black; I drink coffee at 7")
    assert [source.quote for source in record.sources] == WORDINGS
    assert len(loopback.requests) == 3 + 1


def test_a_failed_distillation_is_tried_at_the_next_mention(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None, policy=Policy(distill_at=2))
    loopback.script += [found(finding(WORDINGS[0])), found(finding(WORDINGS[1], repeats=[1])), "no", "no"]
    assert [say(memory, wording)[0].action for wording in WORDINGS[:2]] == ["created", "reinforced"]
    loopback.script += [found(finding(WORDINGS[0])), {"statements": ["Drinks black coffee"]}]
    say(memory, WORDINGS[0])
    assert texts(memory) == ["Drinks black coffee"]


@pytest.mark.parametrize(
    ("first", "second"), [("I swim 20 lengths", "I swim 30 lengths"), ("I like olives", "I don't like olives")]
)
def test_a_correction_is_no_repeat_whatever_the_model_says(first, second, store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    loopback.script += [found(finding(first)), found(finding(second, repeats=[1]))]
    assert [say(memory, text)[0].action for text in (first, second)] == ["created", "created"]


def test_corrections_do_not_chain_through_what_is_already_replaced(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    memory.remember("ana", ["I drive a red Skoda"])
    said = ["I sold the Skoda", "I never owned anything red"]
    loopback.script += [found(*(finding(text, message=n, replaces=[1]) for n, text in enumerate(said, 1)))]
    assert actions(memory.write("ana", said).decisions) == ["superseded", "created"]
    assert texts(memory) == said


def test_consolidation_loses_no_source_or_detail(memory):
    notes = ["I grow tomatoes on my balcony", "I grow basil on my balcony", "My car is a Skoda"]
    memory.remember("ana", notes)
    [summary] = memory.consolidate("ana")
    assert all(word in summary.text for word in ("tomatoes", "basil", "balcony"))
    assert len(summary.sources) == 2
    assert sorted(texts(memory)) == sorted([summary.text, notes[2]])
