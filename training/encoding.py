"""Turns marked conversations into what the judge's tower reads, with a target for each piece and token."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from memgraph.judges.local import layout
from memgraph.judges.local.labels import FLAGS, KEPT, KEYS, LABELS, MARKS, ROLES
from memgraph.judges.local.model import WINDOW, model
from memgraph.language.sentences import bare
from training.markup import Mark

UNKNOWN = -1
MARKED_WEIGHT, REPLY_WEIGHT = 1.3, 0.3  # against a piece of the user's that has no mark
OWN_SUBJECT = re.compile(r"(?:i|im|ive|my|we|our|he|she|they|his|her|the|it|its|\w+'s)\b|[^!-~]", re.IGNORECASE)


@dataclass
class Part:
    """One stretch of a turn."""

    ids: tuple
    role: int
    pieces: list = field(default_factory=list)  # the first token of each, and the one after its last
    allowed: list = field(default_factory=list)  # for each piece, the labels that would be right
    flags: list = field(default_factory=list)
    keys: list = field(default_factory=list)
    weights: list = field(default_factory=list)
    marks: np.ndarray | None = None  # for each token
    pointers: list = field(default_factory=list)  # a clause's tokens, and its supports as (parts back, token)


class Pair(NamedTuple):
    label: tuple  # those that would be right
    older: tuple
    newer: tuple


class Piece(NamedTuple):
    part: Part
    first: int
    end: int
    span: tuple
    opens_sentence: bool


stretches = cache(layout.stretches)


@cache
def ids(text):
    return model.tokens(text).ids[:WINDOW]


@cache
def one_of(names):
    return np.array([label in names for label in LABELS])


def pair(label, older, newer):
    return Pair((label,) if isinstance(label, str) else label, ids(older), ids(newer))


def conversation(turns):
    """A list of parts for each turn."""
    encoded, tokens = [], []  # each token as its turn, its part's place among all parts, its row and its characters
    for place, turn in enumerate(turns):
        parts, pieces, before = [], [], sum(map(len, encoded))
        for stretch in stretches(turn.text):
            spans = stretch.tokens.spans
            part = Part(stretch.tokens.ids, ROLES.index(turn.role), stretch.pieces, marks=_token_marks(turn, spans))
            tokens += [(place, before + len(parts), row, span) for row, span in enumerate(spans)]
            parts.append(part)
            for first, end in stretch.pieces:
                span = bare(turn.text, (spans[first][0], spans[end - 1][1]))
                pieces.append(Piece(part, first, end, span, stretch.opens_sentence and not first))
        marks = _marks_of(turn, pieces)
        for number, piece in enumerate(pieces):
            _set_targets(turn, piece, marks[number], marks[number - 1] if number else None)
        for mark in {id(mark): mark for mark in marks if mark and mark.supports}.values():
            own = [piece for piece, other in zip(pieces, marks, strict=True) if other is mark]
            own = [piece for piece in own if piece.part is own[0].part]
            at = before + next(number for number, part in enumerate(parts) if part is own[0].part)
            wanted = [(at - part, row) for said, part, row, span in tokens if _is_support(mark, said, span)]
            own[0].part.pointers.append((own[0].first, own[-1].end, wanted))
        encoded.append(parts)
    return [parts for parts in encoded if parts]


def _overlap(first, second):
    return min(first[1], second[1]) > max(first[0], second[0])


def _is_support(mark, turn, span):
    return any(at == turn and _overlap(span, quote) for at, *quote in mark.supports)


def _token_marks(turn, spans):
    marks = np.full((len(spans), len(MARKS)), UNKNOWN, np.int8)
    marks[:, MARKS.index("secret")] = UNKNOWN if "secret" in turn.unknown else 0

    def inside(span):
        return [row for row, token in enumerate(spans) if _overlap(token, span)]

    for mark in turn.marks:
        if mark.labels[0] == "secret":
            marks[inside((mark.start, mark.end)), MARKS.index("secret")] = 1
        # Not every request to forget has its topic marked.
        has_topic = mark.labels[0] == "forget" and bool(mark.values or mark.supports)
        for name, marked in (("subject", mark.subjects), ("value", mark.values)):
            if (mark.labels[0] in (*KEPT, "exclude") and name not in turn.unknown) or (has_topic and name == "value"):
                marks[inside((mark.start, mark.end)), MARKS.index(name)] = 0
                marks[[row for span in marked for row in inside(span)], MARKS.index(name)] = 1
    if turn.topics is not None:
        is_unmarked = not turn.topics and any(mark.labels[0] == "exclude" for mark in turn.marks)
        marks[:, MARKS.index("value")] = UNKNOWN if is_unmarked else 0
        marks[[row for span in turn.topics for row in inside(span)], MARKS.index("value")] = 1
    return marks


def _marks_of(turn, pieces):
    """The mark of each piece. Marks that share a piece become one, and so does one that cannot stand as a clause."""
    found = [None] * len(pieces)
    for mark in (mark for mark in turn.marks if mark.labels[0] != "secret"):
        own = [number for number, piece in enumerate(pieces) if _overlap(piece.span, (mark.start, mark.end))]
        if not own:
            continue
        first = pieces[own[0]]
        earlier = found[own[0]]
        if not earlier and turn.is_loose and not first.opens_sentence and not OWN_SUBJECT.match(turn.text, mark.start):
            earlier = found[own[0] - 1]
        if earlier and earlier.labels[0] in KEPT and mark.labels[0] in KEPT:
            own = [*(number for number, other in enumerate(found) if other is earlier), *own]
            labels = [*earlier.labels, *mark.labels[1:], "several"]
            mark = Mark(labels, earlier.start, mark.end, supports=earlier.supports, kinds=(*earlier.kinds, *mark.kinds))
        for number in own:
            is_request = found[number] and found[number].labels[0] not in (*KEPT, "quoted")
            found[number] = found[number] if is_request else mark
    return found


def _set_targets(turn, piece, mark, previous):
    part, is_statement = piece.part, bool(mark) and mark.labels[0] in KEPT
    part.allowed.append(one_of(mark.kinds or (mark.labels[0],)) if mark else one_of(turn.vetoes))
    flags = [int(name in mark.labels) if is_statement and name not in turn.unknown else UNKNOWN for name in FLAGS]
    if mark and mark.labels[0] != "quoted" and "leans" not in turn.unknown:
        flags[FLAGS.index("leans")] = int(bool(mark.supports))
    if is_statement and turn.is_loose:  # these files have no such labels
        words = turn.text[mark.start : mark.end]
        if "several" not in mark.labels and re.search(r"\band\b|[,，、和]", words):
            flags[FLAGS.index("several")] = UNKNOWN
        if "change" in mark.labels:
            flags[FLAGS.index("slip")] = UNKNOWN
    part.flags.append(flags)
    key = next((KEYS.index(name) for name in mark.labels if name in KEYS), 0) if is_statement else UNKNOWN
    part.keys.append(UNKNOWN if "key" in turn.unknown else key)
    weight = MARKED_WEIGHT if mark else 1 if turn.role == "user" else REPLY_WEIGHT
    part.weights.append(weight / len(part.pieces) ** 0.5)
    is_edge = any(one and one.labels[0] != "quoted" for one in (mark, previous))
    if is_edge and not piece.opens_sentence and "begin" not in turn.unknown:
        is_doubtful = turn.is_loose and mark and mark is not previous and not OWN_SUBJECT.match(turn.text, mark.start)
        part.marks[piece.first, MARKS.index("begin")] = UNKNOWN if is_doubtful else int(mark is not previous)
