"""Checks a model's wording against what it was shown. It refuses a claim or adds evidence, and never rewrites."""

import re
from collections.abc import Iterable, Sequence

from memgraph.language.known import is_known
from memgraph.language.terms import details, digits, is_negated, locate, names, normal, numbers, terms
from memgraph.language.words import common_words

_LEAST_SUPPORT = 0.4  # of a statement's content words
_STEM = 4  # letters that two forms of a word share, in a language that has no stemmer here
_UNSPACED = re.compile("[\u3040-\u30ff\u0e00-\u0e7f]")  # kana and Thai are compared letter by letter
_CLAUSE = re.compile(r"[^,.;:!?，。；：！？\n]{0,200}")


def is_supported(text: str, about: Iterable[str], cited: str, shown: str) -> bool:
    """Its numbers and names stand in what the model was shown, and enough of its words in what it cites."""
    known = _stems(shown) | {"user", "assi"}
    if not digits(text) <= numbers(shown):
        return False
    # A name is invented only if none of it was shown. A role, such as "sister", may be the model's own word.
    named = [*names(text), *(name for name in about if name in text and not (name.isascii() or name in common_words()))]
    strangers = [name for name in named if terms(name) and not _stems(name) & known]
    if strangers and (is_known(cited) or len(strangers) * 2 > len(named) or set(strangers) & set(about)):
        return False
    content = _stems(text) - {"user", "assi"}
    held = content & _stems(cited)
    return bool(held or not content) and len(content & known) >= _LEAST_SUPPORT * len(content)


def own_words(text: str, quote: str, message: str, *, cited: str, siblings: Sequence[str]) -> str:
    """The user's clause, if the text may say something else than it does. Otherwise nothing."""
    clause = _whole_clause(quote, message)
    if normal(clause) in normal(text):
        return ""
    together = " ".join([text, *siblings])
    dropped, added = _stems(clause) - _stems(together), _stems(text) - _stems(cited) - {"user", "assi"}
    if not is_known(clause):  # any small word may be its "not"
        return clause if dropped or added or set(normal(clause).split()) - set(normal(together).split()) else ""
    lost_a_denial = is_negated(clause) and not is_negated(together)
    gained_a_denial = is_negated(text) and not is_negated(cited) and not added
    swapped = len(dropped) == len(added) == 1 and not siblings
    return clause if lost_a_denial or gained_a_denial or swapped else ""


def holds_every_detail(text: str, group: Sequence[str], needed: str) -> bool:
    """Whether a distilled statement says what the wordings say, and no more."""
    said = " ".join(group)
    return (
        details(needed) <= details(text)
        and _stems(text) <= _stems(said) | {"user"}
        and numbers(text) == numbers(said)
        and is_negated(text) == is_negated(said)
    )


def _stems(text: str) -> set[str]:
    words = {term[:_STEM] for term in details(_UNSPACED.sub(" ", text))}
    return words | numbers(text) | set(_UNSPACED.findall(text))


def _whole_clause(quote: str, message: str) -> str:
    """A quote can leave out the "not" that stands just before or after it."""
    found = locate(quote, message)
    if found is None:
        return quote
    before = _CLAUSE.match(message[: found.start()][::-1])
    after = _CLAUSE.match(message, found.end())
    lead, tail = (before[0][::-1] if before else ""), (after[0] if after else "")
    # Three words either side: a message with no punctuation is one long clause.
    lead = "".join(re.findall(r"\S+\s*", lead)[-3:])[-24:] if " " in lead else lead[-3:]
    tail = "" if is_known(message) else "".join(re.findall(r"\s*\S+", tail)[:3])[:24]
    return f"{lead}{found[0]}{tail}".strip()
