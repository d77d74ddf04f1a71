"""What the nodes ask of a judge."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from memgraph.records import Note, Record, Source
from memgraph.steps import Steps

Veto = Literal[
    "smalltalk", "request", "oneoff", "passing", "fetchable", "process", "hypothetical", "quoted",
    "secret", "unsupported",
]  # fmt: skip


class Utterance(NamedTuple):
    """A user message with its secrets removed, and what the assistant said just before it."""

    text: str
    source: Source
    context: str = ""


class Candidate(Note, frozen=True, kw_only=True, omit_defaults=True):
    """Something said that might be kept. With `forget`, `text` names what the user wants deleted."""

    source: Source
    veto: Veto | None = None
    forget: bool = False


class Question(NamedTuple):
    candidate: Candidate
    neighbours: Sequence[Candidate | Record]


class Verdict(NamedTuple):
    """Positions among the neighbours: those that the candidate repeats (or asks to forget), and corrects."""

    same: Sequence[int] = ()
    corrects: Sequence[int] = ()


class Judge(Protocol):
    """Each method raises ModelError when it has no usable answer."""

    def extract(self, utterances: Sequence[Utterance]) -> Steps[list[Candidate]]: ...

    def relate(self, questions: Sequence[Question]) -> Steps[list[Verdict]]: ...

    def distill(self, groups: Sequence[Sequence[str]]) -> Steps[list[str]]:
        """One statement for each group of wordings, with every detail of them."""


def source_of(note: Candidate | Record) -> Source:
    return note.source if isinstance(note, Candidate) else note.sources[0]
