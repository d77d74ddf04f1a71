import pytest
from pydantic import BaseModel, ValidationError
from writing import actions, finding, found, say

from memgraph import Memory, Policy
from memgraph.errors import UsageError


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("threshold", 0),
        ("threshold", 11),
        ("threshold", True),
        ("novelty_weight", 1.5),
        ("novelty_weight", float("nan")),
        ("distill_at", 1),
        ("kinds", {}),
        ("kinds", {"": "nameless"}),
        ("kinds", {"episode": "taken"}),
        ("kinds", {"trip": 3}),
        ("prompts", {"extrct": "..."}),
        ("prompts", {"extract": " "}),
        ("timing", "never"),
        ("ttl_days", 0),
        ("ttl_days", float("inf")),
        ("max_memories", 0),
        ("budget", -1),
        ("budget", 1.5),
        ("budget", True),
        ("treshold", 7),
    ],
)
def test_a_bad_option_is_refused_by_name(field, value):
    with pytest.raises(UsageError, match=field):
        Policy(**{field: value})


def test_an_expiry_needs_a_known_kind():
    assert Policy(ttl_days={"fact": None, "episode": 7}).ttl("episode") == 7
    with pytest.raises(UsageError, match="'facts' is not a kind"):
        Policy(ttl_days={"facts": 7})


@pytest.mark.filterwarnings("error")
def test_a_policy_is_frozen_and_can_be_rebuilt():
    kinds = {"fact": "a fact"}
    policy = Policy(kinds=kinds, ttl_days={"fact": 3})
    kinds["late"] = "added afterwards"
    assert list(policy.kinds) == ["fact"]
    with pytest.raises(ValidationError):
        policy.threshold = 1
    with pytest.raises(TypeError):
        policy.kinds["trip"] = "a trip"
    assert Policy(**policy.model_dump()) == policy


def test_custom_prompts_and_kinds_reach_the_model(store, loopback):
    policy = Policy(prompts={"extract": "Keep only travel plans."}, kinds={"trip": "a planned journey"})
    memory = Memory(loopback.model(), store=store, embeddings=None, policy=policy)
    loopback.script += [found(finding("I sail to Oslo", kind="Trip"), finding("I like tea", kind="preference"))]
    kept, refused = say(memory, "I sail to Oslo and I like tea")
    assert (kept.action, kept.kind, refused.action) == ("created", "trip", "rejected")
    assert "not a kind" in refused.reason
    system = loopback.requests[0]["messages"][0]["content"]
    assert system.startswith("Keep only travel plans.")
    assert "trip: a planned journey" in system


def test_prompts_without_a_chat_model_are_said_to_have_no_effect_once(store, caplog):
    memory = Memory(store=store, embeddings=None, policy=Policy(prompts={"extract": "Keep only travel plans."}))
    say(memory, "I keep bees.")
    say(memory, "I keep hens.")
    assert caplog.text.count("has no effect without a chat model") == 1


class Pet(BaseModel):
    name: str
    age: int


@pytest.mark.parametrize(
    ("data", "stored"),
    [
        ('{"name": "Brindle", "age": 4}', {"name": "Brindle", "age": 4}),
        ({"name": "Brindle", "age": "4"}, {"name": "Brindle", "age": 4}),
        ('{"name": "Brindle"}', None),
        ("Brindle", None),
        (None, None),
    ],
)
def test_a_pydantic_kind_validates_its_data(data, stored, store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None, policy=Policy(kinds={"pet": Pet}))
    loopback.script += [found(finding("My tortoise Brindle is 4", kind="pet", data=data))]
    decisions = say(memory, "My tortoise Brindle is 4")
    assert actions(decisions) == ["created" if stored else "rejected"]
    assert [record.data for record in memory.list("ana")] == ([stored] if stored else [])
    assert stored or "does not fit Pet" in decisions[0].reason
    assert '"age"' in loopback.requests[0]["messages"][0]["content"]
