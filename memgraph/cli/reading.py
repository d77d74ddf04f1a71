"""`memgraph recall`, `list`, `history` and `ui`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from memgraph import Memory, NotFoundError, Policy, RecallResult, UsageError
from memgraph.cli import output
from memgraph.cli.jsonfile import STDIN, read_text
from memgraph.cli.settings import AnyUser, MemoryId, Settings, User, command
from memgraph.cli.times import read_time
from memgraph.inspector import serve

At = Annotated[str | None, typer.Option(help="The clock for expiry and recency, as 2024-03-01. Default: now.")]
_BEFORE_ANY_EXPIRY = datetime(1971, 1, 1, tzinfo=UTC)
_SHORTEST_ID = 4


@command("json", "embeddings", "ttl_days")
def recall(
    settings: Settings,
    user: User,
    query: Annotated[
        list[str] | None,
        typer.Argument(metavar="[QUERY]", help="- is standard input. With none: what a conversation starts with."),
    ] = None,
    budget: Annotated[int, typer.Option(min=0, help="The most tokens in the block.")] = Policy().tokens(None),
    at: At = None,
    explain: Annotated[bool, typer.Option("--explain", help="Also show the ranking and its score parts.")] = False,
) -> None:
    """Print the block of memories that a model would be given."""
    asked = read_text(STDIN).strip() if query == [STDIN] else " ".join(query or ())
    now = read_time(at) if at else None
    with settings.opened() as memory:
        result = memory.recall(user, asked or None, budget=budget, at=now)
        if settings.json:
            output.print_json(result)
        else:
            show_recall(result, explain=explain)
        if not mention_expired(memory, user, now) and not result.ranking and not memory.list(user, at=now):
            output.remark(_nothing_held(settings, user))


@command("json", "ttl_days")
def list_memories(settings: Settings, user: AnyUser = None, at: At = None) -> None:
    """List the live memories, oldest first."""
    now = read_time(at) if at else None
    with settings.opened() as memory:
        listed = {name: memory.list(name, at=now) for name in chosen_users(memory, user)}
        if settings.json:
            output.print_json([record for records in listed.values() for record in records])
        else:
            for name, records in listed.items():
                if records and user is None:
                    output.say(f"\n{name}", "bold")
                output.records_table(records)
        if not sum(mention_expired(memory, name, now) for name in listed) and not any(listed.values()):
            output.remark(_nothing_held(settings, user))


@command("json", "ttl_days")
def history(settings: Settings, memory_id: MemoryId, user: User) -> None:
    """Show one memory's versions, oldest first, with the words behind each."""
    with settings.opened() as memory:
        versions = memory.history(user, full_id(memory, user, memory_id))
    if settings.json:
        output.print_json(versions)
        return
    rows = []
    for version in versions:
        heading: tuple[str, str] = (version.status, version.text)
        for source in version.sources:
            rows.append((*heading, f"{source.at:%Y-%m-%d %H:%M}", source.thread_id or source.message_id, source.quote))
            heading = ("", "")
    output.table(("status", "memory", "said", "source", "quote"), rows)


@command("model", "embeddings", "threshold", "ttl_days")
def ui(settings: Settings, port: Annotated[int, typer.Option(min=0, max=65535, help="The port.")] = 8377) -> None:
    """Serve a page, on this machine only, that shows what is remembered and why."""
    with settings.opened() as memory:
        serve(memory, port=port)


def show_recall(result: RecallResult, *, explain: bool = False) -> None:
    if explain:
        output.table(
            ("score", "packed", "memory", "parts"),
            (
                (f"{match.score:.2f}", "yes" if match.packed else "no", match.memory.text, _parts(match.parts))
                for match in result.ranking
            ),
        )
    if result.block:
        output.say(result.block)
    left = len(result.ranking) - len(result.memories)
    left_out = f"; {left:,} more did not fit" if left else ""
    output.remark(f"{output.counted(len(result.memories))}, {result.tokens:,} of {result.budget:,} tokens{left_out}.")


def mention_expired(memory: Memory, user: str, now: datetime | None = None) -> bool:
    """An old dated log leaves memories that have already expired, which would look like a failed write."""
    now = now or datetime.now(UTC)
    held = memory.list(user, at=_BEFORE_ANY_EXPIRY)
    expired = [record for record in held if record.expires_at and record.expires_at <= now]
    if expired:
        last = max(record.said_at for record in expired).date()
        output.remark(
            f"Expired, and so left out of list and recall: {output.counted(len(expired))} of {user}, "
            f"last mentioned on {last}. Pass them --ttl-days none or --at {last} to see those.",
            "yellow",
        )
    return bool(expired)


def chosen_users(memory: Memory, user: str | None) -> list[str]:
    return memory.users() if user is None else [user]


def full_id(memory: Memory, user: str, start: str) -> str:
    if memory.history(user, start):
        return start
    if len(start) < _SHORTEST_ID:
        raise UsageError(f"Give at least {_SHORTEST_ID} characters of the id, as `memgraph list` shows it.")
    found = [held.id for held in memory.list(user) + memory.list(user, dormant=True) if held.id.startswith(start)]
    if not found:
        raise NotFoundError(f"User {user!r} has no memory {start!r}: `memgraph list` shows the ids.")
    if len(found) > 1:
        raise UsageError(f"{start!r} starts several ids: choose one of {', '.join(found)}.")
    return found[0]


def _parts(parts: dict[str, float]) -> str:
    return ", ".join(f"{name} {part:+.2f}" for name, part in parts.items())


def _nothing_held(settings: Settings, user: str | None) -> str:
    return f"No memories{f' of {user!r}' if user else ''} in the scope {settings.scope!r}."


@command("json")
def decisions(
    settings: Settings,
    user: User,
    thread: Annotated[str | None, typer.Option(help="Only this conversation's.")] = None,
) -> None:
    """Show what recent writes decided, and why."""
    with settings.opened() as memory:
        past = [decision for decision in memory.decisions(user) if thread in (None, decision.thread_id)]
    if settings.json:
        output.print_json(past)
        return
    output.table(
        ("action", "at", "thread", "message", "calls", "tokens", "text", "reason"),
        (
            (d.action, f"{d.at:%m-%d %H:%M}", d.thread_id, d.message_id, d.calls, d.tokens, d.text, d.reason)
            for d in past
        ),
    )
    if not past:
        output.remark("No decision of the last 30 days is logged.")
