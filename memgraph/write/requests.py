"""Turns what a user asks not to have kept into a request to delete, or a rule."""

from collections.abc import Sequence

from msgspec.structs import replace

from memgraph.judges.local.screening import screen
from memgraph.judges.protocol import ForgetRequest, Quote, Statement
from memgraph.language.clauses import surroundings
from memgraph.language.dates import moment
from memgraph.language.known import language_of
from memgraph.language.secrets import redact
from memgraph.language.terms import clipped, content_words, digits, names, storable
from memgraph.messages import Said, convert, latest_turn, speech
from memgraph.records import NEVER_STORE, Source, digest
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.storage import markers
from memgraph.write import proof
from memgraph.write.proof import Proof
from memgraph.write.reading import Reading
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
    if any(one.role == "user" and not _guarded(one.text) for one in before):
        before = []
    request = Request(
        # Not under the message's own id, which has been heard.
        source=Source(digest("forget_memory", memory_id, moment(None)), moment(None), session.thread_id, words),
        targets=[memory_id],
        before=[Quote(one.id, _guarded(one.text)) for one in before],
        by_tool=True,
    )
    return Work(requests=[request]).update()


def _guarded(text: str) -> str:
    """As a judge may see it: without its secrets, and not at all if it is off the record."""
    text = clipped(text, _TURN_CHARS)
    screened = screen(text, [])
    return "" if screened.off_record else redact(text, found=screened.secrets)


def messages_of(session: Session, state: State) -> Steps[list[str]]:
    """The ids of a conversation's user messages. One that was resent had another id, and is known by its time."""
    said = [one for one in speech(convert(state.get("messages") or []), None) if one.role == "user"]
    heard = yield from markers.heard(session.repository, [one.chain for one in said])
    first_sent = [(heard[one.chain].at, one.text) for one in said if one.chain in heard]
    sources = (mention.source for mention in (yield from session.repository.view()).mentions().values())
    resent = [s.heard_with for s in sources if any(s.at == at and s.quote in text for at, text in first_sent)]
    return [*(one.id for one in said), *resent]


def is_invented(found: ForgetRequest, reading: Reading) -> bool:
    if found.covers == "conversation":
        return not proof.may_be_about_the_conversation(found.quote.text, reading.conversation.related)
    return proof.of_asking(request_of(found, reading)) is Proof.MISSING


def asks_for_privacy(reading: Reading) -> bool:
    return any(found.covers == "conversation" and not is_invented(found, reading) for found in reading.requests)


def rule_of(found: ForgetRequest) -> Statement:
    """In fixed words, since the user's own may hold an example of what is not to be stored."""
    wording = language_of(found.quote.text).wording
    return Statement(
        text=wording.never_store.format(found.topic),
        quote=Quote(found.quote.message_id, ""),
        kind="preference",
        importance=_RULE_IMPORTANCE,
        reason=NEVER_STORE,
        pinned=True,
        standing=True,
        lasting=True,
        repeats=[],
        may_change=False,
    )


def without_the_forgotten(promise: Statement, reading: Reading) -> Statement | None:
    """Beside a request to forget, the assistant's words are kept only as far as they answer the rest of the message."""
    if not (reading.requests or reading.exchange.marker.request):
        return promise
    words, asked = content_words(promise.text), reading.exchange.user.text
    forgotten = content_words(" ".join(request.topic for request in reading.requests))
    if words & forgotten or not words & reading.other_business():
        return None
    # What was deleted before the reply came can no longer be compared, so an excerpt may bring no name or number.
    particulars = digits(promise.text) | content_words(" ".join(names(promise.text)))
    is_excerpt = promise.quote.text in promise.text
    if reading.exchange.is_answered and is_excerpt and particulars - content_words(asked):
        return None
    quote = promise.quote if is_excerpt else Quote(promise.quote.message_id, "")
    return replace(promise, quote=quote, context=(), own_words="")
