"""Judges how a statement, or a request to forget, stands to each memory near it."""

from datetime import datetime
from typing import NamedTuple

from memgraph import limits
from memgraph.judges.local import witness
from memgraph.judges.local.labels import RELATIONS, TARGETS
from memgraph.judges.local.model import Floats, Part, model, softmax
from memgraph.judges.protocol import ForgetRequest, Question, Statement, Verdict
from memgraph.language.contrast import contrasts
from memgraph.language.known import names_of_key
from memgraph.language.terms import details, fingerprint
from memgraph.records import Note, Record

# The worse the mistake, the more certainty a step needs.
LINK, MERGE, RETIRE = 0.4, 0.8, 0.94
RETIRE_PINNED = 0.97
RETIRE_SAME_KEY = 0.1  # the two have already been read as values of one attribute
DELETE, _SHARED_WORD, _CLOSENESS, _USUAL_COSINE = 1.5, 1.5, 12.0, 0.3  # in log-odds, but for the cosine
_PAIR_TOKENS = 64


class _Aim(NamedTuple):
    """Log-odds that a request means a memory."""

    reading: float
    closeness: float
    total: float


_BEHIND = _Aim(2.0, 1.5, 1.0)  # how far a target may fall short of the best


def relate(question: Question) -> Verdict:
    subject = question.subject
    if isinstance(subject, ForgetRequest):
        return Verdict(same=_targets(subject, question))
    same, corrects, may_correct = [], [], []
    for position, record in enumerate(question.neighbours):
        repeats, outdates = odds_of(subject, question.at, record)
        is_keyed_alike, seems_same = shares_key(subject, record), repeats >= MERGE
        if shares_value(subject, record) or (seems_same and not contrasts(subject.quote.text, as_said(record))):
            same.append(position)
        elif outdates >= (RETIRE_SAME_KEY if is_keyed_alike else RETIRE_PINNED if record.pinned else RETIRE):
            corrects.append(position)
        elif outdates >= LINK or is_keyed_alike or seems_same:
            may_correct.append(position)
    return Verdict(same, corrects, may_correct)


def odds_of(statement: Statement, at: datetime, record: Record) -> tuple[float, float]:
    """That the statement says the same as the record, and that it outdates it."""
    odds = dict(zip(RELATIONS, _relation(statement, at, record).tolist(), strict=True))
    return odds["same"], odds["update"] + odds["ended"]


def is_aimed_at(request: str, record: Record) -> bool:
    return _aim(request, as_said(record)).total >= DELETE


def shares_key(note: Note, record: Record) -> bool:
    return bool(note.key and record.key and record.key.casefold() in names_of_key(note.key))


def shares_value(note: Note, record: Record) -> bool:
    return shares_key(note, record) and fingerprint(note.value or "") == fingerprint(record.value or "")


def _logits(older: str, newer: str, role: str) -> Floats:
    first, second = (model.tokens(text[:600]).ids[:_PAIR_TOKENS] for text in (older, newer))
    return model.judge([Part(first, 0, "older"), Part(second, 1, role)]).pair


def as_said(record: Record) -> str:
    """Without the dates that were spelled out in it, which the model has not been trained on."""
    source = record.sources[0]
    return source.quote if source.quote and not source.context and not record.distilled else record.text


def _relation(statement: Statement, at: datetime, record: Record) -> Floats:
    known, said = as_said(record), statement.text if statement.context else statement.quote.text
    # Two facts that borrow the same words would look like one.
    lent = {quote.text for quote in statement.context} & {source.quote for source in record.sources[0].context}
    is_source = any(quote.message_id == record.sources[0].message_id for quote in statement.context)
    texts = [record.sources[0].quote or known, statement.quote.text] if lent or is_source else [known, said]
    older, newer = texts if record.said_at <= at else reversed(texts)
    return softmax(_logits(older, newer, "newer")[: len(RELATIONS)])


def _targets(request: ForgetRequest, question: Question) -> list[int]:
    """The pair's reading, the vectors and the words go wrong in different places, so a target must suit them all."""
    aims = [_aim(request.topic, as_said(record)) for record in question.neighbours]
    likely = [position for position, aim in enumerate(aims) if aim.total >= DELETE]
    if not likely or len(likely) > limits.FORGOTTEN_AT_ONCE:
        return likely  # too many are refused as a whole
    best = _Aim(*(max(aims[position][part] for position in likely) for part in range(3)))
    return [
        position
        for position in likely
        if all(top - own <= behind for top, own, behind in zip(best, aims[position], _BEHIND, strict=True))
    ]


def _aim(request: str, memory: str) -> _Aim:
    logits = dict(zip(TARGETS, _logits(memory, request, "request")[len(RELATIONS) :].tolist(), strict=True))
    reading = logits["target"] - logits["spared"]
    closeness = _CLOSENESS * (witness.closeness(request, memory) - _USUAL_COSINE)
    return _Aim(reading, closeness, reading + closeness + _SHARED_WORD * bool(details(request) & details(memory)))
