"""Import what the real libraries wrote. fixtures/moving_in/make.py made the mem0 and LangMem data."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from commandline import cli_fixture  # noqa: F401
from langchain_core.embeddings import DeterministicFakeEmbedding

FIXTURES = Path(__file__).parent / "fixtures" / "moving_in"
MEM0 = FIXTURES / "mem0.json"
pytestmark = pytest.mark.filterwarnings("ignore:.*langchain.community")


@pytest.fixture
def langmem(cli):
    with closing(sqlite3.connect("langmem.db")) as connection:
        connection.executescript((FIXTURES / "langmem.sql").read_text("utf-8"))
    return ("import", "langmem.db", "--from", "langmem")


def save_faiss(documents, **options):
    from langchain_community.vectorstores import FAISS

    saved = FAISS.from_texts(list(documents), DeterministicFakeEmbedding(size=8), list(documents.values()))
    saved.save_local("saved", **options)
    return ("import", "saved", "--from", "faiss", "--allow-pickle")


def test_mem0(cli):
    for _ in range(2):
        assert cli.json("import", MEM0, "--from", "mem0") == {"imported": {"ana": 4, "ben@example.org": 1}}
    records = {record["text"]: record for record in cli.json("list", "-u", "ana")}
    assert records.keys() == {
        "Keeps bees on the roof",
        "对芒果过敏",
        "Has a parking permit for zone C",
        "Lives in Ghent",
    }
    assert {record["count"] for record in records.values()} == {1}
    assert records["Has a parking permit for zone C"]["expires_at"].startswith("2100-01-01")
    [original] = [entry for entry in json.loads(MEM0.read_text())["results"] if entry["memory"] == "Lives in Ghent"]
    [source] = records["Lives in Ghent"]["sources"]
    assert source["message_id"] == f"mem0-{original['id']}" and source["at"][:26] == original["updated_at"][:26]
    assert "bees" in cli("recall", "bees", "-u", "ana").stdout


def test_users_are_never_mixed(cli):
    assert "several users" in cli.refused("import", MEM0, "--from", "mem0", "-u", "ana")
    one = json.dumps([entry for entry in json.loads(MEM0.read_text())["results"] if entry["user_id"] != "ana"])
    assert cli.json("import", "-", "--from", "mem0", "-u", "ben", input=one) == {"imported": {"ben": 1}}


def test_old_memories_arrive_alive_with_their_dates(cli):
    old = json.dumps([{"id": "1", "memory": "Keeps bees", "created_at": "2020-07-26T10:29:11-07:00"}])
    assert "--user" in cli.refused("import", "-", "--from", "mem0", input=old)
    cli("import", "-", "--from", "mem0", "-u", "ana", input=old)
    [record] = cli.json("list")
    assert record["sources"][0]["at"].startswith("2020-07-26")


def test_a_bad_source_imports_nothing(cli):
    good = {"id": "1", "memory": "Keeps bees", "user_id": "ana"}
    mem0 = ("import", "-", "--from", "mem0")
    assert "line 7" in cli.refused(*mem0, input=json.dumps([good, {"text": "?"}], indent=1))
    assert "over the limit" in cli.refused(*mem0, input=json.dumps([good, {"memory": "x" * 9000, "user_id": "ben"}]))
    assert "--max-memories" in cli.refused("import", MEM0, "--from", "mem0", "--max-memories", 3)
    assert "--from mem0" in cli.refused("import", MEM0)
    assert "memgraph export" in cli.refused("import", "-", input='{"format": 1}')


def test_langmem_takes_exactly_the_namespace(cli, langmem):
    assert "memories/ana2" in cli.refused(*langmem, "--namespace", "memory/ana", "-u", "ana")
    for _ in range(2):
        assert cli.json(*langmem, "--namespace", "memories/ana", "-u", "ana") == {"imported": {"ana": 13}}
    texts = set(cli.texts("ana"))
    assert texts >= {"Keeps bees on the roof", "name: Ana; languages: Dutch, Estonian", "对芒果过敏"}
    assert not texts & {"Is drafting a novel", "Plays the oboe"}
    assert {record["count"] for record in cli.json("list")} == {1}


def test_langmem_for_every_user(cli, langmem):
    assert cli.json(*langmem, "--namespace", "memories/{user}") == {"imported": {"ana": 13, "ana2": 1}}


def test_faiss_keeps_counts(cli):
    documents = {"Likes black coffee": {"count": 5, "importance": 9, "timestamp": 1709285400.5}, "对芒果过敏": {}}
    command = save_faiss(documents, index_name="memories")
    for _ in range(2):
        cli(*command, "-u", "ana")
    coffee, mango = cli.json("list")
    assert (coffee["text"], coffee["count"], coffee["importance"], mango["count"]) == ("Likes black coffee", 5, 9, 1)
    assert coffee["sources"][0]["at"].startswith("2024-03-01")


def test_the_pickle_is_not_loaded_without_the_flag(cli):
    command = save_faiss({"Keeps bees": {"user_id": "ana"}})
    Path("saved/index.pkl").write_bytes(b"no pickle")
    assert "--allow-pickle" in cli.refused(*command[:-1])
    assert "Cannot load" in cli.refused(*command)


def test_faiss_faults_are_named(cli, monkeypatch):
    command = save_faiss({"Keeps bees": {"count": "many"}})
    assert "count 'many'" in cli.refused(*command, "-u", "ana")
    assert "save_local" in cli.refused("import", ".", "--from", "faiss", "--allow-pickle")
    monkeypatch.setitem(sys.modules, "langchain_community.vectorstores", None)
    assert '".[faiss-import]"' in cli.refused(*command, "-u", "ana")
