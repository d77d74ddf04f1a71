"""Finds the words of a message that stand around a quote."""

import re

from memgraph.language.terms import details, locate

_CLAUSE = re.compile(r"[^,.;:!?，。；：！？\n]{0,200}")
_CLAUSES = re.compile(r"(?:[^,.;:!?，。；：！？\n]|[,.:](?=[!-~]))+[?？]?")
_NEARLY_QUOTED, _LONGEST_QUOTE = 0.75, 600  # of a quote's content words; in characters
_AROUND_CHARS = 300


def nearest_words(quote: str, message: str) -> str:
    """The fewest whole clauses that hold nearly all of an inexact quote. Nothing if none do."""
    wanted = details(quote)
    clauses = [(clause, held) for clause in _CLAUSES.finditer(message) if (held := details(clause[0]) & wanted)]
    stretches = []
    for position, (first, _) in enumerate(clauses):
        covered: set[str] = set()
        for last, held in clauses[position:]:
            if last is not first and last.end() - first.start() > _LONGEST_QUOTE:
                break
            covered |= held
            stretches.append((len(covered), first.start() - last.end(), message[first.start() : last.end()].strip()))
    count, _, words = max(stretches, default=(0, 0, ""))
    return words if count >= _NEARLY_QUOTED * len(wanted) else ""


def whole_clause(quote: str, message: str) -> str:
    return f"{lead_of(quote, message)}{quote}{tail_of(quote, message)}".strip()


def lead_of(quote: str, message: str) -> str:
    """The words of its clause that stand before the quote."""
    found = locate(quote, message)
    before = found and _CLAUSE.match(message[: found.start()][::-1])
    return before[0][::-1] if before else ""


def tail_of(quote: str, message: str) -> str:
    found = locate(quote, message)
    after = found and _CLAUSE.match(message, found.end())
    return after[0] if after else ""


def surroundings(quote: str, message: str) -> str:
    """The quote with a few sentences on either side."""
    start = max(message.find(quote), 0)
    return message[max(start - _AROUND_CHARS, 0) : start + len(quote) + _AROUND_CHARS]
