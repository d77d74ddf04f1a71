"""Is a statement a repeat of another, a correction of it, or something else?

A wrong merge or retirement costs more than a duplicate, so the model must be sure and structure must not object.
"""

import re
from typing import Literal

from memgraph.judges.local import classifier
from memgraph.judges.local.forgetting import meant
from memgraph.judges.local.lexicon import SEVERAL
from memgraph.judges.local.pair import Pair
from memgraph.judges.local.statement import Statement, details, parse
from memgraph.judges.protocol import Candidate, Question, Verdict, source_of
from memgraph.records import Record
from memgraph.text.terms import is_han

Relation = Literal["same", "update", "distinct"]
_POSSIBLE, _LIKELY, _SURE, _CLEAR, _CERTAIN, _BEYOND_DOUBT, _NEVER = 0.25, 0.5, 0.62, 0.75, 0.84, 0.95, 2.0
_ACTS_ON_USER = re.compile(r"(?:my |our |the )?\w+ (?:\w+ed|took|put|cut) (?:me|my|our)\b|[^，]{1,5}[把让给]我")
_CLASH, _OPPOSED = ("differs", "overlaps"), ("state", "roles")


def relate(question: Question) -> Verdict:
    candidate, neighbours = question
    if candidate.forget:
        return Verdict(meant(candidate.text, neighbours))
    same, corrects = [], []
    new = _parsed(candidate)
    for position, neighbour in enumerate(neighbours):
        if _far_apart(details(neighbour.text), new.details):
            continue
        other = _parsed(neighbour)
        pair = Pair(other, new) if source_of(neighbour).at <= candidate.source.at else Pair(new, other)
        relation = compare(pair)
        two_dates = len({neighbour.event_date, candidate.event_date} - {None}) == 2
        # Two things that happened on two dates are two events, and one allergy never quietly replaces another.
        needs_sign = neighbour.pinned or (two_dates and pair.old.happened and pair.new.happened)
        signed = pair.flipped or pair.new.changed or pair.values in _CLASH or pair.opposition in _OPPOSED
        signed |= pair.numbers in _CLASH and not two_dates
        if relation == "same" and not two_dates:
            same.append(position)
        elif relation == "update" and (signed or not needs_sign):
            corrects.append(position)
    return Verdict(same, corrects)


def _far_apart(a: set[str], b: frozenset[str]) -> bool:
    """Each says so much that the other does not that no verdict is possible; this spares parsing it."""
    return min(sum(0.5 if is_han(term) else 1 for term in only) for only in (a - b, b - a)) > max(5, len(a & b))


def _parsed(note: Candidate | Record) -> Statement:
    return parse(source_of(note).quote or note.text)


def compare(pair: Pair) -> Relation:
    relation = _first_opinion(pair)
    return "distinct" if relation == "distinct" or _only_looks_alike(pair) else relation


def _only_looks_alike(pair: Pair) -> bool:
    """Short statements that share one word fool the relation model, so a model trained on its mistakes has a veto."""
    if not pair.before.unmatched(1) or pair.values != "none":  # nothing of the old is lost, or a key decides
        return False
    return classifier.load("lookalikes")(pair.describe())["distinct"] > _SURE


def _first_opinion(pair: Pair) -> Relation:
    if not _same_subject(pair) or pair.values == "other key":
        return "distinct"
    to_repeat, to_correct = _needed_to_repeat(pair), _needed_to_correct(pair)
    if to_repeat == to_correct == _NEVER:
        return "distinct"
    odds = classifier.load("relations")(pair.describe())
    if odds["same"] >= to_repeat and (odds["same"] > odds["update"] or pair.same_words):
        return "same"
    # Where a number, an opposite or a denial clashes, "the same" can only mean the same matter.
    clashes = pair.numbers in _CLASH or pair.replaces or (pair.opposition in _OPPOSED and not pair.flipped)
    clashes |= pair.same_words and (pair.flipped or pair.numbers == "appears")
    return "update" if odds["update"] + odds["same"] * clashes >= to_correct else "distinct"


def _same_subject(pair: Pair) -> bool:
    old, new = pair.old, pair.new
    if new.pronoun and not old.pronoun:  # "she" may be anyone, but is not the user
        return bool(old.about or old.names)
    if old.subject & new.subject & SEVERAL and not (pair.shares_name or new.changed) and pair.before.unmatched(1):
        return False
    if old.subject and new.subject:
        return bool(old.subject & new.about or new.subject & old.about)
    if not old.subject and (new.ended or pair.numbers in _CLASH) and _ACTS_ON_USER.match(new.text):
        return True  # "my landlord raised my rent"
    # Someone who is the subject of one must at least appear in the other, if only by name.
    return (old.subject <= new.about and new.subject <= old.about) or pair.shares_name


def _needed_to_repeat(pair: Pair) -> float:
    """How sure the model must be: less where the words agree, and never enough where they clash."""
    old, new, kept, lost, gained = pair.old, pair.new, pair.kept, pair.lost, pair.gained
    if pair.values in _CLASH or pair.opposition != "none" or (new.changed and not old.changed and gained):
        return _NEVER
    if old.subject and new.subject and not (new.subject <= old.about and old.subject <= new.about):
        return _NEVER  # my neighbour's dog is not my dog
    # A merge keeps the older wording, so the newer may add no number, no name and little else.
    if pair.numbers in (*_CLASH, "appears", "grows") or pair.after.unmatched_names or gained > 4:
        return _NEVER
    if new.added and not old.added and pair.before.unmatched(1) and gained:
        return _NEVER
    if pair.flipped:  # "I avoid gluten", "I eat gluten-free"
        return _BEYOND_DOUBT if gained and not (new.ended or new.changed or old.ended) else _NEVER
    if pair.numbers == "vanishes" and gained:  # "my aunt is 80" says little besides its number
        return _BEYOND_DOUBT
    if pair.same_words:
        if old.taste != new.taste:  # liking dogs is not having one
            return _NEVER if (new if old.taste else old).has else _SURE
        return _LIKELY if pair.reordered or old.past != new.past else _POSSIBLE
    if kept and not pair.before.unmatched(1) and gained <= 2:
        return _LIKELY
    if kept and min(lost, gained) <= 1 and gained <= 2 and lost <= kept + 1:
        return _BEYOND_DOUBT if pair.substituted else _SURE
    if pair.alike >= 0.4 and max(lost, gained) <= kept + 2 * pair.short:
        return _CERTAIN
    return _BEYOND_DOUBT if pair.short or (kept and pair.alike >= 0.6) else _NEVER


def _needed_to_correct(pair: Pair) -> float:
    """A correction needs a sign: a new value of a key, a denial, a clash of numbers, or a word of change."""
    old, new, kept, lost, gained = pair.old, pair.new, pair.kept, pair.lost, pair.gained
    denied, renumbered = pair.flipped and (new.negated or new.ended), pair.numbers in _CLASH
    if new.added and not (pair.flipped or (new.changed and (renumbered or pair.values in _CLASH))):
        return _NEVER
    if denied and renumbered and not (new.changed or pair.replaces):  # "never on Fridays" leaves Tuesdays alone
        return _NEVER
    if (old.naming and old.about and not (new.naming or denied)) or (pair.relabelled and not new.changed):
        return _NEVER
    if pair.opposition in _OPPOSED and not pair.flipped and max(pair.before.unmatched(1), pair.after.unmatched(1)) <= 1:
        return _SURE
    if pair.values in _CLASH and not (new.past or old.negated or new.negated):
        return 0.0 if lost <= 4 else _LIKELY
    if pair.same_words and not (pair.flipped or pair.reordered or renumbered):
        return _SURE if pair.numbers == "appears" else _CLEAR if pair.opposition != "none" else _BEYOND_DOUBT
    if new.ended and old.attribute and details(old.attribute.value) & new.details and not old.negated:
        return _POSSIBLE if details(old.attribute.value) <= new.details else _SURE
    # Retiring a statement loses all of it: "peanuts and shellfish" outlives "not shellfish".
    if lost > max(4, kept) or pair.before.partly_listed:
        return _NEVER
    if old.compound and pair.before.unmatched(1):
        return _CERTAIN if (kept and new.ended) or (kept >= 2 and renumbered) else _NEVER
    narrows = pair.after.unmatched(1) or pair.numbers in ("appears", "grows")
    if pair.replaces and not lost:
        return _SURE
    if denied and narrows and not (pair.before.unmatched(1) or new.changed or new.ended):
        return _BEYOND_DOUBT if new.compound else _NEVER  # "not pine nuts" narrows "nuts"
    swapped = pair.before.unmatched(1) and pair.after.unmatched(1)
    if denied and swapped and kept < 2 and not pair.shares_name:  # what ended may be something else
        return _BEYOND_DOUBT if kept else _NEVER
    if denied and kept and not gained:
        return _POSSIBLE if old.taste == new.taste else _SURE
    if new.ended and denied and pair.shares_name and pair.short:
        return _LIKELY
    if renumbered and kept and not min(lost, gained):
        if pair.same_words and not (new.happened or old.weekly):
            return _POSSIBLE
        return _LIKELY if not pair.before.unmatched(1) or not pair.after.unmatched(1) else _CERTAIN
    if renumbered and kept > max(lost, gained, 1) and not new.happened:
        elsewhere = pair.names == "differs" or (pair.opposition == "circumstance" and not old.weekly)
        return _BEYOND_DOUBT if elsewhere else _LIKELY
    signed = pair.flipped or renumbered or new.changed
    if renumbered and lost and gained and not (pair.flipped or new.changed):
        return _CERTAIN if kept and gained <= 5 else _NEVER
    if pair.numbers == "appears" and swapped and not pair.flipped:  # how long or how many seldom replaces what
        return _BEYOND_DOUBT if kept else _NEVER
    if kept and signed:
        return _SURE if gained <= kept + 1 or (new.changed and pair.short) else _CERTAIN if gained <= 5 else _NEVER
    # With no sign, or no word in common, only short statements are clear enough.
    if not pair.short:
        return _NEVER
    if kept and max(lost, gained) <= 2 and not new.happened:
        if old.defines and new.defines and not (old.subject or old.has):
            return _LIKELY
        return _CLEAR if swapped else _CERTAIN
    related = kept or (pair.alike >= 0.3 and not old.attribute)
    if related and (signed or gained <= 2):
        return _CLEAR
    return _NEVER if old.attribute else _CERTAIN
