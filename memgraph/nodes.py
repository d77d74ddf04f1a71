"""The six nodes, as a `Memory` has them arranged. Graphs, middleware, tools and direct calls all run these."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.errors import GraphBubbleUp

from memgraph.errors import FormatError, ModelError, UsageError, cause
from memgraph.parts import Setup
from memgraph.recall.filter_ttl import filter_ttl
from memgraph.recall.pack_budget import pack_budget
from memgraph.recall.rank import rank
from memgraph.recall.thread import between_turns
from memgraph.recall.work import Recall
from memgraph.session import Session, State, Update, as_mapping
from memgraph.state import Graph, RecallInput, RecallOutput, WriteInput, WriteOutput, chain
from memgraph.steps import Steps, call, twins
from memgraph.write import decisions
from memgraph.write.check_novelty import check_novelty
from memgraph.write.increment_and_distill import increment_and_distill
from memgraph.write.review import review, review_deletions
from memgraph.write.score_importance import score_importance
from memgraph.write.waiting import Conversation, kept_private, still_waiting
from memgraph.write.work import Progress, Work

logger = logging.getLogger("memgraph")
Body = Callable[[Session, State], Steps[Update]]
Node = Callable[..., Any] | Runnable[Any, Any]
Replacements = Mapping[str, Node | Sequence[Node | str] | None]

_BUILT_IN: dict[str, Body] = {
    body.__name__: body
    for body in (score_importance, check_novelty, increment_and_distill, filter_ttl, rank, pack_budget)
}
WRITE, RECALL = tuple(_BUILT_IN)[:3], tuple(_BUILT_IN)[3:]
_OPTIONAL = ("check_novelty", "filter_ttl")
# While a node of the user's runs, so that one of ours which it calls works for the same user.
_calling: ContextVar[Session | None] = ContextVar("memgraph_session", default=None)


class Nodes:
    def __init__(self, setup: Setup, replacements: Replacements | None) -> None:
        self._setup = setup
        self._bodies: dict[str, list[Body]] = {name: [_never_breaking(name)] for name in _BUILT_IN}
        if replacements is not None and not isinstance(replacements, Mapping):
            raise UsageError('nodes is a dict from a node\'s name to its replacement, as in nodes={"rank": mine}.')
        for name, replacement in (replacements or {}).items():
            self._bodies[_known(name)] = _bodies_of(name, replacement)

    def runnable(self, name: str) -> Runnable[Any, Update]:
        return as_node(self._setup, name, lambda session, state: self._run(name, session, state))

    def write_graph(self) -> Graph:
        return chain("write", [self.runnable(name) for name in WRITE if self._bodies[name]], WriteInput, WriteOutput)

    def recall_graph(self) -> Graph:
        nodes = [self.runnable(name) for name in RECALL if self._bodies[name]]
        return chain("recall", nodes, RecallInput, RecallOutput)

    def write(self, session: Session, state: Update) -> Steps[Update]:
        return self._in_order(WRITE, session, state)

    def store(self, session: Session, state: Update) -> Steps[Update]:
        """For candidates that no message was read for."""
        return self._in_order(WRITE[1:], session, state)

    def recall(self, session: Session, state: Update) -> Steps[Update]:
        return self._in_order(RECALL, session, state)

    def _in_order(self, names: Sequence[str], session: Session, state: Update) -> Steps[Update]:
        for name in names:
            state = state | (yield from self._run(name, session, state))
        return state

    def _run(self, name: str, session: Session, state: State) -> Steps[Update]:
        update = kept_private(session, state)
        if session.is_private and name in WRITE:
            return update | {"memory_decisions": [], "memory_flush": False, "memory_write": {}}
        if name in WRITE[1:] and session.policy.review:
            update |= yield from _reviewed(name, session, state)
        for body in self._bodies[name]:
            update |= yield from body(session, {**state, **update})
        return update


def as_node(setup: Setup, name: str, body: Body) -> Runnable[Any, Update]:
    def run_node(state: Any) -> Steps[Update]:
        return (yield from body(_calling.get() or Session.of_graph(setup), as_mapping(state)))

    blocking, awaitable = twins(run_node)
    return RunnableLambda(blocking, afunc=awaitable, name=name)


def _reviewed(name: str, session: Session, state: State) -> Steps[Update]:
    """A person sees the candidates before whichever node follows `score_importance`, and deletions before the last."""
    work = Work.of(session, state)
    if not work.progress.reviewed:
        review(session, work)
        work.progress.reviewed = True
    if name == WRITE[-1]:
        yield from review_deletions(session, work)
    return work.update()


def _known(name: object) -> str:
    if name not in _BUILT_IN:
        raise UsageError(f"There is no node {name!r}: the nodes are {', '.join(_BUILT_IN)}.")
    return str(name)


def _bodies_of(name: str, replacement: Node | Sequence[Node | str] | None) -> list[Body]:
    listed = (
        [] if replacement is None else list(replacement) if isinstance(replacement, list | tuple) else [replacement]
    )
    if not listed and name not in _OPTIONAL:
        raise UsageError(f"Nothing works without {name}: replace it, or leave out {' or '.join(_OPTIONAL)}.")
    return [_never_breaking(_known(node)) if isinstance(node, str) else _users_own(name, node) for node in listed]


def _users_own(name: str, node: Any) -> Body:
    if not (isinstance(node, Runnable) or callable(node)):
        raise UsageError(f"The node for {name} must be a function of the state, or a Runnable.")
    runnable: Runnable[Any, Any] = node if isinstance(node, Runnable) else RunnableLambda(node)
    key, contract = ("memory_write", Work) if name in WRITE else ("memory_recall", Recall)

    def body(session: Session, state: State) -> Steps[Update]:
        given = {**state, **(Work().update() if name == WRITE[0] else contract.of(session, state).update())}

        def blocking() -> Any:
            token = _calling.set(session)
            try:
                return runnable.invoke(given)
            finally:
                _calling.reset(token)

        async def awaitable() -> Any:
            token = _calling.set(session)
            try:
                return await runnable.ainvoke(given)
            finally:
                _calling.reset(token)

        update = (yield from call(blocking, awaitable)) or {}
        if not isinstance(update, Mapping) or not isinstance(update.get(key, {}), Mapping):
            raise UsageError(f'The node for {name} must return a dict such as {{"{key}": {{...}}}}. See docs/nodes.md.')
        if name in (WRITE[-1], RECALL[-1]) and {"memory_decisions", "memory_block"} & update.keys():
            return _finished(name, session, given, dict(update))
        merged = {**update, key: {**given[key], **update.get(key, {})}}
        contract.of(session, {**state, **merged})
        return merged

    return body


def _finished(name: str, session: Session, given: State, update: Update) -> Update:
    """A last node of the user's need not clear what the others passed along."""
    if name in WRITE:
        return {"memory_write": {}, "memory_flush": False, **update}
    left = {"threads": given["memory_recall"]["threads"]} if session.in_graph else given["memory_recall"]
    return {"memory_recall": left, **update}


def _never_breaking(name: str) -> Body:
    """In a graph, a store that is down costs a memory and not the reply."""
    built_in, after_fault = _BUILT_IN[name], _write_fault if name in WRITE else _recall_fault

    def body(session: Session, state: State) -> Steps[Update]:
        fault = _earlier_fault(name, state)
        try:
            if not fault:
                return (yield from built_in(session, state))
        except (UsageError, FormatError, ModelError, GraphBubbleUp):
            raise
        except Exception as error:
            if not session.in_graph or session.policy.on_failure == "raise":
                raise
            fault = f"the store failed with {cause(error)}"
            logger.warning("%s could not run, and the agent goes on without it: %s.", name, fault)
        return after_fault(session, state, fault, name in (WRITE[-1], RECALL[-1]))

    return body


def _earlier_fault(name: str, state: State) -> str:
    """One met by an earlier node of this run, so that the turn waits for the store only once."""
    if name in WRITE[1:]:
        return str((state.get("memory_write") or {}).get("progress", {}).get("fault", ""))
    recall = state.get("memory_recall") or {}
    return str(recall.get("fault", "")) if name in RECALL and "query" in recall else ""


def _write_fault(session: Session, state: State, fault: str, is_last: bool) -> Update:
    if not is_last:
        return Work(progress=Progress(fault=fault)).update()
    pending = Conversation.of(state, session.setup.label, session.thread_id).with_latest_turn()
    failed = decisions.unstored("failed", None, "", f"{fault}; a later write can retry it")
    ended = {"memory_decisions": [failed.to_dict()], "memory_flush": False, "memory_write": {}}
    return ended | still_waiting(session, state, pending)


def _recall_fault(session: Session, state: State, fault: str, is_last: bool) -> Update:
    recall = Recall.of(session, state)
    recall.fault = fault
    if not is_last:
        return recall.update()
    thread = recall.thread(session)
    thread.whose = "" if recall.opening else thread.whose  # so that the next turn opens it
    return between_turns(session, recall, thread, fault)
