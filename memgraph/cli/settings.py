"""The options that commands share, and the memory that they describe."""

import functools
import inspect
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

import typer
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

from memgraph import MemgraphError, Memory, NotFoundError, Policy, UsageError
from memgraph.cli.output import remark
from memgraph.identity import user_name
from memgraph.judges.chat.client import ChatModel, chat_model
from memgraph.steps import run as run_steps
from memgraph.storage.access import Access
from memgraph.storage.scopes import stored_limits
from memgraph.storage.stores import connect

_DEFAULTS = Policy()
_ITS = "Default: the application's."
_ALWAYS = ("store", "scope")

User = Annotated[str, typer.Option("--user", "-u", envvar="MEMGRAPH_USER", help="Whose memory.")]
AnyUser = Annotated[str | None, typer.Option("--user", "-u", help="Whose memory. Default: every user's.")]
MemoryId = Annotated[str, typer.Argument(metavar="ID", help="A memory's id, or its start, as `list` shows it.")]


def _shared(name: str, metavar: str, help: str) -> Any:
    variable = "MEMGRAPH_" + name.upper().replace("-", "_")
    return typer.Option(f"--{name}", metavar=metavar, envvar=variable, help=help, rich_help_panel="Memory")


class _Visitor(Policy):
    """The command line's policy, which must not take the place of the application's."""

    is_the_applications: ClassVar[bool] = False


@dataclass(frozen=True)
class Settings:
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
    store: Annotated[str, _shared("store", "PATH|URL", "A SQLite file or a postgresql:// URL.")] = "memgraph.db"
    scope: Annotated[str, _shared("scope", "NAME", "The application or agent that the memories belong to.")] = "default"
    model: Annotated[
        str | None, _shared("model", "NAME", "A chat model, such as openai:gpt-6-luna. Default: the local judge.")
    ] = None
    embeddings: Annotated[
        str, _shared("embeddings", "NAME", "local, a fastembed model, provider:model, or none for keywords only.")
    ] = "local"
    threshold: Annotated[int, _shared("threshold", "1-10", "The lowest importance that is kept.")] = _DEFAULTS.threshold
    episodes: Annotated[bool, _shared("episodes", "", "Also keep each message as it was said.")] = False
    ttl_days: Annotated[str | None, _shared("ttl-days", "DAYS|none", f"Expiry from the last mention. {_ITS}")] = None
    idle_days: Annotated[str | None, _shared("idle-days", "DAYS|none", f"Remove what lay unused so long. {_ITS}")] = (
        None
    )
    max_memories: Annotated[str | None, _shared("max-memories", "N|none", f"One user's capacity. {_ITS}")] = None

    def policy(self, store: BaseStore | None = None, *, deletes: bool = False) -> Policy:
        """The limits that the person gave, or else the application's. With neither, nothing is deleted by one."""
        stored = run_steps(stored_limits(Access(store), self.scope)) if store is not None and self.scope else None
        limits: dict[str, Any] = (
            {"max_memories": None, **({"ttl_days": None} if deletes else {})} if stored is None else stored
        )
        for name, parse in (("ttl_days", float), ("idle_days", float), ("max_memories", int)):
            if (given := getattr(self, name)) is not None:
                limits[name] = _number(f"--{name.replace('_', '-')}", given, parse)
        return _Visitor(threshold=self.threshold, keep_episodes=self.episodes, **limits)

    @functools.cached_property
    def chat_model(self) -> ChatModel | None:
        return None if _is_none(self.model) else chat_model(str(self.model))

    def memory(self, store: BaseStore | None, *, deletes: bool = False) -> Memory:
        embeddings = None if _is_none(self.embeddings) else self.embeddings
        policy = self.policy(store, deletes=deletes)
        return Memory(self.chat_model, store=store, embeddings=embeddings, policy=policy, scope=self.scope)

    @contextmanager
    def opened(self, *, create: bool = False, dry_run: bool = False, deletes: bool = False) -> Iterator[Memory]:
        absent = is_absent(self.store)
        if absent and not create:
            raise NotFoundError(
                f"There is no store at {self.store}: name one with --store, "
                "or start one with `memgraph write` or `memgraph demo`."
            )
        if absent:
            self.memory(None)  # a wrong option must not leave an empty file behind
        with ExitStack() as stack:
            store: BaseStore = InMemoryStore()  # what a dry run uses where there is no store yet
            if not (absent and dry_run):
                with suppress(NotFoundError) if dry_run else nullcontext():
                    store = stack.enter_context(connect(self.store, create=create and not dry_run))
            yield self.memory(store, deletes=deletes)


def is_absent(location: str) -> bool:
    return "://" not in location and not Path(location).expanduser().exists()


def command(*shared: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the named options, as the `Settings` that it takes first, and turn errors into exit codes."""
    options = {
        name: option.replace(kind=option.KEYWORD_ONLY)
        for name, option in inspect.signature(Settings).parameters.items()
        if name in (*_ALWAYS, *shared)
    }
    # So that a script can pass these to every command. One that needs no model does not need its key either.
    unused: dict[str, Any] = {name: "none" for name in ("model", "embeddings") if name not in options}
    for name in unused:
        hidden = Annotated[str, typer.Option(f"--{name}", hidden=True)]
        options[name] = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default="none", annotation=hidden)

    def decorate(body: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(body)
        def run(**given: Any) -> None:
            settings = Settings(**{name: given.pop(name) for name in options} | unused)
            with _reported():
                if not settings.store.strip():
                    raise UsageError("--store is empty: name a SQLite file or a postgresql:// URL.")
                if given.get("user") is not None:
                    user_name(given["user"])
                body(settings, **given)

        parameters = [*list(inspect.signature(body).parameters.values())[1:], *options.values()]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # typer ends quietly, as `| head` expects
    except Exception as error:
        from_store = isinstance(error, sqlite3.Error) or type(error).__module__.startswith("psycopg")
        if not from_store and not isinstance(error, MemgraphError | OSError):
            raise
        remark(f"Error: {'the store failed: ' if from_store else ''}{error}", "red")
        raise typer.Exit(2 if isinstance(error, UsageError) and not isinstance(error, NotFoundError) else 1) from None


def _is_none(value: str | None) -> bool:
    return not value or value.lower() == "none"


def _number(option: str, value: str, parse: Callable[[str], float]) -> float | None:
    try:
        return None if _is_none(value) else parse(value)
    except ValueError:
        raise UsageError(f"{option} takes a number or none, not {value!r}.") from None
