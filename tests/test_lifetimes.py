"""How long a memory lives, when it ends, and whose clock its dates are on. The judge is scripted."""

import copy
import pickle
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.store.memory import InMemoryStore
from writing import CONFIG, Verbatim, agent, say, texts

from memgraph import Memory, Policy, UsageError, Verdict

JANUARY, DECEMBER = "2026-01-10", "2026-12-20"


def judged(store, policy=None, **fields):
    judge = Verbatim(**fields)
    judge.relate = lambda questions: [Verdict(corrects=[0]) for _ in questions]
    return Memory(judge=judge, store=store, embeddings=None, policy=policy)


@pytest.mark.parametrize(
    ("fields", "policy", "is_kept"),
    [
        ({}, {}, False),
        ({"lasting": True}, {}, True),
        ({"asked": True}, {}, True),
        ({"pinned": True}, {}, True),
        ({"lasting": True}, {"ttl_days": 180}, False),
        ({"pinned": True}, {"ttl_days": 180}, True),
    ],
)
def test_what_lapses(fields, policy, is_kept, store):
    memory = judged(store, Policy(**policy), **fields)
    say(memory, "My name is Priya", at=JANUARY)
    assert bool(texts(memory, at=DECEMBER)) == is_kept
    assert bool(memory.sweep(at=DECEMBER)) != is_kept


def test_what_the_application_gave_does_not_lapse(store):
    judged(store).remember("ana", ["Is on the gold plan"], at=JANUARY)
    assert texts(judged(store), at="2036-01-01") == ["Is on the gold plan"]


@pytest.mark.parametrize(
    ("query", "options", "policy", "is_kept"),
    [
        ("jazz", {}, {}, True),
        (None, {}, {}, False),
        ("jazz", {"dry_run": True}, {}, False),
        ("jazz", {}, {"ttl_days": 180}, False),
    ],
)
def test_only_a_recall_that_matched_renews_a_memory(query, options, policy, is_kept, store):
    memory = judged(store, Policy(**policy))
    say(memory, "I love jazz", at=JANUARY)
    assert memory.recall("ana", query, at="2026-07-01", **options).memories
    assert bool(texts(judged(store, Policy(**policy)), at=DECEMBER)) == is_kept


@pytest.mark.parametrize("pinned", [False, True])
def test_what_holds_until_a_date_ends_then_and_can_still_be_asked_about(pinned, store):
    memory = judged(store, until=date(2026, 2, 14), pinned=pinned)
    say(memory, "Flying to Osaka", at=JANUARY)
    assert "] Flying to Osaka" in memory.recall("ana", at="2026-02-14T23:00").block
    assert texts(memory, at="2026-02-16") == [] and memory.recall("ana", at="2026-02-16").block == ""
    assert memory.sweep(at="2026-06-01") == []
    result = memory.recall("ana", "When did I go to Osaka?", at="2026-06-01")
    assert "ended] Flying to Osaka" in result.block and result.reminder == ""


@given(st.booleans(), st.booleans(), st.sampled_from([{}, {"ttl_days": 30}]), st.integers(1, 25))
def test_a_correction_lives_at_least_as_long_as_what_it_corrects(pinned, lasting, policy, days):
    store, start = InMemoryStore(), datetime(2026, 1, 10, tzinfo=UTC)
    [first] = say(judged(store, Policy(**policy), pinned=pinned, lasting=lasting), "I take warfarin", at=start)
    memory = judged(store, Policy(**policy))
    say(memory, "I am off warfarin", at=start + timedelta(days))
    older, newer = memory.history("ana", first.memory_id)
    assert not newer.pinned
    assert newer.expires_at is None or newer.expires_at >= older.expires_at


def test_a_rule_for_this_week_does_not_retire_the_rule_that_returns_after_it(store):
    say(judged(store, standing=True), "Reply in English", at=JANUARY)
    memory = judged(store, standing=True, until=date(2026, 1, 18))
    say(memory, "Reply in French", at="2026-01-12")
    assert texts(memory, at="2026-02-01") == ["Reply in English"]


def test_unpinning_starts_a_life_again_and_pinning_makes_no_red_line(store):
    memory = judged(store)
    [said] = say(memory, "I drive a Volvo", at=datetime.now(UTC) - timedelta(400))
    memory.update("ana", said.memory_id, pinned=True)
    assert (memory.recall("ana").reminder, len(memory.recall("ana").memories)) == ("", 1)
    memory.update("ana", said.memory_id, pinned=False)
    assert texts(memory) == ["I drive a Volvo"]


@pytest.mark.parametrize(
    ("text", "note"), [("My son is 9 years old", " (as of 2026-01)"), ("我儿子9岁", "（截至2026-01）")]
)
def test_an_age_says_when_it_was_right(text, note, store):
    say(memory := judged(store), text, at=JANUARY)
    assert texts(memory, at=JANUARY) == [text + note]


def test_dates_resolve_in_the_runs_timezone_which_is_remembered(store):
    memory, at = judged(store), "2026-12-29T13:15Z"  # 02:15 on 30 December in Auckland
    assert say(memory, "I fly tomorrow", at=at, dry_run=True)[0].text == "I fly tomorrow (about 2026-12-30)"
    message = {"role": "user", "content": "I start my new job tomorrow", "at": at}
    state = agent(memory, store).invoke({"messages": [message]}, CONFIG, context={"timezone": "Pacific/Auckland"})
    assert state["memory_decisions"][0]["text"].endswith("tomorrow (2026-12-31)")
    assert say(judged(store), "I fly tomorrow", at=at)[0].text == "I fly tomorrow (2026-12-31)"
    with pytest.raises(UsageError, match="IANA"):
        say(memory, "hello", timezone="Mars/Olympus")


@pytest.mark.parametrize("policy", [Policy(), Policy(ttl_days={"fact": 3}, prompts={"extract": "Keep little."})])
def test_a_policy_can_be_copied_and_pickled(policy):
    for twin in (copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))):
        assert (twin, twin.sets_ttl) == (policy, policy.sets_ttl)
