"""The one Memory that the served graphs and the inspector share, set up from environment variables."""

import os

from memgraph import Memory

MODEL = os.environ.get("MEMGRAPH_MODEL") or None
EMBEDDINGS = os.environ.get("MEMGRAPH_EMBEDDINGS") or "local"
WRITE_DELAY = float(os.environ.get("MEMGRAPH_WRITE_DELAY") or 30)

# No store: the server gives each run its own.
memory = Memory(MODEL, embeddings=None if EMBEDDINGS.lower() == "none" else EMBEDDINGS)
