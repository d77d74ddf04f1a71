"""Turn the new messages into candidates: extract, score, and apply the three questions and the threshold."""

from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import UsageError
from memgraph.judges.protocol import ForgetRequest, Rejection, Statement, Veto
from memgraph.language.clauses import surroundings
from memgraph.language.dates import anchor_age, anchor_dates
from memgraph.language.secrets import PLACEHOLDER, REMOVED, redact_screened
from memgraph.language.terms import content_words, map_text, storable
from memgraph.policy import Policy
from memgraph.records import EPISODE, note_fields
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.write import requests
from memgraph.write.decisions import fail, refuse
from memgraph.write.extraction import read_new_messages
from memgraph.write.forget_requests import withdraw
from memgraph.write.reading import Reading, stands_in, withholds
from memgraph.write.work import Candidate, Relation, Work

# The three questions. A "no" to any of them is a veto.
_NOT_LASTING = "it will not still be true next time"
_NO_EFFECT = "it will not change a later interaction"
_NOT_TRACEABLE = "it cannot be traced to the user's own words"
_VETOES: dict[Veto, str] = {
    "passing": f"a passing state: {_NOT_LASTING}",
    "oneoff": f"a one-off instruction: {_NOT_LASTING}",
    "process": f"working process: {_NOT_LASTING}",
    "hypothetical": f"hypothetical: {_NOT_LASTING}",
    "smalltalk": f"small talk: {_NO_EFFECT}",
    "request": f"a request or question: {_NO_EFFECT}",
    "fetchable": f"data that can be fetched again: {_NO_EFFECT}",
    "quoted": f"quoted text: {_NOT_TRACEABLE}",
    "unsupported": f"no user text supports it: {_NOT_TRACEABLE}",
    "secret": "a secret: passwords, keys and card numbers are never stored",
    "excluded": "the user asked that this not be remembered",
}
_ASKED_IMPORTANCE, _EPISODE_IMPORTANCE = 8, 3


def score_importance(session: Session, state: State) -> Steps[Update]:
    work, policy = Work(), session.policy
    for reading in (yield from read_new_messages(session, state, work)):
        said = reading.exchange
        if said.length > limits.MESSAGE_CHARS:
            limit = f"the message is over the limit of {limits.MESSAGE_CHARS:,} characters: send it in parts"
            refuse(work, reading.source(), "", limit)
            continue
        if reading.error:
            fail(work, reading.source(), "" if said.off_record else said.guarded, reading.error, policy)
        elif said.off_record:
            _veto(work, reading, "", "excluded")
        elif not (reading.findings or said.is_answered):
            _veto(work, reading, said.user.text, None)
        _apply_gate(work, reading, policy)
    if work.progress.private:
        withdraw(work, list(work.candidates), list(work.candidates))
    for request in work.requests:
        if request.covers == "conversation" and not session.thread_id:
            request.conversation = yield from requests.messages_of(session, state)
    return work.update()


def _apply_gate(work: Work, reading: Reading, policy: Policy) -> None:
    said = reading.exchange
    for finding in reading.findings:
        is_the_users = reading.source(finding.quote).role == "user"
        if is_the_users and said.is_answered:
            continue  # that was settled before the reply came
        if isinstance(finding, Rejection):
            _veto(work, reading, finding.quote.text, finding.veto)
        elif isinstance(finding, ForgetRequest):
            _take_request(work, reading, finding, policy)
        elif is_the_users:
            _admit(work, reading, finding, policy)
        elif finding.kind != "agreement":
            _veto(work, reading, finding.text, "unsupported")
        elif promise := requests.without_the_forgotten(finding, reading):
            _admit(work, reading, _as_the_assistants(promise), policy)
        else:
            _veto(work, reading, "", "excluded")
    is_kept_out = reading.requests or said.off_record or withholds(reading.findings, "excluded")
    if policy.keep_episodes and not (is_kept_out or reading.error or said.is_answered):
        work.candidates.append(_episode(reading, work.next_place()))


def _take_request(work: Work, reading: Reading, found: ForgetRequest, policy: Policy) -> None:
    if found.covers != "memories" and requests.is_invented(found, reading):
        return _veto(work, reading, found.quote.text, "unsupported")
    if found.covers == "topic":
        rule = requests.rule_of(found)
        _admit(work, reading, rule if rule.kind in policy.kinds else replace(rule, kind=policy.plain_kind), policy)
        found = replace(found, covers="memories", topic="")
        if not found.targets:
            return None
    work.progress.private |= found.covers == "conversation"
    work.requests.append(requests.request_of(found, reading, work.next_place()))
    return None


def _veto(work: Work, reading: Reading, text: str, veto: Veto | None) -> None:
    reason = _VETOES[veto] if veto else f"nothing in it is worth keeping: {_NO_EFFECT}"
    shown = "" if veto == "excluded" else redact_screened(text)
    refuse(work, reading.source(), shown, _VETOES["secret"] if REMOVED in shown else reason)


def _as_the_assistants(statement: Statement) -> Statement:
    """Its words alone never pin, set a standing instruction, or take over one of the user's keys."""
    return replace(statement, pinned=False, standing=False, asked=False, lasting=False, key=None, value=None)


def _admit(work: Work, reading: Reading, statement: Statement, policy: Policy) -> None:
    source, text = reading.evidence(statement), redact_screened(storable(statement.text))
    if len(text) > limits.MEMORY_CHARS:
        return refuse(work, source, text, f"over the limit of {limits.MEMORY_CHARS:,} characters for one memory")
    if PLACEHOLDER.search(text):
        return refuse(work, source, text, _VETOES["secret"])
    try:
        data = map_text(policy.shape(statement.kind, statement.data), storable)
    except UsageError as error:
        return refuse(work, source, text, str(error))
    importance, reason = min(max(statement.importance, 1), 10), statement.reason or "the judge found it worth keeping"
    if statement.asked:
        importance, reason = (
            max(importance, policy.threshold, _ASKED_IMPORTANCE),
            "the user asked to have it remembered",
        )
    text, event_date = anchor_dates(text, source.at, is_local=reading.exchange.is_local)
    changes = {"text": anchor_age(text, source.at), "data": data, "importance": importance, "reason": reason}
    changes |= {"event_date": statement.event_date or event_date, "lasting": statement.lasting or statement.asked}
    candidate = Candidate(
        **note_fields(statement) | changes,
        source=source,
        held=importance < policy.threshold,
        asked=statement.asked,
        relation=_named_relation(statement, reading),
        place=work.next_place(),
    )
    of_this_message = (other for other in work.candidates[-20:] if other.source.message_id == source.message_id)
    if all(other.claim != candidate.claim for other in of_this_message):
        work.candidates.append(candidate)
    return None


def _named_relation(statement: Statement, reading: Reading) -> Relation:
    """What the judge has already said of the memories that it was shown."""
    shown = [record.id for record in reading.conversation.related]
    return Relation(
        repeats=[name for name in statement.repeats or () if name in shown],
        replaces=[name for name in statement.replaces if name in shown],
        compared=[] if statement.repeats is None else shown,
        said=_words_behind(statement, reading) if statement.replaces or (statement.may_change and shown) else "",
        is_news=statement.repeats is not None and not statement.may_change,
        corrects_slip=statement.corrects_slip,
    )


def _words_behind(statement: Statement, reading: Reading) -> str:
    """The words around its quote, and what they point to: what the judge cites, or took from the exchange before."""
    cited = [quote.text for quote in statement.context if stands_in(quote, reading.conversation.turns)]
    taken = content_words(statement.text) - content_words(statement.quote.text)
    pointed = [turn.text for turn in reading.exchange_before() if taken & content_words(turn.text)]
    own = next(turn.text for turn in reading.conversation.turns if turn.message_id == statement.quote.message_id)
    return " ".join([surroundings(statement.quote.text, own), *cited, *([statement.text] if pointed else [])])


def _episode(reading: Reading, place: int) -> Candidate:
    source, said = reading.source(), reading.exchange.user.text
    text = said[: limits.MEMORY_CHARS]
    reason = "episodes are kept as said" + ("" if text == said else f", up to {len(text):,} characters")
    _, day = anchor_dates(text, source.at)
    return Candidate(
        text=text,
        kind=EPISODE,
        importance=_EPISODE_IMPORTANCE,
        reason=reason,
        event_date=day,
        source=source,
        place=place,
    )
