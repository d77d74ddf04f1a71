"""`memgraph write`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any

import typer
from langchain_core.messages import BaseMessage

from memgraph import Decision, Memory, ModelError, WriteResult
from memgraph.cli import output
from memgraph.cli.jsonfile import STDIN
from memgraph.cli.logfile import Log, open_log
from memgraph.cli.reading import mention_expired
from memgraph.cli.settings import Settings, User, command
from memgraph.cli.times import DateOrder, read_time

Order = Annotated[
    DateOrder | None, typer.Option("--date-order", case_sensitive=False, help="How to read a date such as 01/02/2024.")
]
_TURNS_A_STEP, _TURNS_OF_CONTEXT = 40, 3
_FAILURES_IN_A_ROW, _REJECTIONS_SHOWN = 3, 5_000


@command("json", "model", "embeddings", "threshold", "episodes", "ttl_days", "max_memories")
def write(
    settings: Settings,
    user: User,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="JSON, JSON Lines or a zip; - is standard input.")
    ] = STDIN,
    thread: Annotated[str | None, typer.Option(help="The conversation's name, kept as each memory's source.")] = None,
    at: Annotated[str | None, typer.Option(help="When a log with no times was said. Default: now.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The user's IANA zone, for words like tomorrow.")] = None,
    date_order: Order = None,
    ignore_ids: Annotated[bool, typer.Option("--ignore-ids", help="For logs that reuse message ids.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Decide, but store nothing.")] = False,
) -> None:
    """Judge a chat log, keep what matters, and print each decision.

    It reads ChatGPT's and Claude's exports, ShareGPT, and OpenAI, LangChain, Gemini or Bedrock messages.
    A message counts once, however often it is written.
    """
    said = read_time(at, date_order) if at else None
    log = open_log(file, thread, date_order, ignore_ids)
    with settings.opened(create=True, dry_run=dry_run) as memory:
        decisions = write_log(memory, user, log, at=said, dry_run=dry_run, timezone=timezone)
        if settings.json:
            output.print_json(WriteResult(decisions.shown, decisions.calls, decisions.tokens))
        else:
            output.decisions_table(decisions.shown)
        summary = ", ".join(f"{count:,} {action}" for action, count in decisions.actions.most_common())
        output.remark(f"{summary or 'Nothing new'}." + (" Dry run: nothing was stored." if dry_run else ""))
        if log.skipped:
            output.remark(f"Skipped {output.counted(log.skipped, 'item')} with no speech.")
        require_success(decisions.shown)
        if decisions.already_heard:
            output.remark(
                f"Skipped {output.counted(decisions.already_heard, 'message')} already heard. "
                "If this is another conversation, pass --thread NAME, and --ignore-ids if it reuses ids."
            )
        mention_expired(memory, user)


@dataclass
class Tally:
    shown: list[Decision] = field(default_factory=list)  # of a huge log, not every rejection
    actions: Counter[str] = field(default_factory=Counter)
    already_heard: int = 0
    calls: int = 0
    tokens: int = 0

    def add(self, result: WriteResult, spoken: set[str | None]) -> None:
        made = result.decisions
        self.actions.update(decision.action for decision in made)
        self.shown += [d for d in made if d.action != "rejected" or self.actions["rejected"] <= _REJECTIONS_SHOWN]
        self.already_heard += len(spoken - {decision.source.message_id for decision in made if decision.source})
        self.calls, self.tokens = self.calls + result.calls, self.tokens + result.tokens


def write_log(
    memory: Memory,
    user: str,
    log: Log,
    *,
    at: datetime | None = None,
    dry_run: bool = False,
    timezone: str | None = None,
) -> Tally:
    """A step that fails does not stop the rest, unless the judge seems to be down."""
    tally, done, failures, at = Tally(), 0, 0, at or datetime.now(UTC)
    with output.progress("Judging messages") as advance:
        for conversation in log.conversations():
            # A dry run stores nothing for a later step to build on, so it takes a conversation whole.
            for messages, spoken in _stretches(conversation.messages, len(conversation.messages) if dry_run else None):
                advance(done, log.spoken)
                options: dict[str, Any] = {"at": at, "thread_id": conversation.thread_id, "timezone": timezone}
                result = memory.write(user, messages, dry_run=dry_run, **options)
                tally.add(result, spoken)
                done += len(spoken)
                failed = sum(decision.action == "failed" for decision in result.decisions)
                failures = failures + 1 if failed else 0
                if failures == _FAILURES_IN_A_ROW or failed >= _TURNS_A_STEP:
                    return tally
    return tally


def require_success(decisions: Sequence[Decision]) -> None:
    if failed := next((decision for decision in decisions if decision.action == "failed"), None):
        raise ModelError(f"{failed.reason.rstrip('.')}. Run it again for what failed; nothing counts twice.")


def _stretches(messages: list[BaseMessage], size: int | None) -> Iterator[tuple[list[BaseMessage], set[str | None]]]:
    """Each with the ids of its user messages. It begins with the last turns of the one before, as its context."""
    turns, size = [i for i, message in enumerate(messages) if message.type == "human"], size or _TURNS_A_STEP
    for first in range(0, len(turns), size):
        start = turns[max(first - _TURNS_OF_CONTEXT, 0)] if first else 0
        end = turns[first + size] if first + size < len(turns) else len(messages)
        yield messages[start:end], {messages[i].id for i in turns[first : first + size]}
