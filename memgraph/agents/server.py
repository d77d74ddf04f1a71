"""Waiting writes on LangGraph Server, as its own delayed runs."""

import math
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from langgraph_sdk import get_client
from langgraph_sdk.client import LangGraphClient
from langgraph_sdk.errors import NotFoundError

from memgraph.agents.batch import Batch
from memgraph.identity import may_choose_user
from memgraph.messages import convert
from memgraph.nodes import Nodes
from memgraph.records import digest
from memgraph.session import SOURCE_THREAD, Session

_MOST_THREADS = 1_000


def _label(session: Session) -> dict[str, str]:
    return {"memgraph_writes": digest(session.repository.scope, session.user)}


async def schedule(batch: Batch, graph: str, delay: float) -> None:
    """Replace the conversation's delayed run. It has a thread of its own, since `rollback` cancels every other."""
    session = batch.session
    thread_id = uuid.uuid5(uuid.NAMESPACE_OID, digest(session.repository.scope, session.user, session.thread_id))
    async with get_client(api_key=None) as client:  # in process, as the run's own caller
        with suppress(NotFoundError):  # the history may have been trimmed of what the last run holds
            for earlier in await _waiting_in(client, str(thread_id), batch.nodes, session):
                batch = earlier.then(batch)
        await client.runs.create(
            str(thread_id),
            graph,
            input=batch.state(),
            # Not `context`, of which the server keeps only what the graph's schema names.
            config={
                "configurable": {
                    "user_id": session.user,
                    SOURCE_THREAD: session.thread_id,
                    "timezone": session.timezone,
                }
            },
            metadata=_label(session),
            after_seconds=math.ceil(delay),
            multitask_strategy="rollback",
            if_not_exists="create",
        )


async def waiting(nodes: Nodes, session: Session) -> list[Batch]:
    """The user's delayed runs. They stay scheduled, and find nothing to do once their messages are heard."""
    async with get_client(api_key=None) as client:
        threads = await client.threads.search(metadata=_label(session), status="busy", limit=_MOST_THREADS)
        return [batch for thread in threads for batch in await _waiting_in(client, thread["thread_id"], nodes, session)]


async def _waiting_in(client: LangGraphClient, thread_id: str, nodes: Nodes, session: Session) -> list[Batch]:
    batches = []
    runs: list[Any] = await client.runs.list(thread_id)
    for run in runs:
        given, configurable = run["kwargs"]["input"], run["kwargs"]["config"]["configurable"]
        if run["status"] in ("pending", "running") and _acts_for(configurable) == session.user:
            origin = replace(session, thread_id=configurable.get(SOURCE_THREAD), in_graph=True)
            batches.append(Batch(nodes, origin, convert(given["messages"]), given["memory_pending"]))
    return batches


def _acts_for(configurable: Mapping[str, Any]) -> object:
    """Any client can label a thread, so whose run it is comes from what the server recorded."""
    caller = SimpleNamespace(**{"identity": "", **(configurable.get("langgraph_auth_user") or {})})
    if caller.identity and not may_choose_user(caller, configurable.get("langgraph_auth_permissions") or ()):
        return caller.identity
    return configurable.get("user_id")
