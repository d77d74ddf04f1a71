"""A page that shows what the agent remembers, and why. Importing it needs no extra."""

from memgraph.inspector.mounted import server_app
from memgraph.inspector.standalone import serve

__all__ = ["serve", "server_app"]
