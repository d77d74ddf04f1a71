"""What a node or a direct call works with: one user's repository, and the memory's fixed parts."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime
from langgraph.store.base import BaseStore
from msgspec import structs

from memgraph.errors import ModelError, UsageError
from memgraph.identity import User, current_user, user_name
from memgraph.judges.local import LocalJudge
from memgraph.judges.protocol import Judge
from memgraph.policy import Policy
from memgraph.records import digest
from memgraph.steps import Steps, twins
from memgraph.storage.embedders import Embedder
from memgraph.storage.format import Calibration, Embedding
from memgraph.storage.repository import Repository, ViewCache
from memgraph.storage.view import View
from memgraph.text.terms import storable
from memgraph.text.tokens import Counter, counter

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

logger = logging.getLogger("memgraph")
State = Mapping[str, Any]
Update = dict[str, Any]
Shared = User | Sequence[User] | None
SOURCE_THREAD = "memory_thread_id"  # names the conversation, in a run that writes for another thread


@dataclass(frozen=True)
class Setup:
    policy: Policy
    judge: Judge
    embedder: Embedder | None
    count_tokens: Counter
    cache: ViewCache
    store: BaseStore | None
    scope: str
    shared: Callable[[str], Shared]

    @staticmethod
    def of(
        model: "str | BaseChatModel | None",
        store: BaseStore | None,
        embeddings: str | Embeddings | None,
        policy: Policy,
        scope: str,
        shared: Shared | Callable[[str], Shared],
    ) -> "Setup":
        if not isinstance(policy, Policy):
            raise UsageError("policy must be a Policy, as in Memory(policy=Policy(threshold=7)).")
        if store is not None and not isinstance(store, BaseStore):
            raise UsageError("store must be a LangGraph store. Open a context manager first: `with ... as store`.")
        if not isinstance(scope, str) or not scope or storable(scope) != scope:
            raise UsageError("scope must be a non-empty string, such as the application's name.")
        judge: Judge = LocalJudge()
        model_name = None
        if model is not None:  # imported here, to keep `import memgraph` quick
            from memgraph.judges.asking import chat_model
            from memgraph.judges.chat import ChatJudge

            chat = chat_model(model)
            judge, model_name = ChatJudge(chat, policy), getattr(chat, "model_name", None)
        embedder = None if embeddings is None else Embedder(embeddings)
        fixed = [] if callable(shared) else _names(shared)
        return Setup(
            policy=policy,
            judge=judge,
            embedder=embedder,
            count_tokens=counter(policy.tokenizer, model_name if isinstance(model_name, str) else None),
            cache=ViewCache(policy, embedder.model if embedder else None),
            store=store,
            scope=scope,
            shared=shared if callable(shared) else lambda _: fixed,
        )

    def direct_store(self) -> BaseStore:
        store = self.store if self.store is not None else _graph_store()
        if store is None:
            raise UsageError("A direct call needs a store: pass one, as in Memory(store=InMemoryStore()).")
        return store

    def session(self, user: User, thread_id: object = None) -> "Session":
        return self._open(self.direct_store(), user, thread_id, in_graph=False)

    def graph_session(self) -> "Session":
        """The session of the graph run that is calling."""
        runtime = _runtime()
        if runtime is None:
            raise UsageError("memgraph's nodes and tools run inside a graph. Outside one, call write() or recall().")
        configurable = get_config().get("configurable", {})
        store = runtime.store if runtime.store is not None else self.store
        if store is None:
            raise UsageError(
                "memgraph found no store: compile the graph with one, as in "
                "builder.compile(store=InMemoryStore()) or create_agent(..., store=...)."
            )
        thread_id = configurable.get(SOURCE_THREAD) or configurable.get("thread_id")
        return self._open(store, current_user(runtime, configurable), thread_id, in_graph=True)

    def node(self, body: Callable[["Session", State], Steps[Update]]) -> Runnable[Any, Update]:
        def run_node(state: Any) -> Steps[Update]:
            return (yield from body(self.graph_session(), as_mapping(state)))

        blocking, awaitable = twins(run_node)
        return RunnableLambda(blocking, afunc=awaitable, name=body.__name__)

    def _open(self, store: BaseStore, user: User, thread_id: object, *, in_graph: bool) -> "Session":
        repository = Repository(store, self.scope, user_name(user), self.cache)
        thread = None if thread_id is None else storable(str(thread_id))
        return Session(self, repository, thread, in_graph)


@dataclass(frozen=True)
class Session:
    setup: Setup
    repository: Repository
    thread_id: str | None
    in_graph: bool

    @property
    def policy(self) -> Policy:
        return self.setup.policy

    @property
    def user(self) -> str:
        return self.repository.user

    def repository_of(self, user: User) -> Repository:
        return Repository(self.repository.store, self.setup.scope, user_name(user), self.setup.cache)

    @cached_property
    def readers(self) -> list[Repository]:
        """What a recall reads: the user's own memory, and the scopes shared with them."""
        shared = _names(self.setup.shared(self.user))
        return [self.repository, *(self.repository_of(name) for name in shared if name != self.user)]

    def run(self, nodes: Sequence[Callable[["Session", State], Steps[Update]]], state: Update) -> Steps[Update]:
        """Run nodes in order, with no graph around them."""
        for node in nodes:
            state |= yield from node(self, state)
        return state

    def embed(self, texts: Sequence[str]) -> Steps[Sequence[Embedding | None]]:
        embedder = self.setup.embedder
        return (yield from embedder.documents(texts)) if embedder else [None] * len(texts)

    def calibration(self, view: View) -> Steps[dict[str, Calibration]]:
        """The embedder's calibration, to store with the next commit if this user lacks it."""
        if view.calibration or not self.setup.embedder:
            return {}
        try:
            calibration = yield from self.setup.embedder.calibration()
        except ModelError as error:
            logger.warning("Could not calibrate the embedder; the next write tries again: %s", error)
            return {}
        return {f"c-{digest(calibration.model)}": structs.replace(calibration, epoch=view.epoch)}


def _names(shared: Shared) -> list[str]:
    listed = shared if isinstance(shared, Iterable) and not isinstance(shared, str) else [shared]
    return [] if shared is None else list(dict.fromkeys(map(user_name, listed)))


def _runtime() -> Runtime[Any] | None:
    try:
        return get_runtime()
    except (RuntimeError, KeyError):
        return None


def _graph_store() -> BaseStore | None:
    runtime = _runtime()
    return runtime.store if runtime else None


def as_mapping(state: Any) -> State:
    """A graph's state may also be a dataclass or a Pydantic model."""
    if isinstance(state, Mapping):
        return state
    return {field.name: getattr(state, field.name) for field in fields(state)} if is_dataclass(state) else vars(state)
