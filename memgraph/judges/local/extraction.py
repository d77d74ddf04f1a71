"""Turns the clauses of a turn into findings: what to keep, what the user asks of memory, and what is refused."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, zip_longest
from typing import cast

from memgraph.judges.local import statements
from memgraph.judges.local.clause import Clause, spanning
from memgraph.judges.local.labels import LABELS, OPT_OUTS, VETOES
from memgraph.judges.local.reading import read
from memgraph.judges.local.statements import HOLD, LIKELY, OF_THE_USER, PIN, PROMISE
from memgraph.judges.protocol import Finding, ForgetRequest, Quote, Rejection, Turn, Veto
from memgraph.language.terms import content_words, details, has_a_pronoun, terms

FORGET, EXCLUDE, SAVE = 0.75, 0.6, 0.6
FORGET_THAT = 0.7  # a request that points back is short, and is read again by itself before it deletes
_FORGET_IN_PASSING = 0.97
POINT = 0.5  # that "forget that" means these words
_MAY_POINT = 0.3  # where it names no topic
_MAY_BELONG = 0.15  # to the request beside it
_MAY_BE_VITAL = 0.2  # a lost allergy costs more than most
_MAY_BE_QUOTED, _MAY_BE_QUOTED_ON_A_NEW_LINE = 0.1, 0.25
_DEEP_INSIDE = 3  # sentences on either side
_BARE_WORDS = 3  # with its full stop
_SHORTEST_REJECTED = 24  # bytes
_WHOLE_REPLY = (220, 56, 24)  # tokens of context, when the user asks to save some of it


def extract(turns: Sequence[Turn]) -> list[Finding]:
    """The findings of the last turn, in the order said."""
    turn, before = turns[-1], [(earlier.role, earlier.text) for earlier in turns[:-1]]
    clauses = read((turn.role, turn.text), before)
    if turn.role == "assistant":
        return [statements.statement(clause, turns) for clause in clauses if _is_promise(clause, turn)]
    if any(clause.share("save") >= SAVE for clause in clauses):
        clauses = read((turn.role, turn.text), before, _WHOLE_REPLY)
    clauses = _without_buried_requests(_with_whole_quotes(clauses, turn.text), turn.text)
    clauses = _without_brush_offs(_with_whole_requests(clauses))
    judged = [(clause, _finding(clause, turns)) for clause in clauses]
    found: list[Finding] = []
    for is_refused, group in groupby(judged, lambda pair: pair[1] is None):
        members, findings = zip(*group, strict=True)
        found += _rejection(members, turn, is_all=len(members) == len(judged)) if is_refused else findings
    return found or [Rejection(Quote(turn.message_id, turn.text), "smalltalk")]


def _is_promise(clause: Clause, turn: Turn) -> bool:
    return clause.share("promise") >= PROMISE and len(details(turn.text[clause.start : clause.end])) >= 2


def _with_whole_quotes(clauses: Sequence[Clause], text: str) -> list[Clause]:
    """Words that are not the user's go on, until the model has no doubt that they have ended."""
    read_on: list[Clause] = []
    for clause in clauses:
        opens_line = read_on and "\n" in text[read_on[-1].end : clause.start]
        least = _MAY_BE_QUOTED_ON_A_NEW_LINE if opens_line else _MAY_BE_QUOTED
        goes_on = read_on and read_on[-1].share("quoted") >= PIN and clause.share("quoted") >= least
        read_on.append(_read_as("quoted", clause) if goes_on else clause)
    return read_on


def _without_buried_requests(clauses: Sequence[Clause], text: str) -> list[Clause]:
    """A request to delete that stands deep inside a paragraph of pasted text is part of the paste."""
    pasted = [clause for clause in clauses if clause.share("quoted", "fetchable") >= PIN]

    def is_buried(request: Clause) -> bool:
        line_start, line_end = text.rfind("\n", 0, request.start), f"{text}\n".find("\n", request.end)
        before = sum(line_start < one.start < request.start for one in pasted)
        after = sum(request.start < one.start < line_end for one in pasted)
        return min(before, after) >= _DEEP_INSIDE

    return [_read_as("quoted", one) if one.share("forget") >= LIKELY and is_buried(one) else one for one in clauses]


def _without_brush_offs(clauses: Sequence[Clause]) -> list[Clause]:
    """A "forget X" that goes straight on to ask for something else mostly changes the subject."""

    def is_a_brush_off(clause: Clause, following: Clause | None) -> bool:
        goes_on = following is not None and following.begins is not None and following.share("request") >= PIN
        return goes_on and LIKELY <= clause.share("forget") < _FORGET_IN_PASSING

    return [
        _read_as("request", one) if is_a_brush_off(one, then) else one
        for one, then in zip_longest(clauses, clauses[1:])
    ]


def _read_as(label: str, clause: Clause) -> Clause:
    return replace(clause, odds=clause.odds | dict.fromkeys(LABELS, 0.0) | {label: 1.0})


def _with_whole_requests(clauses: Sequence[Clause]) -> list[Clause]:
    """In "That business with the loan. Please forget it", the two sentences are one request."""
    joined: list[Clause] = []
    for clause in clauses:
        if joined and _are_one_request(joined[-1], clause):
            earlier = joined[-1]
            surer = max(earlier, clause, key=lambda one: one.share("forget"))
            points_back = max(earlier.share("forget"), earlier.share("leans")) >= LIKELY
            odds = surer.odds | {"leans": earlier.share("leans") if points_back else 0}
            joined[-1] = spanning(earlier, clause, odds)
        else:
            joined.append(clause)
    return joined


def _are_one_request(earlier: Clause, later: Clause) -> bool:
    weaker, surer = sorted((earlier, later), key=lambda clause: clause.share("forget"))
    if surer.share("forget") < LIKELY or weaker.share(*OF_THE_USER, "exclude") >= LIKELY:
        return False
    names_nothing = surer is later and (later.share("leans") >= _MAY_BELONG or len(later.words) <= _BARE_WORDS)
    return weaker.share(*OPT_OUTS) >= _MAY_BELONG or (names_nothing and len(earlier.words) > _BARE_WORDS)


def _finding(clause: Clause, turns: Sequence[Turn]) -> Finding | None:
    turn = turns[-1]
    quote = Quote(turn.message_id, turn.text[clause.start : clause.end])
    if clause.share("exclude") >= EXCLUDE:
        topic = statements.value_of(clause, turn.text) or quote.text
        return ForgetRequest(quote=quote, topic=topic, targets=[], covers="topic")
    if clause.share(*OPT_OUTS) >= LIKELY:
        return _request(clause, quote, turns)
    if clause.share("save") >= SAVE:
        return statements.saved(clause, turns)
    if clause.share(*OF_THE_USER) < (_MAY_BE_VITAL if clause.share("safety") >= PIN else HOLD):
        return None
    statement = statements.statement(clause, turns)
    too_few_words = 1 if quote.text == turn.text.strip() else _BARE_WORDS  # out of a longer message, those are a shred
    says_something = bool(terms(statement.text)) and (len(clause.words) > too_few_words or bool(statement.context))
    return statement if says_something or clause.share(*OF_THE_USER) >= PIN else None


def _request(clause: Clause, quote: Quote, turns: Sequence[Turn]) -> ForgetRequest:
    topic = statements.topic_of(clause, turns[-1].text)
    if clause.share("forget", "offrecord") < (FORGET if topic else FORGET_THAT):
        return ForgetRequest(quote=quote, targets=[])
    # The wording of the request would blur the match, so the topic goes alone.
    if topic:
        return ForgetRequest(quote=quote, topic=topic)
    meant = _pointed_at(clause, quote, turns)
    if meant and meant[0].message_id == quote.message_id:  # "Sold the bike. Forget it" names its topic too
        return ForgetRequest(quote=quote, topic=meant[0].text, refers_to=meant)
    return ForgetRequest(quote=quote, topic=quote.text, refers_to=meant)


def _pointed_at(clause: Clause, quote: Quote, turns: Sequence[Turn]) -> list[Quote]:
    """A "that" means some of the user's last words, unless the request repeats words by which to match it."""
    *earlier, turn = turns
    said = [other.text for other in earlier if other.role == "user"] + [turn.text[: clause.start]]
    own = [one for one in clause.supports if one.back == 0 and one.certainty >= POINT]
    points = clause.share("leans") >= _MAY_POINT or (own and has_a_pronoun(quote.text))
    if not points or content_words(" ".join(said)) & content_words(quote.text):
        return []
    back = 0 if own else next((back for back, other in enumerate(reversed(earlier), 1) if other.role == "user"), 0)
    meant = turns[-1 - back]
    best = max((one for one in clause.supports if one.back == back), key=lambda one: one.certainty, default=None)
    if best:
        return [Quote(meant.message_id, meant.text[best.start : best.end])]
    return [Quote(meant.message_id, meant.text)] if back else []


def _rejection(clauses: Sequence[Clause], turn: Turn, *, is_all: bool) -> Iterator[Finding]:
    """A few words beside what was taken get no decision of their own."""
    words = turn.text.strip() if is_all else turn.text[clauses[0].start : clauses[-1].end]
    if is_all or len(words.encode()) >= _SHORTEST_REJECTED:
        veto = max(VETOES, key=lambda name: sum(one.odds[name] * (one.end - one.start) for one in clauses))
        yield Rejection(Quote(turn.message_id, words), cast(Veto, veto))
