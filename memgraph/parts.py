"""The fixed parts of a `Memory`, built from its arguments."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import Runnable
from langgraph.store.base import BaseStore

from memgraph.errors import UsageError
from memgraph.identity import User, user_name
from memgraph.judges.consulting import Consultation
from memgraph.judges.local.embeddings import LocalEmbeddings
from memgraph.judges.local.judge import LocalJudge
from memgraph.judges.protocol import Judge
from memgraph.language.terms import storable
from memgraph.language.tokens import Counter, counter
from memgraph.policy import Policy
from memgraph.storage.cache import ViewCache
from memgraph.storage.embedder_names import resolve
from memgraph.storage.embedders import Embedder

logger = logging.getLogger("memgraph")
LOCAL = "local"
Shared = User | Sequence[User] | None
Scope = str | Callable[[Any], str]


@dataclass(frozen=True)
class Setup:
    policy: Policy
    judge: Consultation
    is_chat: bool  # the judge is a chat model, which can mark a secret
    embedder: Embedder | None
    count_tokens: Counter
    cache: ViewCache
    store: BaseStore | None
    scope: Scope
    shared: Callable[[str], Shared]

    @property
    def is_local(self) -> bool:
        return isinstance(self.judge.judge, LocalJudge)

    @property
    def label(self) -> str:
        """Tells this `Memory` from another in the same graph's state."""
        if isinstance(self.scope, str):
            return self.scope
        code = getattr(self.scope, "__code__", None)
        return f"{code.co_name}({' '.join(map(str, (*code.co_names, *code.co_consts[1:])))})" if code else "callable"

    @staticmethod
    def of(
        *,
        model: str | Runnable[Any, Any] | None,
        judge: Judge | None,
        store: BaseStore | None,
        embeddings: str | Embeddings | None,
        policy: Policy,
        scope: Scope,
        shared: Shared | Callable[[str], Shared],
        cache_bytes: int,
    ) -> "Setup":
        if not isinstance(policy, Policy):
            raise UsageError("policy must be a Policy, as in Memory(policy=Policy(threshold=7)).")
        if model is not None and judge is not None:
            raise UsageError("A model is a judge: pass either model or judge, and not both.")
        if isinstance(cache_bytes, bool) or not isinstance(cache_bytes, int) or cache_bytes < 1:
            raise UsageError("cache_bytes is a positive whole number, such as 256 * 2**20.")
        model_name = None
        if model is not None:  # imported here, to keep `import memgraph` quick
            from memgraph.judges.chat.client import chat_model
            from memgraph.judges.chat.judge import ChatJudge

            chat = chat_model(model)
            judge, model_name = ChatJudge(chat, policy), getattr(chat, "model_name", None)
        elif policy.prompts:
            logger.warning("Policy(prompts=...) has no effect without a chat model: pass one as Memory(model).")
        embedder = _embedder(embeddings, policy)
        fixed = [] if callable(shared) else shared_names(shared)
        return Setup(
            policy=policy,
            judge=Consultation(LocalJudge(), None) if judge is None else Consultation(judge, policy.judge_timeout),
            is_chat=model is not None,
            embedder=embedder,
            count_tokens=counter(policy.tokenizer, model_name if isinstance(model_name, str) else None),
            cache=ViewCache(policy, embedder.model if embedder else None, cache_bytes),
            store=checked_store(store),
            scope=scope if callable(scope) else checked_scope(scope),
            shared=shared if callable(shared) else lambda _: fixed,
        )


def checked_store(store: object) -> BaseStore | None:
    if store is not None and not isinstance(store, BaseStore):
        raise UsageError("store must be a LangGraph store. Open a context manager first: `with ... as store`.")
    return store


def checked_scope(scope: object) -> str:
    if not isinstance(scope, str) or not scope or storable(scope) != scope:
        raise UsageError("scope must be a non-empty string, such as the application's name.")
    return scope


def shared_names(shared: Shared) -> list[str]:
    listed = shared if isinstance(shared, Iterable) and not isinstance(shared, str) else [shared]
    return [] if shared is None else list(dict.fromkeys(map(user_name, listed)))


def _embedder(embeddings: str | Embeddings | None, policy: Policy) -> Embedder | None:
    if embeddings is None:
        return None
    if isinstance(embeddings, str) and embeddings == LOCAL:
        return Embedder(LocalEmbeddings(), None, LocalEmbeddings.chance)
    return Embedder(resolve(embeddings), policy.embedder_timeout)
