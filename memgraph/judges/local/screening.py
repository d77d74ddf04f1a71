"""What the model reads in a message before any judge does: its secrets, and what it asks of memory itself."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memgraph.judges.local.labels import KEPT, VETOES
from memgraph.judges.local.reading import Said, Window, is_read_whole, read
from memgraph.judges.local.spans import runs, spans
from memgraph.judges.protocol import Conversation
from memgraph.language.known import is_known
from memgraph.language.terms import details

_SECRET_PEAK, _SECRET_EDGE = 0.35, 0.25
_OFF_RECORD, _OF_THIS_MESSAGE, _ASKED = 0.7, 0.3, 0.5
_MAY_FORGET = 0.15  # a false alarm only has the turn judged a little sooner
_PLAIN, _SHORT_CHARS = 0.03, 200
_UNBROKEN = re.compile(r"[!-~]+")


class Screened(NamedTuple):
    secrets: list[tuple[int, int]]
    off_record: bool  # this message is not to be remembered
    covers_next: bool  # it says only that, so it means the message to come
    asks_to_remember: bool
    may_ask_to_forget: bool


def screen(text: str, before: Sequence[Said]) -> Screened:
    windows = read(("user", text), before)
    kept = spans(text, windows, KEPT)
    # "Don't save that" reads as either, and the model's doubt between the two must not let the message through.
    pleas = spans(text, windows, ["offrecord", "forget"])
    off_record = any(span.certainty >= _OFF_RECORD and span.share("offrecord") >= _OF_THIS_MESSAGE for span in pleas)
    return Screened(
        secrets=find_secrets(text, before),
        off_record=off_record,
        covers_next=off_record and not any(span.certainty >= _OFF_RECORD for span in kept),
        asks_to_remember=any(span.flag("asked") >= _ASKED for span in kept),
        may_ask_to_forget=any(window.share("forget").max() >= _MAY_FORGET for window in windows),
    )


def find_secrets(text: str, before: Sequence[Said]) -> list[tuple[int, int]]:
    return [found for window in read(("user", text), before) for found in _secrets(text, window)]


def is_plain(conversation: Conversation) -> bool:
    """Whether the new turns so clearly hold nothing to keep or delete that a chat model need not be asked."""
    said: list[Said] = [(turn.role, turn.text) for turn in conversation.turns]
    for position, turn in enumerate(conversation.turns):
        windows = read(said[position], said[:position]) if turn.new else []
        if turn.new and turn.role == "user" and not (is_read_whole(turn.text, windows) and is_known(turn.text)):
            return False
        if turn.new and turn.role == "user" and position and _may_accept(turn.text, said[position - 1]):
            return False
        # The model takes some short reports of the user's own for quotations.
        vetoes = [veto for veto in VETOES if veto != "quoted" or len(turn.text) > _SHORT_CHARS]
        if any(1 - window.share(*vetoes).min() >= _PLAIN for window in windows):
            return False
    return True


def _may_accept(text: str, before: Said) -> bool:
    """A word or two can settle whatever the assistant has just proposed."""
    role, proposal = before
    return role == "assistant" and len(details(text)) <= 2 and len(details(proposal)) >= 5


def _secrets(text: str, window: Window) -> list[tuple[int, int]]:
    """A secret runs to the next space, whatever the model made of its last characters."""
    found = []
    for run in runs(window.switch("secret"), _SECRET_PEAK, _SECRET_EDGE):
        start, end = window.spans[run][0][0], window.spans[run][-1][1]
        start += len(text[start:end]) - len(text[start:end].lstrip())
        if lead := _UNBROKEN.match(text[max(start - 100, 0) : start][::-1]):
            start -= len(re.split("[=:]", lead[0])[0])
        if rest := _UNBROKEN.match(text, end, end + 200):
            end += len(rest[0].rstrip(".,;"))
        found.append((start, end))
    return found
