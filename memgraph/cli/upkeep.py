"""`memgraph forget`, `erase`, `sweep`, `consolidate` and `reindex`."""

from typing import Annotated

import typer

from memgraph import UsageError
from memgraph.cli import output
from memgraph.cli.reading import chosen_users, full_id
from memgraph.cli.settings import AnyUser, MemoryId, Settings, User, command


@command("json")
def forget(settings: Settings, memory_id: MemoryId, user: User) -> None:
    """Delete one memory, with its history and all that derives from it."""
    with settings.opened() as memory:
        memory_id = full_id(memory, user, memory_id)
        memory.forget(user, memory_id)
    _report(settings, {"forgotten": memory_id}, f"Forgot {memory_id}.")


@command("json")
def erase(
    settings: Settings, user: User, yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False
) -> None:
    """Delete everything about a user. Asks first."""
    question = f"Erase everything about {user!r} in the scope {settings.scope!r}? This cannot be undone."
    with settings.opened() as memory:
        try:
            if not yes:
                typer.confirm(question, abort=True, err=True)
        except typer.Abort:
            output.remark("Nothing was erased. In a script, pass --yes.", "yellow")
            raise typer.Exit(1) from None
        count = memory.erase(user)
    _report(settings, {"erased": count}, f"Erased {output.counted(count)} of {user}.")


@command("json", "ttl_days", "idle_days", "max_memories")
def sweep(
    settings: Settings,
    user: AnyUser = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what is due, but remove nothing.")] = False,
    start_at: Annotated[str | None, typer.Option(metavar="USER", help="Go on from this user, in id order.")] = None,
) -> None:
    """Remove what has expired, lain idle or passed the capacity.

    It goes by the limits that the application stored and those that you pass, and by no others.
    """
    with settings.opened(deletes=True) as memory, output.progress("Sweeping users") as advance:
        users, removals = [name for name in chosen_users(memory, user) if name >= (start_at or "")], []
        for done, name in enumerate(users):
            advance(done, len(users))
            try:
                removals += memory.sweep(name, dry_run=dry_run)
            except BaseException:
                output.remark(
                    f"Stopped after {output.counted(done, 'user')}. Go on with --start-at {name!r}.", "yellow"
                )
                raise
    if settings.json:
        output.print_json(removals)
    else:
        rows = ((due.memory.user, due.memory.id[: output.SHORT_ID], due.memory.text, due.reason) for due in removals)
        output.table(("user", "id", "memory", "reason"), rows)
    output.remark(f"{'Dry run: would remove' if dry_run else 'Removed'} {output.counted(len(removals))}.")


@command("json", "model", "embeddings", "ttl_days")
def consolidate(settings: Settings, user: User) -> None:
    """Distil each cluster of related memories into one. The parts stay beneath it."""
    with settings.opened() as memory, output.progress("Consolidating"):
        made = memory.consolidate(user)
    if settings.json:
        output.print_json(made)
    else:
        output.records_table(made)
    parts = output.counted(sum(len(record.parts) for record in made))
    output.remark(f"Consolidated {parts} into {len(made):,}." if made else "No related memories to consolidate.")


@command("json", "embeddings")
def reindex(settings: Settings, user: AnyUser = None) -> None:
    """Embed memories again after a change of embedder."""
    if settings.embeddings.lower() == "none":
        raise UsageError("Reindexing needs an embedder: name one with --embeddings, such as local.")
    count = 0
    with settings.opened() as memory:
        users = chosen_users(memory, user)
        for number, name in enumerate(users, 1):
            with output.progress(f"Embedding user {number:,} of {len(users):,}") as advance:
                count += memory.reindex(name, progress=advance)
    _report(settings, {"embedded": count}, f"Embedded {output.counted(count, 'text')} with {settings.embeddings}.")


def _report(settings: Settings, data: object, sentence: str) -> None:
    if settings.json:
        output.print_json(data)
    else:
        output.say(sentence)
