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
