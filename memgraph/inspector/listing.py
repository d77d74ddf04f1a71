"""Search, filter, order and page a list."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from memgraph.records import Record

T = TypeVar("T")
PAGE_SIZE = 50

# Smallest first. Ties keep the order given, which is newest first.
ORDERS: dict[str, Callable[[Record], float]] = {
    "said": lambda record: -record.said_at.timestamp(),
    "importance": lambda record: -record.importance,
    "count": lambda record: -record.count,
    "hit": lambda record: -record.last_hit.timestamp() if record.last_hit else math.inf,
    "expiry": lambda record: record.expires_at.timestamp() if record.expires_at else math.inf,
}


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: Sequence[T]
    number: int
    last: int
    total: int


def paged(rows: Sequence[T], asked: str) -> Page[T]:
    """The nearest page that exists, since forgetting can leave a link pointing past the end."""
    last = max(math.ceil(len(rows) / PAGE_SIZE), 1)
    number = min(max(int(asked[:9]), 1), last) if asked.isdecimal() else 1
    return Page(rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number, last, len(rows))


def containing(rows: Sequence[T], search: str, text_of: Callable[[T], str]) -> Sequence[T]:
    """Rows that hold every word. Unlike a recall it misses nothing, and Chinese needs no segmenting."""
    words = set(_folded(search).split())
    if not words:
        return rows
    texts = map(_folded, map(text_of, rows))
    return [row for row, text in zip(rows, texts, strict=True) if all(word in text for word in words)]


def select(
    records: Sequence[Record], query: Mapping[str, str], replaced: Mapping[str, str]
) -> tuple[Page[Record], Counter[str]]:
    """The page of records that the query asks for, and how many of each kind match its search.

    `replaced` has the words of each record's earlier versions.
    """
    found = containing(records, query.get("q", ""), lambda record: _searchable(record) + replaced.get(record.id, ""))
    kind = query.get("kind")
    chosen = [record for record in reversed(found) if not kind or record.kind == kind]
    chosen.sort(key=ORDERS.get(query.get("sort", ""), ORDERS["said"]))
    if query.get("reverse"):
        chosen.reverse()
    return paged(chosen, query.get("page", "")), Counter(record.kind for record in found)


def by_subject(records: Sequence[Record]) -> list[tuple[str, list[Record]]]:
    """Names that one memory gives together, as in "my sister Maya", stay apart: they may be two people."""
    groups: dict[str, tuple[str, list[Record]]] = {"": ("", [])}
    for record in reversed(records):
        for name in record.about or ("",):
            groups.setdefault(_folded(name), (name, []))[1].append(record)
    return sorted((group for group in groups.values() if group[1]), key=lambda group: (bool(group[0]), -len(group[1])))


def _searchable(record: Record) -> str:
    return "\n".join([record.text, record.key or "", *(source.quote for source in record.sources)])


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
