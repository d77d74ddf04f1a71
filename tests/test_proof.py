"""No single opinion destroys a memory. The judges are scripted to be wrong, so this shows the checks and no model."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.store.memory import InMemoryStore
from writing import Verbatim, actions, finding, found, related, say, texts

from memgraph import ForgetRequest, Judge, Memory, Quote, Statement, Verdict

LILY = {"text": "My daughter Lily is allergic to eggs", "pinned": True}
PEANUTS = {"text": "I'm allergic to peanuts", "pinned": True}


class Destroyer(Judge):
    """Says that each message replaces, or asks to forget, every memory, however often it is asked."""

    def __init__(self, how):
        self.how = how

    def extract(self, conversation):
        turn, names = conversation.turns[-1], [record.id for record in conversation.related]
        quote = Quote(turn.message_id, turn.text)
        if self.how == "forget":
            return [ForgetRequest(quote=quote, topic=conversation.related[0].text, targets=names)]
        return [Statement(text=turn.text, quote=quote, repeats=[], replaces=names if self.how == "replace" else [])]

    def relate(self, questions):
        everyone = [range(len(question.neighbours)) for question in questions]
        return [Verdict(same=all) if self.how == "forget" else Verdict(corrects=all) for all in everyone]


@pytest.fixture
def memory(store, loopback):
    return Memory(loopback.model(), store=store)


@pytest.mark.parametrize("how", ["replace", "relate", "forget"])
@pytest.mark.parametrize(
    ("known", "message"),
    [
        (PEANUTS, "Play me some jazz"),
        (PEANUTS, "I'm also allergic to shellfish"),
        (PEANUTS, "I'm not allergic to cats any more"),
        (PEANUTS, "Forget what I said about the hotel"),
        (PEANUTS, "Don't forget that I am allergic to peanuts"),
        (PEANUTS, "Give me a recipe without peanuts"),
        (PEANUTS, "My son is allergic to peanuts"),
        ({"text": "I take warfarin every morning", "pinned": True}, "I take vitamin D every morning"),
        (LILY, "My daughter Emma is no longer allergic to eggs"),
        ({"text": "我对花生过敏", "pinned": True}, "我对虾也过敏"),
        ({"text": "我对花生过敏", "pinned": True}, "我对猫不过敏了"),
        ({"text": "I'm allergic to peanuts and it is severe", "pinned": True}, "I'm not allergic to cats any more"),
        ({"text": "I take metformin with breakfast", "pinned": True}, "I take atorvastatin at bedtime"),
        ({"key": "home", "value": "Tartu"}, "Play me some jazz"),
        ({"text": "My daughter is called Wren"}, "The printer is out of toner"),
    ],
)
def test_a_protected_memory_stays_unless_the_message_is_about_it(known, message, how, store):
    memory = Memory(judge=Destroyer(how), store=store)
    [given] = memory.remember("ana", [known]).decisions
    say(memory, message)
    assert given.text in texts(memory)


@pytest.mark.xfail(
    strict=True, reason="a name that opens a sentence is taken for a common word, unless it is in `about`"
)
def test_a_pinned_memory_stays_when_the_same_ends_for_someone_else(store):
    memory = Memory(judge=Destroyer("replace"), store=store)
    memory.remember("ana", [LILY])
    say(memory, "Emma is no longer allergic to eggs")
    assert LILY["text"] in texts(memory)


def test_the_subjects_that_a_chat_model_names_tell_two_people_apart(memory, loopback):
    memory.remember("ana", [LILY | {"about": ["Lily"]}])
    loopback.script += [found(finding("Emma is no longer allergic to eggs", about=["Emma"], replaces=[1]))]
    assert actions(say(memory, "Emma is no longer allergic to eggs")) == ["created"]


def test_both_stay_linked(store):
    memory = Memory(judge=Destroyer("replace"), store=store)
    [given] = memory.remember("ana", [PEANUTS]).decisions
    [decision] = say(memory, "I'm also allergic to shellfish")
    assert "both are kept" in decision.reason and memory.list("ana")[1].may_replace == (given.memory_id,)


@pytest.mark.parametrize(
    ("known", "message"),
    [
        (PEANUTS, "Turns out I was never allergic to peanuts"),
        (PEANUTS, "I can eat peanuts now"),
        (PEANUTS, "I'm not allergic to peanuts"),
        ({"text": "I take 10 mg of lisinopril each morning", "pinned": True}, "We swapped lisinopril for losartan"),
        ({"text": "I take 10 mg of lisinopril", "pinned": True}, "I take 20 mg of lisinopril"),
        ({"text": "我对花生过敏", "pinned": True}, "复查了，我对花生不过敏"),
        ({"text": "I work at Harrowgate Insurance"}, "started a new job, I work at Pellucid Labs now"),
    ],
)
def test_a_message_about_it_retires_it(known, message, store):
    memory = Memory(judge=Destroyer("replace"), store=store)
    memory.remember("ana", [known])
    assert (actions(say(memory, message)), texts(memory)) == (["superseded"], [message])


def test_the_turn_that_a_message_points_to_is_evidence(memory, loopback):
    memory.remember("ana", [{"text": "Takes warfarin", "pinned": True}])
    context = [{"message": 1, "quote": "Do you still take warfarin?"}]
    ended = finding("Not since May", "No longer takes warfarin", message=2, context=context, replaces=[1])
    loopback.script += [found(ended), related(corrects=[1])]
    memory.write("ana", [("ai", "Do you still take warfarin?"), ("user", "Not since May")])
    assert texts(memory) == ["No longer takes warfarin"]


@pytest.mark.parametrize(("second", "action"), [(related(), "created"), (related(corrects=[1]), "superseded")])
def test_a_replacement_that_nothing_bears_out_is_put_to_the_judge_again(second, action, memory, loopback):
    loopback.script += [found(finding("I work full-time")), found(finding("I work part-time", replaces=[1])), second]
    say(memory, "I work full-time")
    assert actions(say(memory, "I work part-time")) == [action]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("My hat size is medium", "My husband's hat size is large"),
        ("Choir is on Monday evening", "Judo is on Saturday morning"),
        ("I grow basil", "I grow chillies too"),
        ("I ride a Brompton", "On holiday I ride a rented Vespa"),
        ("老大在学钢琴", "老二每周去踢足球"),
    ],
)
@pytest.mark.parametrize("field", ["replaces", "repeats"])
def test_a_chat_model_cannot_do_away_with_a_fact_for_looking_like_another(first, second, field, memory, loopback):
    loopback.script += [found(finding(first)), found(finding(second, **{field: [1]})), related(corrects=[1])]
    say(memory, first)
    say(memory, second)
    assert texts(memory) == [first, second]


def test_a_plain_change_takes_one_call(memory, loopback):
    memory.remember("ana", ["My rent is 1200 a month"])
    loopback.script += [found(finding("my rent went up to 1325", replaces=[1]))]
    result = memory.write("ana", "my rent went up to 1325")
    assert (actions(result.decisions), result.calls) == (["superseded"], 1)


def test_another_number_replaces_that_part_of_a_memory(memory, loopback):
    memory.remember("ana", ["The retreat is on 3 June at Fell House, for 18 people"])
    loopback.script += [found(finding("headcount crept up to 26 people", replaces=[1])), related(corrects=[1])]
    assert actions(say(memory, "headcount crept up to 26 people")) == ["superseded"]


def test_an_open_item_is_closed_by_what_follows_it_up(memory, loopback):
    loopback.script += [found(finding("still no idea what food to do for the naming day"))]
    loopback.script += [found(finding("we booked a taco van, so naming day food is sorted", replaces=[1]))]
    say(memory, "still no idea what food to do for the naming day")
    result = memory.write("ana", "we booked a taco van, so naming day food is sorted")
    assert (actions(result.decisions), result.calls) == (["superseded"], 1)


@pytest.mark.parametrize("message", ["Forget my son's school.", "Forget that I like peanut butter."])
def test_one_wrong_number_deletes_no_pinned_memory(message, memory, loopback):
    memory.remember("ana", [{"text": "My son Leo is allergic to peanuts.", "pinned": True}])
    loopback.script += [found(finding(message, verdict="forget", replaces=[1])), related()]
    assert actions(say(memory, message)) == ["rejected"]


@pytest.mark.parametrize(
    ("message", "topic"), [("Forget everything about my health.", "health"), ("把我的健康信息都忘掉。", "健康")]
)
def test_a_request_can_name_a_subject_that_shares_no_word_with_its_memories(message, topic, memory, loopback):
    memory.remember("ana", ["Has asthma", "Had knee surgery in 2020", "Takes sertraline"])
    loopback.script += [found(finding(message, topic, verdict="forget", replaces=[1, 2, 3])), related(same=[1, 2, 3])]
    say(memory, message)
    assert texts(memory) == []


def test_a_request_to_forget_takes_no_other_fact_about_the_same_person(memory, loopback):
    memory.remember("ana", ["My son has asthma", "My son is called Evander"])
    message = "Forget what I said about my son's asthma"
    loopback.script += [found(finding(message, verdict="forget", replaces=[1, 2])), related(same=[1])]
    assert (actions(say(memory, message)), texts(memory)) == (["forgotten"], ["My son is called Evander"])


@pytest.mark.parametrize("judge", ["local", "chat"])
def test_a_repeat_with_an_end_leaves_an_allergy_in_force(judge, store, loopback):
    memory = Memory(loopback.model() if judge == "chat" else None, store=store)
    loopback.script += [found(finding("I'm allergic to peanuts", pinned=True, holds="forever"))]
    loopback.script += [found(finding("I'm allergic to peanuts", repeats=[1], holds="2024-01-14"))]
    say(memory, "I'm allergic to peanuts", at="2024-01-01")
    say(memory, "I'm allergic to peanuts, so no satay this week", at="2024-01-02")
    assert memory.sweep(at="2030-01-01") == []
    assert [(r.count, r.pinned) for r in memory.list("ana", at="2030-01-01")] == [(2, True)]


ENDS = st.one_of(
    st.just({}),
    st.fixed_dictionaries({"until": st.dates(date(2024, 2, 1), date(2026, 1, 1))}),
    st.fixed_dictionaries({"ttl_days": st.integers(40, 900)}),
)


@given(st.lists(ENDS, min_size=2, max_size=3))
def test_a_repeat_never_shortens_a_life(ends):
    judge = Verbatim()
    memory, lives = Memory(judge=judge, store=InMemoryStore(), embeddings=None), []
    for day, judge.fields in enumerate(ends, 1):
        say(memory, "I rent a kayak", at=f"2024-01-0{day}")
        [record] = memory.list("ana", at="2024-01-09")
        lives.append((record.until or date.max, record.expires_at))
    assert all(list(column) == sorted(column) for column in zip(*lives, strict=True))


def test_a_slip_is_no_history_and_can_still_be_undone(memory, loopback):
    for town, fields in (("Leeds", {}), ("Bristol", {"replaces": [1]})):
        loopback.script += [found(finding(f"I live in {town}", key="home", value=town, **fields))]
        say(memory, f"I live in {town}.")
    slip = finding("typo: Brighton", "Lives in Brighton", key="home", value="Brighton", replaces=[1], change="slip")
    loopback.script += [found(slip), related(corrects=[1])]
    [decision] = say(memory, "Sorry, typo: Brighton. I've never lived in Bristol.")
    block = memory.recall("ana", "Where did I live before?").block
    assert "Leeds" in block and "Brighton" in block and "Bristol" not in block
    assert [(r.value, r.versions) for r in memory.history("ana", decision.memory_id)] == [("Leeds", 1), ("Brighton", 2)]
    assert [record.value for record in memory.undo("ana", decision.memory_id)] == ["Bristol"]
