"""What the middleware adds to a `create_agent` thread, and what a year of chat leaves in the store.

The agent's model is scripted, and the judge is the local one.
"""

import itertools
import json
import sqlite3
import statistics
import sys
import time
from datetime import date, timedelta
from pathlib import Path

from common import HELD_OUT, arguments, language, read_tsv
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.memory import InMemoryStore

from memgraph import Memory

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from providers import Anthropic, parts_of

REPLY = "Here is a reply of ordinary length, which answers the question and then offers a next step. " * 3
ROWS = [row for name in ("gate-test.tsv", "gate-dev.tsv") for row in read_tsv(HELD_OUT / name)]
KEPT, REST = ([r["text"] for r in ROWS if r["expect"] == e and language(r["text"]) == "en"] for e in ("keep", "reject"))
CONFIG = {"configurable": {"thread_id": "t", "user_id": "ana"}}


def said():
    """One message in five is worth keeping."""
    kept, rest = itertools.cycle(KEPT), itertools.cycle(REST)
    return (next(rest) if number % 5 else next(kept) for number in itertools.count())


def agent(model, saver, remembers):
    store = InMemoryStore()
    memory = Memory(store=store)
    memory.remember("ana", KEPT[-40:])
    middleware = [memory.middleware()] * remembers
    return create_agent(model, system_prompt="Help.", middleware=middleware, store=store, checkpointer=saver)


def size(saver):
    if isinstance(saver, SqliteSaver):
        tables = (
            "SELECT sum(length(checkpoint) + length(metadata)) FROM checkpoints",
            "SELECT sum(length(value)) FROM writes",
        )
        return sum(saver.conn.execute(query).fetchone()[0] for query in tables)
    saved = [entry for thread in saver.storage.values() for space in thread.values() for entry in space.values()]
    blobs = [*saver.blobs.values(), *(write[2] for writes in saver.writes.values() for write in writes.values())]
    return sum(len(checkpoint[1]) + len(metadata[1]) for checkpoint, metadata, _ in saved) + sum(
        len(b[1]) for b in blobs
    )


def thread(new_saver, remembers, marks):
    saver, seconds, found = new_saver(), [], {}
    graph = agent(GenericFakeChatModel(messages=itertools.repeat(REPLY)), saver, remembers)
    for turn, text in zip(range(1, max(marks) + 1), said(), strict=False):
        before = size(saver) if turn in marks else 0
        started = time.perf_counter()
        graph.invoke({"messages": [("user", text)]}, CONFIG)
        seconds.append(time.perf_counter() - started)
        if turn in marks:
            found[turn] = (1000 * statistics.median(seconds[-9:]), size(saver) - before, size(saver))
    return found


def cacheable(remembers):
    with Anthropic() as server:
        server.answer = lambda request: REPLY
        graph = agent(server.model(), InMemorySaver(), remembers)
        for text in itertools.islice(said(), 30):
            graph.invoke({"messages": [("user", text)]}, CONFIG)
    parts = [parts_of(request) for request in server.requests]
    shared = (
        itertools.takewhile(lambda both: both[0] == both[1], zip(a, b, strict=False))
        for a, b in itertools.pairwise(parts)
    )
    return sum(len(json.dumps(part)) for run in shared for part, _ in run) / sum(
        len(json.dumps(p)) for r in parts for p in r
    )


def year(turns_a_day):
    store, messages = InMemoryStore(), said()
    memory = Memory(store=store)
    for day in range(365):
        for turn in range(turns_a_day):
            message = {"role": "user", "content": next(messages), "id": f"{day}-{turn}"}
            memory.write("ana", [message], at=date(2026, 1, 1) + timedelta(day), thread_id=day)
    memory.sweep(at="2027-01-01")
    items = store.search(("memgraph",), limit=10**6)
    megabytes = sum(len(json.dumps(item.value)) + len(item.key) for item in items) / 2**20
    kept = len(memory.list("ana"))
    print(f"A year of {turns_a_day} turns a day: {kept} memories, {len(items):,} items, {megabytes:.1f} MB")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[10, 80, 100, 500])
    marks = parser.parse_args().turns
    savers = {
        "memory": InMemorySaver,
        "SQLite": lambda: SqliteSaver(sqlite3.connect(":memory:", check_same_thread=False)),
    }
    for name, new_saver in savers.items():
        bare, full = (thread(new_saver, remembers, marks) for remembers in (False, True))
        for turn in marks:
            ms, added, total = (b - a for a, b in zip(bare[turn], full[turn], strict=True))
            growth = 1 + total / bare[turn][2]
            print(f"{name}, turn {turn}: +{ms:.0f} ms, +{added / 1024:.0f} KB; thread {growth:.2f} times")
    print(
        f"Input that a cache could serve in 30 turns: {cacheable(True):.3f}, and {cacheable(False):.3f} without memory"
    )
    year(10)
