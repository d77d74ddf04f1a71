"""Finds the earlier words without which a clause would not stand alone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memgraph.judges.local import witness
from memgraph.judges.local.clause import Clause, Support
from memgraph.judges.protocol import Quote, Turn
from memgraph.language.known import language_of
from memgraph.language.secrets import PLACEHOLDER
from memgraph.language.sentences import Span, bare, is_dependent, leading_up_to, sentence_spans
from memgraph.language.terms import content_words, has_a_pronoun, names, terms

_MAY_LEAN, _LEANS, _SURELY_LEANS, _CERTAINLY_LEANS = 0.15, 0.5, 0.8, 0.95
_SURE_OF_THE_PLACE, _TAKEN_UP, _SURE_OF_THE_WORDS = 0.25, 0.8, 0.95
_NEARNESS = 0.15  # what words of the same message gain over those of an earlier turn
_LONGEST_PHRASE, _LONGEST_SENTENCE = 70, 220  # in bytes, which counts Chinese fairly
_AROUND_CHARS = 400
_LABEL = re.compile(r"([!-9;-~]{1,16}|[^\s:：]{1,3}) ?[:：]")
_STOPS = ".。!！"


class Loan(NamedTuple):
    turn: Turn
    words: str
    is_phrase: bool = False  # it names what the clause is about, and is no sentence

    @property
    def quote(self) -> Quote:
        return Quote(self.turn.message_id, self.words)


def needed_by(clause: Clause, turns: Sequence[Turn]) -> list[Loan] | None:
    """A wrong name makes a wrong memory. So a phrase takes certainty, and otherwise a whole sentence comes along.

    None if it surely rests on an earlier turn, and the model cannot tell on which words.
    """
    own = turns[-1].text[clause.start : clause.end]
    if not _leans(clause, own):
        return []
    ranked = sorted(clause.supports, key=lambda support: -support.certainty - _NEARNESS * (support.back == 0))
    loans = [(support, loan) for support in ranked if (loan := _lent(support, clause, turns))]
    if not loans or loans[0][0].certainty < _SURE_OF_THE_PLACE:
        meant = (_phrase_of(one, clause, turns) for one in ranked if one.certainty >= _SURE_OF_THE_PLACE)
        if turns[-1].role != "user" or any(_is_named_in(own, phrase) for phrase in meant):
            return []
        least = _SURELY_LEANS if has_a_pronoun(own) else _CERTAINLY_LEANS
        rests_on_earlier = len(turns) > 1 and clause.share("leans") >= least
        return _said_just_before(clause, turns) or (None if rests_on_earlier else [])
    (best, loan), *others = loans
    # An answer may need its question, and the name of whom that was about.
    more = [(one, other) for one, other in others if other.is_phrase and other.turn.role != loan.turn.role][:1]
    return [chosen for _, chosen in sorted([(best, loan), *more], key=lambda pair: -pair[0].back)]


def sentences_meant(clause: Clause, turns: Sequence[Turn]) -> Loan | None:
    """The whole sentences, of one turn, that a "save that" points to."""
    if not clause.supports:
        return None
    back = max(clause.supports, key=lambda support: support.certainty).back
    own, said = [support for support in clause.supports if support.back == back], _before(clause, turns, back)
    words = words_at(said, _whole_sentences(said, (own[0].start, own[-1].end)))
    return Loan(turns[-1 - back], words) if terms(words) else None


def speaker_of(clause: Clause, text: str) -> str | None:
    """In a group chat, the name that opens its line, if the model takes that for whose words they are."""
    line = text.rfind("\n", 0, clause.start) + 1
    label = _LABEL.match(text, line, clause.start)
    if not (label and _leans(clause, text[clause.start : clause.end])):
        return None
    is_pointed_at = any((one.back, one.start, one.end) == (0, *label.span(1)) for one in clause.supports)
    return label[1] if is_pointed_at or names(label[1]) else None


def worded(borrowed: Sequence[Loan], words: str, role: str) -> str:
    wording = language_of(words).wording

    def joint(loan: Loan) -> str:
        if loan.turn.role != role:
            return " → " if role == "user" else wording.colon
        return wording.colon if loan.is_phrase else " " if loan.words[-1] in "?？" else wording.separator

    return "".join(loan.words + joint(loan) for loan in borrowed) + words


def _leans(clause: Clause, words: str) -> bool:
    """Where the model points plainly, or there is a pronoun to explain, less certainty will do."""
    points_plainly = any(support.certainty >= _SURE_OF_THE_WORDS for support in clause.supports)
    return clause.share("leans") >= (_MAY_LEAN if points_plainly or has_a_pronoun(words) else _LEANS)


def _phrase_of(support: Support, clause: Clause, turns: Sequence[Turn]) -> str:
    return words_at(_before(clause, turns, support.back), (support.start, support.end))


def _is_named_in(words: str, phrase: str) -> bool:
    """Beside a pronoun, one shared word is not enough: "it had chocolate in it" does not name the chocolate cake."""
    wanted, own = content_words(phrase), content_words(words)
    return phrase.lower() in words.lower() or (bool(wanted & own) and (wanted <= own or not has_a_pronoun(words)))


def _lent(support: Support, clause: Clause, turns: Sequence[Turn]) -> Loan | None:
    turn, said = turns[-1 - support.back], _before(clause, turns, support.back)
    span, is_reply = (support.start, support.end), turn.role != turns[-1].role == "user"
    phrase, sentence = _phrase_of(support, clause, turns), words_at(said, _whole_sentences(said, span))
    own = turns[-1].text[clause.start : clause.end]
    if phrase.lower() in own.lower() or (not is_reply and _is_named_in(own, phrase)):
        return None
    is_taken_up = support.certainty >= _TAKEN_UP or clause.share("agreement") >= _LEANS
    if is_reply and not (is_taken_up or sentence.endswith(("?", "？"))):
        return None  # advice is no part of what the user goes on to say
    # Part of a question can mislead, so all of it goes with its answer.
    is_a_name = bool(phrase) and len(phrase.encode()) <= _LONGEST_PHRASE and not is_dependent(phrase, 0)
    is_sure = is_a_name and support.certainty >= _SURE_OF_THE_WORDS
    if support.back and not (is_reply or is_sure) and content_words(sentence) & content_words(own):
        return None
    if (is_reply or not is_sure) and _can_be_lent(sentence):
        return Loan(turn, sentence)
    return Loan(turn, phrase, is_phrase=True) if is_sure and _can_be_lent(phrase) else None


def _said_just_before(clause: Clause, turns: Sequence[Turn]) -> list[Loan]:
    """The sentence before it in its message, or else the question that the message answers."""
    own = _last_sentence(_before(clause, turns, 0))
    if terms(own):
        return [Loan(turns[-1], own)] if _can_be_lent(own) and not witness.is_small_talk(own) else []
    asked = _last_sentence(turns[-2].text) if len(turns) > 1 and turns[-2].role != "user" else ""
    return [Loan(turns[-2], asked)] if asked.endswith(("?", "？")) and _can_be_lent(asked) else []


def _last_sentence(text: str) -> str:
    return words_at(text, _whole_sentences(text, (len(text.rstrip()) - 1, len(text)))) if text.strip() else ""


def _before(clause: Clause, turns: Sequence[Turn], back: int) -> str:
    return turns[-1 - back].text if back else leading_up_to(turns[-1].text, clause.start)


def _can_be_lent(words: str) -> bool:
    return bool(terms(words)) and len(words.encode()) <= _LONGEST_SENTENCE and not PLACEHOLDER.search(words)


def words_at(text: str, span: Span) -> str:
    return text[slice(*bare(text, span))].rstrip(_STOPS)


def _whole_sentences(text: str, span: Span) -> Span:
    around = sentence_spans(text[: span[1] + _AROUND_CHARS], max(span[0] - _AROUND_CHARS, 0))
    touched = [(start, end) for start, end in around if start < span[1] and text[max(start, span[0]) : end].strip()]
    return (touched[0][0], touched[-1][1]) if touched else span
