"""Reads the marked-up dialogues that `data/README.md` describes. Run it on files to check them."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from memgraph.judges.local.labels import FLAGS, KEYS, LABELS, VETOES

TYPES = {*LABELS, "secret"} - {*VETOES} | {"quoted"}
ROLES = {"U: ": "user", "A: ": "assistant"}
MARK = re.compile(r"\[\[([a-z ]+)\|(.*?)\]\](?!\])")
INNER = re.compile(r"\{\{(.*?)\}\}|<<(.*?)>>")


@dataclass
class Mark:
    labels: list[str]
    start: int
    end: int
    subjects: list[tuple[int, int]] = field(default_factory=list)
    values: list[tuple[int, int]] = field(default_factory=list)
    supports: list[tuple[int, int, int]] = field(default_factory=list)  # turn, start, end
    kinds: tuple[str, ...] = ()  # where more than its first label would be right


@dataclass
class Turn:
    role: str
    text: str = ""
    marks: list[Mark] = field(default_factory=list)
    vetoes: tuple[str, ...] = VETOES  # the labels that would be right for what has no mark
    unknown: frozenset[str] = frozenset()  # the flags and marks of which its file says nothing
    is_loose: bool = False  # a mark may be less than a clause
    topics: list[tuple[int, int]] | None = None  # where known, all the words that name what it asks to have forgotten


def add_words(turn: Turn, labels: list[str], words: str) -> Mark:
    mark = Mark(labels, len(turn.text), 0)
    for index, piece in enumerate(INNER.split(words)):
        if piece and index % 3:
            inner = mark.subjects if index % 3 == 1 else mark.values
            piece = re.sub(r"<<|>>|\{\{|\}\}", "", piece)
            inner.append((len(turn.text), len(turn.text) + len(piece)))
        turn.text += piece or ""
    mark.end = len(turn.text)
    turn.marks.append(mark)
    return mark


def locate(quote: str, turns: list[Turn], before: int) -> tuple[int, int, int]:
    """The latest place where the quote stands."""
    quote = re.sub(r"<<|>>|\{\{|\}\}", "", quote).strip()
    for index in range(len(turns) - 1, max(len(turns) - 5, -1), -1):
        text = turns[index].text[:before] if index == len(turns) - 1 else turns[index].text
        if quote and (start := text.rfind(quote)) >= 0:
            return index, start, start + len(quote)
    raise ValueError(f"the support {quote!r} is not earlier in this turn or in the three before it")


def check_labels(labels: list[str]) -> None:
    if labels[0] not in TYPES or set(labels[1:]) - {*FLAGS, *KEYS}:
        raise ValueError(f"unknown labels {labels}: the first is a type, and the rest are flags or keys")


def parse(lines: list[str], **traits: object) -> list[Turn]:
    turns: list[Turn] = []
    for line in lines:
        if line[:3] not in ROLES:
            raise ValueError("a line must start with 'U: ' or 'A: '")
        turn = Turn(ROLES[line[:3]], **traits)
        turns.append(turn)
        pieces = MARK.split(line[3:].replace("⏎", "\n").replace("\n", "\r"))
        for index in range(0, len(pieces) - 1, 3):
            turn.text += pieces[index].replace("\r", "\n")
            labels = pieces[index + 1].split()
            words, *quotes = pieces[index + 2].replace("\r", "\n").split("|")
            check_labels(labels)
            mark = add_words(turn, labels, words)
            if bool(set(labels) & {*KEYS, "exclude"}) != bool(mark.values) and labels[0] != "forget":
                raise ValueError("a <<value>> goes with a key label, exclude or forget, and only there")
            mark.supports = [locate(quote, turns, mark.start) for quote in quotes]
        turn.text += pieces[-1].replace("\r", "\n")
    return turns


def blocks(path: Path) -> list[list[str]]:
    found = re.split(r"\n\s*\n", path.read_text(encoding="utf-8"))
    return [block.strip().split("\n") for block in found if block.strip()]


def check(path: Path, parse: Callable[[list[str]], object]) -> int:
    faults = 0
    for lines in blocks(path):
        try:
            parse(lines)
        except ValueError as error:
            faults += 1
            print(f"{path}: {lines[0][:60]!r}: {error}")
    print(f"{path}: {len(blocks(path))} blocks, {faults} faults")
    return faults


if __name__ == "__main__":
    sys.exit(1 if sum(check(Path(name), parse) for name in sys.argv[1:]) else 0)
