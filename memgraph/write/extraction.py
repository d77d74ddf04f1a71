"""Has the judge read the due messages, in batches, and ties each finding to the words that it rests on."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import LimitError, ModelError
from memgraph.judges.local import labels
from memgraph.judges.protocol import Conversation, Finding, ForgetRequest, Rejection, Turn
from memgraph.language.secrets import redact, without
from memgraph.records import NEVER_STORE, Record
from memgraph.session import Session, State
from memgraph.steps import Steps
from memgraph.storage import neighbours
from memgraph.storage.neighbours import Probe
from memgraph.storage.view import View
from memgraph.write import decisions, hiding
from memgraph.write.intake import TURNS_BEFORE, take_in
from memgraph.write.plain_requests import with_plain_requests
from memgraph.write.reading import Reading, stands_in
from memgraph.write.requests import asks_for_privacy
from memgraph.write.screening import Exchange, exchanges
from memgraph.write.work import Work

_BATCH_CHARS, _BATCH_MESSAGES = 24_000, 16
_FAILURES_IN_A_ROW = 2  # then the model is down, and the rest of a long history is not sent
_LATEST_RELATED, _MOST_RELATED, _MOST_RULES = 3, 14, 30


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
    timezone = session.timezone or view.timezone
    visible, due = exchanges(intake, timezone, turns_before, judge_marks_secrets=session.setup.is_chat)
    # A request to forget brings the rest along, as it may mean one of them.
    if intake.is_deferred and not any(exchange.screened.may_ask_to_forget for exchange in due):
        due = [exchange for exchange in due if exchange.is_urgent]
    positions = {turn.message_id: position for position, turn in enumerate(visible)}
    readings: list[Reading] = []
    failures: list[ModelError] = []
    is_private = intake.is_private
    for batch in _batches(due, intake.retries):
        for exchange in batch:
            exchange.off_record |= is_private
        with_pleas = not (is_private or session.setup.is_local)
        conversation = Conversation(_turns(visible, positions, batch, turns_before, with_pleas=with_pleas))
        findings: list[Finding] = []
        if conversation.turns and len(failures) < _FAILURES_IN_A_ROW:
            try:
                conversation, findings = yield from _judge(session, conversation, batch, work)
                failures = []
            except ModelError as error:
                failures.append(error)
        if secrets := hiding.marked(findings):
            work.progress.exposed += hiding.exposed(findings, conversation, view)
            conversation, findings, visible = _without(secrets, conversation, findings, visible, batch)
        for exchange in batch:
            reading = Reading(exchange, conversation, session.thread_id)
            reading.error = failures[-1] if failures and _new_turns(exchange, with_plea=with_pleas) else None
            reading.findings = with_plain_requests(session.setup, reading, _of(exchange, findings, conversation))
            is_private = is_private or asks_for_privacy(reading)
            work.progress.judged[exchange.user.message_id] = reading.marker(is_private=is_private)
            readings.append(reading)
    return readings


def _without(
    secrets: Sequence[str],
    conversation: Conversation,
    findings: Sequence[Finding],
    visible: Sequence[Turn],
    batch: Sequence[Exchange],
) -> tuple[Conversation, list[Finding], list[Turn]]:
    """All that later steps read, without the words that the judge has marked."""
    for exchange in batch:
        exchange.guarded = without(exchange.guarded, secrets)
        exchange.user, *exchange.replies = hiding.from_turns([exchange.user, *exchange.replies], secrets)
    return (
        replace(conversation, turns=hiding.from_turns(conversation.turns, secrets)),
        [hiding.from_finding(finding, secrets) for finding in findings],
        hiding.from_turns(visible, secrets),
    )


def _new_turns(exchange: Exchange, *, with_plea: bool) -> list[Turn]:
    """What the judge is to read of it. Of a message that is off the record, that is at most the words that say so."""
    if exchange.length > limits.MESSAGE_CHARS:
        return []
    if exchange.off_record:
        plea = exchange.screened.wider_plea
        return [replace(exchange.user, text=redact(plea))] if plea and with_plea else []
    # A request to forget is read again with its reply, which may repeat what it names.
    is_read = not exchange.is_answered or exchange.marker.request
    return [exchange.user, *exchange.replies] if is_read else exchange.replies


def _batches(due: Sequence[Exchange], retries: Collection[str]) -> Iterator[list[Exchange]]:
    """A turn is one batch and a long history several. Retries go apart, so that they cannot fail a new turn."""
    for _, group in groupby(due, lambda exchange: exchange.user.message_id in retries):
        batch: list[Exchange] = []
        for exchange in group:
            size = sum(len(turn.text) for queued in (*batch, exchange) for turn in (queued.user, *queued.replies))
            if batch and (size > _BATCH_CHARS or len(batch) == _BATCH_MESSAGES):
                yield batch
                batch = []
            batch.append(exchange)
        yield batch


def _turns(
    visible: Sequence[Turn], positions: dict[str, int], batch: Sequence[Exchange], before: int, *, with_pleas: bool
) -> list[Turn]:
    """The batch's new turns, each after those that came before it."""
    shown: dict[str, Turn] = {}
    for turn in (turn for exchange in batch for turn in _new_turns(exchange, with_plea=with_pleas)):
        position = positions.get(turn.message_id, 0)
        for earlier in visible[max(position - before, 0) : position]:
            shown.setdefault(earlier.message_id, earlier)
        shown[turn.message_id] = replace(turn, new=True)
    return list(shown.values())


def _judge(
    session: Session, conversation: Conversation, batch: Sequence[Exchange], work: Work
) -> Steps[tuple[Conversation, list[Finding]]]:
    setup = session.setup
    if setup.is_local:  # it compares with other memories later, one at a time
        rules = _rules((yield from session.repository.view()), conversation)
        conversation = Conversation(conversation.turns, [rule for rule in rules if rule.reason == NEVER_STORE])
    else:
        conversation = Conversation(conversation.turns, (yield from _related(session, conversation, batch)))
    return conversation, (yield from setup.judge.extract(conversation, work.progress.usage))


def _related(session: Session, conversation: Conversation, batch: Sequence[Exchange]) -> Steps[list[Record]]:
    """What the turns in view left, what was said last, what is nearest to the new messages, and the user's rules."""
    view = yield from session.repository.view()
    found = [version for turn in conversation.turns for version in neighbours.from_message(view, turn.message_id)][-4:]
    found += neighbours.latest(view, _LATEST_RELATED)
    texts = [e.guarded for e in batch if _new_turns(e, with_plea=False)] if view.records_exist else []
    embeddings = yield from session.embed(texts)
    probes = (Probe(text, embeddings.get(text)) for text in texts)
    ranked = [neighbours.in_view(view, view.calibration, probe, neighbours.RELATED) for probe in probes]
    found += [near[place] for place in range(_MOST_RELATED) for near in ranked if place < len(near)]
    records = {v.record.id: v.record for v in found if v.record.status != "superseded" and v.record.kind != "episode"}
    chosen = list(records.values())[: _MOST_RELATED + 2 * (len(texts) - 1)]
    shown = {record.id: record for record in (*chosen, *_rules(view, conversation))}
    return sorted(shown.values(), key=lambda record: (record.said_at, record.text))


def _rules(view: View, conversation: Conversation) -> list[Record]:
    return [version.record for version in neighbours.rules(view, _MOST_RULES, conversation.turns[-1].at.timestamp())]


def _of(exchange: Exchange, findings: Sequence[Finding], conversation: Conversation) -> list[Finding]:
    """This exchange's findings. One whose quote is not there is refused, whichever judge gave it."""
    new = [turn for turn in conversation.turns if turn.new]
    own = [turn for turn in new if turn.message_id in {t.message_id for t in (exchange.user, *exchange.replies)}]
    found: list[Finding] = []
    for finding in findings:
        quote = finding.quote
        turn = next((turn for turn in new if turn.message_id == quote.message_id), new[0])
        if turn in own:
            # Only the user can ask to forget.
            is_sound = stands_in(quote, own) and (turn.role == "user" or not isinstance(finding, ForgetRequest))
            found.append(finding if is_sound or isinstance(finding, Rejection) else Rejection(quote, "unsupported"))
    return [finding for finding in found if isinstance(finding, ForgetRequest) or not exchange.off_record]
