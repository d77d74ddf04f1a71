"""Checks a model's wording against what it was shown. It never words a claim itself."""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import isclose
from typing import Any

from memgraph.language.clauses import lead_of, tail_of, whole_clause
from memgraph.language.known import is_known
from memgraph.language.terms import details, digits, fingerprint, is_negated, names, normal, numbers, terms
from memgraph.language.words import common_words

_LEAST_SUPPORT = 0.4  # of a statement's content words
_STEM = 4  # letters that two forms of a word share, in a language that has no stemmer here
_UNSPACED = re.compile("[\u3040-\u30ff\u0e00-\u0e7f]")  # kana and Thai are compared letter by letter
_UNITS = (1, 0.01, 60, 100, 1_000, 10_000)  # per cent, minutes, cents, and words for large numbers
_CODE = re.compile(r"[a-z]*\d[a-z\d]*")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?|\b\d\d:\d\d(?::\d\d)?\b")


def is_supported(text: str, about: Iterable[str], cited: str, shown: str) -> bool:
    """Its numbers and names stand in what the model was shown, and enough of its words in what it cites."""
    known = _stems(shown) | {"user", "assi"}
    if not digits(text) <= numbers(shown):
        return False
    # A name is invented only if none of it was shown. A role, such as "sister", may be the model's own word.
    named = [*names(text), *(name for name in about if name in text and not (name.isascii() or name in common_words()))]
    strangers = [name for name in named if terms(name) and not _stems(name) & known and name not in shown]
    if strangers and (is_known(cited) or len(strangers) * 2 > len(named) or set(strangers) & set(about)):
        return False
    content = _stems(text) - {"user", "assi"}
    held = content & _stems(cited)
    return bool(held or not content) and len(content & known) >= _LEAST_SUPPORT * len(content)


def own_words(text: str, quote: str, message: str, *, cited: str, siblings: Sequence[str]) -> str:
    """The user's clause, if the text may say something else than it does. Otherwise nothing."""
    clause, together = _with_nearby_words(quote, message), " ".join([text, *siblings])
    # Words lifted from the middle of a clause lose what governs them: "he told me that", "if", "I wish".
    if fingerprint(text) == fingerprint(quote) and details(lead_of(quote, message)) - details(together):
        return whole_clause(quote, message)
    if normal(clause) in normal(text):
        return ""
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


def unsaid_fields(data: Mapping[str, Any], schema: Mapping[str, Any], shown: str) -> list[str]:
    """The fields with an id or a number that was not shown. A default, a choice or a rating is the model's to give."""
    unsaid = []
    for name, value in data.items():
        field = schema.get("properties", {}).get(name, {})
        options = field.get("anyOf", [field])
        options = [schema["$defs"][one["$ref"].rpartition("/")[2]] if "$ref" in one else one for one in options]
        is_offered = any({"enum", "const", "maximum"} & option.keys() for option in options)
        if not (is_offered or value == field.get("default") or _was_said(value, shown)):
            unsaid.append(name)
    return unsaid


def _was_said(value: Any, shown: str) -> bool:
    """Dates and times are worked out from words, and so are none and one."""
    if isinstance(value, dict | list):
        return all(_was_said(inner, shown) for inner in (value.values() if isinstance(value, dict) else value))
    if isinstance(value, str):
        said, run_together = numbers(shown), re.sub(r"[\W_]", "", normal(shown))
        codes = _CODE.findall(normal(_MOMENT.sub(" ", value)).replace(",", ""))
        return all(digits(code) <= said if code.isdecimal() else code in run_together for code in codes)
    if value in (None, 0, 1):
        return True
    amounts = (amount.replace(",", "") for amount in re.findall(r"\d[\d,]*(?:\.\d+)?", normal(shown)))
    return any(isclose(abs(value), float(said) * unit) for said in (*amounts, *numbers(shown)) for unit in _UNITS)


def _with_nearby_words(quote: str, message: str) -> str:
    """A quote can leave out the "not" that stands just before or after it."""
    lead, tail = lead_of(quote, message), tail_of(quote, message)
    # Three words either side: a message with no punctuation is one long clause.
    lead = "".join(re.findall(r"\S+\s*", lead)[-3:])[-24:] if " " in lead else lead[-3:]
    tail = "" if is_known(message) else "".join(re.findall(r"\s*\S+", tail)[:3])[:24]
    return f"{lead}{quote}{tail}".strip()
