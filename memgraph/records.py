"""The vocabulary: what memgraph stores, decides and returns."""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from html import escape
from typing import Any, Literal, cast

import msgspec

Action = Literal["created", "reinforced", "distilled", "superseded", "held", "forgotten", "rejected", "failed"]
Role = Literal["user", "assistant", "agent"]
EPISODE = "episode"
NEVER_STORE = "the user asked that this subject never be stored"  # the reason of such a rule
GIVEN = "given-"  # starts the source id of what no message said


def digest(*parts: object) -> str:
    """A short, stable id."""
    joined = "\x1f".join(map(str, parts)).encode(errors="replace")
    return hashlib.blake2b(joined, digest_size=10).hexdigest()


class Value(msgspec.Struct, frozen=True):
    def to_dict(self) -> dict[str, Any]:
        """This value as JSON-ready data."""
        return cast(dict[str, Any], msgspec.json.decode(msgspec.json.encode(self)))


class Source(Value, frozen=True, gc=False, omit_defaults=True):
    """The message that a memory was taken from, and the words that support it."""

    message_id: str
    at: datetime
    thread_id: str | None = None
    quote: str = ""
    speaker: str | None = None
    role: Role = "user"
    context: "tuple[Source, ...]" = ()  # the other messages that the memory rests on

    @property
    def heard_with(self) -> str:
        """The user message that it came with. For the assistant's words, that is first in their context."""
        return (self.context[0] if self.role == "assistant" and self.context else self).message_id


class Note(Value, frozen=True, kw_only=True):
    """One thing worth knowing: what a candidate, a stored mention and a record have in common."""

    text: str
    kind: str = "fact"
    importance: int = 6
    reason: str = ""
    key: str | None = None
    value: str | None = None
    data: dict[str, Any] | None = None
    pinned: bool = False
    standing: bool = False
    event_date: date | None = None
    ttl_days: float | None = None
    expires_at: datetime | None = None
    about: tuple[str, ...] = ()  # the people and things that it is about, under each of their names
    cues: tuple[str, ...] = ()  # situations in which it will matter
    lasting: bool = False  # it does not lapse
    until: date | None = None  # the last day on which it holds
    own_words: str = ""  # shown beside a rewording that could not be checked against them


def note_fields(note: Note) -> dict[str, Any]:
    return {name: getattr(note, name) for name in Note.__struct_fields__}


class Record(Note, frozen=True, kw_only=True, gc=False):
    """A memory, or one past version of it."""

    id: str
    user: str
    count: int
    sources: tuple[Source, ...]
    status: Literal["live", "held", "superseded", "ended"] = "live"
    red_line: bool = False  # pinned for what it says, and so restated
    may_replace: tuple[str, ...] = ()  # older memories that it may have made untrue
    versions: int = 1  # this one and those that it replaced
    distilled: bool = False
    parts: tuple[str, ...] = ()
    last_hit: datetime | None = None

    @property
    def said_at(self) -> datetime:
        """When it was last mentioned."""
        return self.sources[-1].at

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    def _repr_html_(self) -> str:
        return Records([self])._repr_html_()


def detached(record: Record) -> Record:
    """With its own copy of `data`, so that a caller who changes it changes no later read."""
    return record if record.data is None else msgspec.structs.replace(record, data=copy.deepcopy(record.data))


class Records(list[Record]):
    """A list of records that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return _table(
            ("memory", "kind", "importance", "count", "pinned", "said", "status"),
            (
                (r.text, r.kind, r.importance, r.count, "yes" if r.pinned else "", r.said_at.date(), r.status)
                for r in self
            ),
        )


class Decision(Value, frozen=True, kw_only=True):
    """What became of one candidate, and why."""

    action: Action
    text: str
    reason: str
    kind: str | None = None
    importance: int | None = None
    memory_id: str | None = None
    source: Source | None = None
    deleted: tuple[str, ...] | None = None  # for a request to forget: the ids of the memories that went


class PastDecision(Value, frozen=True, kw_only=True):
    """A decision as the log keeps it. `text` is the memory's, and empty unless that memory is still stored."""

    action: Action
    reason: str
    at: datetime
    message_id: str | None = None
    thread_id: str | None = None
    memory_id: str | None = None
    text: str = ""
    calls: int = 0  # of the write that made it, counted on its first decision
    tokens: int = 0


class WriteResult(Value, frozen=True):
    """`calls` and `tokens` are what the chat model used."""

    decisions: list[Decision]
    calls: int = 0
    tokens: int = 0

    def _repr_html_(self) -> str:
        return _table(
            ("action", "text", "importance", "reason"),
            ((d.action, d.text, d.importance or "", d.reason) for d in self.decisions),
        )


class Match(Value, frozen=True):
    """A ranked memory. `parts` add up to `score`; `packed` says whether it fitted the budget."""

    memory: Record
    score: float
    parts: dict[str, float]
    packed: bool


class RecallResult(Value, frozen=True, kw_only=True):
    """`tokens` counts all that is injected: the block and the reminder of red lines."""

    memories: Records
    block: str
    reminder: str
    tokens: int
    budget: int
    ranking: list[Match]
    pinned_overflow: int

    def _repr_html_(self) -> str:
        rows = (
            (
                m.memory.text,
                f"{m.score:.2f}",
                ", ".join(f"{name} {part:+.2f}" for name, part in m.parts.items()),
                "yes" if m.packed else "no",
            )
            for m in self.ranking
        )
        table = _table(("memory", "score", "parts", "packed"), rows)
        return f"{table}<pre>{escape(self.block)}</pre><p>{self.tokens} of {self.budget} tokens</p>"


class Removal(Value, frozen=True):
    """A memory that a sweep found due."""

    memory: Record
    reason: str

    def as_decision(self) -> Decision:
        record = self.memory
        return Decision(
            action="forgotten",
            text=record.text,
            reason=self.reason,
            kind=record.kind,
            importance=record.importance,
            memory_id=record.id,
        )


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return "".join(f'<{tag} style="text-align:left">{escape(str(cell))}</{tag}>' for cell in cells)

    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore"><tr>{row("th", headings)}</tr>{body}</table>'
