"""`memgraph write`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated

import typer
from langchain_core.messages import BaseMessage

from memgraph import Decision, Memory, ModelError, WriteResult
from memgraph.cli import output
from memgraph.cli.chatlog import Conversation, read_log
from memgraph.cli.jsonfile import STDIN, JsonFile
from memgraph.cli.reading import mention_expired
from memgraph.cli.settings import Settings, User, command
from memgraph.cli.times import DateOrder, read_time

Order = Annotated[
    DateOrder | None, typer.Option("--date-order", case_sensitive=False, help="How to read a date such as 01/02/2024.")
]
_TURNS_A_STEP = 40


@command("json", "model", "embeddings", "threshold", "episodes", "ttl_days", "max_memories")
def write(
    settings: Settings,
    user: User,
    file: Annotated[str, typer.Argument(metavar="FILE", help="JSON or JSON Lines; - is standard input.")] = STDIN,
    thread: Annotated[str | None, typer.Option(help="The conversation's name, kept as each memory's source.")] = None,
    at: Annotated[str | None, typer.Option(help="When a log with no times was said. Default: now.")] = None,
    date_order: Order = None,
    ignore_ids: Annotated[bool, typer.Option("--ignore-ids", help="For logs that reuse message ids.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Decide, but store nothing.")] = False,
) -> None:
    """Judge a chat log, keep what matters, and print each decision.

    The log holds OpenAI-style or LangChain messages. A message counts once, however often it is written.
    """
    said = read_time(at, date_order) if at else None
    log = read_log(JsonFile(file), thread_id=thread, order=date_order, ignore_ids=ignore_ids)
    with settings.opened(create=True, dry_run=dry_run) as memory:
        decisions = write_log(memory, user, log, at=said, dry_run=dry_run)
        if settings.json:
            output.print_json(WriteResult(decisions))
        else:
            output.decisions_table(decisions)
        actions = Counter(decision.action for decision in decisions)
        summary = ", ".join(f"{count:,} {action}" for action, count in actions.most_common()) or "Nothing new"
        output.remark(f"{summary}." + (" Dry run: nothing was stored." if dry_run else ""))
        require_success(decisions)
        _mention_skipped(log, decisions)
        mention_expired(memory, user)


def write_log(
    memory: Memory, user: str, log: Sequence[Conversation], *, at: datetime | None = None, dry_run: bool = False
) -> list[Decision]:
    # A dry run stores nothing for a later step to build on, so it takes a conversation whole.
    steps = [
        (conversation.thread_id, messages)
        for conversation in log
        for messages in ([conversation.messages] if dry_run else _stretches(conversation.messages))
    ]
    total, at = len(_spoken(log)), at or datetime.now(UTC)
    decisions: list[Decision] = []
    done: set[str | None] = set()
    with output.progress("Judging messages") as advance:
        for thread_id, messages in steps:
            advance(len(done), total)
            made = memory.write(user, messages, at=at, thread_id=thread_id, dry_run=dry_run).decisions
            decisions += made
            done.update(message.id for message in messages if message.type == "human" and message.content)
            if any(decision.action == "failed" for decision in made):
                break  # what follows may correct or forget what failed
    return decisions


def require_success(decisions: Sequence[Decision]) -> None:
    if failed := next((decision for decision in decisions if decision.action == "failed"), None):
        offline = " To work with no embedder, pass --embeddings none." if "embedder" in failed.reason else ""
        raise ModelError(
            f"{failed.reason.rstrip('.')}. Run it again to go on from there; nothing counts twice.{offline}"
        )


def _stretches(messages: list[BaseMessage]) -> Iterator[list[BaseMessage]]:
    """Each begins with the last turn of the one before: already heard, it is the context of the next."""
    turns = [i for i, message in enumerate(messages) if message.type == "human"]
    for first in range(0, len(turns), _TURNS_A_STEP):
        yield messages[turns[first - 1] if first else 0 : turns[first : first + _TURNS_A_STEP][-1] + 1]


def _spoken(log: Sequence[Conversation]) -> set[str | None]:
    return {message.id for each in log for message in each.messages if message.type == "human" and message.content}


def _mention_skipped(log: Sequence[Conversation], decisions: Sequence[Decision]) -> None:
    if skipped := _spoken(log) - {decision.source.message_id for decision in decisions if decision.source}:
        output.remark(
            f"Skipped {output.counted(len(skipped), 'message')} already heard. "
            "If this is another conversation, pass --thread NAME, and --ignore-ids if it reuses ids."
        )
