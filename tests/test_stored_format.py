"""Format 1, items that cannot be read, and moving a user between stores."""

import json
from pathlib import Path

import pytest
from langgraph.store.base import PutOp
from stores import *  # noqa: F403
from stores import WordEmbeddings, said, texts

from memgraph import FormatError, LimitError, Memory, UsageError, limits
from memgraph.storage import format

ITEMS = ("memgraph", "default", "ana", "items")
# Never regenerate this file: every later version must open it as it is.
ROWS = json.loads((Path(__file__).parent / "fixtures" / "format-1.json").read_text(encoding="utf-8"))
THEN = "2024-03-10"
EXPECTED = [
    ("membership: gold", 1, False, False),
    ("I'm allergic to peanuts", 3, True, True),
    ("Keeps bees on the roof; Keeps bees for honey", 2, False, True),
    ("发票寄到绍兴办事处", 1, True, False),
    ("city: Porto", 1, False, False),
]


def load(store):
    store.batch([PutOp(tuple(row["namespace"]), row["key"], row["value"]) for row in ROWS])


def test_the_fixture_holds_every_type_of_item_that_format_1_has():
    added = {format.Salt, format.Profile, format.Archive, format.Logged, format.Thread, format.Limits, format.Queued}
    assert {type(format.parse(row["value"])) for row in ROWS} == set(format.Item.__args__) - added


def test_format_1_opens(backend, caplog):
    load(backend.drive(backend.store))
    embeddings = WordEmbeddings(8)
    memory = backend.memory(embeddings=embeddings)
    assert memory.users() == ["ana@example.org"]
    records = memory.list("ana@example.org", at=THEN)
    assert [(r.text, r.count, r.pinned, r.distilled) for r in records] == EXPECTED
    assert texts(memory.history("ana@example.org", records[0].id)) == ["membership: silver", "membership: gold"]
    assert records[0].last_hit
    assert "gold" in memory.recall("ana@example.org", "membership", at=THEN).block
    assert embeddings.embedded == []
    memory.write("ana@example.org", said("I live in Tartu", "forgotten"))
    assert "Tartu" not in backend.dump()
    assert "Skipped" not in caplog.text


def test_an_export_restores_whole_into_any_store(backend, store):
    load(store)
    source, target = Memory(store=store, embeddings=None), backend.memory()
    exported = json.loads(json.dumps(source.export("ana@example.org")))
    target.erase("ana@example.org")
    for _ in range(2):
        assert target.restore(exported) == sum(not record["parts"] for record in exported["memories"])
    again = backend.memory().export("ana@example.org")
    again["items"] = {key: item for key, item in again["items"].items() if item["type"] != "salt"}
    assert again == exported
    target.restore(exported, user="ben")
    assert texts(target.list("ben", at=THEN)) == texts(source.list("ana@example.org", at=THEN))


def test_an_import_brings_back_what_was_forgotten_but_undoes_nothing_newer(store):
    memory = Memory(store=store, embeddings=None)
    bees, oboe = memory.remember("ana", ["Keeps bees", "Plays the oboe"]).decisions
    exported = memory.export("ana")
    memory.forget("ana", bees.memory_id)
    memory.remember("ana", [{"text": oboe.text, "pinned": True}])
    memory.restore(exported)
    assert [(r.text, r.pinned) for r in memory.list("ana")] == [("Keeps bees", False), ("Plays the oboe", True)]


def test_a_damaged_newer_or_oversized_export_imports_nothing(store, monkeypatch):
    memory = Memory(store=store, embeddings=None)
    memory.remember("ana", ["Keeps bees"])
    exported = memory.export("ana")
    [good] = [item for item in exported["items"].values() if item["type"] == "mention"]
    extras = [{"b": 7}, {"b": good | {"text": "\0"}}, {"b": good | {"claims": []}}, {"erasure": good}, {"\0": good}]
    for damage in [*({"items": exported["items"] | extra} for extra in extras), {"heard": 7}, {"hits": []}]:
        with pytest.raises(UsageError, match="Nothing was imported"):
            memory.restore(exported | damage, user="ben")
    with pytest.raises(UsageError, match="not a memgraph export"):
        memory.restore({"memories": []})
    with pytest.raises(FormatError, match="upgrade"):
        memory.restore(exported | {"format": 3}, user="ben")
    monkeypatch.setattr(limits, "IMPORT_ITEMS", 0)
    with pytest.raises(LimitError):
        memory.restore(exported, user="ben")
    assert memory.users() == ["ana"]


@pytest.mark.parametrize(
    "damage", [{"format": None}, {"type": "riddle"}, {"source": 7}, {"expires_at": "2024-01-01T00:00:00"}]
)
def test_an_unreadable_item_is_reported_skipped_and_erased(backend, damage, caplog):
    backend.memory().remember("ana", ["Keeps bees"])
    [row] = [row for row in backend.rows("items") if row.value["type"] == "mention"]
    backend.drive(backend.store).put(ITEMS, "broken", row.value | {"text": "Lives in Tartu"} | damage)
    memory = backend.memory()
    assert texts(memory.list("ana")) == ["Keeps bees"]
    assert "'broken'" in caplog.text
    assert "Tartu" not in caplog.text
    assert memory.export("ana")["unreadable"] == ["broken"]
    memory.erase("ana")
    assert "Tartu" not in backend.dump()


def test_unreadable_bookkeeping_loses_no_memory(backend):
    warm = backend.memory()
    warm.remember("ana", ["Keeps bees"])
    backend.memory().remember("ana", ["Plays the oboe"])
    broken = [PutOp(row.namespace, row.key, {"junk": 1}) for row in backend.rows("journal") + backend.rows("head")]
    backend.drive(backend.store).batch(broken)
    warm.remember("ana", ["Rents a kayak"])
    assert len(warm.list("ana")) == len(backend.memory().list("ana")) == 3


def test_a_newer_format_is_refused_and_never_overwritten(backend):
    backend.memory().remember("ana", ["Keeps bees"])
    [row] = [row for row in backend.rows("items") if row.value["type"] == "mention"]
    backend.drive(backend.store).put(ITEMS, row.key, row.value | {"format": 3})
    before, memory = backend.dump(), backend.memory()
    calls = {"list": (), "recall": (), "erase": (), "sweep": (), "export": (), "forget": (row.value["memory"],)}
    for name, arguments in (calls | {"write": ("I live in Tartu",), "remember": (["Keeps bees"],)}).items():
        with pytest.raises(FormatError, match="format 3"):
            getattr(memory, name)("ana", *arguments)
    assert backend.dump() == before
