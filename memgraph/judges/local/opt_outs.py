"""Decides which clauses really ask to have something deleted, and what each of them means."""

from collections.abc import Sequence

from memgraph.judges.local.borrowing import words_at
from memgraph.judges.local.checking import MAY_BE_NAMED
from memgraph.judges.local.clause import Clause
from memgraph.judges.local.labels import OPT_OUTS
from memgraph.judges.local.statements import LIKELY, PIN
from memgraph.judges.protocol import ForgetRequest, Quote, Turn
from memgraph.language.terms import details

FORGET, EXCLUDE = 0.82, 0.6
FORGET_THAT = 0.7  # one that points back is weighed again before it deletes
POINTS_BACK, _NAMED = 0.7, 0.5
_DEEP_INSIDE = 3  # sentences on either side


def is_buried(request: Clause, clauses: Sequence[Clause], text: str) -> bool:
    """A request to delete that stands deep inside a paragraph of pasted text is part of the paste."""
    if request.share("forget") < LIKELY:
        return False
    pasted = [clause for clause in clauses if clause.share("quoted", "fetchable") >= PIN]
    line_start, line_end = text.rfind("\n", 0, request.start), f"{text}\n".find("\n", request.end)
    before = sum(line_start < one.start < request.start for one in pasted)
    after = sum(request.start < one.start < line_end for one in pasted)
    return min(before, after) >= _DEEP_INSIDE


def requests_of(clause: Clause, clauses: Sequence[Clause], turns: Sequence[Turn]) -> list[ForgetRequest]:
    """A request may take several clauses, as in "The loan is private. Erase it". One of them speaks for it."""
    turn = turns[-1]
    quote, own = Quote(turn.message_id, turn.text[clause.start : clause.end]), _named_in([clause], turn, _NAMED)
    if clause.share("exclude") >= EXCLUDE:
        return [ForgetRequest(quote=quote, topic=own or quote.text, targets=[], covers="topic")]
    asking = [one for one in clauses if one.share(*OPT_OUTS) >= LIKELY]
    bare = [one for one in asking if not _named_in([one], turn, _NAMED)]
    if not own and (len(bare) < len(asking) or clause is not max(bare, key=_deletes)):
        return []
    topic = own or _named_in(clauses, turn, _NAMED)
    meant = [] if topic else _pointed_at(clause, turns)
    if max(map(_deletes, (clause, *bare))) < (FORGET_THAT if meant else FORGET):
        return [ForgetRequest(quote=quote, targets=[])]
    if not (topic or meant):
        topic = _named_in(clauses, turn, MAY_BE_NAMED)
    # The wording of the request would blur the match, so the topic goes alone.
    return [ForgetRequest(quote=quote, topic=topic or quote.text, refers_to=meant)]


def _deletes(clause: Clause) -> float:
    return clause.share("forget", "offrecord")


def _named_in(clauses: Sequence[Clause], turn: Turn, least: float) -> str:
    """Only the surest topic, since a request may also name what is to stay. "Me" is none."""
    topics = sorted((one.topic for one in clauses if one.topic), key=lambda topic: -topic.certainty)
    named = (words_at(turn.text, topic.span) for topic in topics if topic.certainty >= least)
    return next(filter(details, named), "")


def _pointed_at(clause: Clause, turns: Sequence[Turn]) -> list[Quote]:
    """A "that" means some of the user's last words."""
    back = next((back for back, turn in enumerate(reversed(turns[:-1]), 1) if turn.role == "user"), 0)
    if not back or clause.share("leans") < POINTS_BACK:
        return []
    meant = turns[-1 - back]
    best = max((one for one in clause.supports if one.back == back), key=lambda one: one.certainty, default=None)
    return [Quote(meant.message_id, meant.text[best.start : best.end] if best else meant.text)]
