"""What the nodes ask of a judge, and the values that pass between them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Protocol

from memgraph.language.known import language_of
from memgraph.language.terms import details
from memgraph.records import Note, Record, Value

Veto = Literal[
    "smalltalk", "request", "oneoff", "passing", "fetchable", "process", "hypothetical", "quoted",
    "secret", "excluded", "unsupported",
]  # fmt: skip
# What a request is about: stored memories, all of this conversation, or its topic from now on.
Covers = Literal["memories", "conversation", "topic"]


class Turn(Value, frozen=True, kw_only=True):
    """One message, with its secrets removed. Only a `new` one is to be judged; the others are context."""

    role: Literal["user", "assistant"]
    text: str
    message_id: str
    at: datetime
    speaker: str | None = None
    new: bool = True


class Conversation(Value, frozen=True):
    """The recent turns, oldest first, and the stored memories that they may bear on, the user's rules among them."""

    turns: Sequence[Turn]
    related: Sequence[Record] = ()


class Quote(Value, frozen=True):
    """Words that stand in one of the turns."""

    message_id: str
    text: str


class Statement(Note, frozen=True, kw_only=True):
    """One fact that might be kept. `quote` must be from a new turn.

    `uses`, `repeats` and `replaces` hold ids of related memories. Where `repeats` is None, `relate` is asked.
    """

    quote: Quote
    context: Sequence[Quote] = ()
    speaker: str | None = None
    asked: bool = False  # the user asked to have it remembered
    uses: Sequence[str] = ()
    repeats: Sequence[str] | None = None
    replaces: Sequence[str] = ()
    may_change: bool = True  # it could outdate a memory that was not among the related ones
    corrects_slip: bool = False  # what it replaces was never true


class ForgetRequest(Value, frozen=True, kw_only=True):
    """The user asks to have something deleted. Where `targets` is None, `relate` is asked which memories."""

    quote: Quote
    topic: str = ""
    targets: Sequence[str] | None = None
    refers_to: Sequence[Quote] = ()  # what "that" means
    covers: Covers = "memories"


class Rejection(Value, frozen=True):
    """Words that are not to be kept, and why. A `secret` is also removed from whatever else holds it."""

    quote: Quote
    veto: Veto


Finding = Statement | ForgetRequest | Rejection


class Question(Value, frozen=True):
    """How does the subject, said at that time, stand to each of these memories?"""

    subject: Statement | ForgetRequest
    at: datetime
    neighbours: Sequence[Record]


class Verdict(Value, frozen=True):
    """Positions among the neighbours. For a request to forget, `same` holds those that it means."""

    same: Sequence[int] = ()
    corrects: Sequence[int] = ()
    may_correct: Sequence[int] = ()  # both stay, and the older is never recalled without the newer


class Judge(Protocol):
    """Reads conversations. Subclass it and write `extract`; the other methods have cautious defaults.

    Each method may also have an async twin (`aextract`, `arelate`, `adistill`), which async calls then use.
    Whatever a method raises becomes a `failed` decision.
    """

    def extract(self, conversation: Conversation) -> Sequence[Finding]:
        """What the new turns say that should be kept, deleted or refused."""

    def relate(self, questions: Sequence[Question]) -> Sequence[Verdict]:
        """One verdict for each question. By default nothing is merged, replaced or deleted."""
        return [Verdict() for _ in questions]

    def distill(self, groups: Sequence[Sequence[str]]) -> Sequence[str]:
        """One statement for each group of wordings, with every detail of them."""
        return [fullest(wordings) for wordings in groups]


def fullest(wordings: Sequence[str]) -> str:
    """The fewest wordings that hold every detail, in the order said."""
    detail = {wording: details(wording) for wording in wordings}
    missing = set().union(*detail.values())
    chosen: list[str] = []
    while missing or not chosen:
        best = max(detail, key=lambda wording: (len(detail[wording] & missing), -len(wording)))
        chosen.append(best)
        missing -= detail[best]
    *leading, last = sorted(chosen, key=wordings.index)
    return language_of(last).wording.separator.join([*(wording.rstrip(".。!！") for wording in leading), last])
