"""Has the judge read the due messages, in batches, and ties each finding to the words that it rests on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import LimitError, ModelError
from memgraph.judges.local import labels, screening
from memgraph.judges.local.judge import LocalJudge
from memgraph.judges.protocol import Conversation, Finding, ForgetRequest, Quote, Rejection, Statement, Turn
from memgraph.language.terms import locate
from memgraph.records import Record, Source
from memgraph.session import Session, State
from memgraph.steps import Steps
from memgraph.storage import neighbours
from memgraph.storage.neighbours import Probe
from memgraph.write import decisions
from memgraph.write.intake import TURNS_BEFORE, take_in
from memgraph.write.screening import Exchange, exchanges
from memgraph.write.work import Work

_BATCH_CHARS, _BATCH_MESSAGES = 12_000, 16
_FAILURES_IN_A_ROW = 2  # then the model is down, and the rest of a long history is not sent
_LATEST_RELATED, _MOST_RELATED = 3, 14


@dataclass
class Reading:
    """What the judge made of one exchange."""

    exchange: Exchange
    conversation: Conversation
    thread_id: str | None
    findings: list[Finding] = field(default_factory=list)
    error: ModelError | None = None

    def source(self, quote: Quote | None = None) -> Source:
        """Of these words, or else of the user's message."""
        turns = (turn for turn in self.conversation.turns if quote and turn.message_id == quote.message_id)
        turn = next(turns, self.exchange.user)
        words = quote.text[: limits.MEMORY_CHARS] if quote else ""
        return Source(turn.message_id, turn.at, self.thread_id, words, turn.speaker, turn.role)

    def evidence(self, statement: Statement) -> Source:
        """The statement's source, with the other messages and memories that it rests on."""
        source = self.source(statement.quote)
        context = [self.source(quote) for quote in statement.context if _stands_in(quote, self.conversation.turns)]
        context += [_lent_by(record) for record in self.conversation.related if record.id in statement.uses]
        if source.role != "user":
            answered = [other for other in context if other.message_id == self.exchange.user.message_id]
            context = [*(answered or [self.source()]), *(other for other in context if other not in answered)]
        return replace(source, speaker=source.speaker or statement.speaker, context=tuple(dict.fromkeys(context)))


def read_new_messages(session: Session, state: State, work: Work) -> Steps[list[Reading]]:
    view = yield from session.repository.view()
    work.progress.epoch = view.epoch
    try:
        intake = yield from take_in(session, state, work.progress)
    except LimitError as error:
        if not session.in_graph:
            raise
        decisions.refuse(work, None, "", str(error))
        return []
    turns_before = labels.TURNS_BEFORE if session.setup.is_local else TURNS_BEFORE
    visible, due = exchanges(intake, session.timezone or view.timezone, turns_before)
    # A request to forget brings the rest along, as it may mean one of them.
    if intake.is_deferred and not any(exchange.screened.may_ask_to_forget for exchange in due):
        due = [exchange for exchange in due if exchange.is_urgent]
    positions = {turn.message_id: position for position, turn in enumerate(visible)}
    readings: list[Reading] = []
    failures: list[ModelError] = []
    for batch in _batches(due, intake.retries):
        conversation = Conversation(_turns(visible, positions, batch, turns_before))
        findings: list[Finding] = []
        if conversation.turns and len(failures) < _FAILURES_IN_A_ROW:
            try:
                conversation, findings = yield from _judge(session, conversation, batch, work)
                failures = []
            except ModelError as error:
                failures.append(error)
        for exchange in batch:
            failure = failures[-1] if failures and _is_shown(exchange) else None
            found = (
                _without_judge(exchange) if failure or exchange.off_record else _of(exchange, findings, conversation)
            )
            readings.append(Reading(exchange, conversation, session.thread_id, found, failure))
            marker = intake.due[exchange.user.message_id]
            work.progress.judged[exchange.user.message_id] = replace(marker, withheld=exchange.off_record)
    return readings


def _is_shown(exchange: Exchange) -> bool:
    return not exchange.off_record and exchange.length <= limits.MESSAGE_CHARS


def _batches(due: Sequence[Exchange], retries: Collection[str]) -> Iterator[list[Exchange]]:
    """A turn is one batch and a long history several. Retries go apart, so that they cannot fail a new turn."""
    for _, group in groupby(due, lambda exchange: exchange.user.message_id in retries):
        batch: list[Exchange] = []
        for exchange in group:
            size = sum(len(queued.user.text) for queued in (*batch, exchange))
            if batch and (size > _BATCH_CHARS or len(batch) == _BATCH_MESSAGES):
                yield batch
                batch = []
            batch.append(exchange)
        yield batch


def _turns(visible: Sequence[Turn], positions: dict[str, int], batch: Sequence[Exchange], before: int) -> list[Turn]:
    new = {positions[turn.message_id] for e in batch if _is_shown(e) for turn in (e.user, *e.replies)}
    shown = {earlier for position in new for earlier in range(max(position - before, 0), position + 1)}
    return [replace(visible[position], new=position in new) for position in sorted(shown)]


def _judge(
    session: Session, conversation: Conversation, batch: Sequence[Exchange], work: Work
) -> Steps[tuple[Conversation, list[Finding]]]:
    setup = session.setup
    if setup.spares_calls and screening.is_plain(conversation) and not (yield from _touches_a_memory(session, batch)):
        return conversation, LocalJudge().extract(conversation)
    if not setup.is_local:
        conversation = Conversation(conversation.turns, (yield from _related(session, conversation, batch)))
    return conversation, (yield from setup.judge.extract(conversation, work.progress.usage))


def _touches_a_memory(session: Session, batch: Sequence[Exchange]) -> Steps[bool]:
    """A message on the subject of a memory may change it, in words that only the chat model would catch."""
    view = yield from session.repository.view()
    texts = [exchange.user.text for exchange in batch if _is_shown(exchange)] if view.records_exist else []
    embeddings = yield from session.embed(texts, park=True)
    reach = neighbours.ON_ITS_SUBJECT if embeddings else neighbours.CLOSE
    return any(neighbours.in_view(view, view.calibration, Probe(text, embeddings.get(text)), reach) for text in texts)


def _related(session: Session, conversation: Conversation, batch: Sequence[Exchange]) -> Steps[list[Record]]:
    """What the turns in view left, what was said last, and what is nearest to the new messages."""
    view = yield from session.repository.view()
    found = [version for turn in conversation.turns for version in neighbours.from_message(view, turn.message_id)][-4:]
    found += neighbours.latest(view, _LATEST_RELATED)
    texts = [exchange.user.text for exchange in batch if _is_shown(exchange)] if view.records_exist else []
    embeddings = yield from session.embed(texts)
    probes = (Probe(text, embeddings.get(text)) for text in texts)
    ranked = [neighbours.in_view(view, view.calibration, probe, neighbours.RELATED) for probe in probes]
    found += [near[place] for place in range(_MOST_RELATED) for near in ranked if place < len(near)]
    records = {v.record.id: v.record for v in found if v.record.status != "superseded" and v.record.kind != "episode"}
    chosen = list(records.values())[: _MOST_RELATED + 2 * (len(texts) - 1)]
    return sorted(chosen, key=lambda record: (record.said_at, record.text))


def _of(exchange: Exchange, findings: Sequence[Finding], conversation: Conversation) -> list[Finding]:
    """This exchange's findings. One whose quote is not there is refused, whichever judge gave it."""
    own = [exchange.user, *exchange.replies]
    is_first = exchange.user.message_id == next((turn.message_id for turn in conversation.turns if turn.new), None)
    new = {turn.message_id for turn in conversation.turns if turn.new}
    found: list[Finding] = []
    for finding in findings:
        quote = finding.quote
        if any(turn.message_id == quote.message_id for turn in own) or (is_first and quote.message_id not in new):
            # Only the user can ask to forget.
            is_sound = _stands_in(quote, own[:1] if isinstance(finding, ForgetRequest) else own)
            found.append(finding if is_sound or isinstance(finding, Rejection) else Rejection(quote, "unsupported"))
    return found


def _without_judge(exchange: Exchange) -> list[Finding]:
    """What the user asked for in so many words does not wait for a judge that is down, or that may not look."""
    if not exchange.is_urgent:
        return []
    found = LocalJudge().extract(Conversation([replace(exchange.user, new=True)]))
    if exchange.off_record:
        return [finding for finding in found if isinstance(finding, ForgetRequest)]
    return [finding for finding in found if isinstance(finding, Statement) and finding.asked]


def _stands_in(quote: Quote, turns: Sequence[Turn]) -> bool:
    named = (turn.text for turn in turns if turn.message_id == quote.message_id)
    return bool(quote.text.strip()) and any(quote.text in text or locate(quote.text, text) for text in named)


def _lent_by(record: Record) -> Source:
    source = record.sources[0]
    return replace(source, quote=source.quote or record.text, context=())
