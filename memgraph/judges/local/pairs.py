"""Judges how a statement, or a request to forget, stands to each memory near it."""

from collections.abc import Sequence
from datetime import datetime
from statistics import fmean
from typing import NamedTuple

from memgraph import limits
from memgraph.judges.local import witness
from memgraph.judges.local.labels import RELATIONS, TARGETS
from memgraph.judges.local.model import Floats, Part, model, softmax
from memgraph.judges.protocol import ForgetRequest, Question, Statement, Verdict
from memgraph.language.contrast import adds_a_number, contrasts, differ_in_one_place, name_different_things
from memgraph.language.known import is_built_in, names_of_key
from memgraph.language.terms import content_words, fingerprint, numbers
from memgraph.records import EPISODE, Note, Record

# The worse the mistake, the more certainty a step needs.
LINK, MERGE, RETIRE = 0.4, 0.93, 0.93
RETIRE_PINNED, RETIRE_UNANNOUNCED, _TELLS_OF_CHANGE = 0.97, 0.99, 0.5
LINK_UNANNOUNCED_END = 0.9
RETIRE_SAME_KEY = 0.85  # the two have already been read as values of one attribute
DELETE, _SHARED_WORD, _CLOSENESS, _USUAL_COSINE = -1.5, 1.0, 6.0, 0.3  # in log-odds, but for the cosine
EXCLUDED = -1.0  # in log-odds
_PLAINLY_AIMED, _SURELY_AIMED = 5.0, 8.0  # at the second it goes, even behind a better match
_PAIR_TOKENS = 64


class _Aim(NamedTuple):
    """Log-odds that a request means a memory."""

    reading: float
    closeness: float
    total: float


_BEHIND = _Aim(2.0, 0.5, 1.0)  # how far a target may fall short of the best


def relate(question: Question) -> Verdict:
    subject = question.subject
    if isinstance(subject, ForgetRequest):
        return Verdict(same=_targets(subject, question))
    same, corrects, may_correct = [], [], []
    for position, record in enumerate(question.neighbours):
        odds = _relation(subject, question.at, record)
        is_keyed_alike, seems_same = shares_key(subject, record), odds["same"] >= MERGE
        # Beside a bare "home: Ghent", which no user said, the model can only tell that the attribute is the same.
        is_bare = is_keyed_alike and as_said(record).startswith(f"{record.key}")
        outdates = odds["update"] + odds["ended"] + odds["same"] * is_bare
        has_its_value = shares_value(subject, record) and odds["ended"] < RETIRE
        if has_its_value or (seems_same and _adds_nothing(subject.quote.text, as_said(record))):
            same.append(position)
        elif _is_a_loose_slip(subject, record):
            is_said_last = record.said_at == max(other.said_at for other in question.neighbours)
            may_correct += [position] if is_said_last and _touches(odds) >= LINK else []
        elif _retires(subject, record, outdates):
            corrects.append(position)
        elif is_keyed_alike or seems_same or _may_correct(subject, odds) or _may_change_its_key(subject, record):
            may_correct.append(position)
    return Verdict(same, corrects, may_correct)


def _adds_nothing(said: str, known: str) -> bool:
    return not (contrasts(said, known) or adds_a_number(said, known))


def _is_a_loose_slip(statement: Statement, record: Record) -> bool:
    """A bare "sorry, I meant 6" reads as a change to anything, and in its place would not say what is 6."""
    if not statement.corrects_slip or shares_key(statement, record) or _borrows_from(statement, record):
        return False
    shared = content_words(statement.quote.text) & content_words(_own_words(record))
    return not any(len(word) > 1 and not numbers(word) for word in shared)


def _may_change_its_key(statement: Statement, record: Record) -> bool:
    """A move that the model only half takes for a new home is still shown beside the old one."""
    own = {name for key in (statement.key, *statement.cues) if key and is_built_in(key) for name in names_of_key(key)}
    is_shared = not own.isdisjoint((record.key, *record.cues))
    return is_shared and witness.tells_of_change(statement.quote.text) >= _TELLS_OF_CHANGE


def _may_correct(statement: Statement, odds: dict[str, float]) -> bool:
    """People say so when something has ended, so an end with no word of a change takes more certainty."""
    if _touches(odds) < LINK:
        return False
    is_plain = odds["update"] + odds["partly"] >= LINK or _touches(odds) >= LINK_UNANNOUNCED_END
    return is_plain or witness.tells_of_change(statement.quote.text) >= _TELLS_OF_CHANGE


def _retires(statement: Statement, record: Record, outdates: float) -> bool:
    """Keeping both, dated, is a good answer. So it takes near certainty, unless something else speaks for a change."""
    said = statement.quote.text
    if shares_key(statement, record) and not is_built_in(statement.key or ""):
        return True  # the application's own key, which no model has guessed
    if shares_key(statement, record) or (statement.corrects_slip and _borrows_from(statement, record)):
        needed = RETIRE_SAME_KEY
    elif outdates < RETIRE:
        return False
    elif witness.tells_of_change(said) >= _TELLS_OF_CHANGE or _has_another_value(statement, record):
        needed = RETIRE_PINNED if record.pinned else RETIRE
    elif record.key or name_different_things(_own_words(record), said):
        return False  # only word of a change ends a key's value, or what was said under another name
    else:
        needed = RETIRE_UNANNOUNCED
    return outdates >= needed and not witness.holds_several_facts(_own_words(record))


def _has_another_value(statement: Statement, record: Record) -> bool:
    """One sentence with another value in it. With another name in it, it may be about someone else."""
    before, now = _own_words(record), statement.quote.text
    return differ_in_one_place(before, now) and not name_different_things(before, now)


def odds_of(statement: Statement, at: datetime, record: Record) -> tuple[float, float]:
    """That the statement says the same as the record, and that it outdates some of it."""
    odds = _relation(statement, at, record)
    return odds["same"], _touches(odds)


def _touches(odds: dict[str, float]) -> float:
    return odds["update"] + odds["ended"] + odds["partly"]


def falls_under(rule: str, text: str) -> bool:
    """Whether the text is on a subject that the rule forbids to store."""
    return _aim(rule, text).reading >= EXCLUDED


def is_aimed_at(request: str, record: Record) -> bool:
    return _aim(request, as_said(record)).total >= _PLAINLY_AIMED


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


def _borrows_from(statement: Statement, record: Record) -> bool:
    return any(quote.message_id == record.sources[0].message_id for quote in statement.context)


def _own_words(record: Record) -> str:
    source = record.sources[0]
    return source.quote if source.quote and not record.distilled else record.text


def _relation(statement: Statement, at: datetime, record: Record) -> dict[str, float]:
    known, said = as_said(record), statement.text if statement.context else statement.quote.text
    # Two facts that borrow the same words would look like one.
    lent = {quote.text for quote in statement.context} & {source.quote for source in record.sources[0].context}
    is_source = _borrows_from(statement, record)
    texts = [record.sources[0].quote or known, statement.quote.text] if lent or is_source else [known, said]
    older, newer = texts if record.said_at <= at else reversed(texts)
    return relation_of(older, newer)


def relation_of(older: str, newer: str) -> dict[str, float]:
    return dict(zip(RELATIONS, softmax(_logits(older, newer, "newer")[: len(RELATIONS)]).tolist(), strict=True))


def _targets(request: ForgetRequest, question: Question) -> list[int]:
    """The pair's reading, the vectors and the words go wrong in different places, so a target must suit them all."""
    aims = [_aim(request.topic, as_said(record), request.quote.text) for record in question.neighbours]
    likely = [position for position, aim in enumerate(aims) if aim.total >= DELETE]
    if not likely or len(likely) > limits.FORGOTTEN_AT_ONCE:
        return likely  # too many are refused as a whole
    # An episode holds its facts' words too, so each sort is ranked by itself.
    episodes = [position for position in likely if question.neighbours[position].kind == EPISODE]
    return sorted(_near_the_best(aims, episodes) + _near_the_best(aims, [one for one in likely if one not in episodes]))


def _near_the_best(aims: Sequence[_Aim], among: Sequence[int]) -> list[int]:
    best = max((aims[position] for position in among), key=lambda aim: aim.total, default=_BEHIND)
    return [
        position
        for position in among
        if aims[position].total >= _SURELY_AIMED
        or all(top - own <= behind for top, own, behind in zip(best, aims[position], _BEHIND, strict=True))
    ]


def _aim(topic: str, memory: str, request: str = "") -> _Aim:
    """The topic is read alone and within its request, since the model errs on different ones of each."""
    reading = fmean(_means(words, memory) for words in {topic, request or topic})
    closeness = _CLOSENESS * (witness.closeness(topic, memory) - _USUAL_COSINE)
    shares_a_word = bool(content_words(topic) & content_words(memory))
    return _Aim(reading, closeness, reading + closeness + _SHARED_WORD * shares_a_word)


def _means(request: str, memory: str) -> float:
    logits = dict(zip(TARGETS, _logits(memory, request, "request")[len(RELATIONS) :].tolist(), strict=True))
    return float(logits["target"] - logits["spared"])
