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
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore

from memgraph.errors import UsageError
from memgraph.identity import User
from memgraph.judges.protocol import Judge
from memgraph.language.dates import When, moment
from memgraph.messages import Messages, convert, speech
from memgraph.nodes import RECALL, WRITE, Nodes, Replacements
from memgraph.parts import LOCAL, Scope, Setup, Shared, checked_scope, checked_store
from memgraph.policy import Policy
from memgraph.recall import direct, prompt
from memgraph.records import Decision, PastDecision, RecallResult, Record, Records, Removal, WriteResult, detached
from memgraph.session import Session, as_mapping, direct_store, scope_of
from memgraph.state import Graph
from memgraph.steps import Steps, twins
from memgraph.storage import additions, aging, deletion, markers, scopes, transfer, vectors
from memgraph.storage.access import Access
from memgraph.storage.cache import DEFAULT_BYTES
from memgraph.upkeep import consolidation, erasure, remembering
from memgraph.upkeep.parsing import Given
from memgraph.write.screening import read_latest_turn

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware
    from langchain_core.tools import BaseTool

_DELAY_SECONDS = 5.0
_LATEST_MESSAGES = 8


class Memory:
    """Long-term memory for a LangGraph agent.

    Args:
        model: The judge: a name such as "openai:gpt-6-luna", any chat model, or None for the local judge.
        store: Serves direct calls. Inside a graph, the graph's store is used.
        embeddings: "local", a fastembed model, "provider:model", any `Embeddings`, or None for keywords only.
        policy: What to keep, for how long, and how much of it to recall.
        scope: Keeps one application's or agent's memories apart from another's in the same store.
            Or a function from the run's context to such a name.
        shared: Ids whose memories every recall also reads, such as a team's, or a function from the user to them.
        judge: A `Judge` of your own, in place of `model`.
        nodes: By a node's name: its replacement, a list of nodes and built-in names to run in its place, or None.
        cache_bytes: About how much memory this process may spend on the indexes of recent users.
    """

    def __init__(
        self,
        model: str | Runnable[Any, Any] | None = None,
        *,
        store: BaseStore | None = None,
        embeddings: str | Embeddings | None = LOCAL,
        policy: Policy | None = None,
        scope: Scope = "default",
        shared: Shared | Callable[[str], Shared] = (),
        judge: Judge | None = None,
        nodes: Replacements | None = None,
        cache_bytes: int = DEFAULT_BYTES,
    ) -> None:
        from memgraph.agents.background import Background  # slow to import

        self._setup = Setup.of(
            model=model,
            judge=judge,
            store=store,
            embeddings=embeddings,
            policy=policy or Policy(),
            scope=scope,
            shared=shared,
            cache_bytes=cache_bytes,
        )
        self._nodes = Nodes(self._setup, nodes)
        self._background = Background(self._nodes)

    def using(self, *, store: BaseStore | None = None, scope: str | None = None) -> Memory:
        """This memory, with its caches and waiting writes, making its direct calls on another store or scope."""
        bound, setup = copy.copy(self), self._setup
        store = setup.store if store is None else checked_store(store)
        bound._setup = dataclasses.replace(
            setup, store=store, scope=setup.scope if scope is None else checked_scope(scope)
        )
        return bound

    @property
    def policy(self) -> Policy:
        return self._setup.policy

    @cached_property
    def write_graph(self) -> Graph:
        """score_importance -> check_novelty -> increment_and_distill, as one node or alone."""
        return self._nodes.write_graph()

    @cached_property
    def recall_graph(self) -> Graph:
        """filter_ttl -> rank -> pack_budget, as one node or alone."""
        return self._nodes.recall_graph()

    @cached_property
    def nodes(self) -> Mapping[str, Runnable[Any, dict[str, Any]]]:
        """The six nodes by name, for a graph of your own whose state includes `MemoryState`."""
        return {name: self._nodes.runnable(name) for name in (*WRITE, *RECALL)}

    def prompt(self, state: Any, system: str | SystemMessage = "") -> builtins.list[BaseMessage]:
        """The messages for the model: `system` and the opening block as one, then the history with later recalls."""
        state = as_mapping(state)
        threads, history = prompt.threads_of(state), convert(state.get("messages") or [])
        return [prompt.with_openings(system, threads), *prompt.with_notes(history, threads)]

    def write_later(
        self, *, delay: float = _DELAY_SECONDS, server_graph: str | None = None
    ) -> Runnable[Any, dict[str, Any]]:
        """A node to use in place of `write_graph`: it writes once the thread has been quiet for `delay` seconds.

        On LangGraph Server, `server_graph` is the name under which `write_graph` is served, and the write is
        one of the server's delayed runs.
        """
        return self._background.node(self._setup, delay, server_graph)

    def middleware(
        self,
        *,
        background: bool = False,
        delay: float | None = None,
        server_graph: str | None = None,
        write: bool | None = None,
    ) -> AgentMiddleware[Any, Any]:
        """Recall and write for `create_agent`. With `background`, it writes as `write_later` does.

        With `write=False` it only recalls. That is also the default for an agent that runs inside a tool call.
        """
        from memgraph.agents.middleware import MemoryMiddleware

        writer: Runnable[Any, Any] = self.write_graph
        if background:
            writer = self.write_later(delay=_DELAY_SECONDS if delay is None else delay, server_graph=server_graph)
        elif delay is not None or server_graph is not None:
            raise UsageError("delay and server_graph apply to background writes: add background=True.")
        return MemoryMiddleware(self._setup, self._nodes, self._background, (self.recall_graph, writer), write)

    def tools(self, *, lessons: bool = False) -> builtins.list[BaseTool]:
        """`remember`, `search_memory` and `forget_memory`, for the user of the run; with `lessons`, `note_lesson`."""
        from memgraph.agents.tools import Tools

        return Tools(self._setup, self._nodes, self._background).build(lessons=lessons)

    def _session(self, user: User, **options: Any) -> Session:
        return Session.direct(self._setup, user, **options)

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
        timezone: str | None = None,
    ) -> Steps[WriteResult]:
        """Judge the user's messages that have not been heard before. `at` is when they were said."""
        session = self._session(user, thread_id=thread_id, at=at or moment(None), dry_run=dry_run, timezone=timezone)
        moment(at)  # a wrong time is refused before anything is written
        listed = convert(messages)
        if not dry_run:  # the messages may ask to forget something that still waits
            latest = read_latest_turn(speech(listed[-_LATEST_MESSAGES:], None))
            yield from self._background.settle(session, everywhere=any(one.may_ask_to_forget for one in latest))
        state = yield from self._nodes.write(session, {"messages": listed})
        decisions = msgspec.convert(state.get("memory_decisions", []), list[Decision])
        return WriteResult(decisions, session.usage.calls, session.usage.tokens)

    def _recall(
        self,
        user: User,
        query: str | None = None,
        *,
        budget: float | None = None,
        at: When | None = None,
        dry_run: bool = False,
        opening: bool = False,
    ) -> Steps[RecallResult]:
        """What is relevant to the query, plus pinned memories; with no query, the start-of-conversation set.

        `at` sets the clock for expiry, recency and relative dates. A dry run records no hit. With `opening`, the
        block is the one that an agent gets when the query starts a conversation.
        """
        return direct.recall(
            self._nodes.recall, self._session(user, at=at, dry_run=dry_run), query, budget, opening=opening
        )

    def _remember(self, user: User, items: Iterable[Given], *, at: When | None = None) -> Steps[WriteResult]:
        """Store items as given, with no judge. An item is a text or a dict; the same key supersedes."""
        return WriteResult((yield from remembering.remember(self._session(user), items, moment(at))))

    def _list(self, user: User, *, at: When | None = None, dormant: bool = False) -> Steps[Records]:
        """The live memories, oldest first. With `dormant`, those that are held, ended, expired or consolidated."""
        return direct.listed(self._session(user), moment(at), dormant=dormant)

    def _history(self, user: User, id: str) -> Steps[Records]:
        """One memory's versions, oldest first; none for an unknown id."""
        view = yield from self._session(user).repository.view()
        return Records(map(detached, view.history(id)))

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
        return remembering.update(self._session(user), id, text, changes)

    def _undo(self, user: User, id: str, *, keep_both: bool = False) -> Steps[Records]:
        """Undo a memory's latest replacement or merge. With `keep_both`, the newer becomes a memory of its own."""
        return Records((yield from additions.separate(self._session(user).repository, id, keep_both=keep_both)))

    def _decisions(self, user: User) -> Steps[builtins.list[PastDecision]]:
        """What the last 30 days' writes decided, oldest first."""
        return markers.decisions(self._session(user).repository)

    def _users(self) -> Steps[builtins.list[str]]:
        """Who has memories in this scope."""
        return scopes.list_users(Access(direct_store(self._setup)), scope_of(self._setup))

    def _forget(self, user: User, id: str) -> Steps[bool]:
        """Delete one memory with its history and all that derives from it. False if there was none."""
        session = self._session(user)
        yield from self._background.settle(session, everywhere=True)
        existed = yield from deletion.forget(session.repository, id)
        session.drop_cached_words()
        return existed

    def _would_forget(self, user: User, id: str) -> Steps[Records]:
        """The memories that `forget` would delete."""
        return Records(deletion.goes_with((yield from self._session(user).repository.view()), id))

    def _erase(self, user: User, *, checkpointer: BaseCheckpointSaver[Any] | None = None) -> Steps[int]:
        """Delete everything about the user, and say how many memories that was. A checkpointer loses their threads."""
        session = self._session(user)
        waiting_in = yield from self._background.discard(session)
        return (yield from erasure.erase(session, checkpointer, waiting_in))

    def _export(self, user: User) -> Steps[dict[str, Any]]:
        """Everything held about the user, as JSON-ready data."""
        return transfer.export(self._session(user).repository)

    def _restore(self, export: Mapping[str, Any], *, user: User | None = None) -> Steps[int]:
        """Import an export, for its own user or another, and say how many memories it held."""
        owner = transfer.exported_user(export)
        return transfer.restore(self._session(owner if user is None else user).repository, export)

    def _consolidate(self, user: User, *, at: When | None = None) -> Steps[Records]:
        """Distil each cluster of related memories into one, and return those."""
        return consolidation.consolidate(self._session(user), moment(at))

    def _sweep(
        self, user: User | None = None, *, dry_run: bool = False, at: When | None = None
    ) -> Steps[builtins.list[Removal]]:
        """Remove what has expired, lain idle or passed the capacity, for one user or all."""
        removals = []
        # An erasure that was interrupted leaves text that only a sweep removes.
        everyone = scopes.list_users(Access(direct_store(self._setup)), scope_of(self._setup), erased_too=True)
        for name in [user] if user is not None else (yield from everyone):
            removals += yield from aging.sweep(self._session(name).repository, moment(at), dry_run=dry_run)
        return removals

    def _reindex(self, user: User, *, progress: Callable[[int, int], object] | None = None) -> Steps[int]:
        """Embed what another embedder embedded, or none did. `progress` gets the number done and the total."""
        if self._setup.embedder is None:
            raise UsageError("Reindexing needs an embedder: pass Memory(embeddings=...).")
        return vectors.reindex(self._session(user).repository, self._setup.embedder, progress)

    write, awrite = twins(_write)
    flush, aflush = twins(_flush)
    recall, arecall = twins(_recall)
    remember, aremember = twins(_remember)
    list, alist = twins(_list)
    history, ahistory = twins(_history)
    update, aupdate = twins(_update)
    undo, aundo = twins(_undo)
    decisions, adecisions = twins(_decisions)
    users, ausers = twins(_users)
    forget, aforget = twins(_forget)
    would_forget, awould_forget = twins(_would_forget)
    erase, aerase = twins(_erase)
    export, aexport = twins(_export)
    restore, arestore = twins(_restore)
    consolidate, aconsolidate = twins(_consolidate)
    sweep, asweep = twins(_sweep)
    reindex, areindex = twins(_reindex)
