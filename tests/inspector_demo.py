"""Make the inspector's screenshot and its timings, on invented data.

python tests/inspector_demo.py screenshot docs/inspector.png
python tests/inspector_demo.py timings
"""

import io
import random
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta

import httpx
from inspector_site import chromium, serving
from langgraph.store.memory import InMemoryStore
from PIL import Image

from memgraph import Memory, open_store

USER = "ana@example.org"
SAID = [
    (120, "I live in Tartu."),
    (96, "I'm allergic to peanuts."),
    (75, "I'm vegetarian."),
    (61, "I work as a nurse at the children's hospital."),
    (44, "I'm vegetarian."),
    (30, "我喜欢喝乌龙茶。"),
    (21, "I moved to Ghent."),
    (12, "Please always answer in short bullet points."),
    (6, "I'm vegetarian."),
    (3, "My daughter Mira plays the cello."),
]


def demo_memory():
    memory, now = Memory(store=InMemoryStore()), datetime.now(UTC)
    for number, (days, text) in enumerate(SAID):
        memory.write(USER, text, at=now - timedelta(days), thread_id=f"chat-{number + 1}")
    memory.recall(USER, "Is there a vegetarian restaurant in Ghent?", at=now - timedelta(hours=5))
    return memory


def screenshot(path):
    with serving(demo_memory()) as url, chromium() as browser:
        page = browser.new_page(viewport={"width": 1040, "height": 400}, device_scale_factor=1.5)
        page.goto(url)
        image = Image.open(io.BytesIO(page.screenshot(full_page=True)))
    image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def timings():
    pick = random.Random(0).choice
    people = ["My sister", "Our landlord", "My manager", "A neighbour", "我的同事"]
    things = ["keeps bees in", "sells bicycles in", "studied law in", "rents a boat in", "住在"]
    places = ["Ghent", "Tartu", "Porto", "Lagos", "绍兴"]
    texts = [f"{pick(people)} {pick(things)} {pick(places)}, note {number}" for number in range(10_000)]
    with tempfile.TemporaryDirectory() as folder, open_store(f"{folder}/memory.db") as store:
        first = Memory(store=store).remember(USER, texts).decisions[0].memory_id
        requests = {
            "list": ("", {}, None),
            "search": ("", {"q": "bees ghent", "sort": "expiry", "page": 2}, None),
            "one memory": ("detail", {"id": first}, None),
            "try a message": ("gate", {}, {"message": "I am allergic to peanuts."}),
            "try a query": ("recall", {}, {"query": "Who keeps bees?"}),
            "held and expired": ("", {"show": "dormant"}, None),
            "export": ("export", {}, None),
        }
        with serving(Memory(store=store)) as url, httpx.Client(headers={"Origin": url[:-1]}, timeout=60) as client:
            for name, (page, query, form) in requests.items():
                times = []
                for _ in range(8):
                    start = time.perf_counter()
                    method = "POST" if form else "GET"
                    client.request(method, url + page, params={"user": USER, **query}, data=form).raise_for_status()
                    times.append(1000 * (time.perf_counter() - start))
                print(f"{name:18} first {times[0]:6.0f} ms, then a median of {statistics.median(times[1:]):5.0f} ms")


if __name__ == "__main__":
    {"screenshot": screenshot, "timings": timings}[sys.argv[1]](*sys.argv[2:])
