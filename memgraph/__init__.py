"""Long-term memory for LangGraph agents."""

from memgraph.errors import FormatError, LimitError, MemgraphError, ModelError, NotFoundError, UsageError
from memgraph.judges.protocol import (
    Conversation,
    ForgetRequest,
    Judge,
    Question,
    Quote,
    Rejection,
    Statement,
    Turn,
    Verdict,
)
from memgraph.memory import Memory
from memgraph.policy import Policy
from memgraph.records import Decision, Match, PastDecision, RecallResult, Record, Removal, Source, WriteResult
from memgraph.state import MemoryState
from memgraph.storage.stores import open_store

__all__ = [
    "Conversation",
    "Decision",
    "ForgetRequest",
    "FormatError",
    "Judge",
    "LimitError",
    "Match",
    "MemgraphError",
    "Memory",
    "MemoryState",
    "ModelError",
    "NotFoundError",
    "PastDecision",
    "Policy",
    "Question",
    "Quote",
    "RecallResult",
    "Record",
    "Rejection",
    "Removal",
    "Source",
    "Statement",
    "Turn",
    "UsageError",
    "Verdict",
    "WriteResult",
    "open_store",
]
