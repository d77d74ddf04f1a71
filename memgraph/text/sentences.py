"""Cut a message into sentences and clauses, as spans of the original text."""

import re
from collections.abc import Iterator

from memgraph.text.terms import HAN

Span = tuple[int, int]

QUOTED = re.compile(
    r"""```[\s\S]*?(?:```|\Z)|"[^"\n]{1,600}"|“[^“”]{1,600}”|「[^「」]{1,600}」|‘[^‘’]{1,600}’(?![a-z])"""
    r"|(?<![\w'])'(?:[^'\n]|(?<=\w)'(?=\w)){1,600}'(?!\w)|(?m:^>.*)"
)
_ABBREVIATION = r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|Mt|Jr|No|vs|dr|mr))(?<!\b(?:Mrs|e\.g|i\.e|a\.m|p\.m))(?<!\bProf)"
_SENTENCE_END = re.compile(
    rf"(?:{_ABBREVIATION}\.|[!?…]|(?<=[ap]\.m)\.(?= [A-Z]))[)\]]?(?=\s|$)|[。！？\n]+|[!?](?=[{HAN}])"
)
_CLAUSE_END = re.compile(
    rf"[,;]\s+|[，；]\s*|(?<=[{HAN}])(?:[,;]|\s+(?=[{HAN}]))|\s[-–—]+\s|—"
    r"|\s(?=(?:and|but|so|because|since) (?:i|i'm|im|i've|i'd|my|we|can|could|what|how|please)\b)"
    r"|\s(?=(?:can|could|would) you\b|do you (?:have|know)\b)",
    re.IGNORECASE,
)


_JOINT_SUBJECT = re.compile(r"(?:(?:[Mm]y|[Oo]ur) (?:\w+ )?)?\w+ and [Ii] ")


def _cut(text: str, boundary: re.Pattern[str], keep_boundary: bool) -> Iterator[Span]:
    masked = QUOTED.sub(lambda match: "x" * len(match[0]), text)
    start = 0
    ends = [(m.end() if keep_boundary else m.start(), m.end()) for m in boundary.finditer(masked)]
    for end, following in [*ends, (len(text), len(text))]:
        piece = text[start:end]
        if piece.strip():
            yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
        start = following


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in _cut(text, _SENTENCE_END, keep_boundary=True)]


def clauses(sentence: str) -> list[Span]:
    spans: list[Span] = []
    for start, end in _cut(sentence, _CLAUSE_END, keep_boundary=False):
        if spans and _JOINT_SUBJECT.fullmatch(sentence, spans[-1][0], start + 6):  # "my sister and I"
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
