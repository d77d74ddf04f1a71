"""Erases a user from the store, and from a checkpointer that is handed over."""

from collections.abc import Iterable
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver

from memgraph.errors import UsageError
from memgraph.session import Session
from memgraph.steps import Steps, call
from memgraph.storage import deletion


def erase(session: Session, checkpointer: BaseCheckpointSaver[Any] | None, more_threads: Iterable[str]) -> Steps[int]:
    """Threads go first: after the erasure, a retry could not name them."""
    if checkpointer is not None:
        if not isinstance(checkpointer, BaseCheckpointSaver):
            raise UsageError("checkpointer is the LangGraph checkpointer that the graph was compiled with.")
        for thread_id in sorted({*(yield from deletion.threads(session.repository)), *more_threads}):
            yield from call(checkpointer.delete_thread, checkpointer.adelete_thread, thread_id)
    count = yield from deletion.erase(session.repository)
    session.drop_cached_words()
    return count
