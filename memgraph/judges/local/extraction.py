"""Turns the clauses of a turn into findings: what to keep, what the user asks of memory, and what is refused."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import cast

from memgraph.judges.local import opt_outs, statements
from memgraph.judges.local.clause import Clause
from memgraph.judges.local.labels import LABELS, OPT_OUTS, VETOES
from memgraph.judges.local.reading import read
from memgraph.judges.local.statements import HOLD, LIKELY, OF_THE_USER, PIN, PROMISE
from memgraph.judges.protocol import Finding, Quote, Rejection, Statement, Turn, Veto
from memgraph.language.terms import details, terms

SAVE = 0.6
_MAY_BE_VITAL = 0.2  # a lost allergy costs more than most
_MAY_BE_QUOTED, _MAY_BE_QUOTED_ON_A_NEW_LINE = 0.1, 0.25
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
    clauses = _with_whole_quotes(clauses, turn.text)
    clauses = [_read_as("quoted", one) if opt_outs.is_buried(one, clauses, turn.text) else one for one in clauses]
    judged = [(clause, _findings(clause, clauses, turns)) for clause in clauses]
    found: list[Finding] = []
    for is_refused, group in groupby(judged, lambda pair: pair[1] is None):
        members, findings = zip(*group, strict=True)
        if is_refused:
            found += _rejection(members, turn, is_all=len(members) == len(judged))
        else:
            found += chain.from_iterable(findings)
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


def _read_as(label: str, clause: Clause) -> Clause:
    return replace(clause, odds=clause.odds | dict.fromkeys(LABELS, 0.0) | {label: 1.0})


def _findings(clause: Clause, clauses: Sequence[Clause], turns: Sequence[Turn]) -> Sequence[Finding] | None:
    """None if it is refused."""
    if clause.share(*OPT_OUTS) >= LIKELY:
        return opt_outs.requests_of(clause, clauses, turns)
    kept = statements.saved(clause, turns) if clause.share("save") >= SAVE else _statement(clause, turns)
    return [kept] if kept else None


def _statement(clause: Clause, turns: Sequence[Turn]) -> Statement | None:
    if clause.share(*OF_THE_USER) < (_MAY_BE_VITAL if clause.share("safety") >= PIN else HOLD):
        return None
    statement = statements.statement(clause, turns)
    is_alone = statement.quote.text == turns[-1].text.strip()
    too_few_words = 1 if is_alone else _BARE_WORDS  # out of a longer message, those are a shred
    says_something = bool(terms(statement.text)) and (len(clause.words) > too_few_words or bool(statement.context))
    return statement if says_something or clause.share(*OF_THE_USER) >= PIN else None


def _rejection(clauses: Sequence[Clause], turn: Turn, *, is_all: bool) -> Iterator[Finding]:
    """A few words beside what was taken get no decision of their own."""
    words = turn.text.strip() if is_all else turn.text[clauses[0].start : clauses[-1].end]
    if is_all or len(words.encode()) >= _SHORTEST_REJECTED:
        veto = max(VETOES, key=lambda name: sum(one.odds[name] * (one.end - one.start) for one in clauses))
        yield Rejection(Quote(turn.message_id, words), cast(Veto, veto))
