"""Puts "it" or "them" in place of a phrase that was said before, which then is the statement's support."""

import re

from memgraph.judges.local.labels import KEPT
from memgraph.language.terms import details
from training.variation import edited

_PHRASE = re.compile(
    r"\b(?:[Mm]y|[Tt]he|our) ((?:[\w-]+ ){0,2}?[\w-]{3,})"
    r"(?=[,.!?]| (?:and|to|for|in|on|with|at|but|so|when|from|because|since|lately|(is|was|has|are|were|have))\b)"
)
_DETERMINER = re.compile(r"(?:\b(?:my|the|an?|some|our) (?:[\w-]+ )?)?$", re.IGNORECASE)


def with_a_pronoun(turns, chance):
    """The conversation up to the changed turn, or None if no statement in it repeats a phrase."""
    choices = list(_repeats(turns))
    if not choices:
        return None
    place, number, phrase, support = chance.choice(choices)
    pronoun = ("they" if phrase[2] else "them") if phrase[1].endswith("s") else "it"
    changed = edited(turns[: place + 1], place, *phrase.span(), pronoun)
    changed[place].marks[number].supports = [support]
    return changed


def _repeats(turns):
    for place, turn in enumerate(turns):
        for number, mark in enumerate(turn.marks):
            if turn.role != "user" or mark.labels[0] not in KEPT or mark.supports or mark.values:
                continue
            for phrase in _PHRASE.finditer(turn.text, mark.start, mark.end):
                is_only_one = turn.text[mark.start : mark.end].count(phrase[1].split()[-1]) == 1
                is_plain = all(map(details, phrase[1].split()))
                if is_only_one and is_plain and (support := _said_before(turns, place, mark.start, phrase[1])):
                    yield place, number, phrase, support


def _said_before(turns, place, end, words):
    for at, text in ((place, turns[place].text[:end]), (place - 2, turns[place - 2].text if place > 1 else "")):
        if (start := text.rfind(words)) >= 0:
            return at, _DETERMINER.search(text[:start]).start(), start + len(words)
    return None
