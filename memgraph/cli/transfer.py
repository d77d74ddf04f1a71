"""`memgraph export` and `import`."""

import os
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from langgraph.store.memory import InMemoryStore

from memgraph import Memory, Policy, UsageError
from memgraph.cli import foreign, output
from memgraph.cli.jsonfile import JsonFile
from memgraph.cli.settings import Settings, User, command
from memgraph.cli.writing import Order

_ITEMS_A_STEP = 500
Items = dict[str, list[dict[str, Any]]]


class Origin(StrEnum):
    MEMGRAPH = "memgraph"
    MEM0 = "mem0"
    LANGMEM = "langmem"
    FAISS = "faiss"


@command("json", "ttl_days")
def export(
    settings: Settings,
    user: User,
    file: Annotated[Path | None, typer.Option("--output", "-o", help="Default: standard output.")] = None,
) -> None:
    """Print everything held about a user, as JSON that `import` restores."""
    with settings.opened() as memory:
        data = memory.export(user)
    if file is None:
        output.print_json(data)
    elif file.exists() and Path(settings.store).expanduser().resolve() == file.resolve():
        raise UsageError("--output names the store itself: choose another file.")
    else:
        with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as private:
            private.write(output.to_json(data) + b"\n")
    output.remark(f"Exported {output.counted(len(data['memories']))} of {user}.")


@command("json", "embeddings", "ttl_days", "max_memories")
def import_memories(
    settings: Settings,
    source: Annotated[
        str,
        typer.Argument(metavar="SOURCE", help="A JSON file (- is standard input), LangMem's store, or a FAISS folder."),
    ],
    origin: Annotated[Origin, typer.Option("--from", case_sensitive=False, help="What wrote it.")] = Origin.MEMGRAPH,
    user: Annotated[
        str | None, typer.Option("--user", "-u", help="Whose memories they become. Default: whom the source names.")
    ] = None,
    namespace: Annotated[
        str | None, typer.Option(help="LangMem's namespace, as memories/ana, or memories/{user} for every user.")
    ] = None,
    allow_pickle: Annotated[
        bool, typer.Option("--allow-pickle", help="Load a FAISS folder's pickle, which can run any code.")
    ] = False,
    date_order: Order = None,
) -> None:
    """Restore an export, or move in from mem0, LangMem or LangChain's FAISS.

    Nothing is judged, and importing twice counts nothing twice.
    """
    match origin:
        case Origin.MEMGRAPH:
            counts = _restore(settings, source, user)
        case Origin.MEM0:
            counts = _move_in(settings, foreign.from_mem0(JsonFile(source), date_order), user)
        case Origin.LANGMEM:
            counts = _move_in(settings, foreign.from_langmem(source, namespace), user)
        case Origin.FAISS:
            counts = _move_in(settings, foreign.from_faiss(source, date_order, allow_pickle=allow_pickle), user)
    if settings.json:
        output.print_json({"imported": counts})
    else:
        for name, count in counts.items():
            output.say(f"Imported {output.counted(count)} for {name}.")


def _restore(settings: Settings, source: str, user: str | None) -> dict[str, int]:
    others = "For another library's memories, pass --from mem0, langmem or faiss; for a chat log, use `memgraph write`."
    try:
        file = JsonFile(source)
    except UsageError as error:
        raise UsageError(f"{error} {others}") from None
    data, *rest = file.values
    if rest or not isinstance(data, dict) or "format" not in data:
        raise UsageError(f"{file.name} is not one memgraph export. {others}")
    _rehearsal(settings).restore(data, user=user)
    with settings.opened(create=True) as memory:
        return {user or str(data["user"]): memory.restore(data, user=user)}


def _move_in(settings: Settings, found: Iterable[foreign.Found], user: str | None) -> dict[str, int]:
    items, policy = _by_user(found, user), settings.policy()
    _require_room(items, policy)
    for name, given in items.items():
        if days := policy.sets_ttl and policy.ttl("fact"):
            # They never expired where they come from; counted from their own dates, old ones would arrive dead.
            for item in given:
                item.setdefault("expires_at", datetime.now(UTC) + timedelta(days))
        try:
            _rehearsal(settings).remember(name, given)
        except UsageError as error:
            raise UsageError(f"Cannot import the memories of {name}. {error}") from None
    stored: dict[str, set[str | None]] = defaultdict(set)
    done, evicted, total = 0, 0, sum(map(len, items.values()))
    with settings.opened(create=True) as memory, output.progress("Importing") as advance:
        _require_room(items, memory.policy)
        for name, given in items.items():
            for start in range(0, len(given), _ITEMS_A_STEP):
                advance(done, total)
                step = given[start : start + _ITEMS_A_STEP]
                decisions = memory.remember(name, step).decisions
                stored[name] |= {d.memory_id for d in decisions if d.memory_id and d.action != "forgotten"}
                evicted += sum(decision.action == "forgotten" for decision in decisions)
                done += len(step)
    if evicted:
        output.remark(f"Evicted {output.counted(evicted)} over the capacity: see --max-memories.", "yellow")
    return {name: len(ids) for name, ids in stored.items()}


def _require_room(items: Items, policy: Policy) -> None:
    for name, given in items.items():
        if policy.max_memories and len(given) > policy.max_memories:
            raise UsageError(
                f"{name} has {len(given):,} memories, over the capacity of {policy.max_memories:,}: "
                "pass a higher --max-memories, and give your application's Policy the same."
            )


def _by_user(found: Iterable[foreign.Found], user: str | None) -> Items:
    entries = [entry for entry in found if entry.item["text"].strip()]
    if not entries:
        raise UsageError("The source holds no memories.")
    owners = {entry.user for entry in entries}
    if None in owners and user is None:
        raise UsageError("The source does not say whose memories these are: pass --user.")
    if None not in owners and len(owners) > 1 and user is not None:
        raise UsageError("The source holds several users' memories, which must not be mixed: leave out --user.")
    items: Items = defaultdict(list)
    for entry in entries:
        # --user renames a source's only user; among several, it takes what names none.
        items[str(user if user and len(owners) == 1 else entry.user or user)].append(entry.item)
    return items


def _rehearsal(settings: Settings) -> Memory:
    """A throwaway memory, to meet every error before the store is touched."""
    return Memory(store=InMemoryStore(), embeddings=None, policy=settings.policy())
