"""What the model reads in a message before any judge does: its secrets, and what it asks of memory itself."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memgraph.judges.local import witness
from memgraph.judges.local.labels import KEPT
from memgraph.judges.local.reading import Said, Window, read
from memgraph.judges.local.spans import Span, runs, spans
from memgraph.language.secrets import is_harmless

Place = tuple[int, int]
_SURE_SECRET, _SECRET_PEAK, _SECRET_EDGE = 0.9, 0.35, 0.25
_OFF_RECORD, _OF_THIS_MESSAGE, _ASKED, _INSISTED = 0.7, 0.3, 0.5, 0.9
_MAY_FORGET = 0.15  # a false alarm only has the turn judged a little sooner
_SURELY_WHOLE, _CLEARLY_NEARER, _ABOUT_AS_NEAR = 0.7, 0.1, 0.05  # cosines
_SENTENCE_END = re.compile(r"[.!?。！？\n]")
_UNBROKEN = re.compile(r"[!-~]+")


class Screened(NamedTuple):
    secrets: list[Place]  # all that may be one
    sure_secrets: list[Place]
    off_record: bool  # this message is not to be remembered
    covers_next: bool  # it says only that, so it means the message to come
    wider_plea: str  # the words that ask it, if they may mean more than this message
    covers_conversation: bool  # they surely mean all of it
    asks_to_remember: bool
    insists: bool  # it asks that beyond doubt
    may_ask_to_forget: bool


def screen(text: str, before: Sequence[Said]) -> Screened:
    windows = read(("user", text), before)
    kept = spans(text, windows, KEPT)
    off_record, plea = _opt_out(text, windows)
    may_forget = any(window.share("forget").max() >= _MAY_FORGET for window in windows)
    may_plead = any(window.share("forget", "offrecord").max() >= _MAY_FORGET for window in windows)
    if before and may_plead and not _covers_conversation(plea):
        # After some replies, "don't remember this conversation" reads as a request to forget one thing.
        _, alone = _opt_out(text, read(("user", text), []))
        if _covers_conversation(alone):
            off_record, plea = True, alone
    near = witness.closeness_to_opt_outs(plea) if plea else {}
    is_wider = bool(near) and max(near["conversation"], near["topic"]) > near["message"] - _ABOUT_AS_NEAR
    return Screened(
        secrets=find_secrets(text, before),
        sure_secrets=find_secrets(text, before, _SURE_SECRET),
        off_record=off_record,
        covers_next=off_record and not any(span.certainty >= _OFF_RECORD for span in kept),
        wider_plea=plea if is_wider else "",
        covers_conversation=_covers_conversation(plea),
        asks_to_remember=any(span.flag("asked") >= _ASKED for span in kept),
        insists=any(min(span.flag("asked"), span.certainty) >= _INSISTED for span in kept),
        may_ask_to_forget=is_wider or may_forget,
    )


def find_secrets(text: str, before: Sequence[Said], least: float = _SECRET_PEAK) -> list[Place]:
    return [
        span
        for window in read(("user", text), before)
        for span, certainty in _secrets(text, window)
        if certainty >= least and not is_harmless(text, span)
    ]


def _opt_out(text: str, windows: Sequence[Window]) -> tuple[bool, str]:
    """Whether the message is off the record, and the words that say so."""
    # "Don't save that" reads as either, and the model's doubt between the two must not let the message through.
    pleas = spans(text, windows, ["offrecord", "forget"])
    if not any(span.certainty >= _OFF_RECORD and span.share("offrecord") >= _OF_THIS_MESSAGE for span in pleas):
        return False, ""
    return True, _plea_alone(text, pleas, spans(text, windows, ["fact", "preference", "event"]))


def _covers_conversation(plea: str) -> bool:
    near = witness.closeness_to_opt_outs(plea) if plea else {}
    return bool(near) and near["conversation"] >= max(_SURELY_WHOLE, near["message"] + _CLEARLY_NEARER)


def _plea_alone(text: str, pleas: Sequence[Span], facts: Sequence[Span]) -> str:
    """The first plea with the rest of its sentence, as far as that tells nothing of the user."""
    start, end = pleas[0].start, pleas[0].end
    first = max((fact.end for fact in facts if fact.end <= start), default=0)
    last = min((fact.start for fact in facts if fact.start >= end), default=len(text))
    lead, tail = _SENTENCE_END.split(text[first:start])[-1], _SENTENCE_END.split(text[end:last])[0]
    return f"{lead}{text[start:end]}{tail}".strip()


def _secrets(text: str, window: Window) -> list[tuple[Place, float]]:
    """A secret runs to the next space, whatever the model made of its last characters."""
    found = []
    for run in runs(window.switch("secret"), _SECRET_PEAK, _SECRET_EDGE):
        start, end = window.spans[run][0][0], window.spans[run][-1][1]
        start += len(text[start:end]) - len(text[start:end].lstrip())
        if lead := _UNBROKEN.match(text[max(start - 100, 0) : start][::-1]):
            start -= len(re.split("[=:]", lead[0])[0])
        if rest := _UNBROKEN.match(text, end, end + 200):
            end += len(rest[0].rstrip(".,;"))
        found.append(((start, end), float(window.switch("secret")[run].max())))
    return found
