"""The facade. Every method delegates, and each body serves both its sync and its async twin."""

from __future__ import annotations

import builtins
import copy
import dataclasses
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
from langchain_core.embeddings import Embeddings
from langchain_core.messages import BaseMessage, SystemMessage
from langchain_core.runnables import Runnable
from langgraph.store.base import BaseStore

from memgraph.errors import UsageError
from memgraph.identity import User
from memgraph.messages import Messages, convert
from memgraph.policy import Policy
from memgraph.recall import direct
from memgraph.recall import graph as recalling
from memgraph.recall.prompt import with_block, with_reminder
from memgraph.records import Decision, RecallResult, Record, Records, Removal, WriteResult
from memgraph.session import Setup, Shared, as_mapping
from memgraph.state import Graph
from memgraph.steps import Steps, twins
from memgraph.storage.embedders import LOCAL
from memgraph.storage.repository import list_users
from memgraph.text.dates import When, moment
from memgraph.upkeep import consolidation, forgetting, given, hygiene, transfer
from memgraph.write import graph as writing

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware
    from langchain_core.language_models import BaseChatModel
    from langchain_core.tools import BaseTool

    from memgraph.agents.background import Background

_DELAY_SECONDS = 5.0


class Memory:
    """Long-term memory for a LangGraph agent.

    Args:
        model: The judge: a name such as "openai:gpt-4o-mini", any chat model, or None for the local judge.
        store: Serves direct calls. Inside a graph, the graph's store is used.
        embeddings: "local", a fastembed model, "provider:model", any `Embeddings`, or None for keywords only.
        policy: What to keep, for how long, and how much of it to recall.
        scope: Keeps one application's or agent's memories apart from another's in the same store.
        shared: Ids whose memories every recall also reads, such as a team's, or a function from the user to them.
    """

    def __init__(
        self,
        model: str | BaseChatModel | None = None,
        *,
        store: BaseStore | None = None,
        embeddings: str | Embeddings | None = LOCAL,
        policy: Policy | None = None,
        scope: str = "default",
        shared: Shared | Callable[[str], Shared] = (),
    ) -> None:
        self._setup = Setup.of(model, store, embeddings, policy or Policy(), scope, shared)
        self._background = _new_background()

    def _on(self, store: BaseStore) -> Memory:
        """This memory, with its caches and waiting writes, making its direct calls on `store`."""
        bound = copy.copy(self)
        bound._setup = dataclasses.replace(self._setup, store=store)
        return bound

    @property
    def policy(self) -> Policy:
        return self._setup.policy

    @cached_property
    def write_graph(self) -> Graph:
        """score_importance -> check_novelty -> increment_and_distill, as one node or alone."""
        return writing.build(self._setup)

    @cached_property
    def recall_graph(self) -> Graph:
        """filter_ttl -> rank -> pack_budget, as one node or alone."""
        return recalling.build(self._setup)

    @cached_property
    def nodes(self) -> Mapping[str, Runnable[Any, dict[str, Any]]]:
        """The six nodes by name, for a graph of your own whose state includes `MemoryState`."""
        return {body.__name__: self._setup.node(body) for body in (*writing.NODES, *recalling.NODES)}

    def prompt(self, state: Any, system: str | SystemMessage = "") -> builtins.list[BaseMessage]:
        """The messages for the model: `system` and the block as one system message, then the history."""
        state = as_mapping(state)
        return [with_block(system, state), *with_reminder(convert(state.get("messages") or []), state)]

    def write_later(
        self, *, delay: float = _DELAY_SECONDS, server_graph: str | None = None
    ) -> Runnable[Any, dict[str, Any]]:
        """A node to use in place of `write_graph`: it writes once the thread has been quiet for `delay` seconds.

        On LangGraph Server, `server_graph` is the name under which `write_graph` is served, and the write is
        one of the server's delayed runs.
        """
        return self._background.node(self._setup, delay, server_graph)

    def middleware(
        self, *, background: bool = False, delay: float | None = None, server_graph: str | None = None
    ) -> AgentMiddleware[Any, Any]:
        """Recall and write for `create_agent`. With `background`, it writes as `write_later` does."""
        from memgraph.agents.middleware import MemoryMiddleware

        if background:
            write = self.write_later(delay=_DELAY_SECONDS if delay is None else delay, server_graph=server_graph)
            return MemoryMiddleware(self.recall_graph, write)
        if delay is not None or server_graph is not None:
            raise UsageError("delay and server_graph apply to background writes: add background=True.")
        return MemoryMiddleware(self.recall_graph, self.write_graph)

    def tools(self) -> builtins.list[BaseTool]:
        """`remember`, `search_memory` and `forget_memory`, for the user of the run that calls them."""
        from memgraph.agents import tools

        return tools.build(self._setup, self._background.settle)

    def _flush(self) -> Steps[None]:
        """Finish this process's background writes now, and raise the first failure since the last flush."""
        return self._background.flush()

    def _write(
        self,
        user: User,
        messages: Messages,
        *,
        at: When | None = None,
        thread_id: object = None,
        dry_run: bool = False,
    ) -> Steps[WriteResult]:
        """Judge the user's messages that have not been heard before. `at` is when they were said."""
        state = {"messages": messages, "memory_write": {"at": moment(at).isoformat(), "dry_run": dry_run}}
        session = self._setup.session(user, thread_id)
        if not dry_run:  # the messages may ask to forget something that still waits
            yield from self._background.settle(session)
        state = yield from session.run(writing.NODES, state)
        return WriteResult(msgspec.convert(state["memory_decisions"], list[Decision]))

    def _recall(
        self,
        user: User,
        query: str | None = None,
        *,
        budget: float | None = None,
        at: When | None = None,
        dry_run: bool = False,
    ) -> Steps[RecallResult]:
        """What is relevant to the query, plus pinned memories; with no query, the start-of-conversation set.

        `at` sets the clock for expiry, recency and relative dates. A dry run records no hit.
        """
        return direct.recall(self._setup.session(user), query, budget, moment(at), dry_run=dry_run)

    def _remember(self, user: User, items: Iterable[given.Given], *, at: When | None = None) -> Steps[WriteResult]:
        """Store items as given, with no judge. An item is a text or a dict; the same key supersedes."""
        return WriteResult((yield from given.remember(self._setup.session(user), items, moment(at))))

    def _list(self, user: User, *, at: When | None = None) -> Steps[Records]:
        """The live memories, oldest first."""
        return direct.live(self._setup.session(user), moment(at))

    def _history(self, user: User, id: str) -> Steps[Records]:
        """One memory's versions, oldest first; none for an unknown id."""
        view = yield from self._setup.session(user).repository.view()
        return Records(version.record for version in view.versions(id))

    def _update(
        self,
        user: User,
        id: str,
        text: str | None = None,
        *,
        pinned: bool | None = None,
        importance: int | None = None,
        kind: str | None = None,
        ttl_days: float | None = None,
    ) -> Steps[Record]:
        """Correct or pin one memory. New text supersedes the old, which stays in its history."""
        changes = {"pinned": pinned, "importance": importance, "kind": kind, "ttl_days": ttl_days}
        return given.update(self._setup.session(user), id, text, changes)

    def _users(self) -> Steps[builtins.list[str]]:
        """Who has memories in this scope."""
        return list_users(self._setup.direct_store(), self._setup.scope)

    def _forget(self, user: User, id: str) -> Steps[bool]:
        """Delete one memory with its history and all that derives from it. False if there was none."""
        session = self._setup.session(user)
        yield from self._background.settle(session)
        return (yield from forgetting.forget(session, [id]))

    def _erase(self, user: User) -> Steps[int]:
        """Delete everything about the user, and say how many memories that was."""
        session = self._setup.session(user)
        yield from self._background.discard(session)
        return (yield from forgetting.erase(session))

    def _export(self, user: User) -> Steps[dict[str, Any]]:
        """Everything held about the user, as JSON-ready data."""
        return transfer.export(self._setup.session(user))

    def _restore(self, export: Mapping[str, Any], *, user: User | None = None) -> Steps[int]:
        """Import an export, for its own user or another, and say how many memories it held."""
        owner = transfer.exported_user(export)
        return transfer.restore(self._setup.session(owner if user is None else user), export)

    def _consolidate(self, user: User, *, at: When | None = None) -> Steps[Records]:
        """Distil each cluster of related memories into one, and return those."""
        return consolidation.consolidate(self._setup.session(user), moment(at))

    def _sweep(
        self, user: User | None = None, *, dry_run: bool = False, at: When | None = None
    ) -> Steps[builtins.list[Removal]]:
        """Remove what has expired, lain idle or passed the capacity, for one user or all."""
        removals = []
        # An erasure that was interrupted leaves text that only a sweep removes.
        everyone = list_users(self._setup.direct_store(), self._setup.scope, erased_too=True)
        for name in [user] if user is not None else (yield from everyone):
            removals += yield from hygiene.sweep(self._setup.session(name), moment(at), dry_run=dry_run)
        return removals

    def _reindex(self, user: User, *, progress: Callable[[int, int], object] | None = None) -> Steps[int]:
        """Embed what another embedder embedded, or none did. `progress` gets the number done and the total."""
        return transfer.reindex(self._setup.session(user), progress)

    write, awrite = twins(_write)
    flush, aflush = twins(_flush)
    recall, arecall = twins(_recall)
    remember, aremember = twins(_remember)
    list, alist = twins(_list)
    history, ahistory = twins(_history)
    update, aupdate = twins(_update)
    users, ausers = twins(_users)
    forget, aforget = twins(_forget)
    erase, aerase = twins(_erase)
    export, aexport = twins(_export)
    restore, arestore = twins(_restore)
    consolidate, aconsolidate = twins(_consolidate)
    sweep, asweep = twins(_sweep)
    reindex, areindex = twins(_reindex)


def _new_background() -> Background:
    from memgraph.agents.background import Background

    return Background()
