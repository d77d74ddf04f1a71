"""The inspector, at /memory/."""

from graphs.environment import memory
from memgraph.inspector import server_app

app = server_app(memory)
