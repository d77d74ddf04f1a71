"""A chat model's rewording is kept, cut back to the user's words, or rejected."""

import pytest
from writing import finding, found, say, texts

from memgraph import Memory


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
        ("Never try to upsell me", "Never try to upsell me", "Never upsell the user"),
        ("My shoe size is 44", "My shoe size is 44", "shoe size: 44"),
        ("我对芒果过敏，帮我挑个蛋糕", "我对芒果过敏", "用户对芒果过敏"),
        ("我用Python写后端", "写后端", "用户用Python写后端"),
        ("Soy alérgica al maní", "Soy alérgica al maní", "Alérgica al maní"),
    ],
)
def test_a_faithful_rewording_is_kept(message, quote, text, memory, loopback):
    loopback.script += [found(finding(quote, text))]
    say(memory, message)
    [record] = memory.list("ana")
    assert record.text == text
    assert record.sources[0].quote in message


@pytest.mark.parametrize(
    ("message", "quote", "text"),
    [
        ("I don't eat meat", "I don't eat meat", "The user is vegetarian"),
        ("I don't like coffee", "like coffee", "Likes coffee"),
        ("My sister is vegan", "is vegan", "The user is vegan"),
        ("I love hiking, chess and jazz", "I love hiking, chess and jazz", "Loves hiking, chess, jazz and skydiving"),
        ("I have 2 children", "I have 2 children", "Has 3 children"),
        ("I'm a nurse", "a nurse", "Works as a nurse in Leeds"),
        ("Keep it short in future", "Keep it short in future", "User prefers concise responses"),
        ("我对芒果过敏", "我对芒果过敏", "The user is allergic to mango"),
    ],
)
def test_a_rewording_that_strays_gives_way_to_the_users_words(message, quote, text, memory, loopback):
    loopback.script += [found(finding(quote, text))]
    say(memory, message)
    assert texts(memory) == [message]


@pytest.mark.parametrize(
    ("message", "quote", "text"),
    [
        ("morning, is the shop open", "I'm allergic to peanuts", "Allergic to peanuts"),
        ("morning, is the shop open", "morning", "Likes morning runs"),
        ("morning, is the shop open", "", "Allergic to peanuts"),
        ("Where is the concatenation?", "cat", "Has a cat"),
        ("What time is it in Lima?", "What time is it in Lima?", "The user's daughter goes to school"),
    ],
)
def test_an_invention_is_rejected(message, quote, text, memory, loopback):
    loopback.script += [found(finding(quote, text))]
    [decision] = say(memory, message)
    assert (decision.action, "no user text supports it" in decision.reason) == ("rejected", True)


def test_a_fact_from_the_prompt_is_not_stored_for_a_greeting(memory, loopback):
    loopback.answer = lambda request: found(finding("morning", "daughter's school"))
    assert [decision.action for decision in say(memory, "morning")] == ["rejected"]


@pytest.mark.parametrize(
    ("message", "text", "key", "value", "stored"),
    [
        ("Call me Imre.", "form of address: Imre", "nickname", "Imre", ("form of address", "Imre")),
        ("以后叫我王工就行", "称呼：王工", "称呼", "王工", ("称呼", "王工")),
        ("I drive a Skoda", "car: Skoda", "Car", "Skoda", ("car", "Skoda")),
        ("I drive a Skoda", "Drives a Skoda", "car", "Volvo", (None, None)),
    ],
)
def test_a_key_and_value_are_kept_if_the_value_was_said(message, text, key, value, stored, memory, loopback):
    loopback.script += [found(finding(message, text, key=key, value=value))]
    say(memory, message)
    [record] = memory.list("ana")
    assert (record.key, record.value) == stored
    assert record.text == text or record.text == message


AISLE = "Your flight is booked. Should I book aisle seats for you?"


@pytest.mark.parametrize(
    ("asked", "answer", "text", "stored"),
    [
        (AISLE, "yes, always", "Always book aisle seats", "Always book aisle seats"),
        (AISLE, "No, never", "Never book aisle seats", "Never book aisle seats"),
        (AISLE, "No, never", "Book aisle seats", "Should I book aisle seats for you? No, never"),
        (AISLE, "yes, always", "Book aisle seats on Finnair", "Should I book aisle seats for you? yes, always"),
        (AISLE, "yes, always", "Is allergic to peanuts", None),
        (AISLE, "what do they cost?", "Book aisle seats", None),
        ("Aisle or window seats?", "Aisle", "Prefers aisle seats", "Prefers aisle seats"),
        ("以后都用顺丰发货吗？", "对，一直都用", "以后都用顺丰发货", "以后都用顺丰发货"),
        ("You like aisle seats.", "yes, always", "Likes aisle seats", None),
    ],
)
def test_a_short_answer_is_read_with_its_question(asked, answer, text, stored, memory, loopback):
    loopback.answer = lambda request: found(finding(answer, text))
    memory.write("ana", [("ai", asked), ("user", answer)])
    assert texts(memory) == ([stored] if stored else [])
    assert all(record.sources[0].quote == answer for record in memory.list("ana"))
