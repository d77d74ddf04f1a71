"""Make the inspector's screenshot, on invented data.

python tests/inspector_demo.py screenshot docs/inspector.png
"""

import io
import sys
from datetime import UTC, datetime, timedelta

from inspector_site import chromium, serving
from langgraph.store.memory import InMemoryStore
from PIL import Image

from memgraph import Memory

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


if __name__ == "__main__":
    screenshot(sys.argv[2])
