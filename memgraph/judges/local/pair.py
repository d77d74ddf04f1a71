"""Two statements side by side: what the relation model reads, and what its guards look at."""

import math
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memgraph.judges.local import classifier
from memgraph.judges.local.opposites import opposition
from memgraph.judges.local.statement import Statement, details, is_negated, numbers
from memgraph.text.terms import is_chinese, is_han, stem, terms
from memgraph.text.words import table

_WORDS, _SHORT = 60, 6
_SYNONYM = 0.6
_LINKS, _DETERMINERS = ("and", "or", "和", "与", "跟", "及", "还有", "、"), ("a", "an", "the", "my", "to")
_COMPARES = re.compile(r"\b(?:to|over|than|beats|not|before|after|then)\b|[比不别先]")
_MEASURES = "[个只辆套台次片杯条位间家门]"
_HAN_NUMBER = re.compile(f"(?:星期|周|礼拜)?[一二两三四五六七八九十百千万零日天]+{_MEASURES}?")
_MEASURED, _ONE = re.compile(rf"([\d一两三四五六七八九十])({_MEASURES})"), re.compile(r"\b(?:one|once)\b")
_OPENS_WITH_I = re.compile(r"(?:i|im|we)\b|我")
_TWO_NUMBERS = re.compile(
    r"(\d+|[一二三四五](?=[期号层楼班组]))[^\d,]*?(?:[a-z]{4}|[期号层楼班组]\w\w)[^\d,]*?(\d+|[二两三四五六七八九十]+)"
)
_CLAUSE_END = re.compile("[,;，；]")


def contrast(a: frozenset[str], b: frozenset[str]) -> str:
    if a == b:
        return "equal" if a else "none"
    if not a or not b:
        return "appears" if b else "vanishes"
    return "grows" if a < b else "shrinks" if b < a else "overlaps" if a & b else "differs"


def _is_number(word: str) -> bool:
    return bool(numbers(word)) and (not is_han(word) or bool(_HAN_NUMBER.fullmatch(word)))


def _counted(own: Statement, other: Statement) -> frozenset[str]:
    """Its numbers. "One" and "一个" are mostly articles, so they count only where the other statement counts too."""
    measures = {measure for one, measure in _MEASURED.findall(own.text) if one == "一"}
    counts = measures & {measure for many, measure in _MEASURED.findall(other.text) if many != "一"}
    return (
        own.numbers | {"1"} if counts or (other.numbers and not own.numbers and _ONE.search(own.text)) else own.numbers
    )


class Side:
    """One statement's words, and how well the other statement covers each."""

    def __init__(self, own: Statement, other: Statement) -> None:
        self.words = table().split(_MEASURED.sub(r"\g<0> ", own.text))[:_WORDS] or [""]
        self.vectors = table().directions(self.words)
        held = [own.details & (set(word) if word and is_han(word) else {stem(word)}) for word in self.words]
        # Numbers are compared apart.
        self.content = np.array([bool(found) and not _is_number(w) for w, found in zip(self.words, held, strict=True)])
        self.echoed = np.array(
            [
                found <= other.details if found else word in other.text
                for word, found in zip(self.words, held, strict=True)
            ]
        )
        latin = re.findall("[a-z]{2,}", own.text) if is_chinese(own.text) else []  # there it is a brand or a name
        named = (*own.names, *latin)
        self.unmatched_names = {name for name in named if name not in other.text and name not in other.details}
        self.likeness = self.echoed.astype(np.float32)

    @property
    def matched(self) -> int:
        return self._count(self.content & self.echoed)

    @property
    def partly_listed(self) -> bool:
        """Whether it lists things of which the other statement leaves one out."""
        words = [i for i, word in enumerate(self.words) if word not in _DETERMINERS]
        return any(
            self.words[link] in _LINKS and self.content[[a, b]].all() and not self.echoed[[a, b]].all()
            for a, link, b in zip(words, words[1:], words[2:], strict=False)
        )

    def unmatched(self, likeness: float) -> int:
        """How many content words have nothing this alike on the other side."""
        return self._count(self.content & (self.likeness < likeness))

    def _count(self, chosen: NDArray[np.bool_]) -> int:
        """A lone Chinese character is often half of a word that the table lacks."""
        words = {word for word, wanted in zip(self.words, chosen, strict=True) if wanted}
        return math.ceil(sum(0.5 if len(word) == 1 and is_han(word) else 1 for word in words))

    def rows(self, side: int) -> NDArray[np.float32]:
        """Each word's vector, in one of two places by whether the other side has it too, then flags."""
        which = np.full(len(self.words), side)
        flags = np.column_stack([which, 1 - which, self.content, self.echoed, self.likeness])
        echoed = self.echoed[:, None]
        return np.hstack([self.vectors * echoed, self.vectors * ~echoed, flags], dtype=np.float32)


class Pair:
    def __init__(self, old: Statement, new: Statement) -> None:
        self.old, self.new = old, new
        self.before, self.after = Side(old, new), Side(new, old)
        likeness = self.before.vectors @ self.after.vectors.T
        self.before.likeness = np.maximum(self.before.likeness, likeness.max(axis=1))
        self.after.likeness = np.maximum(self.after.likeness, likeness.max(axis=0))
        a, b = (side.vectors[side.content].sum(axis=0) for side in (self.before, self.after))
        self.alike = float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-6))
        self.shared = old.details & new.details
        self.same_words = not (self.before.unmatched(1) or self.after.unmatched(1))
        # Content words that both have, and that only one has, synonyms aside.
        self.kept = self.before.matched
        self.lost, self.gained = self.before.unmatched(_SYNONYM), self.after.unmatched(_SYNONYM)
        self.short = max(side.matched + side.unmatched(1) for side in (self.before, self.after)) <= _SHORT
        self.about, self.names = contrast(old.about, new.about), contrast(old.names, new.names)
        # A word that the table lacks may be a name, but in "I have gout" it is not the user's.
        rare = any(len(term) > 4 and not table().knows(term) for term in self.shared)
        rare &= (
            not any(_OPENS_WITH_I.match(side.text) for side in (old, new) if not side.about) or old.about == new.about
        )
        self.shares_name = rare or bool(old.names & new.details or new.names & old.details)
        self.numbers = contrast(_counted(old, new), _counted(new, old))
        self.opposition = opposition(old.text, new.text)
        self.flipped = (old.negated or old.ended) != (new.negated or new.ended)
        self.values = "none"
        if old.attribute and new.attribute:
            values = (
                frozenset(numbers(s.value) | details(s.value) or {s.value.lower()})
                for s in (old.attribute, new.attribute)
            )
            keys = contrast(frozenset(terms(old.attribute.key)), frozenset(terms(new.attribute.key)))
            if old.attribute.key == new.attribute.key:
                self.values = contrast(*values)
            elif keys not in ("equal", "grows", "shrinks"):
                self.values = "other key"

    @property
    def reordered(self) -> bool:
        """Whether two things may have swapped places, as in "tea to coffee" and "coffee to tea"."""
        a, b = (
            [stem(w) for w, content in zip(s.words, s.content, strict=True) if content]
            for s in (self.before, self.after)
        )
        return a != b and bool(_COMPARES.search(self.old.text))

    @property
    def replaces(self) -> bool:
        """Whether one clause denies the old and nothing else, and another says what holds, as in "tea, not coffee"."""
        clauses = [(is_negated(clause), details(clause)) for clause in _CLAUSE_END.split(self.new.text)]
        denied = [said for negated, said in clauses if negated and said]
        return len(clauses) > 1 and not self.old.negated and any(said <= self.old.details for said in denied)

    @property
    def substituted(self) -> bool:
        """Whether one word stands where another stood. Vectors make "chicken" and "beef" look like synonyms."""
        gone, come = (side.content & ~side.echoed for side in (self.before, self.after))
        blocks = [edit[1:] for edit in self.edits if edit[0] != "equal"]
        return len(blocks) <= 2 and any(j - i == m - k == 1 and gone[i] and come[k] for i, j, k, m in blocks)

    @property
    def relabelled(self) -> bool:
        """Whether a first number says which thing a second belongs to, as in "room 4 seats 10"."""
        a, b = (None if s.weekly else _TWO_NUMBERS.search(s.text) for s in (self.old, self.new))
        return bool(a and b and a[1] != b[1] and a[2] != b[2])

    @cached_property
    def edits(self) -> Sequence[tuple[str, int, int, int, int]]:
        before, after = (list(map(stem, side.words)) for side in (self.before, self.after))
        return SequenceMatcher(None, before, after, autojunk=False).get_opcodes()

    def describe(self) -> classifier.Input:
        old, new = self.old, self.new
        structure = [
            f"about {self.about}",
            f"numbers {self.numbers}",
            f"names {self.names}",
            f"values {self.values}",
            f"opposition {self.opposition}",
            f"sole {old.sole} {new.sole}",
            f"negated {old.negated} {new.negated}",
            f"ended {old.ended} {new.ended}",
            f"changed {new.changed}",
            f"added {new.added}",
            f"taste {old.taste} {new.taste}",
            f"reordered {self.reordered and old.details == new.details}",
            f"past {old.past} {new.past}",
            f"shared {min(len(self.shared), 3)}",
            f"lost {min(self.before.unmatched(1), 3)} {min(self.lost, 2)}",
            f"gained {min(self.after.unmatched(1), 3)} {min(self.gained, 2)}",
            f"kept {round(3 * len(self.shared) / max(len(old.details), 1))}",
            f"known {round(3 * len(self.shared) / max(len(new.details), 1))}",
            f"alike {round(6 * self.alike)}",
        ]
        found = structure + [f"{a} & {b}" for i, a in enumerate(structure) for b in structure[:i]]
        before, after = list(map(stem, self.before.words)), list(map(stem, self.after.words))
        found += [f"both {word}" for word in set(before) & set(after)]
        found += [f"old {word}" for word in set(before) - set(after)]
        found += [f"new {word}" for word in set(after) - set(before)]
        found.append("edits " + "".join(edit[0][0] for edit in self.edits)[:5])
        for kind, i, j, _, _ in self.edits:
            if kind == "replace":
                found += [f"replaced after {before[i - 1 : i]}", f"replaced before {before[j : j + 1]}"]
        first, second = self.before.rows(0), self.after.rows(1)
        return classifier.Input(found, np.vstack([first, np.zeros_like(first[:1]), second]))
