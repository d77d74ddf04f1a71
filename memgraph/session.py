"""What a node or a direct call works with: one user's repository, and the memory's fixed parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any

from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime
from langgraph.store.base import BaseStore

from memgraph.errors import UsageError
from memgraph.identity import User, current_user, setting, user_name
from memgraph.judges.consulting import Usage
from memgraph.judges.local.model import model
from memgraph.language.dates import When, zone
from memgraph.language.terms import storable
from memgraph.parts import Setup, checked_scope, shared_names
from memgraph.policy import Policy
from memgraph.steps import Steps
from memgraph.storage.access import Access
from memgraph.storage.embedders import Embedding
from memgraph.storage.repository import Repository

State = Mapping[str, Any]
Update = dict[str, Any]
SOURCE_THREAD = "memory_thread_id"  # names the conversation, in a run that writes for another thread


@dataclass(frozen=True)
class Session:
    setup: Setup
    repository: Repository
    thread_id: str | None = None
    in_graph: bool = False
    timezone: str | None = None
    at: When | None = None  # the clock of a direct call
    dry_run: bool = False
    is_private: bool = False  # the run recalls, and writes nothing
    usage: Usage = field(default_factory=Usage)

    @staticmethod
    def direct(setup: Setup, user: User, thread_id: object = None, **options: Any) -> "Session":
        repository = Repository(Access(direct_store(setup)), scope_of(setup), user_name(user), setup.cache)
        if (runtime := _runtime()) and _is_private(runtime):  # a call from a node or a tool of a private run
            options |= {"dry_run": True, "is_private": True}
        return Session(setup, repository, _thread(thread_id), **options)

    @staticmethod
    def of_graph(setup: Setup) -> "Session":
        """The session of the graph run that is calling. A reply may be waiting, so its store has a deadline."""
        runtime = _runtime()
        if runtime is None:
            raise UsageError("memgraph's nodes and tools run inside a graph. Outside one, call write() or recall().")
        configurable = get_config().get("configurable", {})
        store = runtime.store if runtime.store is not None else setup.store
        if store is None:
            raise UsageError(
                "memgraph found no store: compile the graph with one, as in "
                "builder.compile(store=InMemoryStore()) or create_agent(..., store=...)."
            )
        access = Access(store, setup.policy.store_timeout)
        repository = Repository(access, scope_of(setup), current_user(runtime, configurable), setup.cache)
        thread_id = _thread(configurable.get(SOURCE_THREAD) or configurable.get("thread_id"))
        timezone, is_private = setting("timezone", runtime, configurable) or None, _is_private(runtime)
        return Session(setup, repository, thread_id, True, timezone, dry_run=is_private, is_private=is_private)

    def __post_init__(self) -> None:
        if self.timezone is not None:
            object.__setattr__(self, "timezone", zone(self.timezone).key)

    @property
    def policy(self) -> Policy:
        return self.setup.policy

    @property
    def user(self) -> str:
        return self.repository.user

    def afresh(self) -> "Session":
        """A repository checks the store once, so a session that has waited needs a new one."""
        return replace(self, repository=self.repository.of(self.user), usage=Usage())

    @cached_property
    def readers(self) -> list[Repository]:
        """What a recall reads: the user's own memory, and the scopes shared with them."""
        shared = shared_names(self.setup.shared(self.user))
        return [self.repository, *(self.repository.of(name) for name in shared if name != self.user)]

    def embed(self, texts: Sequence[str], *, park: bool = False) -> Steps[dict[str, Embedding]]:
        """The vectors that can be had now, by text. A memory is stored without one, and gets it later."""
        embedder = self.setup.embedder
        return (yield from embedder.available(texts, park=park)) if embedder else {}

    def drop_cached_words(self) -> None:
        """After a deletion."""
        model.reset()
        if self.setup.embedder:
            self.setup.embedder.reset()


def direct_store(setup: Setup) -> BaseStore:
    runtime = _runtime() if setup.store is None else None
    store = runtime.store if runtime else setup.store
    if store is None:
        raise UsageError("A direct call needs a store: pass one, as in Memory(store=InMemoryStore()).")
    return store


def scope_of(setup: Setup) -> str:
    if isinstance(setup.scope, str):
        return setup.scope
    if (runtime := _runtime()) is None:
        raise UsageError("This scope comes from a run's context. Outside a run, call memory.using(scope=...) first.")
    try:
        return checked_scope(setup.scope(runtime.context))
    except (KeyError, AttributeError, TypeError) as error:
        raise UsageError(f"The scope function could not read the run's context ({error!r}): pass context=.") from error


def _is_private(runtime: Runtime[Any]) -> bool:
    private = setting("private", runtime, get_config().get("configurable", {}))
    if not isinstance(private, bool | None):
        raise UsageError(f"private in the run's context is True or False, not {private!r}.")
    return bool(private)


def _thread(thread_id: object) -> str | None:
    return None if thread_id is None else storable(str(thread_id))


def _runtime() -> Runtime[Any] | None:
    try:
        return get_runtime()
    except (RuntimeError, KeyError):
        return None


def as_mapping(state: Any) -> State:
    """A graph's state may also be a dataclass or a Pydantic model."""
    if isinstance(state, Mapping):
        return state
    return {field.name: getattr(state, field.name) for field in fields(state)} if is_dataclass(state) else vars(state)
