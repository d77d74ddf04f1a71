"""Prepares messages for any judge: secrets are removed, and what is off the record is left out."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from memgraph.judges.local.labels import TURNS_BEFORE
from memgraph.judges.local.screening import Screened, screen
from memgraph.judges.protocol import Turn
from memgraph.language.dates import local_moment, moment
from memgraph.language.secrets import redact, secrets_in
from memgraph.messages import Said, around, latest_turn
from memgraph.storage.markers import Heard
from memgraph.write.intake import Intake
from memgraph.write.waiting import to_read

_REPLIES = 8  # of one exchange, counted from its end
_ECHOED_CHARS = 2_000


@dataclass
class Exchange:
    """A user message and the replies to it."""

    user: Turn
    guarded: str  # its text without anything that may be a secret
    length: int
    is_local: bool  # its time is on the speaker's own clock
    screened: Screened
    off_record: bool
    marker: Heard
    is_answered: bool  # it was judged before, and only its later replies are due
    replies: list[Turn] = field(default_factory=list)  # those that are due
    reply_count: int = 0

    @property
    def is_urgent(self) -> bool:
        return self.screened.asks_to_remember or self.screened.may_ask_to_forget


def exchanges(
    intake: Intake, timezone: str | None, turns_before: int, *, judge_marks_secrets: bool = False
) -> tuple[list[Turn], list[Exchange]]:
    """Every turn that a judge may see, and the exchanges that are due.

    A judge that can mark secrets is spared only the sure ones, and decides on the rest.
    """
    visible: list[Turn] = []
    due: list[Exchange] = []
    shown = {id(one) for one in around(intake.said, intake.due, turns_before)}
    exchange, is_hidden, covers_next, secrets, previous = None, False, False, set[str](), ""
    for said, text, before in _readable(intake.said):
        if id(said) not in shown:
            continue
        at, is_local = local_moment(said.at or (visible[-1].at if visible else moment(None)), timezone)
        if said.role == "user":
            screened = screen(text, before)
            removed = screened.sure_secrets if judge_marks_secrets else screened.secrets
            secrets, safe = secrets_in(text, removed), redact(text, after=previous, found=removed)
            turn = Turn(role="user", text=safe, message_id=said.id, at=at, speaker=said.speaker, new=False)
            off_record, covers_next = screened.off_record or covers_next or intake.is_private, screened.covers_next
            is_hidden, exchange = off_record or said.id in intake.withheld, None
            if said.id in intake.due:
                exchange = Exchange(
                    user=turn,
                    guarded=safe
                    if removed == screened.secrets
                    else redact(text, after=previous, found=screened.secrets),
                    length=len(said.text),
                    is_local=is_local,
                    screened=screened,
                    off_record=off_record,
                    marker=intake.due[said.id],
                    is_answered=said.id in intake.answered,
                )
                due.append(exchange)
        else:  # it may read a secret back
            safe = redact(text, after=previous, elsewhere=secrets)
            at = exchange.user.at if exchange and not said.at else at
            turn = Turn(role="assistant", text=safe, message_id=said.id, at=at, new=False)
            if exchange and not is_hidden:
                exchange.reply_count += 1
                if exchange.reply_count > (exchange.marker.replies or 0):
                    exchange.replies = [*exchange.replies, turn][-_REPLIES:]
        previous = text[-_ECHOED_CHARS:]
        visible += [] if is_hidden else [turn]
    return visible, due


def fit_to_store(said: Sequence[Said], wanted: Collection[str]) -> list[Turn]:
    """The wanted user messages without their secrets, unless they are off the record."""
    intake = Intake(list(said), dict.fromkeys(wanted, Heard()), set(), set(), is_deferred=False)
    return [exchange.user for exchange in exchanges(intake, None, TURNS_BEFORE)[1] if not exchange.off_record]


def read_latest_turn(said: Sequence[Said]) -> list[Screened]:
    """What the user's latest messages ask of memory. The write that follows reuses the reading."""
    latest = {one.id for one in latest_turn(said)}
    recent = around(said, latest, TURNS_BEFORE)
    return [screen(text, before) for one, text, before in _readable(recent) if one.role == "user" and one.id in latest]


def _readable(said: Sequence[Said]) -> Iterator[tuple[Said, str, list[tuple[str, str]]]]:
    before: list[tuple[str, str]] = []
    for one in said:
        if text := to_read(one):
            yield one, text, before
            before = [*before, (one.role, text)][-TURNS_BEFORE:]
