"""Take writes off the reply's path, without letting one land after a later forget or erase."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from langchain_core.messages import HumanMessage
from langchain_core.runnables import Runnable
from langgraph.runtime import get_runtime
from langgraph.store.base.batch import AsyncBatchedBaseStore

from memgraph.agents import server
from memgraph.agents.batch import Batch
from memgraph.agents.queue import WriteQueue
from memgraph.errors import FormatError, UsageError, describe
from memgraph.language.dates import moment
from memgraph.messages import excerpt, latest_turn
from memgraph.nodes import Nodes, as_node
from memgraph.parts import Setup
from memgraph.session import Session, State, Update
from memgraph.state import WriteOutput
from memgraph.steps import Steps, T, call, in_thread
from memgraph.storage import markers, queued
from memgraph.storage.queued import Queued
from memgraph.write.screening import fit_to_store, read_latest_turn
from memgraph.write.waiting import Conversation, still_waiting

logger = logging.getLogger("memgraph")
_LONGEST_DELAY = 86_400


class Background:
    def __init__(self, nodes: Nodes) -> None:
        self._nodes, self._queue = nodes, WriteQueue()
        self._on_server = False

    def node(self, setup: Setup, delay: float, server_graph: str | None) -> Runnable[Any, Update]:
        if isinstance(delay, bool) or not isinstance(delay, int | float) or not 0 <= delay <= _LONGEST_DELAY:
            raise UsageError(f"delay is a number of seconds from 0 to {_LONGEST_DELAY:,}, not {delay!r}.")
        if setup.policy.review:
            raise UsageError("Policy(review=True) pauses the run, which a background write cannot: use write_graph.")
        if server_graph and callable(setup.scope):
            raise UsageError("A delayed run has no context to take its scope from: leave out server_graph.")
        return as_node(setup, "write_later", lambda session, state: self._later(session, state, delay, server_graph))

    def _later(self, session: Session, state: State, delay: float, server_graph: str | None) -> Steps[Update]:
        if session.is_private:
            return _output((yield from self._nodes.write(session, dict(state))))
        server_info = get_runtime().server_info
        served = server_graph if server_info and server_info.graph_id else None
        self._on_server |= served is not None
        conversation = Conversation.of(state, session.setup.label, session.thread_id)
        latest = read_latest_turn(conversation.said)
        # A request to remember or to forget holds by the time that the run returns.
        if state.get("memory_flush") or any(one.asks_to_remember or one.may_ask_to_forget for one in latest):
            yield from self.settle(session, everywhere=any(one.may_ask_to_forget for one in latest))
            return _output((yield from self._nodes.write(session.afresh(), dict(state))))
        # What waits is also kept in the thread's state, so a later turn makes up for a write that was lost.
        wanted = conversation.with_latest_turn()
        try:
            batch = yield from Batch.cut(self._nodes, session, conversation.said, wanted)
        except (UsageError, FormatError):
            raise
        except Exception as error:  # the write itself will sort out what was heard
            logger.warning("Queueing a write unchecked: the store failed with %s.", describe(error))
            batch = Batch(self._nodes, session, excerpt(conversation.said, wanted), wanted)
        if batch.is_private:  # its words must not wait anywhere, and no judge is asked
            return _output((yield from self._nodes.write(session.afresh(), dict(state))))
        if batch.pending and served:
            try:
                yield from _on_loop(server.schedule, batch, served, delay)
            except Exception as error:
                fix = f"serve memory.write_graph as {served!r} in langgraph.json"
                logger.warning("Could not schedule a delayed run (%s), so writing now: %s.", describe(error), fix)
                return _output((yield from self._nodes.write(session.afresh(), dict(state))))
        elif batch.pending:
            loop = yield from call(_no_loop, _running_loop)
            needs_loop = isinstance(session.repository.access.store, AsyncBatchedBaseStore)
            yield from _announce(batch, conversation)
            self._queue.submit(batch, delay, loop if needs_loop else None)
        return {"memory_decisions": [], **still_waiting(session, state, batch.pending)}

    def flush(self) -> Steps[None]:
        return in_thread(self._queue.flush)

    def settle(self, session: Session, *, everywhere: bool = False) -> Steps[None]:
        """Write now what waits for this user. Before a deletion, that includes what waits in other processes."""
        batches = []
        try:
            if self._on_server:
                batches = yield from _on_loop(server.waiting, self._nodes, session)
        except Exception as error:  # the deletion that follows matters more
            logger.warning("Could not look for delayed runs (%s): let users search their threads.", describe(error))
        for batch in batches + (yield from in_thread(self._queue.take, session)):
            yield from self._queue.write(batch)
        for batch in (yield from self._elsewhere(session)) if everywhere else ():
            yield from self._queue.write(batch)

    def _elsewhere(self, session: Session) -> Steps[list[Batch]]:
        try:
            waiting = yield from queued.messages(session.repository)
        except (UsageError, FormatError):
            raise
        except Exception as error:  # the write that follows will meet the same fault, and report it
            logger.warning("Could not look for queued messages: the store failed with %s.", describe(error))
            return []
        batches = []
        for one in waiting:
            message = HumanMessage(one.text, id=one.message_id, name=one.speaker)
            origin = replace(session, thread_id=one.thread_id, in_graph=True)
            batches.append(Batch(self._nodes, origin, [message], {one.message_id: one.at.isoformat()}))
        return batches

    def discard(self, session: Session) -> Steps[list[str]]:
        """Drop this user's waiting writes and name their threads. Those elsewhere stop at the erasure's time."""
        batches = yield from in_thread(self._queue.take, session)
        for batch in batches:
            repository = batch.session.afresh().repository
            yield from repository.commit({}, beside=(yield from markers.withhold(repository, batch.pending)))
        return [batch.session.thread_id for batch in batches if batch.session.thread_id]


def _announce(batch: Batch, conversation: Conversation) -> Steps[None]:
    """A request to forget this turn may reach another process before this one has judged it."""
    latest = {one.id for one in latest_turn(conversation.said)} & batch.pending.keys()
    waiting = [
        Queued(
            message_id=turn.message_id,
            text=turn.text,
            at=moment(batch.pending[turn.message_id]),
            thread_id=batch.session.thread_id,
            speaker=turn.speaker,
        )
        for turn in fit_to_store(conversation.said, latest)
    ]
    try:
        yield from queued.add(batch.session.repository, waiting)
    except Exception as error:
        logger.warning("Other processes cannot see a queued write: the store failed with %s.", describe(error))


def _output(state: State) -> Update:
    return {key: state[key] for key in WriteOutput.__annotations__ if key in state}


def _on_loop(awaitable: Callable[..., Coroutine[Any, Any, T]], *args: Any) -> Steps[T]:
    return call(lambda *args: asyncio.run(awaitable(*args)), awaitable, *args)


def _no_loop() -> asyncio.AbstractEventLoop | None:
    return None


async def _running_loop() -> asyncio.AbstractEventLoop | None:
    return asyncio.get_running_loop()
