"""The vocabulary: what memgraph stores, decides and returns."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from html import escape
from typing import Any, Literal, cast

import msgspec

Action = Literal["created", "reinforced", "distilled", "superseded", "held", "forgotten", "rejected", "failed"]
EPISODE = "episode"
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


def note_fields(note: Note) -> dict[str, Any]:
    return {name: getattr(note, name) for name in Note.__struct_fields__}


class Record(Note, frozen=True, kw_only=True, gc=False):
    """A memory, or one past version of it."""

    id: str
    user: str
    count: int
    sources: tuple[Source, ...]
    status: Literal["live", "held", "superseded"] = "live"
    distilled: bool = False
    parts: tuple[str, ...] = ()
    last_hit: datetime | None = None

    @property
    def said_at(self) -> datetime:
        """When it was last mentioned."""
        return self.sources[-1].at

    def _repr_html_(self) -> str:
        return Records([self])._repr_html_()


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


class WriteResult(Value, frozen=True):
    decisions: list[Decision]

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


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return "".join(f'<{tag} style="text-align:left">{escape(str(cell))}</{tag}>' for cell in cells)

    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore"><tr>{row("th", headings)}</tr>{body}</table>'
