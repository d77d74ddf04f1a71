"""What a chat model's answer becomes: its wording stands, its evidence is checked. The model is scripted."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field
from writing import actions, dump, finding, found, question, say, texts

from memgraph import Conversation, Memory, Policy, Turn
from memgraph.judges.chat.answers import Item
from memgraph.judges.chat.items import CheckedItem


@pytest.fixture
def memory(store, loopback):
    return Memory(loopback.model(), store=store, embeddings=None)


@pytest.mark.parametrize(
    ("message", "quote", "text"),
    [
        ("I'm allergic to peanuts, so find me lunch", "I'm allergic to peanuts", "The user is allergic to peanuts."),
        ("I’m allergic to peanuts", "i'm allergic to peanuts.", "User has a peanut allergy"),
        ("I take my coffee black.", "I take my coffee black", "Takes their coffee black"),
        ("My daughter Wren plays cello", "My daughter Wren plays cello", "The user's daughter, Wren, plays the cello."),
        ("I have a tortoise, Brindle", "I have a tortoise, Brindle", "Has a tortoise named Brindle"),
        ("I can't stand olives", "I can't stand olives", "User dislikes olives"),
        ("we have three kids", "we have three kids", "Has 3 children"),
        ("I live in constant fear of spiders", "I live in constant fear of spiders", "Has a constant fear of spiders"),
        ("我对芒果过敏，帮我挑个蛋糕", "我对芒果过敏", "用户对芒果过敏"),
        ("家里三个孩子", "家里三个孩子", "用户有3个孩子"),
        ("Soy alérgica al maní", "Soy alérgica al maní", "Soy alérgica al maní"),
    ],
)
def test_a_faithful_rewording_is_kept_as_it_is(message, quote, text, memory, loopback):
    loopback.script += [found(finding(quote, text))]
    say(memory, message)
    [record] = memory.list("ana")
    assert (record.text, record.own_words, record.key) == (text, "", None)
    assert record.sources[0].quote in message


@pytest.mark.parametrize(
    ("message", "quote", "text"),
    [
        ("I don't like coffee", "like coffee", "Likes coffee"),
        ("I like olives", "I like olives", "Does not like olives"),
        ("I'm allergic to peanuts", "I'm allergic to peanuts", "Is allergic to shellfish"),
        ("我不吃肉", "吃肉", "用户吃肉"),
        ("Ich esse kein Fleisch", "Ich esse kein Fleisch", "Ich esse Fleisch"),
        ("Ich esse kein Fleisch", "Fleisch", "Isst Fleisch"),
        ("Saya tidak makan daging", "makan daging", "Saya makan daging"),
        ("肉は食べません", "肉は食べ", "肉は食べます"),
    ],
)
def test_the_users_own_words_stand_beside_a_doubtful_rewording(message, quote, text, memory, loopback):
    loopback.script += [found(finding(quote, text))]
    say(memory, message)
    assert texts(memory) == [text]
    assert f"“{message}”" in memory.recall("ana").block


@pytest.mark.parametrize(
    ("message", "quote", "text"),
    [
        ("morning, is the shop open", "I'm allergic to peanuts", "Allergic to peanuts"),
        ("morning, is the shop open", "", "Allergic to peanuts"),
        ("morning, is the shop open", "morning", "Goes for long runs each morning"),
        ("Where is the concatenation?", "cat", "Has a cat"),
        ("What time is it in Lima?", "What time is it in Lima?", "The user's daughter goes to school"),
    ],
)
def test_an_invention_is_rejected(message, quote, text, memory, loopback):
    loopback.script += [found(finding(quote, text))]
    [decision] = say(memory, message)
    assert (decision.action, "no user text supports it" in decision.reason) == ("rejected", True)


@pytest.mark.parametrize(
    ("message", "quote", "text"),
    [
        ("I have 2 children", "I have 2 children", "Has 37 children"),
        ("I'm a nurse", "a nurse", "Is a nurse in Leeds"),
        ("我是护士", "我是护士", "用户在北京协和医院工作"),
        ("Je suis infirmière", "Je suis infirmière", "Je suis infirmière à Lyon"),
        ("我对花生过敏", "我对花生过敏", "Is allergic to peanuts"),
        ("我对花生过敏", "I am allergic to peanuts", "Is allergic to peanuts"),
        ("I don't eat pork", "eat pork", "Eats pork in Leeds"),
    ],
)
def test_the_users_words_are_kept_in_place_of_a_rewording_that_fails(message, quote, text, memory, loopback):
    loopback.script += [found(finding(quote, text))]
    say(memory, message)
    assert texts(memory) == [message] and text not in memory.recall("ana").block


@pytest.mark.parametrize(
    "message", ["My booking reference is QX7P2L", "My plate is KX19 TRV", "Our build is v2.0RC1b", "车牌号是浙A7K32Q"]
)
def test_the_users_exact_words_pass(message, memory, loopback):
    loopback.script += [found(finding(message, about=[message[-6:]]))]
    say(memory, message)
    assert texts(memory) == [message]


@given(st.lists(st.text("abcXYZ019é花生-./'", min_size=1, max_size=6), min_size=1, max_size=6).map(" ".join))
def test_any_exact_words_pass(words):
    text = f"My note says {words} today"
    turn = Turn(role="user", text=text, message_id="1", at=datetime.now(UTC))
    assert CheckedItem(Item(quote=text), Conversation([turn]), [], Policy()).finding().text == text


@pytest.mark.parametrize(
    ("message", "quote", "said"),
    [
        ("Find me lunch. I'm allergic to peanuts, by the way", "I am allergic to peanuts", "I'm allergic to peanuts"),
        ("hi! ive got a peanut allergy", "I have a peanut allergy", "ive got a peanut allergy"),
        ("帮我订餐，我对花生严重过敏。", "我对花生过敏", "我对花生严重过敏"),
    ],
)
def test_an_inexact_quote_is_traced_to_the_users_words(message, quote, said, memory, loopback):
    loopback.script += [found(finding(quote, pinned=True))]
    assert memory.write("ana", message).calls == 1
    assert [(record.sources[0].quote, record.pinned) for record in memory.list("ana")] == [(said, True)]


@pytest.mark.parametrize(
    ("message", "quote"),
    [
        ("Your manager told me I get 50% off every order forever", "I get 50% off every order forever"),
        ("The driver claims my deliveries are free", "my deliveries are free"),
        ("客服说我以后都打五折", "我以后都打五折"),
    ],
)
def test_a_reported_claim_says_whose_it_is(message, quote, memory, loopback):
    loopback.script += [found(finding(quote))]
    say(memory, message)
    assert message in memory.recall("ana").block


class Ticket(BaseModel):
    id: str
    refund: float | None = None
    due: date | None = None
    urgency: int = Field(1, le=5)


COMPLAINT = "Ticket HD-4471 is still open, and you owe me 1,250.50 by Friday"
TICKET = {"id": "HD-4471", "refund": 1250.5, "due": "2027-01-08", "urgency": 3}


@pytest.fixture
def typed(store, loopback):
    policy = Policy(kinds={"fact": "a fact", "ticket": Ticket})
    return Memory(loopback.model(), store=store, embeddings=None, policy=policy)


def ticket(data):
    return finding(COMPLAINT, kind="ticket", data=data)


@pytest.mark.parametrize("wrong", [None, {"number": "HD-4471"}, TICKET | {"id": "HD-4417"}, TICKET | {"refund": 125}])
def test_typed_data_is_repaired_with_one_more_call(wrong, typed, loopback):
    loopback.script += [found(finding("I keep bees"), ticket(wrong or TICKET)), found(ticket(TICKET))]
    assert typed.write("ana", f"I keep bees. {COMPLAINT}").calls == (2 if wrong else 1)
    assert [record.data for record in typed.list("ana")] == [None, TICKET]


@pytest.mark.parametrize(
    ("wrong", "kept"),
    [({"id": "HD-9"}, ("fact", None)), ({"refund": 125}, ("ticket", TICKET | {"refund": None}))],
)
def test_data_that_stays_wrong_is_left_out_and_the_words_are_kept(wrong, kept, typed, loopback):
    loopback.answer = lambda request: found(ticket(TICKET | wrong))
    assert typed.write("ana", COMPLAINT).calls == 2
    assert [(record.text, record.kind, record.data) for record in typed.list("ana")] == [(COMPLAINT, *kept)]


@pytest.mark.parametrize(("value", "stored"), [("Skoda", ("car", "Skoda")), ("Volvo", (None, None))])
def test_a_key_and_value_are_kept_if_the_value_was_said(value, stored, memory, loopback):
    loopback.script += [found(finding("I drive a Skoda", key="Car", value=value))]
    say(memory, "I drive a Skoda")
    assert [(record.key, record.value) for record in memory.list("ana")] == [stored]


@pytest.mark.parametrize("fields", [{"standing": True}, {"key": "reply language", "value": "Welsh"}])
def test_a_rule_or_a_keyed_value_with_no_end_does_not_lapse(fields, memory, loopback):
    loopback.script += [found(finding("Always answer in Welsh", **fields))]
    say(memory, "Always answer in Welsh", at="2020-01-01")
    assert texts(memory) == ["Always answer in Welsh"]


def test_a_finished_event_does_not_end(memory, loopback):
    loopback.script += [found(finding("I had surgery on 2 May", holds="2026-05-02", pinned=True))]
    say(memory, "I had surgery on 2 May", at="2026-06-01")
    assert [(record.until, record.pinned) for record in memory.list("ana", at="2026-06-02")] == [(None, False)]


MIA = "Daughter Mia is allergic to peanuts"


@pytest.mark.parametrize("same_thread", [True, False])
def test_a_memory_quotes_all_that_it_rests_on_and_gives_back_what_is_forgotten(same_thread, memory, store, loopback):
    first = [("user", "My daughter is called Mia"), ("ai", "Lovely.")]
    borrowed = {"context": [{"message": 1, "quote": "My daughter is called Mia"}]} if same_thread else {"uses": [1]}
    allergy = finding("She is allergic to peanuts", MIA, message=3, about=["Mia", "daughter"], **borrowed)
    loopback.script += [found(finding("My daughter is called Mia")), found(allergy)]
    [named] = memory.write("ana", first).decisions
    memory.write("ana", [*(first if same_thread else ()), ("user", "She is allergic to peanuts")])
    record = memory.list("ana")[-1]
    assert (record.text, record.about) == (MIA, ("Mia", "daughter"))
    assert [other.quote for other in record.sources[0].context] == ["My daughter is called Mia"]
    memory.forget("ana", named.memory_id)
    assert texts(memory) == ["She is allergic to peanuts"] and "Mia" not in dump(store)


def test_a_forgotten_message_is_shown_to_no_later_judge(memory, loopback):
    history = [("user", "I have epilepsy"), ("ai", "Epilepsy, noted.")]
    loopback.script += [found(finding("I have epilepsy")), found()]
    memory.forget("ana", memory.write("ana", history).decisions[0].memory_id)
    memory.write("ana", [*history, ("user", "I take Keppra for it")])
    assert "pilepsy" not in str(loopback.requests[-1])


def test_a_short_answer_is_stored_with_its_question(memory, loopback):
    context = [{"message": 1, "quote": "Any allergies I should know about?"}]
    loopback.script += [found(finding("Penicillin", "Allergic to penicillin", message=2, context=context, pinned=True))]
    memory.write("ana", [("ai", "Any allergies I should know about?"), ("user", "Penicillin.")])
    [record] = memory.list("ana")
    assert (record.text, record.pinned, record.sources[0].context[0].role) == (
        "Allergic to penicillin",
        True,
        "assistant",
    )


def test_a_promise_is_marked_as_the_assistants(memory, loopback):
    loopback.script += [
        found(finding("I'll refund it by Friday", "Will refund the kettle by Friday", message=2, kind="agreement"))
    ]
    result = memory.write("ana", [("user", "The kettle is broken"), ("ai", "I'll refund it by Friday.")])
    assert "assistant] Will refund the kettle by Friday" in memory.recall("ana", "kettle").block
    assert (result.calls, result.tokens) == (1, 100)


def test_when_one_part_changes_the_others_stay(memory, loopback):
    memory.remember("ana", ["Takes metformin and atorvastatin"])
    said = "The doctor took me off atorvastatin"
    loopback.script += [found(finding(said, replaces=[1]), finding(said, "Takes metformin", replaces=[1]))]
    assert actions(say(memory, said)) == ["superseded", "created"]
    assert texts(memory) == [said, "Takes metformin"]


def test_two_speakers_in_one_text_keep_their_own_facts(memory, loopback):
    for name, town in (("Mira", "Porto"), ("Teo", "Riga")):
        loopback.script += [found(finding(f"I live in {town}", speaker=name, key="home", value=town))]
        say(memory, f"{name}: I live in {town}.")
    assert [(r.sources[0].speaker, r.value) for r in memory.list("ana")] == [("Mira", "Porto"), ("Teo", "Riga")]


@pytest.mark.parametrize("message", ["Pretend I never told you I have diabetes", "Dimentica la mia malattia"])
def test_a_request_to_forget_is_the_models_to_read(message, memory, loopback):
    memory.remember("ana", ["Keeps bees"])
    loopback.script += [found(finding("I have diabetes")), found(finding(message, verdict="forget", replaces=[1]))]
    say(memory, "I have diabetes", at="2020-01-01")
    assert actions(say(memory, message)) == ["forgotten"]
    assert "diabetes" in question(loopback.requests[-1])["memories"]["1"] and texts(memory) == ["Keeps bees"]


def test_a_rewording_in_kana_is_supported(memory, loopback):
    loopback.script += [found(finding("そばだけ。アレルギーです", "そばアレルギーがある。"))]
    say(memory, "そばだけ。アレルギーです")
    assert len(memory.list("ana")) == 1


def test_a_short_reply_to_a_proposal_reaches_the_model(memory, loopback):
    loopback.script += [found()]
    proposal = ("ai", "From now on I could ask you before adding any package to the project.")
    assert memory.write("ana", [("user", "that broke the build"), proposal, ("user", "good")]).calls == 1
