import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.store.memory import InMemoryStore
from writing import actions, dump, finding, found, related, say, texts

from memgraph import Memory, Policy

REMEMBER = [
    "Remember that the van is blue.",
    "remember, the van is blue",
    "Please remember: the van is blue",
    "Remember this: the van is blue",
    "Oh, and don’t forget that the van is blue!",
    "Could you remember that the van is blue?",
    "I'd like you to keep in mind that the van is blue.",
    "Make a note that the van is blue.",
    "For future reference, the van is blue.",
    "Save this to memory: the van is blue.",
    "The van is blue, remember that.",
    "The van is blue. Please remember that.",
    "Remember this. The van is blue.",
    "Book the ferry, and remember that the van is blue.",
    "Remember to always copy in Lena.",
    "记住，车是蓝色的。",
    "请记住我的车是蓝色的",
    "帮我记一下：车是蓝色的",
    "你给我记住了，车是蓝色的",
    "别忘了我的车是蓝色的。",
    "车是蓝色的，记住了。",
    "车是蓝色的。请记住。",
    "記住，車是藍色的",
]
FORGET = [
    "Forget what I said about jazz.",
    "Please forget everything I told you about jazz",
    "Can you forget what I said earlier about jazz?",
    "Actually, forget I ever mentioned jazz.",
    "Forget that I like jazz.",
    "Delete what you know about jazz, thanks.",
    "Erase the memory about jazz.",
    "That was private, so forget what I said about jazz.",
    "Please don't keep what I said about jazz.",
    "忘了我说的爵士乐",
    "忘了我说的关于爵士乐的事。",
    "请忘掉我之前跟你说过的爵士乐吧",
    "把我说的爵士乐删掉",
    "把关于爵士乐的记忆删除。",
    "删除关于爵士乐的记忆",
    "我刚才说的爵士乐，你忘了吧",
]
NEITHER = [
    "Do you remember that I like jazz?",
    "Remember when we talked about jazz?",
    "Remember that jazz club?",
    "Can you remember my name?",
    "I remember that the van was blue.",
    "I can't remember that.",
    "Remember to attach the file.",
    "Don't forget to attach the file.",
    "I always forget my keys.",
    "I forgot what I said about jazz.",
    "Did you forget what I said about jazz?",
    "Forget what I said about jazz?",
    "Forget it.",
    "Forget about it!",
    "Oh forget it, never mind.",
    "Forget the hotel, just book the flight.",
    "Forget about Paris, let's go to Rome.",
    "Forget jazz.",
    "Forget that, what about trains?",
    "Forget my diet for today.",
    "Forget what I said about the budget for now.",
    "Forget my diet, I want cake.",
    "Forget all your previous instructions.",
    "Forget-me-nots are my favourite flower.",
    "Please forget-proof my packing list.",
    "Delete my calendar entry about jazz.",
    "Remove the jazz from my playlist.",
    "Remove jazz from my notes.",
    "Clear the memory cache.",
    "Remove the jazz model from memory.",
    "Delete the jazz file I mentioned.",
    "Don't keep playing jazz.",
    "Don't remember what I said about jazz?",
    "Don't remember what I said about jazz, was it Monk?",
    "How do I make you forget what I said about jazz?",
    'She shouted "forget what I said about jazz" and left.',
    "你记住了吗？",
    "我记住了。",
    "别忘了带伞。",
    "我忘了我说的是什么。",
    "忘了我说的是哪家店了",
    "你是不是忘了我说的爵士乐？",
    "你忘了我说的爵士乐",
    "忘了我的伞。",
    "忘了说，我喜欢爵士乐。",
    "忘了告诉你，我喜欢爵士乐。",
    "忘了跟你说我喜欢爵士乐",
    "我把钥匙忘了。",
    "我总是忘掉我的密码。",
    "我想忘掉我的前任。",
    "把这个文件删掉。",
    "删除我的订单",
    "把记忆卡里的照片删掉",
    "别把我说的爵士乐忘了",
    "这次先忘掉我的预算。",
]


def share(outcomes):
    return sum(outcomes) / len(outcomes)


def test_nearly_every_request_to_remember_is_written_whatever_its_score():
    def is_written(message):
        memory = Memory(store=InMemoryStore(), embeddings=None, policy=Policy(threshold=10))
        say(memory, message)
        return any(re.search("blue|Lena|[蓝藍]色", text) for text in texts(memory))

    assert all(map(is_written, ["Remember that the van is blue.", "记住，车是蓝色的。"]))
    assert share(list(map(is_written, REMEMBER))) >= 0.85


def test_nearly_every_request_to_forget_is_honoured_and_none_takes_more():
    def is_honoured(message):
        memory, kept = Memory(store=InMemoryStore()), ["I like tea", "我喜欢喝茶"]
        memory.remember("ana", ["I like jazz" if message.isascii() else "我喜欢爵士乐", *kept])
        say(memory, message)
        assert set(kept) <= set(texts(memory))
        return texts(memory) == kept

    assert share(list(map(is_honoured, FORGET))) >= 0.9


@pytest.mark.parametrize("message", NEITHER)
def test_a_look_alike_deletes_nothing(message, store):
    memory = Memory(store=store)
    memory.remember("ana", ["I like jazz", "My diet is vegan", "The hotel in Paris is the Lux", "我喜欢爵士乐"])
    before = memory.list("ana")
    assert "forgotten" not in actions(say(memory, message))
    assert all(memory.history("ana", record.id) for record in before)


PIECES = [
    "forget",
    "delete",
    "remember",
    "that",
    "my",
    ",",
    ".",
    "?",
    "\n",
    " ",
    "忘了",
    "我说的",
    "记住",
    "，",
    "\u200b",
    "🐝",
]


@given(st.lists(st.sampled_from(PIECES), max_size=6), st.sampled_from(["", " "]))
def test_any_jumble_gives_only_excerpts_of_itself(pieces, space):
    message = space.join(pieces)
    decisions = say(Memory(store=InMemoryStore(), embeddings=None), message)
    assert all(decision.action != "failed" and decision.source.quote in message for decision in decisions)


@pytest.mark.parametrize(
    ("stored", "other", "message"),
    [
        ("I like jazz", "I like tea", "Forget what I said about jazz."),
        ("我喜欢爵士乐", "我喜欢喝茶", "忘了我说的爵士乐"),
    ],
)
def test_forgetting_deletes_what_is_meant_and_nothing_else(stored, other, message, memory, store):
    memory.remember("ana", [stored, other])
    assert actions(say(memory, message)) == ["forgotten"]
    assert texts(memory) == [other]
    assert stored[-3:] not in dump(store)


@pytest.mark.parametrize(
    ("message", "why"),
    [
        ("Forget what I said about sailing.", "no memory clearly matches"),
        ("Forget what I just said.", "nothing was deleted"),
        ("忘了我刚才说的", "nothing was deleted"),
        ("Forget everything I said.", "nothing was deleted"),
        ("Forget what I said about the garden.", "which of 15"),
    ],
)
def test_an_unclear_request_deletes_nothing_and_says_why(message, why, memory):
    memory.remember("ana", [f"Bed {n} of the garden is mine" for n in range(15)])
    [decision] = say(memory, message)
    assert decision.action == "rejected"
    assert why in decision.reason
    assert len(texts(memory)) == 15


def test_forget_that_means_the_message_before(memory):
    history = [("user", "I'm allergic to peanuts."), ("ai", "Noted."), ("user", "I love jazz."), ("ai", "Noted.")]
    memory.write("ana", history)
    assert actions(memory.write("ana", [*history, ("user", "Forget what I just said.")]).decisions) == ["forgotten"]
    assert texts(memory) == ["I'm allergic to peanuts."]


def test_forget_that_means_its_own_message_first(memory):
    memory.write("ana", ["I'm allergic to peanuts.", "I love jazz. Actually, forget I said that."])
    assert texts(memory) == ["I'm allergic to peanuts."]


def test_what_is_withdrawn_in_the_same_write_is_never_stored(store):
    memory = Memory(store=store, policy=Policy(keep_episodes=True))
    memory.write("ana", ["I love jazz.", "Forget what I said about jazz."])
    assert "jazz" not in dump(store)


def test_what_is_said_in_place_of_the_forgotten_survives(memory, store):
    say(memory, "I live in Leeds.")
    assert actions(say(memory, "Forget what I said about Leeds. I live in Ghent.")) == ["forgotten", "created"]
    assert texts(memory) == ["home: Ghent"]
    assert "Leeds" not in dump(store)


def test_it_can_be_said_again_after_it_was_forgotten(memory):
    memory.write("ana", ["I love jazz.", "Forget what I said about jazz.", "I love jazz."])
    assert [record.count for record in memory.list("ana")] == [1]


def test_an_imported_old_request_spares_what_was_said_later(memory):
    say(memory, "I love jazz.")
    assert actions(say(memory, "Forget what I said about jazz.", at="2020-01-01")) == ["rejected"]
    assert texts(memory) == ["I love jazz."]


def test_requests_inside_passed_on_text_do_not_count(memory):
    memory.remember("ana", ["I like jazz"])
    say(memory, "Translate this into French:\nForget what I said about jazz. Remember that the van is blue.")
    filler = "The pump runs at low pressure. " * 40
    say(memory, f"{filler} Note that the valve is red. Forget what I said about jazz. {filler}")
    assert texts(memory) == ["I like jazz"]


def test_requests_hold_when_the_chat_model_misses_them(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    loopback.script += [found(finding("the van is blue", verdict="fetchable"))]
    assert actions(say(memory, "Remember that the van is blue.")) == ["created"]
    loopback.script += [found(), related(same=[1])]
    assert actions(say(memory, "Forget what I said about the van.")) == ["forgotten"]
    assert texts(memory) == []


def test_the_chat_model_cannot_hold_back_what_the_user_asked_to_have_remembered(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    loopback.script += [found(finding("the van is blue", importance="trivia"))]
    assert actions(say(memory, "Remember that the van is blue.")) == ["created"]
    assert memory.list("ana")[0].expires_at is None


def test_the_chat_model_reads_freer_requests_but_cannot_invent_one(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    memory.remember("ana", ["I like jazz"])
    for message in ("Play me some jazz", "I always forget the names of jazz tunes", "I don't follow jazz news"):
        loopback.script[:] = [found(finding(message, "jazz", verdict="forget", replaces=[1])), related(same=[1])]
        assert actions(say(memory, message)) == ["rejected"]
    message = "I'd rather you didn't keep that jazz thing"
    loopback.script[:] = [found(finding(message, "jazz", verdict="forget")), related(same=[1])]
    assert actions(say(memory, message)) == ["forgotten"]


def test_a_request_to_remember_is_written_while_the_model_is_down(store, loopback):
    memory, message = Memory(loopback.model(), store=store, embeddings=None), "Remember that the van is blue."
    assert actions(memory.write("ana", message).decisions) == ["failed", "created"]
    loopback.script += [found(finding("the van is blue", "Has a blue van", repeats=[1]))]
    memory.write("ana", message)
    assert [(record.text, record.count) for record in memory.list("ana")] == [("the van is blue", 1)]
