"""Speed and memory for one user, side by side with the stores that LangMem and mem0 search. Medians, in ms."""

import gc
import json
import multiprocessing
import subprocess
import tempfile
import time
import tracemalloc
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np
import psutil
import synthetic
from common import HELD_OUT, arguments, bare_embedder, language, read_tsv
from langchain_core.embeddings import Embeddings
from langgraph.store.memory import InMemoryStore
from synthetic import median_ms, steady_ms

from memgraph import Memory, Policy, open_store

QUERIES = synthetic.queries()
REPLY = "Good to know. Is there anything else that I can help you with today?"


class Instant(Embeddings):
    documents = 0

    def embed_documents(self, texts):
        self.documents += len(texts)
        return [synthetic.vector(text) for text in texts]

    def embed_query(self, text):
        return synthetic.vector(text)


def opened(store, scope, embeddings=None):
    return Memory(store=store, embeddings=embeddings or Instant(), policy=Policy(max_memories=None), scope=scope)


def resident_mb(location, scope):
    """In a new process: its growth on loading the user, and how much of that is held rather than freed."""
    with open_store(location) as store:
        memory = opened(store, scope)
        memory.remember("small", synthetic.texts(5))
        memory.recall("small", QUERIES[0])
        before = psutil.Process().memory_info().rss
        memory.recall("user", QUERIES[0])
        gc.collect()
        grown = psutil.Process().memory_info().rss - before
        tracemalloc.start()
        again = opened(store, scope)
        again.recall("user", QUERIES[0])
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        vectors = len(again.list("user")) * synthetic.DIMENSIONS  # inside FAISS, where Python cannot count them
        return grown / 2**20, (held + vectors) / 2**20


def together(store, scope, callers):
    memory, started = opened(store, scope), time.process_time()
    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(lambda query: memory.recall("user", query), QUERIES[:callers]))
    return time.process_time() - started


def keyed_updates(location):
    with open_store(location) as store:
        memory = opened(store, uuid.uuid4().hex)
        ms = [median_ms(lambda n: memory.remember("user", [{"key": "points", "value": n}]), [n]) for n in range(2_020)]
    early, late = np.median(ms[10:30]), np.median(ms[-40:])
    print(f"  a keyed update: {early:.1f} after 20 values, {late:.1f} after 2,000, {late / early:.1f} times")


def measure(location, size):
    scope, row = uuid.uuid4().hex, {}
    with open_store(location) as store:
        memory = opened(store, scope)
        memory.remember("user", synthetic.texts(size))
        assert all(memory.recall("user", query).memories for query in QUERIES)
        row["warm recall"] = steady_ms(lambda query: memory.recall("user", query), QUERIES * 9)

        def turn(text):
            memory.remember("user", [text])
            memory.recall("user", text)

        row["remember + recall"] = steady_ms(turn, synthetic.texts(90, seed=3))
        gc.collect()
        runs, embeddings = range(3 if size > 20_000 else 7), Instant()
        row["list the items"] = median_ms(lambda _: store.search(("memgraph", scope), limit=10**9), runs)
        row["cold recall"] = median_ms(lambda _: opened(store, scope, embeddings).recall("user", QUERIES[0]), runs)
        if size == 10_000:
            row["CPU of 16 cold recalls at once, over one"] = together(store, scope, 16) / together(store, scope, 1)
        row["embedded again"] = embeddings.documents
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        row["resident MB"], row["held MB"] = pool.apply(resident_mb, (location, scope))
    return row


def rivals(size, mem0_python):
    texts, row = synthetic.texts(size), {}
    vectors = np.array([synthetic.vector(text) for text in texts], np.float32)
    flat = faiss.IndexFlatIP(synthetic.DIMENSIONS)
    flat.add(vectors)
    row["bare FAISS scan"] = steady_ms(lambda i: flat.search(vectors[i : i + 1], 20), list(range(100)) * 9)
    if size <= 10_000:
        store = InMemoryStore(index={"dims": synthetic.DIMENSIONS, "embed": Instant(), "fields": ["text"]})
        for i, text in enumerate(texts):
            store.put(("memories", "user"), str(i), {"text": text})
        row["LangMem's store search"] = steady_ms(lambda q: store.search(("memories", "user"), query=q), QUERIES[:30])
        if mem0_python:
            script = Path(__file__).with_name("mem0_search.py")
            printed = subprocess.run([mem0_python, script, str(size)], check=True, stdout=subprocess.PIPE).stdout
            row |= {f"mem0 on {name}": ms for name, ms in json.loads(printed.splitlines()[-1]).items()}
    return row


def among_others(location):
    """Each recall is timed against its twin on an InMemoryStore of one user, so that a slow spell hits both."""
    scope, twin = uuid.uuid4().hex, InMemoryStore()
    with open_store(location) as store:
        warm = {one: opened(one, scope) for one in (store, twin)}
        for memory in warm.values():
            memory.remember("user", synthetic.texts(1_000))

        def ratio(memory_on, queries):
            def ms(one, query):
                return median_ms(lambda _: memory_on(one).recall("user", query), [query])

            return np.median([ms(store, query) / ms(twin, query) for query in queries])

        def ratios():
            cold = ratio(lambda one: opened(one, scope), QUERIES[:41])
            return f"warm {ratio(warm.get, QUERIES * 9):.2f}, cold {cold:.2f} times the twin"

        print("  alone:", ratios())
        others = opened(store, scope)
        for user in range(10_000):
            others.remember(user, synthetic.texts(3, seed=user))
            if user + 1 in (5_000, 10_000):
                print(f"  resident after {user + 1:,} users: {psutil.Process().memory_info().rss / 2**20:.0f} MB")
        print("  among 10,000 users:", ratios())


def turn_against_embedding(location):
    said = [r["text"] for r in read_tsv(HELD_OUT / "gate-test.tsv") if r["expect"] == "keep"]
    embed = bare_embedder()
    with open_store(location) as store:
        memory = Memory(store=store, scope=uuid.uuid4().hex)
        for code in ("en", "zh"):
            turns = [text for text in said if language(text) == code]
            write = median_ms(lambda text, user=code: memory.write(user, [("user", text), ("ai", REPLY)]), turns)
            recall = median_ms(lambda text, user=code: memory.recall(user, f"{text}?"), turns)
            embedding = steady_ms(lambda text: embed([text]), turns)
            print(f"  {code}: a kept turn {write:.1f}, embedding it with MiniLM {embedding:.1f}, a recall {recall:.1f}")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[100, 1_000, 10_000, 100_000])
    parser.add_argument("--runs", type=int, default=3, help="a shared machine has slow spells of minutes")
    parser.add_argument("--postgres", help="the URL of a scratch database")
    parser.add_argument(
        "--mem0-python", help="the Python of an environment with mem0ai and faiss-cpu, but no fastembed"
    )
    parser.add_argument("--others", action="store_true", help="also measure one user among 10,000")
    parser.add_argument("--save", type=Path, help="write the figures as JSON, for plot.py")
    options = parser.parse_args()
    figures = {size: {} for size in options.sizes}
    with tempfile.TemporaryDirectory() as folder:
        stores = {"SQLite": f"{folder}/speed.db"} | ({"Postgres": options.postgres} if options.postgres else {})
        for size in options.sizes * options.runs:
            row = rivals(size, options.mem0_python)
            for name, location in stores.items():
                row |= {f"{name}: {what}": value for what, value in measure(location, size).items()}
            for what, value in row.items():
                figures[size].setdefault(what, []).append(value)
        for size, row in figures.items():
            print(f"{size:,} memories: lowest (highest) of {options.runs} runs")
            print(*(f"  {what}: {min(values):.2f} ({max(values):.2f})" for what, values in row.items()), sep="\n")
        for name, location in stores.items():
            print(name)
            turn_against_embedding(location)
            keyed_updates(location)
            if options.others:
                among_others(location)
    if options.save:
        options.save.write_text(json.dumps(figures))


if __name__ == "__main__":
    main()
