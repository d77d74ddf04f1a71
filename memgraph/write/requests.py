"""Turns what a user asks not to have kept into a request to delete, or a rule."""

from collections.abc import Sequence

from memgraph.judges.local.screening import find_secrets
from memgraph.judges.protocol import ForgetRequest, Quote, Statement
from memgraph.language.clauses import surroundings
from memgraph.language.dates import moment
from memgraph.language.known import language_of
from memgraph.language.secrets import redact
from memgraph.language.terms import clipped, content_words, storable
from memgraph.messages import Said, convert, latest_turn, speech
from memgraph.records import Source, digest
from memgraph.session import Session, State, Update
from memgraph.write import proof
from memgraph.write.proof import Proof
from memgraph.write.reading import Reading
from memgraph.write.waiting import JUDGED_CHARS
from memgraph.write.work import Request, Work

_TURN_CHARS = 600
_RULE_IMPORTANCE = 10  # so that it leads the rules that a judge is shown


def request_of(found: ForgetRequest, reading: Reading, place: int = 0) -> Request:
    shown = [record.id for record in reading.conversation.related]
    exchange = reading.exchange
    return Request(
        source=reading.source(found.quote),
        topic=redact(storable(found.topic)),
        targets=[name for name in found.targets or () if name in shown],
        compared=[] if found.targets is None else shown,
        refers_to=list(found.refers_to),
        covers=found.covers,
        said="" if exchange.off_record else surroundings(found.quote.text, exchange.user.text),
        before=[Quote(turn.message_id, clipped(turn.text, _TURN_CHARS)) for turn in reading.exchange_before()],
        place=place,
    )


def from_tool(session: Session, said: Sequence[Said], memory_id: str) -> Update:
    """The agent's model names a memory to delete. The user's latest turn is the evidence."""
    turn = latest_turn(said)
    before = [one for one in said[: said.index(turn[0])] if one.text][-2:] if turn else []
    words = _guarded(" ".join(one.text for one in turn))
    request = Request(
        # Not under the message's own id, which has been heard.
        source=Source(digest("forget_memory", memory_id, moment(None)), moment(None), session.thread_id, words),
        targets=[memory_id],
        before=[Quote(one.id, _guarded(one.text)) for one in before],
        by_tool=True,
        memories=[memory_id],
        count=1,
    )
    return Work(requests=[request]).update()


def _guarded(text: str) -> str:
    text = clipped(text, _TURN_CHARS)
    return redact(text, found=find_secrets(text, []))


def users_messages(state: State) -> list[tuple[str, str]]:
    said = speech(convert(state.get("messages") or []), None)
    return [(one.id, redact(clipped(one.text, JUDGED_CHARS))) for one in said if one.role == "user"]


def is_invented(found: ForgetRequest, reading: Reading) -> bool:
    return proof.of_asking(request_of(found, reading)) is Proof.MISSING


def asks_for_privacy(reading: Reading) -> bool:
    return any(found.covers == "conversation" and not is_invented(found, reading) for found in reading.requests)


def rule_of(found: ForgetRequest) -> Statement:
    """In fixed words, since the user's own may hold an example of what is not to be stored."""
    wording = language_of(found.quote.text).wording
    return Statement(
        text=wording.never_store.format(found.topic) if found.topic else found.quote.text,
        quote=found.quote,
        kind="preference",
        importance=_RULE_IMPORTANCE,
        reason="the user asked that this subject never be stored",
        pinned=True,
        standing=True,
        lasting=True,
        repeats=[],
        may_change=False,
    )


def may_repeat_the_forgotten(promise: Statement, reading: Reading) -> bool:
    """Beside a request to forget, the assistant's words are kept only if they answer the rest of the message."""
    words = content_words(f"{promise.text} {promise.quote.text}")
    forgotten = content_words(" ".join(request.topic for request in reading.requests))
    return bool(reading.requests) and (bool(words & forgotten) or not words & reading.other_business())
