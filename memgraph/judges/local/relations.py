"""Is a statement a repeat of another, a correction of it, or something else?

A wrong merge or retirement costs more than a duplicate, so the model must be sure and structure must not object.
"""

from typing import Literal

from memgraph.judges.local import classifier
from memgraph.judges.local.attributes import keys_meant
from memgraph.judges.local.pair import Pair
from memgraph.judges.local.statement import Statement, details, parse
from memgraph.judges.protocol import Candidate, Question, Verdict, source_of
from memgraph.records import Record
from memgraph.text.terms import is_han

_POSSIBLE, _LIKELY, _SURE, _CERTAIN, _NEVER = 0.1, 0.5, 0.7, 0.88, 2.0
_SYNONYM = 0.6
_CLASH = ("differs", "overlaps")


def relate(question: Question) -> Verdict:
    candidate, neighbours = question
    if candidate.forget:
        return Verdict([i for i, note in enumerate(neighbours) if _is_meant(candidate.text, note)])
    same, corrects = [], []
    new = _parsed(candidate)
    for position, neighbour in enumerate(neighbours):
        if _far_apart(details(neighbour.text), new.details):
            continue
        other = _parsed(neighbour)
        pair = Pair(other, new) if source_of(neighbour).at <= candidate.source.at else Pair(new, other)
        relation = compare(pair)
        dates = {neighbour.event_date, candidate.event_date}
        two_dates = len(dates - {None}) == 2
        if relation == "same" and not two_dates:
            same.append(position)
        elif relation == "update" and not (two_dates and _both_happened(pair)):
            # One allergy or red line never quietly takes the place of another.
            if not neighbour.pinned or pair.flipped or pair.new.changed or pair.numbers in _CLASH:
                corrects.append(position)
    return Verdict(same, corrects)


def _far_apart(a: set[str], b: frozenset[str]) -> bool:
    """Each says so much that the other does not that no verdict is possible; this spares parsing it."""
    return min(sum(0.5 if is_han(term) else 1 for term in only) for only in (a - b, b - a)) > max(5, len(a & b))


def _both_happened(pair: Pair) -> bool:
    """Two things that happened on two dates are two events, however alike."""
    return pair.old.happened and pair.new.happened and not (pair.new.changed or pair.new.ended or pair.values in _CLASH)


def _parsed(note: Candidate | Record) -> Statement:
    return parse(source_of(note).quote or note.text)


def _is_meant(topic: str, note: Candidate | Record) -> bool:
    """Whether a request to forget the topic covers the note."""
    wanted, said = parse(topic), _parsed(note)
    # "that I'm allergic to nuts" is not about my son's allergy.
    if wanted.first_person and not wanted.about and said.subject:
        return False
    known = details(f"{note.text} {note.key or ''}") | said.details
    return bool(wanted.details) and wanted.details <= known or note.key in keys_meant(topic)


def compare(pair: Pair) -> Literal["same", "update", "distinct"]:
    if not _same_subject(pair) or pair.values == "other key":
        return "distinct"
    to_repeat, to_correct = _needed_to_repeat(pair), _needed_to_correct(pair)
    if to_repeat == to_correct == _NEVER:
        return "distinct"
    odds = classifier.load("relations")(pair.describe())
    if odds["same"] >= to_repeat:
        return "same"
    # Where numbers clash, "the same" can only mean the same attribute.
    corrects = odds["update"] + (odds["same"] if pair.numbers == "differs" else 0)
    return "update" if corrects >= to_correct else "distinct"


def _same_subject(pair: Pair) -> bool:
    old, new = pair.old, pair.new
    if old.subject and new.subject:
        return bool(old.subject & new.about or new.subject & old.about)
    # Someone who is the subject of one must at least appear in the other, if only by name.
    return (old.subject <= new.about and new.subject <= old.about) or bool(old.names & new.names)


def _needed_to_repeat(pair: Pair) -> float:
    """How sure the model must be: less where the words agree, and never enough where they clash."""
    lost, gained = pair.before.unmatched(_SYNONYM), pair.after.unmatched(_SYNONYM)
    if pair.flipped or pair.values in _CLASH or (pair.new.changed and not pair.old.changed and gained):
        return _NEVER
    # A merge keeps the older wording, so the newer may add no number, no name and little else.
    if pair.numbers in (*_CLASH, "appears", "grows") or pair.after.unmatched_names or gained > 3:
        return _NEVER
    if pair.same_words:
        return _LIKELY if pair.reordered else _POSSIBLE
    if not lost and gained <= 1:
        return _LIKELY
    if min(lost, gained) <= 1 and gained <= 2:
        return _SURE if lost <= 2 else _CERTAIN
    return _CERTAIN if pair.short and pair.alike >= 0.4 else _NEVER


def _needed_to_correct(pair: Pair) -> float:
    """A correction needs a sign: a new value of a key, a denial, a clash of numbers, or a word of change."""
    old, new = pair.old, pair.new
    lost, gained, kept = pair.before.unmatched(_SYNONYM), pair.after.unmatched(_SYNONYM), pair.before.matched
    if new.added and not (new.changed or pair.flipped):
        return _NEVER
    if pair.values in _CLASH and not (new.past or old.negated or new.negated):
        return 0.0 if lost <= 4 else _LIKELY
    if pair.same_words and not (pair.flipped or pair.reordered or pair.numbers in _CLASH):
        return _NEVER
    if lost > max(4, kept):  # retiring it would lose too much else
        return _NEVER
    if kept and pair.flipped and not gained and (new.negated or new.ended):
        return _POSSIBLE
    if kept and pair.numbers in _CLASH and not min(lost, gained):
        return _POSSIBLE if pair.same_words and not (new.happened or old.weekly) else _LIKELY
    signed = pair.flipped or pair.numbers in _CLASH or new.changed
    if kept and signed:
        return _SURE if gained <= kept + 1 or (new.changed and pair.short) else _CERTAIN if gained <= 5 else _NEVER
    # With no sign, or no word in common, only short statements are clear enough.
    if not pair.short:
        return _NEVER
    if kept and max(lost, gained) <= 2 and not new.happened:
        return _SURE
    return _CERTAIN if kept or signed or pair.alike >= 0.3 else _NEVER
