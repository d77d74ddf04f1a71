"""The stored format: namespaces and items. Nothing else knows either.

No store has compare-and-swap, so nothing is counted in place. Each mention is an item of its own that
holds only its own words, and a record is derived from its mentions (`fold.py`).
"""

import logging
from datetime import datetime
from typing import Any, Literal
from urllib.parse import quote, unquote

import msgspec

from memgraph.errors import FormatError
from memgraph.records import Note, Source

FORMAT = 1
ROOT = "memgraph"
Shelf = Literal["items", "journal", "head", "heard", "hits"]
Namespace = tuple[str, ...]
HEAD_KEY = "head"
ERASURE_KEY = "erasure"

logger = logging.getLogger("memgraph")


def _label(name: str) -> str:
    return quote(name, safe="@").replace(".", "%2E")


def scope_prefix(scope: str) -> Namespace:
    return (ROOT, _label(scope))


def namespace(scope: str, user: str, shelf: Shelf) -> Namespace:
    return (*scope_prefix(scope), _label(user), shelf)


def user_of(space: Namespace) -> str:
    return unquote(space[2])


class Embedding(msgspec.Struct, frozen=True, gc=False):
    """A unit vector as little-endian float16, and the embedder that made it."""

    model: str
    vector: bytes


class _Item(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag=str.lower):
    # An erasure starts a new epoch, which voids every item of an earlier one, however late it lands.
    epoch: int = 0


class Mention(Note, frozen=True, kw_only=True, omit_defaults=True, tag="mention", gc=False):
    """One time that something was said.

    `memory` is the record it belongs to, and `joins` names other records found to be that same one.
    Mentions that share a claim say the same thing; a different claim is another version.
    """

    memory: str
    claims: tuple[str, ...]
    source: Source
    order: int  # breaks ties between mentions said at the same time
    joins: tuple[str, ...] = ()
    weak: bool = False
    embedding: Embedding | None = None
    epoch: int = 0


class Distillate(_Item, frozen=True):
    """One statement for a version's mentions. Void once a mention in `basis` is gone."""

    memory: str
    basis: tuple[str, ...]
    text: str
    embedding: Embedding | None = None


class Summary(_Item, frozen=True):
    """One statement for several records. Void once a mention in `basis` is gone or superseded."""

    basis: tuple[str, ...]
    text: str
    embedding: Embedding | None = None


class Adjustment(_Item, frozen=True):
    """One thing that a person changed about a record, apart from its text. Each field has its own item."""

    memory: str
    order: int
    pinned: bool | None = None
    importance: int | None = None
    kind: str | None = None
    ttl_days: float | None = None


class Calibration(_Item, frozen=True):
    """How an embedder scores unrelated text, by language: mean, spread, and whether it reads it."""

    model: str
    languages: dict[str, tuple[float, float, bool]]


class Tombstone(_Item, frozen=True):
    """Keeps a forgotten mention out, should a racing writer put it again."""

    mention: str


class Erasure(_Item, frozen=True):
    """Holds the current epoch."""

    at: datetime


class Blank(_Item, frozen=True):
    """Overwrites an item that is about to be deleted: a put is atomic with its journal entry, a delete is not."""


class Change(_Item, frozen=True):
    """A journal entry. `keys` is None when too many changed to list; `pruned` are entries since deleted."""

    at: int
    keys: tuple[str, ...] | None = ()
    pruned: tuple[str, ...] = ()


class Head(_Item, frozen=True):
    """The id of the latest journal entry."""

    change: str


class Heard(_Item, frozen=True):
    """Marks a message as judged."""


class Hit(_Item, frozen=True):
    at: datetime


Content = Mention | Distillate | Summary | Adjustment | Calibration | Tombstone | Erasure
Item = Content | Blank | Change | Head | Heard | Hit
MENTIONS = {"type": "mention"}


_types: dict[Any, type[Item]] = {kind.__struct_config__.tag: kind for kind in Item.__args__}


def encode(item: Item) -> dict[str, Any]:
    # Through JSON text, so that every store holds the same plain values and shares none with us.
    return {"format": FORMAT, **msgspec.json.decode(msgspec.json.encode(item))}


def require_readable(value: Any) -> object:
    """The value's format version, unless it is a newer one."""
    version = value.get("format") if isinstance(value, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise FormatError(
            f"This data is in format {version}, and this memgraph reads up to format {FORMAT}: "
            "upgrade memgraph-nodes. Nothing was changed."
        )
    return version


def parse(value: Any) -> Item:
    """Raises FormatError for a newer format, and ValueError for anything unreadable."""
    if require_readable(value) != FORMAT or str(value.get("type")) not in _types:
        raise ValueError("it has no known format and type")
    try:
        item = msgspec.convert(value, _types[value["type"]])
    except msgspec.ValidationError as error:  # older msgspec does not make it a ValueError
        raise ValueError(str(error)) from None
    if isinstance(item, Mention):
        sound = item.claims and item.source.at.tzinfo and (item.expires_at is None or item.expires_at.tzinfo)
        if not (sound and 0 <= item.order < 2**63):
            raise ValueError("it has no claim, no valid order, or a time with no zone")
    elif isinstance(item, Hit | Erasure) and not item.at.tzinfo:
        raise ValueError("it has a time with no zone")
    return item


def decode(key: str, value: Any) -> Item | None:
    try:
        return parse(value)
    except ValueError:
        logger.warning("Skipped the unreadable store item %r; erasing its user removes it.", key)
        return None
