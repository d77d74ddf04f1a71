"""What travels between the recall nodes and from turn to turn, under the state key `memory_recall`."""

from datetime import datetime
from typing import Any

import msgspec

from memgraph.records import EPISODE, Record
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.storage.view import View
from memgraph.text.dates import moment


class Pick(msgspec.Struct, omit_defaults=True):
    """A memory chosen for the block, by id."""

    owner: str
    id: str
    score: float = 0.0
    parts: dict[str, float] = {}
    past: str | None = None  # the first mention of a superseded version, if that is what was chosen
    stamp: str = ""  # what it said when it was packed
    packed: bool = False
    made_of: tuple[str, ...] = ()  # the parts of a consolidated memory, which take its place if it dissolves


class Recall(msgspec.Struct, omit_defaults=True):
    # Set by a direct call:
    query: str | None = None
    budget: int | None = None
    at: datetime | None = None
    peek: bool = False  # record no hit
    # Set by the nodes:
    now: datetime | None = None
    picks: list[Pick] = []
    unchanged: bool = False  # last turn's block still stands
    user: str = ""
    topics: list[list[int]] = []  # hashed terms of the last few searches
    chinese: bool | None = None
    block: str = ""
    reminder: str = ""
    tokens: int = 0
    pinned_overflow: int = 0

    @property
    def clock(self) -> datetime:
        return self.now or moment(self.at)

    @staticmethod
    def of(state: State) -> "Recall":
        return msgspec.convert(state.get("memory_recall") or {}, Recall)

    def update(self) -> Update:
        plain: dict[str, Any] = msgspec.to_builtins(self)
        return {"memory_recall": plain}


def readable(session: Session) -> Steps[dict[str, View]]:
    """The user's own view, then those of the scopes shared with them."""
    views = {}
    for reader in session.readers:
        views[reader.user] = yield from reader.view()
    return views


def look_up(views: dict[str, View], pick: Pick) -> Record | None:
    versions = views[pick.owner].versions(pick.id) if pick.owner in views else []
    if pick.past:
        versions = [version for version in versions if pick.past in version.mentions]
    record = versions[-1].record if versions else None
    if record and record.kind == EPISODE and views[pick.owner].corrected[record.sources[0].message_id] > 0:
        return msgspec.structs.replace(record, status="superseded")
    return record
