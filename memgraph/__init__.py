"""Long-term memory for LangGraph agents."""

from memgraph.errors import FormatError, LimitError, MemgraphError, ModelError, NotFoundError, UsageError
from memgraph.memory import Memory
from memgraph.policy import Policy
from memgraph.records import Decision, Match, RecallResult, Record, Removal, Source, WriteResult
from memgraph.state import MemoryState
from memgraph.storage.stores import open_store

__all__ = [
    "Decision",
    "FormatError",
    "LimitError",
    "Match",
    "MemgraphError",
    "Memory",
    "MemoryState",
    "ModelError",
    "NotFoundError",
    "Policy",
    "RecallResult",
    "Record",
    "Removal",
    "Source",
    "UsageError",
    "WriteResult",
    "open_store",
]
