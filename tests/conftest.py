from pathlib import Path

import pytest
from hypothesis import settings
from langgraph.store.memory import InMemoryStore
from loopback import Loopback

from memgraph import Memory

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def store():
    return InMemoryStore()


@pytest.fixture
def memory(store):
    """The local judge and the default embedder."""
    return Memory(store=store)


@pytest.fixture
def loopback():
    with Loopback() as server:
        yield server


def pytest_collection_modifyitems(items):
    """The cases that the local model still misses must keep failing, so that the list stays true."""
    missed = set(Path(__file__).with_name("missed_cases.txt").read_text("utf-8").splitlines())
    for item in items:
        if item.name in missed:
            item.add_marker(pytest.mark.xfail(strict=True, reason="the local model misses this"))


def pytest_make_parametrize_id(val):
    """A case of several messages is named by its words, and not by its place in a list."""
    texts = val if isinstance(val, tuple) else (val,)
    is_readable = texts and all(isinstance(text, str) and text.isprintable() and text for text in texts)
    return " → ".join(text[:70] for text in texts) if is_readable else None
