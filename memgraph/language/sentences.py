"""Splits a message into sentences, and finds the places inside each where another clause could begin."""

import re
from itertools import pairwise
from typing import NamedTuple

from memgraph.language.known import LANGUAGES

Span = tuple[int, int]
_HAN = "\u3040-\u30ff\u3400-\u9fff"
_CLOSERS = "\"'”’)）」』》*"
_END = re.compile(rf"(?:[.!?…]+[{_CLOSERS}]*(?=\s|[{_HAN}])|[。！？]+[{_CLOSERS}]*|\n)\s*")
_SHORT_FORMS = "|".join(language.abbreviations for language in LANGUAGES if language.abbreviations)
_ABBREVIATED = re.compile(rf"(?:(?<![\w'’])(?:{_SHORT_FORMS}|(?-i:[A-Z])|(?:[a-z]\.)+[a-z])|^\s*\d\d?)$", re.I | re.M)
_TITLES = "|".join(language.titles for language in LANGUAGES if language.titles)
_TITLE = re.compile(rf"(?<![\w'’])(?:{_TITLES})\. *$", re.IGNORECASE)
_CONTINUES = re.compile("|".join(language.continuations for language in LANGUAGES), re.IGNORECASE)
_SUBORDINATE = re.compile("|".join(language.subordinators for language in LANGUAGES), re.IGNORECASE)
_JOINERS = "|".join(language.joiners for language in LANGUAGES)
_LEAD_INS = "|".join(language.lead_ins for language in LANGUAGES)
_PAUSE = re.compile(
    rf"[,;:.!?…][{_CLOSERS}]*\s+|[，；：]\s*|\s[-–]+\s+|—+\s*|\s(?=\()|(?=（)|\n\s*"
    rf"|(?<=\s)(?=(?:{_JOINERS})[\s,])|{_LEAD_INS}"
    # In Chinese a comma needs no space after it, and a space can stand for a comma.
    rf"|(?<=[{_HAN}])[,;:~～ ]\s*|[,;: ](?=[{_HAN}])",
    re.IGNORECASE,
)
_LEADING = re.compile(
    rf"(?:[\s,;:，；：、。!！*•>–—]|\.(?![A-Za-z\d])|-(?!\d)|\d\d?[.)、](?!\d)|(?:{_JOINERS})(?=[\s,，]))*",
    re.IGNORECASE,
)
_LAST_JOINER = re.compile(rf"(?<=[\s，])(?:{_JOINERS})[\s,，]*$", re.IGNORECASE)
_LONGEST_JOINER = 12  # characters
_AROUND_A_FOREIGN_WORD = re.compile(rf"[{_HAN}] [A-Za-z\d]|[A-Za-z] [{_HAN}]")
_COMMA = re.compile(r",\s|[，；;]")
_TRAILING = " \t\r\n,;:，；：、-–—"
_WRAPPED_LINE = 60  # characters: a line this long may have been broken by an editor


class Sentence(NamedTuple):
    start: int
    end: int
    pauses: tuple[int, ...]  # where each piece after its first begins

    @property
    def pieces(self) -> list[Span]:
        return list(pairwise((self.start, *self.pauses, self.end)))


def sentences(text: str, start: int = 0) -> list[Sentence]:
    """Together they hold every character after the leading spaces. A line is a sentence too."""
    return [Sentence(*span, _pauses(text, *span)) for span in sentence_spans(text, start)]


def sentence_spans(text: str, start: int = 0) -> list[Span]:
    ends = [found.end() for found in _END.finditer(text, start) if _ends_a_sentence(text, found)]
    spans = pairwise([len(text) - len(text[start:].lstrip()), *ends, len(text)])
    return [span for span in spans if text[slice(*span)].strip()]


def bare(text: str, span: Span) -> Span:
    """Without the bullet or the "and" that leads up to it, and the comma after it."""
    start, end = span
    lead = _LEADING.match(text, start, end)
    start = lead.end() if lead else start
    return start, start + len(text[start:end].rstrip(_TRAILING))


def leading_up_to(text: str, clause_start: int) -> str:
    """What stands before a clause, without the "and" that joins the two."""
    joiner = _LAST_JOINER.search(text, max(clause_start - _LONGEST_JOINER, 0), clause_start)
    return text[: joiner.start() if joiner else clause_start]


def is_dependent(text: str, clause_start: int) -> bool:
    """Whether the words from here on belong, by their grammar or their spacing, to those before them."""
    gap = text[max(clause_start - 2, 0) : clause_start + 1]
    return bool(
        text[clause_start] in "(（" or _CONTINUES.match(text, clause_start) or _AROUND_A_FOREIGN_WORD.fullmatch(gap)
    )


def awaits_its_main_clause(clause: str) -> bool:
    """As "Since I moved" does, and "Since I moved, I cycle" does not."""
    return bool(_SUBORDINATE.match(clause)) and not _COMMA.search(clause)


def _ends_a_sentence(text: str, end: re.Match[str]) -> bool:
    mark, before = end[0].rstrip(), text[max(end.start() - _WRAPPED_LINE, 0) : end.start()]
    runs_on = text[end.end() : end.end() + 1].islower()
    if not mark:
        is_full_line = len(before) == _WRAPPED_LINE and "\n" not in before
        return not (runs_on and is_full_line and end[0].count("\n") == 1)
    if "\n" in end[0]:
        return True
    if mark == ".":
        return not (_ABBREVIATED.search(before) or _TITLE.search(before + mark))
    return not (runs_on and (mark[-1] in _CLOSERS or mark.endswith(("..", "…"))))


def _pauses(text: str, start: int, end: int) -> tuple[int, ...]:
    found: list[int] = []
    for pause in _PAUSE.finditer(text, start, end):
        first, last = bare(text, (found[-1] if found else start, pause.end()))
        if first < last and pause.end() < end and not _TITLE.search(text, max(start, last - 6), pause.end()):
            found.append(pause.end())
    return tuple(found)
