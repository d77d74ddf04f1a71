"""Reads one message after the turns before it, and gives the model's opinion of each clause."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from memgraph.judges.local import checking, layout, skimming, words
from memgraph.judges.local.clause import Clause, Support, made_whole
from memgraph.judges.local.labels import FLAGS, KEYS, LABELS, MARKS, OPT_OUTS, TURNS_BEFORE
from memgraph.judges.local.model import Floats, Part, Reader, model, sigmoid, softmax
from memgraph.judges.local.vocabulary import Tokens
from memgraph.language.sentences import bare
from memgraph.records import digest

Said = tuple[str, str]  # role and text
CONTEXT_TOKENS = (64, 56, 24)  # of the turn before, and of the two before that
_MAY_BEGIN, _MAY_LEAN = 0.5, 0.1


class _Seen(NamedTuple):
    """One part of a run."""

    back: int
    said: Said
    tokens: Tokens


def read(said: Said, before: Sequence[Said], context: Sequence[int] = CONTEXT_TOKENS) -> list[Clause]:
    """All of a user's message is read. A reply is read at its ends, which is where it promises things."""
    before = before[-len(context) :]
    key = digest(*said, *(part for turn in before for part in turn), *context)
    clauses: list[Clause] | None = model.remembered(key)
    if clauses is None:
        clauses = list(_read(said, before, context))
        model.remember(key, clauses)
    return clauses


def _read(said: Said, before: Sequence[Said], context: Sequence[int]) -> Iterator[Clause]:
    role, text = said
    stretches = layout.stretches(text) if role == "user" else layout.at_its_ends(text)
    if role != "user" and not any(skimming.may_promise(stretch.tokens.ids) for stretch in stretches):
        return
    earlier = [
        _Seen(back, before[-back], tokens)
        for back in range(len(before), 0, -1)
        for tokens in layout.ends_of(before[-back][1], context[back - 1])
    ]
    for window in layout.windows(stretches):
        lead = [_Seen(0, said, tokens) for tokens in window.before] or earlier
        rest = [_Seen(0, said, tokens) for tokens in (*(stretch.tokens for stretch in window.own), *window.after)]
        yield from made_whole(_clauses([*lead, *rest], len(lead), window.own), text)


def _clauses(seen: Sequence[_Seen], first_part: int, own: Sequence[layout.Stretch]) -> list[Clause]:
    run = _Run(seen, "judge")
    rows = list(zip(run.first_rows[first_part:], own, strict=False))
    pieces = [(row + first, row + end) for row, stretch in rows for first, end in stretch.pieces]
    start, stop = pieces[0][0], pieces[-1][1]
    openings = {row for row, stretch in rows if stretch.opens_sentence}
    pauses = [row + pause for row, stretch in rows for pause in stretch.pauses]
    cuts = {start, stop, *openings, *(row for row in pauses if run.begins(row) >= _MAY_BEGIN)}
    asks = run.opting_out(pieces)
    may_opt_out = asks.max() >= checking.MAY_OPT_OUT
    may_be_secret = run.marks[start:stop, MARKS.index("secret")].max() >= checking.MAY_BE_SECRET
    if seen[-1].said[0] != "user" or not (may_opt_out or may_be_secret):
        return _with_words(run.clause(*span, openings) for span in pairwise(sorted(cuts)))

    second = _Run(seen, "checker")
    if may_opt_out:
        asks = checking.agreed(asks, second.opting_out(pieces), _by_itself(second, seen, pieces))
    firsts = np.array([first for first, _ in pieces])
    cuts.update(firsts[1:][np.diff(asks >= 0)].tolist())  # a request is a clause of its own

    def checked(first: int, end: int) -> Clause:
        opts_out = float(sigmoid(asks[(first <= firsts) & (firsts < end)].mean()))
        return checking.checked(run.clause(first, end, openings), second.clause(first, end, openings), opts_out)

    return _with_words(checked(*span) for span in pairwise(sorted(cuts)))


def _by_itself(checker: "_Run", seen: Sequence[_Seen], pieces: Sequence[words.Rows]) -> Floats:
    """After a fact, any "delete that" can seem to be about it. So the message is also read by itself."""
    earlier = sum(one.back > 0 for one in seen)
    alone, skipped = _Run(seen[earlier:], "checker") if earlier else checker, checker.first_rows[earlier]
    return alone.opting_out([(first - skipped, end - skipped) for first, end in pieces])


def _with_words(clauses: Iterable[Clause]) -> list[Clause]:
    return [clause for clause in clauses if clause.start < clause.end]


class _Run:
    """One run of the model, with a row for each token that it saw."""

    def __init__(self, seen: Sequence[_Seen], reader: Reader) -> None:
        self._text = seen[-1].said[1]
        parts = [Part(one.tokens.ids, TURNS_BEFORE - one.back, one.said[0]) for one in seen]
        self._outputs = model.judge(parts, reader)
        self.marks = sigmoid(self._outputs.marks)
        self.first_rows = np.cumsum([0, *(len(one.tokens.ids) for one in seen)]).tolist()
        self._spans = [span for one in seen for span in one.tokens.spans]
        self._words = [
            (one.back, first + start, first + end)
            for one, first in zip(seen, self.first_rows, strict=False)
            for start, end in words.among(one.said[1], one.tokens)
        ]

    def opting_out(self, pieces: Sequence[words.Rows]) -> Floats:
        return np.array([checking.opting_out(self._outputs.pieces[first:end]) for first, end in pieces], np.float32)

    def begins(self, row: int) -> float:
        return float(self.marks[row, MARKS.index("begin")])

    def clause(self, first: int, end: int, openings: Collection[int]) -> Clause:
        labels, keys, flags = np.split(self._outputs.pieces[first:end].mean(0), [len(LABELS), -len(FLAGS)])
        odds = dict(zip((*LABELS, *FLAGS), [*softmax(labels).tolist(), *sigmoid(flags).tolist()], strict=True))
        own = [(start, stop) for _, start, stop in self._words if first <= start < end]
        may_point = odds["leans"] >= _MAY_LEAN or sum(odds[name] for name in (*OPT_OUTS, "save")) >= _MAY_LEAN
        return Clause(
            *bare(self._text, (self._spans[first][0], self._spans[end - 1][1])),
            begins=None if first in openings else self.begins(first),
            odds=odds,
            keys=dict(zip(KEYS, softmax(keys).tolist(), strict=True)),
            words=[(self._spans[start][0], self._spans[stop - 1][1]) for start, stop in own],
            marks=words.means(self.marks, own),
            supports=self._supports(first, end) if may_point else [],
        )

    def _supports(self, first: int, end: int) -> list[Support]:
        """The runs of earlier words that it would need, if it needs any."""
        earlier = [word for word in self._words if word[1] < first]
        if not earlier:
            return []
        needed = sigmoid(self._outputs.offers @ self._outputs.asks[first:end].mean(0) / 4 - 2)
        scores = words.means(needed[:, None], [word[1:] for word in earlier])[:, 0]
        found, best = [], float(scores.max())
        for back in sorted({word[0] for word in earlier}, reverse=True):
            own = np.array([word[0] == back for word in earlier])
            for run in words.runs(scores * own, min(best, 0.5), 0.35 * best):
                start, stop = self._spans[earlier[run][0][1]][0], self._spans[earlier[run][-1][2] - 1][1]
                found.append(Support(back, start, stop, float(scores[run].max())))
        return found
