"""Weighs the evidence for a judge's word that a memory should be merged into, retired or deleted.

The evidence is the user's own words: what they share with the memory, and how the local model reads them.
"""

from collections.abc import Sequence
from datetime import timedelta
from enum import IntEnum

from memgraph.judges.local import aiming, pairs, witness
from memgraph.language import contrast
from memgraph.language.clauses import nearest_words, whole_clause
from memgraph.language.known import is_built_in
from memgraph.language.terms import content_words, details, is_negated, normal, numbers
from memgraph.language.words import is_common
from memgraph.records import Record
from memgraph.write.work import Candidate, Request


class Proof(IntEnum):
    MISSING = 0  # the memory stays, whatever the judge says
    DOUBTFUL = 1  # the judge is asked again, about this alone
    SHOWN = 2


# The local model's odds.
_CERTAIN, _SURE, _LIKELY, _EVEN, _PLAUSIBLE, _POSSIBLE = 0.95, 0.8, 0.5, 0.4, 0.2, 0.1
_CONCEIVABLE = 0.02  # 99 in 100 requests to forget score more
# Its cosines.
_SAME_REQUEST, _SAME_MATTER, _SAME_SUBJECT, _SAME_FIELD, _UNRELATED = 0.65, 0.45, 0.3, 0.2, 0.15
_SLIPS_ARE_NOTICED_IN = timedelta(hours=1)


def may_merge(candidate: Candidate, record: Record) -> bool:
    """A repeat adds no words to its memory, so a false one would lose what was said."""
    if pairs.shares_value(candidate, record):
        return True
    said = candidate.source.quote or candidate.text
    if contrast.contrasts(candidate.text, record.text) and contrast.contrasts(said, pairs.as_said(record)):
        return False
    new, old = content_words(candidate.text), _words_of(record)
    if new <= old or content_words(record.text) <= new:
        return bool(new & old) or witness.closeness(candidate.text, record.text) >= _SAME_SUBJECT
    if contrast.adds_a_number(said, f"{record.text} {pairs.as_said(record)}"):
        return False
    return pairs.odds_of(candidate.statement(), candidate.source.at, record)[0] >= _PLAUSIBLE


def to_retire(candidate: Candidate, older: Record, *, needs_a_sign: bool) -> Proof:
    """With `needs_a_sign`, being on the same subject is not enough: the words must also suggest a change."""
    pair = _Pair(candidate, older)
    if older.pinned and not (pair.singles_it_out() and pair.tells_of_change()):
        return Proof.MISSING
    if not pair.is_about_it():
        is_baseless = needs_a_sign and not pair.tells_of_change()
        return Proof.MISSING if _is_protected(older) or is_baseless else Proof.DOUBTFUL
    if (pair.plainly_outdates_it() and not older.pinned) or (pair.follows_it_up() and not _is_protected(older)):
        return Proof.SHOWN
    has_a_sign = pair.tells_of_change() or pair.follows_it_up() or pair.may_be_another_value()
    return Proof.DOUBTFUL if has_a_sign or not needs_a_sign else Proof.MISSING


class _Pair:
    """What the user has just said, beside a memory that it is said to replace."""

    def __init__(self, candidate: Candidate, older: Record) -> None:
        self._candidate, self._older = candidate, older
        quote = candidate.source.quote or candidate.text
        self._said = candidate.relation.said or quote
        self._clause, self._before = whole_clause(quote, self._said), pairs.as_said(older)
        self._shared = content_words(self._said) & content_words(older.text)
        # A sentence of the same build, about another pet, day or budget, is what a weak judge takes for a change.
        self._is_counterpart = contrast.are_parallel(self._before, self._clause)
        self._shares_key = pairs.shares_key(candidate, older)
        self._has_one_value = self._shares_key and is_built_in(older.key or "")
        _, self._outdates = pairs.odds_of(candidate.statement(), candidate.source.at, older)
        self._change = max(witness.tells_of_change(text) for text in (quote, self._said))
        self._closeness = max(witness.closeness(text, older.text) for text in (quote, self._said))

    def is_about_it(self) -> bool:
        shares_a_word = bool(content_words(self._said) & _words_of(self._older))
        return shares_a_word or self._shares_key or self._outdates >= _LIKELY or self._closeness >= _SAME_SUBJECT

    def singles_it_out(self) -> bool:
        """One allergy has half its words in common with any other, so a shared word is not enough."""
        if self._shares_key:
            return True
        subjects = [content_words(" ".join(note.about)) for note in (self._candidate, self._older)]
        is_of_another = all(subjects) and not set.intersection(*subjects)
        if is_of_another or contrast.name_different_things(self._before, self._said):
            return False
        needed = _SURE if self._shared else _CERTAIN
        return self._has_most_words() or self._shares_a_rare_word() or self._outdates >= needed

    def tells_of_change(self) -> bool:
        """It speaks of one, mends a slip, denies the memory, reads as its end, or gives it another number."""
        candidate = self._candidate
        is_slip = (
            candidate.relation.corrects_slip and candidate.source.at - self._older.said_at <= _SLIPS_ARE_NOTICED_IN
        )
        naming = nearest_words(" ".join(self._shared), self._said)
        is_denied = bool(naming) and is_negated(naming) != is_negated(self._before)
        if self._older.pinned and self._outdates < (_POSSIBLE if self._has_most_words() else _LIKELY):
            is_slip = is_denied = False  # "a recipe without peanuts" denies no allergy
        is_inferred = self._outdates >= _CERTAIN and not self._is_counterpart
        is_inferred |= self._outdates >= _EVEN and (self._has_one_value or self._shares_a_rare_word())
        return self._change >= _PLAUSIBLE or is_slip or is_denied or is_inferred or self._is_renumbered()

    def plainly_outdates_it(self) -> bool:
        if self._has_one_value and self._outdates >= (_PLAUSIBLE if self._change >= _SURE else _SURE):
            return True
        return self._outdates >= (_LIKELY if self._change >= _PLAUSIBLE else _CERTAIN)

    def follows_it_up(self) -> bool:
        """It takes the same matter further."""
        return sum(len(word) > 1 for word in self._shared) > 1 and not self._is_counterpart

    def may_be_another_value(self) -> bool:
        if contrast.differ_in_one_place(self._before, self._clause):
            return True
        is_hinted = (self._outdates >= _POSSIBLE or self._has_one_value) and self._closeness >= _SAME_SUBJECT
        return (is_hinted or self._has_other_number()) and not self._is_counterpart

    def _has_most_words(self) -> bool:
        return len(self._shared) * 2 > len(content_words(self._older.text))

    def _has_other_number(self) -> bool:
        return bool(self._shared) and contrast.have_different_numbers(self._before, self._clause)

    def _is_renumbered(self) -> bool:
        """Another number for the same thing: it has no words of its own, or it has the memory's rare one."""
        own = {word for word in content_words(self._clause) - _words_of(self._older) if not numbers(word)}
        return self._has_other_number() and (not own or self._shares_a_rare_word())

    def _shares_a_rare_word(self) -> bool:
        words = (word for word in normal(self._older.text).split() if word.isascii() and word.isalpha())
        return bool(self._shared & content_words(" ".join(word for word in words if not is_common(word))))


def of_asking(request: Request, record: Record | None = None) -> Proof:
    """That the user asked for anything to be forgotten. It takes more where a pinned or lasting memory would go."""
    said = request.said or request.source.quote
    if witness.asks_to_forget(said) >= _SURE:
        return Proof.SHOWN
    if request.refers_to and witness.closeness_to_opt_outs(said)["pointing"] >= _SAME_REQUEST:
        return Proof.DOUBTFUL  # a bare "forget that" is a request only after what it points to
    is_grave = record is not None and (record.pinned or record.lasting)
    readings = (said, request.source.quote, *(quote.text for quote in request.before))  # a "yes" confirms a request
    if any(witness.asks_to_forget(text) >= (_LIKELY if is_grave else _CONCEIVABLE) for text in readings):
        return Proof.DOUBTFUL
    likeness = witness.closeness_to_opt_outs(request.source.quote).get(
        "pointing" if request.by_tool else request.covers
    )
    is_like_one = likeness is not None and likeness >= (
        _SAME_MATTER if request.by_tool or request.covers == "topic" else _SAME_SUBJECT
    )
    return Proof.DOUBTFUL if is_like_one and not (record and record.pinned) else Proof.MISSING


def may_be_about_the_conversation(plea: str, known: Sequence[Record]) -> bool:
    """Enough to stop storing, which destroys nothing. People ask for that in idioms that the local model misses."""
    likeness = witness.closeness_to_opt_outs(plea)["conversation"]
    names_a_memory = any(content_words(plea) & _words_of(record) for record in known)
    return likeness >= (_SAME_SUBJECT if names_a_memory else _UNRELATED)


def to_delete(request: Request, record: Record, meant: Sequence[Record]) -> Proof:
    """That the request means this memory, among all that it is said to mean."""
    quote, rivals = request.source.quote, [other for other in meant if other.id != record.id]
    # In "I shouldn't have mentioned the loan. Please forget it", the words that name it stand beside the quote.
    for words in (quote, request.said):
        named, *named_of_rivals = (content_words(words) & _words_of(one) for one in (record, *rivals))
        if not named:
            continue
        # "My son's asthma" names his asthma, and only touches on his school.
        if any(named < other for other in named_of_rivals):
            return Proof.DOUBTFUL if aiming.is_aimed_at(words, record) else Proof.MISSING
        is_plain = words == quote and (not _is_protected(record) or aiming.is_aimed_at(words, record))
        return Proof.SHOWN if is_plain else Proof.DOUBTFUL
    # The judge's topic counts only as far as it is in the user's words.
    topic = request.topic if request.topic and details(request.topic) <= details(quote) else quote
    closeness = max(witness.closeness(words, record.text) for words in (quote, topic))
    is_pointed_at = _is_pointed_at(request, record)
    is_near = closeness >= _SAME_SUBJECT and not _is_protected(record)
    if not rivals and (is_near or (is_pointed_at and request.refers_to)):
        return Proof.SHOWN
    is_cued = content_words(request.said) & content_words(" ".join(record.cues))
    is_in_its_field = closeness >= (_SAME_SUBJECT if any(named_of_rivals) else _SAME_FIELD)
    return Proof.DOUBTFUL if is_pointed_at or is_cued or is_in_its_field else Proof.MISSING


def _is_pointed_at(request: Request, record: Record) -> bool:
    for quote in (*request.before, *request.refers_to):
        if content_words(quote.text) & _words_of(record) or quote.message_id == record.sources[-1].message_id:
            return True
    # "The second one" points at what the agent's model was shown.
    return request.by_tool and witness.closeness_to_opt_outs(request.source.quote)["pointing"] >= _SAME_REQUEST


def _is_protected(record: Record) -> bool:
    return bool(record.pinned or record.key or record.lasting)


def _words_of(record: Record) -> set[str]:
    return content_words(" ".join([record.text, record.key or "", *record.about, record.sources[-1].quote]))
