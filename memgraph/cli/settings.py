"""The options that commands share, and the memory that they describe."""

import functools
import inspect
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from langchain_core.language_models import BaseChatModel
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

from memgraph import MemgraphError, Memory, NotFoundError, Policy, UsageError
from memgraph.cli.output import remark
from memgraph.identity import user_name
from memgraph.judges.asking import chat_model
from memgraph.storage.stores import connect

Number = TypeVar("Number", int, float)
_DEFAULTS = Policy()
_ALWAYS = ("store", "scope")

User = Annotated[str, typer.Option("--user", "-u", envvar="MEMGRAPH_USER", help="Whose memory.")]
AnyUser = Annotated[str | None, typer.Option("--user", "-u", help="Whose memory. Default: every user's.")]
MemoryId = Annotated[str, typer.Argument(metavar="ID", help="A memory's id, or its start, as `list` shows it.")]


def _shared(name: str, metavar: str, help: str) -> Any:
    variable = "MEMGRAPH_" + name.upper().replace("-", "_")
    return typer.Option(f"--{name}", metavar=metavar, envvar=variable, help=help, rich_help_panel="Memory")


@dataclass(frozen=True)
class Settings:
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
    store: Annotated[str, _shared("store", "PATH|URL", "A SQLite file or a postgresql:// URL.")] = "memgraph.db"
    scope: Annotated[str, _shared("scope", "NAME", "The application or agent that the memories belong to.")] = "default"
    model: Annotated[
        str | None, _shared("model", "NAME", "A chat model, such as openai:gpt-4o-mini. Default: the local judge.")
    ] = None
    embeddings: Annotated[
        str, _shared("embeddings", "NAME", "local, a fastembed model, provider:model, or none for keywords only.")
    ] = "local"
    threshold: Annotated[int, _shared("threshold", "1-10", "The lowest importance that is kept.")] = _DEFAULTS.threshold
    episodes: Annotated[bool, _shared("episodes", "", "Also keep each message as it was said.")] = False
    ttl_days: Annotated[str, _shared("ttl-days", "DAYS|none", "Expiry, counted from the last mention.")] = (
        f"{_DEFAULTS.ttl_days:g}"
    )
    idle_days: Annotated[str, _shared("idle-days", "DAYS|none", "Remove what has lain unused this long.")] = "none"
    max_memories: Annotated[str, _shared("max-memories", "N|none", "The capacity of one user.")] = str(
        _DEFAULTS.max_memories
    )

    @functools.cached_property
    def policy(self) -> Policy:
        return Policy(
            threshold=self.threshold,
            keep_episodes=self.episodes,
            ttl_days=_number("--ttl-days", self.ttl_days, float),
            idle_days=_number("--idle-days", self.idle_days, float),
            max_memories=_number("--max-memories", self.max_memories, int),
        )

    @functools.cached_property
    def chat_model(self) -> BaseChatModel | None:
        return None if _is_none(self.model) else chat_model(str(self.model))

    def memory(self, store: BaseStore | None) -> Memory:
        embeddings = None if _is_none(self.embeddings) else self.embeddings
        return Memory(self.chat_model, store=store, embeddings=embeddings, policy=self.policy, scope=self.scope)

    @contextmanager
    def opened(self, *, create: bool = False, dry_run: bool = False) -> Iterator[Memory]:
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
            yield self.memory(store)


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


def _number(option: str, value: str, parse: Callable[[str], Number]) -> Number | None:
    try:
        return None if _is_none(value) else parse(value)
    except ValueError:
        raise UsageError(f"{option} takes a number or none, not {value!r}.") from None
