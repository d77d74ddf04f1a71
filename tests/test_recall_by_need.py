"""Links, cues, the opening block and the profile, with the default embedder."""

import pytest

from memgraph import Memory
from memgraph.cli.evaluating import read_background

HOBBIES = read_background(None, None)["en"]


@pytest.fixture
def memory(store):
    memory = Memory(store=store)
    memory.remember("ana", [{"text": text, "importance": 8} for text in HOBBIES], at="2026-01-01")
    return memory


def parts(memory, query, word):
    return next(match.parts for match in memory.recall("ana", query).ranking if word in match.memory.text)


def test_a_match_brings_what_shares_its_subject(memory):
    memory.remember("ana", ["My landlord is Ignatius Brell", "Brell never reads e-mail on Fridays"])
    assert parts(memory, "I need to contact my landlord", "Fridays")["link"] > 0


def test_a_match_brings_what_was_said_in_the_same_breath(store):
    memory = Memory(store=store, embeddings=None)
    memory.write("ana", "I play the cello. I'm left-handed.")
    assert parts(memory, "cello strings", "left-handed")["link"] > 0


def test_a_memory_answers_to_its_cues_and_to_what_it_replaced(store):
    memory = Memory(store=store, embeddings=None)
    memory.remember("ana", [{"text": "Never learned to drive", "cues": ["trip", "itinerary"]}])
    for text in ("Is on the Basic plan", "Upgraded to Pro"):
        memory.remember("ana", [{"text": text, "key": "tier"}])
    assert parts(memory, "an itinerary for Iceland", "drive")["cues"] > 0
    assert parts(memory, "which plan am I on?", "Pro")["replaced"] > 0


@pytest.mark.parametrize(
    ("fact", "query"),
    [
        ("I'm vegan", "what should I cook for dinner?"),
        ("我对芒果过敏", "What am I allergic to?"),
        ("My daughter plays the violin", "我女儿学什么乐器？"),
    ],
)
def test_a_request_finds_what_it_needs_with_no_word_in_common(fact, query, memory):
    memory.remember("ana", [fact])
    assert fact in memory.recall("ana", query).block


def test_the_opening_block_covers_identity_what_is_in_force_and_promises(memory):
    sides = [
        {"key": "home", "value": "Ghent", "importance": 5},
        {"text": "Wrist is in a cast", "until": "2999-01-01", "importance": 5},
        {"text": "A refund is on its way", "kind": "agreement", "importance": 5},
    ]
    memory.remember("ana", sides, at="2025-01-01")
    result = memory.recall("ana", "Explain how vaccines are made", opening=True)
    assert all(word in result.block for word in ("Ghent", "cast", "refund")) and len(result.memories) <= 12


@pytest.mark.parametrize(
    "query", ["Tell me everything you remember about me", "list all you've got on me", "说说你对我的了解"]
)
def test_asking_for_everything_gives_the_profile(query, memory):
    assert len(memory.recall("ana", query).memories) == memory.policy.max_entries


def test_the_budget_bounds_pinned_memories_and_no_count_does(memory):
    memory.remember("ana", [{"text": f"Is allergic to E{n}", "pinned": True} for n in range(100, 130)])
    result = memory.recall("ana", "hello")
    assert (sum(record.pinned for record in result.memories), result.pinned_overflow) == (30, 0)
    assert memory.recall("ana", "hello", budget=200).pinned_overflow > 0
