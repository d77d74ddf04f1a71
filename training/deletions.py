"""Reads the users of `data/deletions`, which `data/README.md` describes. Run it on files to check them."""

import re
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memgraph.judges.local.labels import OPT_OUTS
from training import markup, sources
from training.markup import Mark

_MEMORY = re.compile(r"(\d+) ([^\[<]+)")
_MESSAGE = re.compile(r"(-|\d+\^|\d+(?: \d+)*): (.+)")
_BRACKET = re.compile(r"(\[\[(?:[a-z]+\|)?|\]\]|<<|>>)")


class Message(NamedTuple):
    text: str
    marks: list[Mark]
    topics: list[tuple[int, int]]
    meant: list[str]
    points_back: bool


class User(NamedTuple):
    memories: list[str]
    messages: list[Message]


def parse(lines):
    memories, messages = {}, []
    for line in lines:
        if said := _MESSAGE.fullmatch(line):
            numbers = re.findall(r"\d+", said[1])
            if not memories.keys() >= set(numbers):
                raise ValueError(f"no such memory: {line!r}")
            message = Message(*_unmarked(said[2]), [memories[number] for number in numbers], said[1].endswith("^"))
            if numbers and not (is_request(message) and bool(message.topics) != message.points_back):
                raise ValueError(f"a deletion needs a [[request]], and either a <<topic>> or a ^: {line!r}")
            messages.append(message)
        elif memory := _MEMORY.fullmatch(line):
            memories[memory[1]] = memory[2]
        else:
            raise ValueError(f"neither a memory nor a message: {line!r}")
    return User(list(memories.values()), messages)


@cache
def users(*, tuning=False):
    blocks = [lines for path in sorted(sources.DATA.glob("deletions/*.txt")) for lines in markup.blocks(path)]
    chosen = [parse(lines) for lines in blocks if sources.is_for_tuning("".join(lines[:2])) == tuning]
    scored = sources.held_out_messages()
    return [User(said, [one for one in asked if sources.plain(one.text) not in scored]) for said, asked in chosen]


def is_request(message):
    return any(mark.labels[0] == "forget" for mark in message.marks)


def _unmarked(marked):
    text, marks, topics, opened = "", [], [], []
    for piece in _BRACKET.split(marked.replace("⏎", "\n")):
        if piece.startswith(("[[", "<<")):
            opened.append((piece.strip("[|") or "forget", len(text)))
        elif piece in ("]]", ">>"):
            label, start = opened.pop() if opened else ("", 0)
            if (piece, label) == (">>", "<<"):
                topics.append((start, len(text)))
            elif piece == "]]" and label in OPT_OUTS:
                marks.append(Mark([label], start, len(text)))
            else:
                raise ValueError(f"brackets that do not match, or an unknown label: {marked!r}")
        else:
            text += piece
    if opened:
        raise ValueError(f"an open bracket: {marked!r}")
    return text, marks, topics


if __name__ == "__main__":
    sys.exit(1 if sum(markup.check(Path(name), parse) for name in sys.argv[1:]) else 0)
