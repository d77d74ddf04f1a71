"""Several worker processes serve many users from one Postgres database: throughput, latency and lost writes.

    python benchmarks/postgres_traffic.py postgresql://localhost/db

Any worker serves any user, so caches go stale and writes race. A fifth of the calls go to ten busy users.
The run works in a schema of its own, which it drops at the end.
"""

import argparse
import multiprocessing
import os
import random
import resource
import time
import uuid
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psycopg
from langgraph.store.postgres import PostgresStore
from psycopg.conninfo import make_conninfo

from memgraph import Memory

MIX = {"recall": 60, "write a fact": 15, "write small talk": 15, "remember": 6, "list": 2, "forget": 2}
FACTS = ["I'm allergic to peanuts", "I'm left-handed", "I work as a nurse", "I live in Tartu", "My sister is a pilot"]
SMALL_TALK = ["thanks", "ok, go on", "What's the weather like today?"]
HOBBIES = ["chess", "rowing", "pottery", "baking", "astronomy", "birdwatching", "climbing", "knitting", "jazz", "judo"]
HABITS = ["Reads about {}", "Teaches {} on Sundays", "Saves up for {} gear", "Goes to a {} club", "Blogs on {}"]
BUSY_USERS, BUSY_SHARE = 10, 0.2


def memory_on(store, options):
    embeddings = None if options.embeddings == "none" else options.embeddings
    return Memory(store=store, embeddings=embeddings, cache_bytes=int(options.cache_mb * 2**20))


def call(memory, operation, user, chance, tag, ledger):
    """Make one call, and enter in the ledger each source that it says it stored or deleted."""
    if operation == "recall":
        memory.recall(user, f"Any tips on {chance.choice(HOBBIES)}?")
    elif operation == "list":
        memory.list(user)
    elif operation == "write small talk":
        memory.write(user, [{"role": "user", "content": chance.choice(SMALL_TALK), "id": tag}])
    elif operation == "write a fact":
        result = memory.write(user, [{"role": "user", "content": chance.choice(FACTS), "id": tag}])
        if any(decision.memory_id for decision in result.decisions):
            ledger[user, tag] = 1
    elif operation == "remember":
        memory.remember(user, [{"key": "membership", "value": chance.choice(["gold", "silver"]), "source": tag}])
        ledger[user, tag] = 1
    else:  # timed together with the call that gives it something to forget
        [decision] = memory.remember(user, [{"text": f"Holds ticket {tag}", "source": tag}]).decisions
        memory.forget(user, decision.memory_id)
        ledger[user, tag] = 0


def sources(memory, user):
    return [s.message_id for r in memory.list(user) for version in memory.history(user, r.id) for s in version.sources]


def work(number, url, options, barrier):
    chance, seconds, ledger = random.Random(number), defaultdict(list), {}
    users = [f"user-{n}" for n in range(options.users)]
    notes = [habit.format(hobby) for habit in HABITS for hobby in HOBBIES]
    with PostgresStore.from_conn_string(url) as store:
        memory = memory_on(store, options)
        try:
            for user in users[number :: options.workers]:
                memory.remember(user, chance.sample(notes, options.memories))
            memory.write(f"warm-up-{number}", FACTS[0])
            barrier.wait()
            started = time.time()
            for nth, operation in enumerate(chance.choices(list(MIX), list(MIX.values()), k=options.calls)):
                user = chance.choice(users[:BUSY_USERS] if chance.random() < BUSY_SHARE else users)
                before = time.perf_counter()
                call(memory, operation, user, chance, f"call-{number}-{nth}", ledger)
                seconds[operation].append(time.perf_counter() - before)
            ended = time.time()
            barrier.wait()
        except Exception:
            barrier.abort()
            raise
        return started, ended, dict(seconds), ledger, {user: sources(memory, user) for user in users[:BUSY_USERS]}


def measure(url, options):
    with PostgresStore.from_conn_string(url) as store:
        store.setup()
    spawning = multiprocessing.get_context("spawn")
    with spawning.Manager() as manager, ProcessPoolExecutor(options.workers, spawning) as pool:
        barrier = manager.Barrier(options.workers)
        jobs = [pool.submit(work, number, url, options, barrier) for number in range(options.workers)]
        starts, ends, timings, ledgers, warm_views = zip(*(job.result() for job in jobs), strict=True)

    ledger = {entry: copies for part in ledgers for entry, copies in part.items()}
    with PostgresStore.from_conn_string(url) as store:
        cold = Memory(store=store, embeddings=None)
        found = {user: sources(cold, user) for user in {user for user, _ in ledger} | set(warm_views[0])}
    surplus = [found[user].count(tag) - copies for (user, tag), copies in ledger.items()]
    lost, extra = sum(n < 0 for n in surplus), sum(n > 0 for n in surplus)
    stale = sum(view[user] != found[user] for view in warm_views for user in view)

    print(f"{options.workers} workers on {os.cpu_count()} cores, {options.users:,} users", end=", ")
    print(f"{options.memories} memories each, embeddings: {options.embeddings}\n")
    print("| Call | Count | p50 ms | p95 ms |\n|---|---|---|---|")
    rows = {name: [s for timing in timings for s in timing.get(name, ())] for name in MIX}
    for name, seconds in (rows | {"all": [s for row in rows.values() for s in row]}).items():
        if seconds:
            median, p95 = np.percentile(seconds, [50, 95]) * 1000
            print(f"| {name} | {len(seconds):,} | {median:.1f} | {p95:.1f} |")
    print(f"\nThroughput: {options.workers * options.calls / (max(ends) - min(starts)):,.0f} calls a second")
    print(f"The largest worker: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")
    print(f"Lost writes: {lost} of {sum(ledger.values()):,}. Doubled or revived: {extra}. Stale caches: {stale}.")
    return lost + extra + stale


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--users", type=int, default=1_000)
    parser.add_argument("--memories", type=int, default=20, help="for each user at the start, up to 50")
    parser.add_argument("--calls", type=int, default=2_500, help="for each worker")
    parser.add_argument("--embeddings", default="local", help='an embedder, or "none"')
    parser.add_argument("--cache-mb", type=float, default=512, help="for each worker")
    options = parser.parse_args()
    schema = f"memgraph_traffic_{uuid.uuid4().hex}"
    with psycopg.connect(options.url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        try:
            faults = measure(make_conninfo(options.url, options=f"-csearch_path={schema}"), options)
        finally:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
