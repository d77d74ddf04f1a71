"""What the model reads in a message before any judge does: its secrets, and what it asks of memory itself."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memgraph.judges.local import witness
from memgraph.judges.local.checking import PLEA
from memgraph.judges.local.clause import Clause
from memgraph.judges.local.labels import KEPT, OPT_OUTS
from memgraph.judges.local.reading import Said, read
from memgraph.language.secrets import guesses, is_harmless
from memgraph.language.sentences import Span

_SURE_SECRET, _SECRET_PEAK, _SECRET_EDGE = 0.9, 0.7, 0.25
_NO_SECRET = 0.15  # below this, the model overrules a pattern's guess
_OFF_RECORD, _ASKED, _INSISTED = 0.7, 0.5, 0.9
_SURELY_WHOLE, _MAY_BE_WIDER = 0.7, 0.05
_MAY_FORGET = 0.15  # a false alarm only has the turn judged a little sooner
_SAME_PLEA = 0.8  # a cosine
_UNBROKEN = re.compile(r"[!-~]+")


class Screened(NamedTuple):
    secrets: list[Span]  # all that may be one
    sure_secrets: list[Span]
    off_record: bool  # this message is not to be remembered
    covers_next: bool  # it says only that, so it means the message to come
    wider_plea: str  # the words that ask it, if they may mean more than this message
    covers_conversation: bool  # they surely mean all of it
    asks_to_remember: bool
    insists: bool  # it asks that beyond doubt
    may_ask_to_forget: bool


def screen(text: str, before: Sequence[Said]) -> Screened:
    clauses = read(("user", text), before)
    pleas = [clause for clause in clauses if _is_plea(clause)]
    if before and any(clause.share(*OPT_OUTS) >= _MAY_FORGET for clause in clauses):
        pleas += _pleas_alone(text)
    if not any(role == "user" for role, _ in before):
        pleas += [clause for clause in clauses if _can_only_mean_what_follows(clause, text)]
    widest = max(pleas, key=lambda plea: plea.share("private", "exclude"), default=None)
    is_wider = widest is not None and widest.share("private", "exclude") >= _MAY_BE_WIDER
    asking = [min(clause.share("asked"), clause.share(*KEPT)) for clause in clauses]
    least = _OFF_RECORD if pleas else _MAY_FORGET  # beside a plea, doubt about its sort is no request to delete
    suspects = suspects_in(text, clauses)
    return Screened(
        secrets=[span for span, _ in suspects],
        sure_secrets=[span for span, certainty in suspects if certainty >= _SURE_SECRET],
        off_record=bool(pleas),
        covers_next=bool(pleas) and not _has_news(clauses),
        wider_plea=text[widest.start : widest.end] if widest and is_wider else "",
        covers_conversation=widest is not None and widest.share("private") >= _SURELY_WHOLE,
        asks_to_remember=max([*asking, *(clause.share("save") for clause in clauses)], default=0) >= _ASKED,
        insists=max(asking, default=0) >= _INSISTED,
        may_ask_to_forget=is_wider or any(clause.share("forget", "exclude") >= least for clause in clauses),
    )


def find_secrets(text: str, before: Sequence[Said]) -> list[Span]:
    return [span for span, _ in suspects_in(text, read(("user", text), before))]


def suspects_in(text: str, clauses: Sequence[Clause]) -> list[tuple[Span, float]]:
    """With how sure each is. A pattern's guess that the model does not clear counts as sure."""
    marked = [found for clause in clauses for found in _secrets(text, clause) if not is_harmless(text, found[0])]
    return marked + [(span, 1.0) for span in guesses(text) if not _is_cleared(span, clauses)]


def _is_cleared(span: Span, clauses: Sequence[Clause]) -> bool:
    scores = [score for clause in clauses for score in clause.scores_within("secret", span)]
    return bool(scores) and max(scores) < _NO_SECRET


def _pleas_alone(text: str) -> list[Clause]:
    """After other turns, a plea for this message or this conversation can read as pointing back at one thing."""
    clauses = read(("user", text), [])
    pleas = [clause for clause in clauses if _is_plea(clause)]
    return pleas if _has_news(clauses) else [plea for plea in pleas if plea.share("private") >= _SURELY_WHOLE]


def _can_only_mean_what_follows(clause: Clause, text: str) -> bool:
    """A bare "off the record" reads as pointing back, and at the start there is nothing to point at."""
    if clause.share("forget") < _OFF_RECORD or clause.topic or text[clause.end - 1] in "?？":
        return False
    likeness = witness.closeness_to_opt_outs(text[clause.start : clause.end])
    return likeness["message"] >= max(_SAME_PLEA, *likeness.values())


def _has_news(clauses: Sequence[Clause]) -> bool:
    return any(clause.share(*KEPT) >= _OFF_RECORD for clause in clauses)


def _is_plea(clause: Clause) -> bool:
    # "Don't save that" reads as several of these, and the model's doubt among them must not let the message through.
    return clause.share(*OPT_OUTS) >= _OFF_RECORD and clause.share("offrecord", "private") >= PLEA


def _secrets(text: str, clause: Clause) -> Iterator[tuple[Span, float]]:
    """A secret runs to the next space, whatever the model made of its last characters."""
    for (start, end), certainty in clause.marked("secret", _SECRET_PEAK, _SECRET_EDGE):
        start += len(text[start:end]) - len(text[start:end].lstrip())
        if lead := _UNBROKEN.match(text[max(start - 100, 0) : start][::-1]):
            start -= len(re.split("[=:,]", lead[0])[0])
        if rest := _UNBROKEN.match(text, end, end + 200):
            end += len(rest[0].rstrip(".,;"))
        yield (start, end), certainty
