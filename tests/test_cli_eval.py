"""`memgraph eval` and `memgraph decisions`, and the limits that the command line deletes by."""

import json
from pathlib import Path

import pytest
from commandline import cli_fixture  # noqa: F401
from writing import agreeable

from memgraph import Memory, Policy, open_store


def case(name, said, ask, **patterns):
    thread = {"date": "2026-02-01", "turns": [["user", said], ["assistant", "Noted."]]}
    return {"id": name, "kind": "mine", "threads": [thread], "ask": {"date": "2026-03-01", "text": ask}, **patterns}


def saved(*cases):
    Path("cases.jsonl").write_text("".join(json.dumps(one) + "\n" for one in cases))
    return "cases.jsonl"


@pytest.mark.real_judge
def test_each_miss_has_its_cause(cli):
    Path("background.json").write_text(json.dumps({"en": [f"Cupboard {n} is locked" for n in range(30)]}))
    file = saved(
        case("right", "I'm allergic to peanuts.", "A snack?", must=["PEANUT"], must_not=["shellfish"]),
        case("a", "What time is it?", "hello", must=["time"]),
        case("b", "What time is it?", "hello", must=["Cupboard 17"]),
        case("c", "I love jazz.", "hello", must_not=["jazz"]),
    )
    report = cli.json("eval", file, "--embeddings", "none")
    assert (report["score"], report["kinds"]["mine"]["passed"], report["turns"]) == (0.25, 1, 4)
    causes = [(miss["id"], miss["cause"]) for miss in report["misses"]]
    assert causes == [("a", "not stored"), ("b", "not recalled"), ("c", "wrongly live")]
    assert "overall" in cli("eval", file).stdout and not Path("memgraph.db").exists()


@pytest.mark.real_judge
def test_the_sample_runs(cli):
    assert cli.json("eval")["cases"] >= 10


def test_a_memory_of_ones_own_is_scored_with_its_calls_and_tokens(cli, loopback):
    loopback.answer = agreeable()
    model = f"ChatOpenAI(model='m', base_url={loopback.url!r}, api_key='k')"
    Path("mine.py").write_text(
        f"from langchain_openai import ChatOpenAI\nimport memgraph\nmemory = memgraph.Memory({model})"
    )
    file = saved(case("a", "I keep bees", "honey?", must=["bees"]))
    report = cli.json("eval", file, "--memory", "mine:memory", "--background", "none")
    assert (report["score"], report["calls"], report["tokens"]) == (1, 1, 100)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"must": ["("]}, "regular expression"),
        ({"ask": {"date": "soon", "text": "a"}}, "soon"),
        ({"must": []}, "nothing"),
        ({"threads": 7}, "threads"),
    ],
)
def test_a_bad_case_is_named_by_its_line(change, cause, cli):
    good = case("a", "hi", "hi", must=["a"])
    refused = cli("eval", saved(good, good | change), code=2).stderr
    assert "line 2" in refused and cause in refused


def test_decisions_are_listed_by_thread(cli):
    with open_store("memgraph.db") as store:
        for thread, text in (("t1", "I love jazz."), ("t2", "What time is it?")):
            Memory(store=store).write("ana", text, thread_id=thread)
    assert [past["action"] for past in cli.json("decisions", "--user", "ana")] == ["created", "rejected"]
    shown = cli("decisions", "--user", "ana", "--thread", "t1").stdout
    assert "jazz" in shown and "rejected" not in shown


@pytest.mark.parametrize(("policy", "left"), [({"ttl_days": None, "max_memories": None}, 3), ({"ttl_days": 30}, 0)])
def test_a_bare_sweep_goes_by_the_applications_limits(policy, left, cli):
    with open_store("memgraph.db") as store:
        Memory(store=store, embeddings=None, policy=Policy(**policy)).remember("ana", ["a", "b", "c"], at="2020-01-01")
    Path("chat.jsonl").write_text('{"role": "user", "content": "I love jazz."}')
    cli("write", "chat.jsonl", "--user", "ben", "--ttl-days", "1", "--max-memories", "1")
    cli("sweep")
    assert len(cli.json("export", "--user", "ana")["memories"]) == left


def test_with_no_stored_limits_a_bare_sweep_deletes_nothing(cli):
    Path("chat.jsonl").write_text('{"role": "user", "content": "I love jazz.", "at": "2020-01-01"}')
    cli("write", "chat.jsonl", "--user", "ana")
    assert cli.json("sweep") == []
    assert cli.json("sweep", "--ttl-days", "180", "--start-at", "ben") == []
    assert len(cli.json("sweep", "--ttl-days", "180", "--start-at", "ana")) == 1
