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
from memgraph.records import GIVEN, Action, Note, Source

FORMAT = 2
ROOT = "memgraph"
Shelf = Literal["items", "journal", "head", "heard", "hits", "archive", "decisions", "threads", "queued"]
Namespace = tuple[str, ...]
HEAD_KEY = "head"
ERASURE_KEY = "erasure"
PROFILE_KEY = "profile"
LIMITS_KEY = "limits"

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
    may_replace: tuple[str, ...] = ()
    weak: bool = False
    corrects_slip: bool = False  # the version before it was never true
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
    recalled: datetime | None = None  # when a recall last matched it


class Calibration(_Item, frozen=True):
    """How an embedder scores unrelated text, by language: mean, spread, and whether it reads it."""

    model: str
    languages: dict[str, tuple[float, float, bool]]
    profile: Embedding | None = None  # the direction of "what do you know about me?"


class Tombstone(_Item, frozen=True):
    """Keeps a forgotten mention out, should a racing writer put it again."""

    mention: str
    at: datetime | None = None


class Salt(_Item, frozen=True):
    """Goes into this user's keys and markers. It outlives an erasure, as the markers do."""

    value: str


class Profile(_Item, frozen=True):
    timezone: str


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


class Archive(_Item, frozen=True):
    """Pruned journal entries, by which a process that has fallen behind catches up."""

    at: int
    entries: dict[str, tuple[str, ...] | None]


class Head(_Item, frozen=True):
    """The id of the latest journal entry."""

    change: str


class Heard(_Item, frozen=True):
    """Marks a message as judged."""

    at: datetime | None = None  # when it was said
    words: str = ""  # a salted hash, by which an edit shows
    reply: str = ""  # the same of its reply
    repeat: int = 0  # how often words without an id have been said anew
    request: bool = False  # it asked to forget
    idle: bool = False  # nothing came of it, so the marker may go
    withheld: bool = False  # forgotten or off the record, so no judge sees it again
    replies: int | None = None  # how many replies were judged with it, if later ones are still to be
    private: bool = False  # its whole conversation is off the record


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Action
    reason: str = ""
    message_id: str | None = None
    mention: str | None = None


class Logged(_Item, frozen=True):
    """One write's decisions. It holds none of the user's words."""

    at: datetime
    order: int
    outcomes: tuple[Outcome, ...]
    thread_id: str | None = None
    calls: int = 0
    tokens: int = 0


class Thread(_Item, frozen=True):
    """A thread in which the user spoke, for an erasure to delete from the checkpointer."""

    id: str


class Queued(_Item, frozen=True):
    """A message that waits in some process's background queue, with its secrets removed. It goes once it is judged."""

    message_id: str
    text: str
    at: datetime
    thread_id: str | None = None
    speaker: str | None = None


class Limits(_Item, frozen=True):
    """The options by which a scope's application deletes, as it set them."""

    options: dict[str, Any]


class Hit(_Item, frozen=True):
    at: datetime


Content = Mention | Distillate | Summary | Adjustment | Calibration | Tombstone | Erasure | Salt | Profile
Item = Content | Blank | Change | Head | Heard | Hit | Archive | Logged | Thread | Queued | Limits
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
    if require_readable(value) not in (1, FORMAT) or str(value.get("type")) not in _types:
        raise ValueError("it has no known format and type")
    try:
        item = msgspec.convert(value, _types[value["type"]])
    except msgspec.ValidationError as error:  # older msgspec does not make it a ValueError
        raise ValueError(str(error)) from None
    if isinstance(item, Mention):
        sound = item.claims and item.source.at.tzinfo and (item.expires_at is None or item.expires_at.tzinfo)
        if not (sound and 0 <= item.order < 2**63):
            raise ValueError("it has no claim, no valid order, or a time with no zone")
        return _from_format_1(item) if value["format"] == 1 else item
    when = item.recalled if isinstance(item, Adjustment) else getattr(item, "at", None)
    if isinstance(when, datetime) and not when.tzinfo:
        raise ValueError("it has a time with no zone")
    return item


def _from_format_1(mention: Mention) -> Mention:
    """Format 1 does not say who a fact is about, so any undated one may be of the user's identity or family."""
    asked_for = mention.reason == "the user asked to have it remembered" or mention.source.message_id.startswith(GIVEN)
    given = asked_for or mention.reason == "given by the application"
    timeless = mention.kind == "fact" and mention.event_date is None
    return msgspec.structs.replace(mention, lasting=bool(given or timeless or mention.key or mention.standing))


def decode(key: str, value: Any) -> Item | None:
    try:
        return parse(value)
    except ValueError:
        logger.warning("Skipped the unreadable store item %r; erasing its user removes it.", key)
        return None
