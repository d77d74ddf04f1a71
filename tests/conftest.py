from pathlib import Path

import pytest
from hypothesis import settings
from langgraph.store.memory import InMemoryStore
from loopback import Loopback
from scripted import Scripted, sure_of_requests

from memgraph import Memory
from memgraph.judges.local import witness
from memgraph.judges.local.judge import LocalJudge

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scripted_judge(request):
    """The class stays, since the write path treats the local judge apart. Only its answers are scripted."""
    with pytest.MonkeyPatch.context() as patch:  # its own, so that a test's `monkeypatch.undo()` leaves it
        if not request.node.get_closest_marker("real_judge"):
            patch.setattr(LocalJudge, "extract", Scripted.extract)
            patch.setattr(LocalJudge, "relate", Scripted.relate)
            patch.setattr(witness, "asks_to_forget", sure_of_requests(witness.asks_to_forget))
        yield


@pytest.fixture
def store():
    return InMemoryStore()


@pytest.fixture
def memory(store):
    """The default judge and the default embedder."""
    return Memory(store=store)


@pytest.fixture
def loopback():
    with Loopback() as server:
        yield server


def pytest_configure(config):
    config.addinivalue_line("markers", "real_judge: a test of quality, or from end to end, that runs the local model")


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
