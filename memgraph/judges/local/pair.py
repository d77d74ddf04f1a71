"""Two statements side by side: what the relation model reads, and what its guards look at."""

import math
import re
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

from memgraph.judges.local import classifier
from memgraph.judges.local.statement import Statement, details, numbers
from memgraph.text.terms import is_chinese, is_han, stem, terms
from memgraph.text.words import table

_WORDS, _SHORT = 60, 6
_SYNONYM = 0.6
_LINKS, _DETERMINERS = ("and", "or", "和", "与", "跟", "及", "还有", "、"), ("a", "an", "the", "my", "to")
_COMPARES = re.compile(r"\b(?:to|over|than|beats|not|before|after|then)\b|[比不别先]")


def contrast(a: frozenset[str], b: frozenset[str]) -> str:
    if a == b:
        return "equal" if a else "none"
    if not a or not b:
        return "appears" if b else "vanishes"
    return "grows" if a < b else "shrinks" if b < a else "overlaps" if a & b else "differs"


def _is_number(word: str) -> bool:
    return bool(numbers(word)) and (
        not is_han(word) or bool(re.fullmatch("(?:星期|周|礼拜)?[一二两三四五六七八九十百千万零日天]+", word))
    )


class Side:
    """One statement's words, and how well the other statement covers each."""

    def __init__(self, own: Statement, other: Statement) -> None:
        self.words = table().split(own.text)[:_WORDS] or [""]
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
        rare = any(len(term) > 4 and not table().knows(term) for term in self.shared)
        self.shares_name = rare or bool(old.names & new.details or new.names & old.details)
        self.numbers = contrast(old.numbers, new.numbers)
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

    def describe(self) -> classifier.Input:
        old, new = self.old, self.new
        structure = [
            f"about {self.about}",
            f"numbers {self.numbers}",
            f"names {self.names}",
            f"values {self.values}",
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
        edits = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        found.append("edits " + "".join(edit[0][0] for edit in edits)[:5])
        for kind, i, j, _, _ in edits:
            if kind == "replace":
                found += [f"replaced after {before[i - 1 : i]}", f"replaced before {before[j : j + 1]}"]
        first, second = self.before.rows(0), self.after.rows(1)
        return classifier.Input(found, np.vstack([first, np.zeros_like(first[:1]), second]))
