"""Finds the stretches of a message that the model marks, with the words elsewhere that each needs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from memgraph.judges.local.labels import KEYS, LABELS
from memgraph.judges.local.model import Floats, sigmoid
from memgraph.judges.local.reading import Place, Window
from memgraph.language.terms import details

_LIKELY = 0.3  # a word that scores this counts for neither side
# What it costs, in log-odds, to start or end a span inside a clause, and where the model says that a fact begins.
_CUT_IN_CLAUSE, _CUT_AT_BEGINNING = 3.5, 0.3
_PAUSE = re.compile(r"[,;:.!?，。；：！？、\n]|[\u3400-\u9fff] ")
_BEGINS = 0.55
_SUPPORT_PEAK, _SUPPORT_EDGE = 0.35, 0.18
_TRIMMED = " \t\n,;:，；：、。.!！-–—*•"


@dataclass(frozen=True)
class Span:
    window: Window
    words: slice
    certainty: float

    @property
    def start(self) -> int:
        return self.window.spans[self.words][0][0]

    @property
    def end(self) -> int:
        return self.window.spans[self.words][-1][1]

    def flag(self, name: str) -> float:
        return float(self.window.switch(name)[self.words].mean())

    def share(self, *labels: str) -> float:
        return float(self.window.share(*labels)[self.words].mean())

    def likeliest(self, labels: Sequence[str]) -> str:
        odds = self.window.labels[self.words].mean(0)
        return max(labels, key=lambda label: odds[LABELS.index(label)])

    def key(self) -> tuple[str, float]:
        """The likeliest key, apart from having none."""
        odds = dict(zip(KEYS, self.window.keys[self.words].mean(0).tolist(), strict=True))
        return max(((name, share) for name, share in odds.items() if name != "none"), key=lambda pair: pair[1])

    def marked(self, name: str) -> list[tuple[int, int]]:
        """The characters of each run of its words that have the mark."""
        spans = self.window.spans[self.words]
        return [(spans[run][0][0], spans[run][-1][1]) for run in runs(self.window.switch(name)[self.words], 0.5, 0.35)]

    def supports(self, peak: float = _SUPPORT_PEAK) -> list[Place]:
        """The earlier words without which it would not stand alone."""
        places = self.window.places[: len(self.window.places) - len(self.window.spans) + self.words.start]
        needed = sigmoid(self.window.offers[: len(places)] @ self.window.asks[self.words].mean(0) / 4 - 2)
        found = []
        for run in runs(needed, peak, _SUPPORT_EDGE):
            for back, group in groupby(places[run], lambda place: place.back):
                members = list(group)
                found.append(Place(back, members[0].start, members[-1].end))
        return found


def runs(scores: Floats, peak: float, edge: float) -> Iterator[slice]:
    """Stretches that stay above `edge` and somewhere reach `peak`."""
    above = np.r_[False, scores >= edge, False]
    for start, end in np.flatnonzero(above[1:] != above[:-1]).reshape(-1, 2).tolist():
        if scores[start:end].max() >= peak:
            yield slice(start, end)


def spans(text: str, windows: Sequence[Window], labels: Sequence[str], *, split: bool = False) -> list[Span]:
    """With `split`, a stretch is cut where the model says that another fact begins."""
    found = []
    for window in windows:
        scores = window.share(*labels)
        for run in _likeliest_runs(text, window, scores):
            begins = [i for i in range(run.start + 1, run.stop) if split and _begins(text, window, run.start, i)]
            for start, end in pairwise([run.start, *begins, run.stop]):
                words = [i for i in range(start, end) if text[slice(*window.spans[i])].strip(_TRIMMED)]
                if words:
                    inside = slice(words[0], words[-1] + 1)
                    found.append(Span(window, inside, float(scores[words].mean())))
    return found


def _likeliest_runs(text: str, window: Window, scores: Floats) -> Iterator[slice]:
    """The best path through "inside" and "outside", so that doubt about one word does not cut a clause in two."""
    if scores.max() < _LIKELY:
        return iter(())
    bounded = np.clip(scores, 0.03, 0.97)
    gains = (np.log(bounded / (1 - bounded)) - np.log(_LIKELY / (1 - _LIKELY))).tolist()
    begins = window.switch("begin").tolist()
    paths: list[tuple[float, list[int]]] = [(0.0, []), (0.0, [])]
    for word, (start, end) in enumerate(window.spans):
        around = text[window.spans[word - 1][1] - 1 : start + 1] if word else ""
        is_pause = word == 0 or _PAUSE.search(around) or text[start:end].strip() in _TRIMMED
        cost = 0 if is_pause else _CUT_AT_BEGINNING if begins[word] >= 0.5 else _CUT_IN_CLAUSE
        gain = gains[word] if text[start:end].strip(_TRIMMED) else max(gains[word], -0.5) / 10
        outside, inside = paths
        best = [max(outside, (inside[0] - cost, inside[1])), max(inside, (outside[0] - cost, outside[1]))]
        paths = [(best[0][0], [*best[0][1], 0]), (best[1][0] + gain, [*best[1][1], 1])]
    return runs(np.array(max(paths)[1], np.float32), 1, 1)


def _begins(text: str, window: Window, first: int, word: int) -> bool:
    """The first words of a stretch may be lead-in, and are no fact by themselves."""
    before = text[window.spans[first][0] : window.spans[word][0]]
    is_lead_in = word - first <= 2 and (window.switch("begin")[first] < _BEGINS or len(details(before)) < 2)
    return bool(details(before)) and not is_lead_in and bool(window.switch("begin")[word] >= _BEGINS)


def trimmed(text: str) -> str:
    return text.strip(_TRIMMED)
