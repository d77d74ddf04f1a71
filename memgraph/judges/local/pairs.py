"""Judges how a statement stands to each memory near it."""

from datetime import datetime

from memgraph.judges.local import witness
from memgraph.judges.local.labels import RELATIONS
from memgraph.judges.local.model import Floats, Part, Reader, model, softmax
from memgraph.judges.protocol import Question, Statement, Verdict
from memgraph.language.contrast import adds_a_number, contrasts, differ_in_one_place, name_different_things
from memgraph.language.known import is_built_in, names_of_key
from memgraph.language.terms import content_words, fingerprint, numbers
from memgraph.records import Note, Record

# The worse the mistake, the more certainty a step needs.
LINK, MERGE, RETIRE = 0.4, 0.93, 0.93
RETIRE_PINNED, RETIRE_UNANNOUNCED, _TELLS_OF_CHANGE = 0.97, 0.99, 0.5
LINK_UNANNOUNCED_END = 0.9
RETIRE_SAME_KEY = 0.85  # the two have already been read as values of one attribute
_PAIR_TOKENS = 64


def relate(subject: Statement, question: Question) -> Verdict:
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


def shares_key(note: Note, record: Record) -> bool:
    return bool(note.key and record.key and record.key.casefold() in names_of_key(note.key))


def shares_value(note: Note, record: Record) -> bool:
    return shares_key(note, record) and fingerprint(note.value or "") == fingerprint(record.value or "")


def logits(older: str, newer: str, role: str, reader: Reader = "judge") -> Floats:
    first, second = (model.tokens(text[:600]).ids[:_PAIR_TOKENS] for text in (older, newer))
    return model.judge([Part(first, 0, "older"), Part(second, 1, role)], reader).pair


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
    return dict(zip(RELATIONS, softmax(logits(older, newer, "newer")[: len(RELATIONS)]).tolist(), strict=True))
