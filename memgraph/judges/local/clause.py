"""The unit that is judged, and when two that the model told apart must stay one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from memgraph.judges.local import words
from memgraph.judges.local.labels import KEPT, MARKS, OPT_OUTS
from memgraph.judges.local.model import Floats
from memgraph.language.secrets import PLACEHOLDER
from memgraph.language.sentences import Span, awaits_its_main_clause, is_dependent

_MAY_BE_KEPT, _LIKELY = 0.3, 0.5
# A wrong cut leaves a shred, and a missing one only a longer memory.
_CUT, _CUT_BETWEEN_FACTS, _CUT_AFTER_FEW_WORDS = 0.8, 0.9, 0.97
_FEW_WORDS = 16  # bytes


class Support(NamedTuple):
    """Characters of the message (0 turns back) or of a turn before it, which a clause may need."""

    back: int
    start: int
    end: int
    certainty: float


class Topic(NamedTuple):
    """Characters that name what their message asks to have forgotten."""

    span: Span
    certainty: float


@dataclass(frozen=True)
class Clause:
    """A sentence, a line, or a part of one that has its own subject and verb. Nothing smaller is judged."""

    start: int
    end: int
    begins: float | None  # how surely it is a clause of its own; None where it opens a sentence
    odds: dict[str, float]  # of each label and flag
    keys: dict[str, float]
    words: list[Span]
    marks: Floats  # a row for each word
    supports: list[Support]
    topic: Topic | None = None

    def share(self, *names: str) -> float:
        return sum(self.odds[name] for name in names)

    def likeliest(self, labels: Sequence[str]) -> str:
        return max(labels, key=self.odds.__getitem__)

    def marked(self, name: str, peak: float = 0.5, edge: float = 0.35) -> list[tuple[Span, float]]:
        """The characters of each run of its words that have the mark, and how surely."""
        scores = self.marks[:, MARKS.index(name)]
        found = words.runs(scores, peak, edge)
        return [((self.words[run][0][0], self.words[run][-1][1]), float(scores[run].max())) for run in found]

    def scores_within(self, name: str, span: Span) -> list[float]:
        """How surely each word that touches these characters has the mark."""
        rows = [row for row, (start, end) in enumerate(self.words) if start < span[1] and span[0] < end]
        return [float(score) for score in self.marks[rows, MARKS.index(name)]] if rows else []


def made_whole(clauses: Sequence[Clause], text: str) -> list[Clause]:
    whole: list[Clause] = []
    for clause in clauses:
        while whole and _are_one(whole[-1], clause, text):
            clause = _joined(whole.pop(), clause)
        whole.append(clause)
    return whole


def _are_one(earlier: Clause, later: Clause, text: str) -> bool:
    kept = [clause.share(*KEPT) >= _MAY_BE_KEPT for clause in (earlier, later)]
    if later.begins is None or not any(kept):
        return False
    if any(clause.share(*OPT_OUTS, "save") >= _LIKELY for clause in (earlier, later)):
        return False
    if PLACEHOLDER.search(text, earlier.start, later.end):
        return False  # it would be refused as a whole
    if is_dependent(text, later.start) or (all(kept) and later.share("leans") >= _LIKELY):
        return True
    if kept[0] and awaits_its_main_clause(text[earlier.start : earlier.end]):
        return True
    if all(kept) and _have_different_keys(earlier, later):
        return later.begins < _LIKELY
    is_short = kept[0] and len(text[earlier.start : earlier.end].encode()) <= _FEW_WORDS
    return later.begins < (_CUT_AFTER_FEW_WORDS if is_short else _CUT_BETWEEN_FACTS if all(kept) else _CUT)


def _have_different_keys(earlier: Clause, later: Clause) -> bool:
    """A name and a home are two facts, however short each is."""
    keys = [max(clause.keys, key=clause.keys.__getitem__) for clause in (earlier, later)]
    return "none" not in keys and keys[0] != keys[1]


def _joined(earlier: Clause, later: Clause) -> Clause:
    """It is what the surer of the two is, and as grave as either."""
    weaker, surer = sorted((earlier, later), key=lambda clause: clause.share(*KEPT))
    odds = surer.odds | {"leans": earlier.share("leans") if earlier.share(*KEPT) >= _MAY_BE_KEPT else 0.0}
    if weaker.share(*KEPT) >= _LIKELY:
        odds |= {name: max(odds[name], weaker.odds[name]) for name in ("safety", "core", "change", "asked")}
        odds["several"] = max(surer.share("several"), weaker.share("several"), later.begins or 0)
    words, marks = [*earlier.words, *later.words], np.concatenate([earlier.marks, later.marks])
    topic = earlier.topic or later.topic
    return replace(earlier, end=later.end, odds=odds, keys=surer.keys, words=words, marks=marks, topic=topic)
