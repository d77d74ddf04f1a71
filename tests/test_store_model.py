"""Random sequences of operations, by several processes, against a dictionary."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from stores import *  # noqa: F403
from stores import Backend, said

from memgraph import Policy
from memgraph.storage import repository
from memgraph.storage.format import Mention, Source
from memgraph.storage.view import View

TTL_DAYS = 30
TOPICS = {
    "home": {city: f"I live in {city}" for city in ("Tartu", "Ghent", "Porto")},
    "allergy": {"peanuts": "I'm allergic to peanuts"},
    "membership": dict.fromkeys(("gold", "silver")),  # given by the application
}


class Model:
    """For each topic, what was said of it and when."""

    def __init__(self):
        self.said, self.pinned, self.unpinned = {}, set(), set()

    def drop(self, topic):
        del self.said[topic]
        self.pinned.discard(topic)
        self.unpinned.discard(topic)

    def expired(self, now):
        spared = self.pinned | self.unpinned  # the life of what is unpinned starts again today, long after `now`
        return [t for t, log in self.said.items() if t not in spared and log[-1][1] + timedelta(TTL_DAYS) <= now]

    def live(self, now):
        live = {}
        for topic in self.said.keys() - set(self.expired(now)):
            history = live[topic] = []
            for value, _ in self.said[topic]:
                if history and history[-1][0] == value:
                    history[-1][1] += topic != "membership"  # given again, it is only refreshed
                else:
                    history.append([value, 1])
        return live


def read(record):
    return next((topic, value) for topic, values in TOPICS.items() for value in values if value in record.text)


def observe(memory, now):
    records = memory.list("ana", at=now)
    found = {read(r)[0]: [[read(v)[1], v.count] for v in memory.history("ana", r.id)] for r in records}
    assert len(found) == len(records), "one topic has two records"
    return found, {read(record)[0]: record.id for record in records}


def test_every_store_matches_the_model(backend, monkeypatch):
    check_against_model(backend, type(backend.store).__name__, monkeypatch)


@pytest.mark.parametrize("seed", range(6))
def test_any_sequence_of_operations_matches_the_model(store, seed, monkeypatch):
    check_against_model(Backend(store), seed, monkeypatch)


def check_against_model(backend, seed, monkeypatch):
    monkeypatch.setattr(repository, "_JOURNAL_MAX", 8)
    monkeypatch.setattr(repository, "_JOURNAL_KEPT", 4)
    chance, model, now = random.Random(f"{seed}"), Model(), datetime(2024, 1, 1, tzinfo=UTC)

    def start():
        return backend.memory(ttl_days=TTL_DAYS)

    writers, reader, sent, ids = [start(), start()], start(), [], {}
    weights = {"say": 14, "resend": 2, "forget": 2, "unpin": 1, "pin": 1, "sweep": 2, "restart": 1, "erase": 0.3}
    for step, action in enumerate(chance.choices(list(weights), list(weights.values()), k=90)):
        memory, topic = chance.choice(writers), chance.choice(list(TOPICS))
        if action == "say":
            value, text = chance.choice(list(TOPICS[topic].items()))
            if text:
                sent.append(said(text, f"m{step}"))
                memory.write("ana", sent[-1], at=now)
            else:
                memory.remember("ana", [{"key": topic, "value": value}], at=now)
            if topic == "allergy" and topic not in model.said:
                model.pinned.add(topic)
            model.said.setdefault(topic, []).append((value, now))
        elif action == "resend" and sent:
            memory.write("ana", chance.choice(sent), at=now)
        elif action == "forget" and topic in ids:
            assert memory.forget("ana", ids[topic])
            model.drop(topic)
        elif action in ("pin", "unpin") and topic in ids:
            memory.update("ana", ids[topic], pinned=action == "pin")
            if action == "unpin" and topic in model.pinned:
                model.unpinned.add(topic)
            (model.pinned.add if action == "pin" else model.pinned.discard)(topic)
        elif action == "sweep":
            assert sorted(read(r.memory)[0] for r in memory.sweep("ana", at=now)) == sorted(model.expired(now))
            for topic in model.expired(now):
                model.drop(topic)
        elif action == "restart":
            writers[chance.randrange(2)] = start()
        elif action == "erase":
            memory.erase("ana")
            model = Model()
        now += timedelta(chance.choice([1, 1, 2, 20]))
        found, ids = observe(memory, now)
        assert found == model.live(now), (step, action)
        if chance.random() < 0.15:  # often enough to stay warm, seldom enough to fall behind the journal
            assert observe(reader, now) == observe(start(), now) == (found, ids), (step, action)
    assert len(backend.rows("journal")) <= 9
    assert any(row.value.get("pruned") for row in backend.rows("journal"))


@pytest.mark.parametrize("seed", range(20))
def test_a_view_updated_in_place_equals_one_loaded_whole(seed):
    chance, stored, warm = random.Random(seed), {}, View("ana", Policy(), None)

    def mention(number):
        claim = f"claim{chance.randrange(5)}"
        return Mention(
            text=claim,
            memory=chance.choice("ABCDE"),
            joins=tuple(chance.sample("ABCDE", chance.choice([0, 0, 1]))),
            claims=(claim,),
            source=Source(f"s{number}", datetime(2024, 1, chance.randint(1, 28), tzinfo=UTC)),
            order=number,
        )

    for step in range(40):
        changes = {
            f"m{chance.randrange(8)}": mention(3 * step + i) if chance.random() < 0.6 else None for i in range(3)
        }
        stored |= changes
        warm.apply(changes)
        cold = View("ana", Policy(), None)
        cold.apply(stored)
        for name in "ABCDE":
            assert [v.record for v in warm.versions(name)] == [v.record for v in cold.versions(name)]
        assert len(warm.index) == len(cold.index)
        gone = {f"claim{i}" for i in range(5)} - {item.text for item in stored.values() if item}
        assert not any(map(warm.claiming, gone))
