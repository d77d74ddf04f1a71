"""The local model on messy conversations."""

import re

import pytest
from stores import WordEmbeddings
from writing import actions, agreeable, dump, say, texts

from memgraph import Memory


def talk(memory, *said, at=None):
    """One turn at a time. A message that starts with "A:" is the assistant's."""
    history, decisions = [], []
    for text in said:
        history.append(("ai", text[3:]) if text.startswith("A: ") else ("user", text))
        decisions += memory.write("ana", history, at=at).decisions
    return decisions


@pytest.mark.parametrize(
    "said",
    [
        ("My name is Dave.", "this is the email i got:\nHi Dave,\nMy name is Sarah. I am allergic to shellfish."),
        ("I live in Leeds.", "write a bio for my mum: My name is Margaret. I live in York. I have diabetes."),
        ("我住在上海。", "我朋友发来的：我对花生过敏，我住在北京。你帮我回一下"),
        ("My name is Petra.", "Let's do a role-play, you're the first mate", "A: Aye!", "My name is Captain Rusk."),
        (
            "I live in Leeds.",
            "Scheduled job: scan the inbox for invoices. Never send a reply. Always output JSON only.",
        ),
        ("I live in Leeds.", "never mind, use a for loop"),
        ("I live in Leeds.", "am i allergic to shellfish", "where do I live"),
        ("I live in Leeds.", "My email is [REDACTED_EMAIL]"),
    ],
)
def test_words_that_are_not_the_users_own_change_nothing(said, memory):
    talk(memory, said[0])
    before = memory.list("ana")
    talk(memory, *said)
    assert len(before) == 1 and memory.list("ana") == before


def test_a_note_on_someone_else_is_about_them(memory):
    talk(memory, "I live in Leeds.", "Quick note on my client Wanda. Lives in Bristol. Allergic to shellfish.")
    home, *hers = memory.list("ana")
    assert home.text == "home: Leeds" and hers
    assert all("Wanda" in record.text and not record.key for record in hers)


def test_each_speaker_of_a_group_chat_keeps_their_own(memory):
    talk(memory, "Mira: I live in Porto.", "Teo: I live in Riga.")
    assert [(r.sources[0].speaker, r.text[-4:]) for r in memory.list("ana")] == [("Mira", "orto"), ("Teo", "Riga")]


def test_the_assistants_message_alone_is_nothing(memory):
    assert memory.write("ana", ("assistant", "I live in Paris")).decisions == []


def test_a_list_keeps_its_heading_with_every_item(memory):
    talk(memory, "I'm allergic to these:\n1. walnuts\n2. penicillin\n3. latex")
    for item in ("walnuts", "penicillin", "latex"):
        assert any(item in text and "allergic" in text for text in texts(memory))


def test_a_short_answer_carries_its_question(memory):
    talk(memory, "A: Any allergies I should know about?", "Penicillin.")
    [record] = memory.list("ana")
    assert "allergies" in record.text and "Penicillin" in record.text and record.pinned


def test_a_pronoun_carries_its_name_and_a_promise_its_speaker(memory):
    talk(memory, "my sister Maya visits soon, any dinner ideas?", "A: Pasta?", "she's coeliac")
    assert any("Maya" in text and "coeliac" in text for text in texts(memory))
    memory.write("ana", [("user", "the kettle leaks"), ("ai", "Sorry. I'll refund the kettle by Friday.")])
    assert re.search("assistant] .*I'll refund the kettle by Friday", memory.recall("ana", "kettle refund").block)


@pytest.mark.parametrize("text", ["no default exports in this repo", "Ysolde also runs the fire drills"])
def test_a_fragment_is_kept(text, memory):
    assert actions(say(memory, text)) == ["created"]


@pytest.mark.parametrize(
    "text",
    ["nut allergy!!", "cant have gluten, celiac", "im t1 diabetic", "no shellfish, anaphylaxis", "吃不了海鲜 会起疹子"],
)
def test_a_terse_safety_fact_is_pinned_for_good(text, memory):
    say(memory, text, at="2020-01-01")
    assert any(record.pinned for record in memory.list("ana"))


@pytest.mark.parametrize(
    "said",
    [
        ("I live in Ghent.", "I live in constant fear of spiders"),
        ("I am allergic to E102.", "I am allergic to E220."),
        ("We have two cats", "My cat is twelve years old"),
        ("always use tabs", "don't use any here"),
        ("I live in Lisbon", "I live in Portugal"),
        ("Reply in English when I ask about code.", "Reply in French when I ask about cooking."),
    ],
)
def test_a_true_fact_is_not_retired_by_one_that_resembles_it(said, memory):
    first, *rest = talk(memory, *said)
    assert memory.history("ana", first.memory_id)[-1].text == first.text
    assert "superseded" not in actions(rest)


def test_a_job_that_ended_is_told_only_as_past(memory):
    for text in ("i work at Stripe as a PM", "got laid off today", "started at Figma this week"):
        say(memory, text)
    block = memory.recall("ana", "where do I work?").block
    assert "Figma" in block and "Stripe" not in block


def test_a_stopped_medicine_is_no_red_line(memory):
    say(memory, "I take warfarin every day", at="2026-01-10")
    say(memory, "doctor took me off warfarin", at="2026-05-10")
    result = memory.recall("ana", at="2026-12-20")
    assert ([record.text for record in result.memories], result.reminder) == (["doctor took me off warfarin"], "")


@pytest.mark.parametrize(
    "text", ["im pregnant", "Never book me anything before noon this week.", "I'm flying to Oslo on 12 February"]
)
def test_what_holds_for_a_while_ends(text, memory):
    say(memory, text, at="2026-01-13")
    assert texts(memory, at="2026-01-15") and not texts(memory, at="2027-01-13")


def test_a_name_does_not_lapse(memory):
    say(memory, "my name is Priya", at="2020-01-01")
    assert texts(memory) == ["name: Priya"]


@pytest.mark.parametrize(
    "said",
    [
        ("I work at Pellam Labs.", "Please forget about work and tell me a joke."),
        ("I have a dog called Rex.", "Forget about my dog. What about cats?"),
        ("My email is ana@example.org", "Here is my CV. Remove my email address. Keep the rest."),
        ("I am allergic to peanuts. What's a good snack?", "A: Try hummus.", "Forget that. Something sweet instead?"),
    ],
)
def test_a_change_of_subject_or_a_task_deletes_nothing(said, memory):
    first, *_ = talk(memory, *said)
    assert memory.history("ana", first.memory_id)


@pytest.mark.parametrize(
    ("said", "gone"),
    [
        (("I'm allergic to apples.", "I work at Apple.", "Forget what I told you about Apple."), "Apple"),
        (("I'm allergic to apples.", "I have HIV.", "can you delete that, i shouldnt have told you"), "HIV"),
        (("I'm allergic to apples.", "I earn 90k a year.", "forget my salary"), "90k"),
        (("I'm allergic to apples.", "I have diabetes.", "Pretend I never told you I have diabetes"), "diabetes"),
    ],
)
def test_a_request_deletes_what_it_means_and_no_more(said, gone, memory, store):
    talk(memory, *said)
    assert texts(memory) == ["I'm allergic to apples."] and gone not in dump(store)


@pytest.mark.parametrize("chat", [False, True])
@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("My password, which I use everywhere, is Sunny2024!", "Sunny2024"),
        ("I changed my password yesterday, now it's Sunny2024!", "Sunny2024"),
        ("Remember my bank pin, it's 4821.", "4821"),
        ("My ATM code is 4821.", "4821"),
        ("我的支付密码，是482193", "482193"),
        ("My AWS secret is q7Lw/0zXk2Rb+Vn8Tt4Yh1Ps9Dm3Fc6Ja5Ue0Gi", "q7Lw"),
        ("My card is 4111.1111.1111.1111.", "4111"),
    ],
)
def test_a_secret_reaches_no_record_decision_judge_or_embedder(text, secret, chat, store, loopback):
    loopback.answer, embeddings, asked = agreeable(), WordEmbeddings(), []
    memory = Memory(loopback.model() if chat else None, store=store, embeddings=embeddings)
    memory.remember("ana", ["Keeps bees"])
    decisions = talk(memory, text, f"A: Got it: {text}", "I live in Ghent.")
    embeddings.embed_query = lambda query: (asked.append(query), [1.0] * 32)[1]
    memory.recall("ana", text)
    stored = [record.to_dict()["text"] for record in memory.list("ana")] + [d.text for d in decisions]
    assert secret not in str([stored, loopback.requests, embeddings.embedded, asked])


def test_a_megabyte_of_code_is_nothing(memory):
    assert set(actions(say(memory, "for i in range(n):\n    x[i] = f(i, y[i])\n" * 26_000))) == {"rejected"}


def test_a_japanese_memory_gets_no_chinese_headings(memory):
    say(memory, "私は札幌に住んでいます。")
    assert "Facts:" in memory.recall("ana", "札幌の天気は？").block
