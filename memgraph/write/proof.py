"""Weighs the evidence for a judge's word that a memory should be merged into, retired or deleted.

The evidence is the user's own words: what they share with the memory, and how the local model reads them.
"""

from collections.abc import Sequence
from datetime import timedelta
from enum import Enum

from memgraph.judges.local import pairs, witness
from memgraph.language.clauses import nearest_words, whole_clause
from memgraph.language.contrast import contrasts, differ_in_one_place
from memgraph.language.known import is_known, names_of_key
from memgraph.language.terms import content_words, fingerprint, is_negated, normal
from memgraph.language.words import is_common
from memgraph.records import Record
from memgraph.write.work import Candidate, Request


class Proof(Enum):
    MISSING = "missing"  # the memory stays, whatever the judge says
    DOUBTFUL = "doubtful"  # the judge is asked again, about this alone
    SHOWN = "shown"


# The local model's odds.
_CERTAIN, _SURE, _LIKELY, _PLAUSIBLE, _POSSIBLE = 0.95, 0.85, 0.5, 0.2, 0.1
_CONCEIVABLE = 0.02  # 99 in 100 requests to forget score more
# Its cosines.
_SAME_REQUEST, _SAME_MATTER, _SAME_SUBJECT, _SAME_FIELD = 0.65, 0.45, 0.3, 0.2
_SLIPS_ARE_NOTICED_IN = timedelta(hours=1)


def may_merge(candidate: Candidate, record: Record) -> bool:
    """A repeat adds no words to its memory, so a false one would lose what was said."""
    if _shares_key(candidate, record) and fingerprint(candidate.value or "") == fingerprint(record.value or ""):
        return True
    said = candidate.source.quote or candidate.text
    if contrasts(candidate.text, record.text) and contrasts(said, pairs.as_said(record)):
        return False
    new, old = content_words(candidate.text), _words_of(record)
    if new <= old or content_words(record.text) <= new:
        return bool(new & old) or witness.closeness(candidate.text, record.text) >= _SAME_SUBJECT
    return pairs.odds_of(candidate.statement(), candidate.source.at, record)[0] >= _PLAUSIBLE


def to_retire(candidate: Candidate, older: Record) -> Proof:
    said = candidate.relation.said or candidate.source.quote or candidate.text
    _, outdates = pairs.odds_of(candidate.statement(), candidate.source.at, older)
    if older.pinned and not _singles_out(candidate, said, older, outdates):
        return Proof.MISSING
    is_about = (
        _shares_key(candidate, older)
        or outdates >= _LIKELY
        or bool(content_words(said) & _words_of(older))
        or witness.closeness(said, older.text) >= _SAME_SUBJECT
    )
    if not is_about:
        return Proof.MISSING if older.key or older.lasting else Proof.DOUBTFUL
    is_shown = outdates >= _CERTAIN or (outdates >= _LIKELY and witness.tells_of_change(said) >= _LIKELY)
    return Proof.SHOWN if is_shown else Proof.DOUBTFUL


def shows_a_change(candidate: Candidate, older: Record) -> bool:
    """Whether the user's words give any sign of it. Two things can be on one subject and both be true."""
    quote, before = candidate.source.quote or candidate.text, pairs.as_said(older)
    said = candidate.relation.said or quote
    _, outdates = pairs.odds_of(candidate.statement(), candidate.source.at, older)
    has_one_value = _shares_key(candidate, older) and len(names_of_key(older.key or "")) > 1  # one of our own keys
    if outdates >= (_LIKELY if has_one_value else _SURE) or differ_in_one_place(before, whole_clause(quote, said)):
        return True
    if candidate.relation.corrects_slip and candidate.source.at - older.said_at <= _SLIPS_ARE_NOTICED_IN:
        return True
    naming = nearest_words(" ".join(content_words(said) & content_words(older.text)), said)
    is_denied = bool(naming) and is_negated(naming) != is_negated(before)
    return is_denied or max(witness.tells_of_change(text) for text in (quote, said)) >= _PLAUSIBLE


def _singles_out(candidate: Candidate, said: str, pinned: Record, outdates: float) -> bool:
    """One allergy has half its words in common with any other, so a shared word is not enough."""
    own = content_words(pinned.text)
    shared = own & content_words(said)
    if _shares_key(candidate, pinned) or outdates >= _CERTAIN or len(shared) * 2 > len(own):
        return True
    if shared and outdates >= _POSSIBLE:
        return True
    rare = {word for word in normal(pinned.text).split() if word.isascii() and word.isalpha() and not is_common(word)}
    return bool(shared & content_words(" ".join(rare))) and witness.tells_of_change(said) >= _LIKELY


def of_asking(request: Request, record: Record | None = None) -> Proof:
    """That the user asked for anything to be forgotten. It takes more where a pinned or lasting memory would go."""
    said = request.said or request.source.quote
    if witness.asks_to_forget(said) >= _SURE:
        return Proof.SHOWN
    # A "yes" confirms the request before it, and a language with no module is read too poorly to rule one out.
    least = _LIKELY if record and (record.pinned or record.lasting) else _CONCEIVABLE
    readings = (said, request.source.quote, *(quote.text for quote in request.before))
    if not is_known(said) or any(witness.asks_to_forget(text) >= least for text in readings):
        return Proof.DOUBTFUL
    sort = "pointing" if request.by_tool else request.covers
    is_like_one = witness.closeness_to_opt_outs(request.source.quote).get(sort, 0) >= _SAME_MATTER
    return Proof.DOUBTFUL if is_like_one else Proof.MISSING


def to_delete(request: Request, record: Record, meant: Sequence[Record]) -> Proof:
    """That the request means this memory, among all that it is said to mean."""
    rivals = [other for other in meant if other.id != record.id]
    # In "I shouldn't have mentioned the loan. Please forget it", the words that name it stand beside the quote.
    for words in (request.source.quote, request.said):
        named, *named_of_rivals = (content_words(words) & _words_of(one) for one in (record, *rivals))
        if named and any(named < other for other in named_of_rivals):
            # "My son's asthma" names his asthma, and only touches on his school.
            return Proof.DOUBTFUL if pairs.is_aimed_at(words, record) else Proof.MISSING
        if named:
            return Proof.SHOWN if words == request.source.quote else Proof.DOUBTFUL
    closeness = witness.closeness(request.source.quote, record.text)
    is_pointed_at = any(
        content_words(quote.text) & _words_of(record) or quote.message_id == record.sources[-1].message_id
        for quote in (*request.before, *request.refers_to)
    )
    if request.by_tool:  # "the second one" points at what the agent's model was shown
        is_pointed_at |= witness.closeness_to_opt_outs(request.source.quote)["pointing"] >= _SAME_REQUEST
    if not rivals and (closeness >= _SAME_SUBJECT or (is_pointed_at and request.refers_to)):
        return Proof.SHOWN
    is_cued = content_words(request.said) & content_words(" ".join(record.cues))
    is_near = closeness >= (_SAME_SUBJECT if any(named_of_rivals) else _SAME_FIELD)
    return Proof.DOUBTFUL if is_pointed_at or is_cued or is_near else Proof.MISSING


def _words_of(record: Record) -> set[str]:
    return content_words(" ".join([record.text, record.key or "", *record.about, record.sources[-1].quote]))


def _shares_key(candidate: Candidate, record: Record) -> bool:
    return bool(candidate.key and record.key and record.key.casefold() in names_of_key(candidate.key))
