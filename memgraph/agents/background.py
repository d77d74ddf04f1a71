"""Take writes off the reply's path, without letting one land after a later forget or erase."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.runtime import get_runtime
from langgraph.store.base.batch import AsyncBatchedBaseStore

from memgraph.agents import server
from memgraph.agents.batch import Batch
from memgraph.agents.queue import WriteQueue
from memgraph.errors import UsageError, describe
from memgraph.judges import signals
from memgraph.messages import convert, current_turn, identify, text_of
from memgraph.session import Session, Setup, State, Update
from memgraph.state import WriteOutput
from memgraph.steps import Steps, T, call
from memgraph.text.dates import moment
from memgraph.write.graph import NODES

logger = logging.getLogger("memgraph")
_LONGEST_DELAY = 86_400


class Background:
    def __init__(self) -> None:
        self._queue = WriteQueue()
        self._on_server = False

    def node(self, setup: Setup, delay: float, server_graph: str | None) -> Runnable[Any, Update]:
        if isinstance(delay, bool) or not isinstance(delay, int | float) or not 0 <= delay <= _LONGEST_DELAY:
            raise UsageError(f"delay is a number of seconds from 0 to {_LONGEST_DELAY:,}, not {delay!r}.")
        if setup.policy.review:
            raise UsageError("Policy(review=True) pauses the run, which a background write cannot: use write_graph.")

        def write_later(session: Session, state: State) -> Steps[Update]:
            server_info = get_runtime().server_info
            served = server_graph if server_info and server_info.graph_id else None
            self._on_server |= served is not None
            messages = convert(state.get("messages") or [])
            turn, ids = current_turn(messages), identify(messages, session.thread_id)
            said = [text_of(messages[i]) for i in turn]
            # A request to remember or to forget holds by the time that the run returns.
            if state.get("memory_flush") or any(list(signals.requests(text)) for text in said):
                yield from self.settle(session)
                return _output((yield from session.run(NODES, dict(state))))
            # What waits is also kept in the thread's state, so a later turn makes up for a write that was lost.
            wanted = {ids[i]: moment(None).isoformat() for i in turn} | (state.get("memory_pending") or {})
            batch = yield from Batch.cut(session, messages, wanted)
            if batch.pending and served:
                try:
                    yield from _on_loop(server.schedule, batch, served, delay)
                except Exception as error:
                    fix = f"serve memory.write_graph as {served!r} in langgraph.json"
                    logger.warning("Could not schedule a delayed run (%s), so writing now: %s.", describe(error), fix)
                    return _output((yield from batch.write()))
            elif batch.pending:
                loop = yield from call(_no_loop, _running_loop)
                needs_loop = isinstance(session.repository.store, AsyncBatchedBaseStore)
                self._queue.submit(batch, delay, loop if needs_loop else None)
                if any(map(signals.may_ask_to_forget, said)):  # if the judge finds that it does, order matters
                    self._queue.hurry(session.user)
            return {"memory_pending": dict(batch.pending), "memory_decisions": []}

        return setup.node(write_later)

    def flush(self) -> Steps[None]:
        return _off_loop(self._queue.flush)

    def settle(self, session: Session) -> Steps[None]:
        """Write now what waits for this user."""
        batches = []
        try:
            if self._on_server:
                batches = yield from _on_loop(server.waiting, session)
        except Exception as error:  # the deletion that follows matters more
            logger.warning("Could not look for delayed runs (%s): let users search their threads.", describe(error))
        for batch in batches + (yield from _off_loop(self._queue.take, session.user)):
            yield from self._queue.write(batch)

    def discard(self, session: Session) -> Steps[None]:
        """Drop this user's waiting writes before an erasure. Those elsewhere are stopped by its time."""
        for batch in (yield from _off_loop(self._queue.take, session.user)):
            yield from batch.session.repository.mark_heard(batch.pending)


def _output(state: State) -> Update:
    return {key: state[key] for key in WriteOutput.__annotations__}


def _off_loop(blocking: Callable[..., T], *args: Any) -> Steps[T]:
    return call(blocking, lambda *args: asyncio.to_thread(blocking, *args), *args)


def _on_loop(awaitable: Callable[..., Coroutine[Any, Any, T]], *args: Any) -> Steps[T]:
    return call(lambda *args: asyncio.run(awaitable(*args)), awaitable, *args)


def _no_loop() -> asyncio.AbstractEventLoop | None:
    return None


async def _running_loop() -> asyncio.AbstractEventLoop | None:
    return asyncio.get_running_loop()
