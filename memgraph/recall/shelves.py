"""The memories that one recall may draw on: the user's own, and those shared with them."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from memgraph.recall.work import Pick, Recall
from memgraph.records import EPISODE, Record
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage.fold import Version, end_of
from memgraph.storage.index import Index, Mask
from memgraph.storage.view import View


@dataclass(frozen=True)
class Shelves:
    views: dict[str, View]  # by owner, and the user's own under ""
    recall: Recall

    @staticmethod
    def of(session: Session, recall: Recall) -> Steps["Shelves"]:
        views = {}
        for reader in session.readers:
            views["" if reader.user == session.user else reader.user] = yield from reader.view()
        return Shelves(views, recall)

    @property
    def now(self) -> float:
        return self.recall.now.timestamp()

    def each(self) -> Iterator[tuple[str, View, Index, Mask]]:
        """Each owner's index, held still, with the memories in it that filter_ttl left alive."""
        for owner, view in self.views.items():
            with view.reading() as index:
                alive = index.surfaced(self.now)
                for version in filter(None, map(view.current, self.recall.expired)):
                    alive[version.slot] &= not self.is_expired(version.record)
                if len(index):
                    yield owner, view, index, alive

    def is_expired(self, record: Record) -> bool:
        """Two owners' memories of the same words share an id, so with shared memories the record has a say."""
        return len(self.views) == 1 or record.has_expired(self.recall.now)

    def version(self, pick: Pick) -> Version | None:
        view = self.views.get("" if pick.owner == self.recall.user else pick.owner)
        versions = view.versions(pick.id) if view else []
        if pick.past:
            versions = [version for version in versions if pick.past in version.mentions]
        return versions[-1] if versions else None

    def record(self, pick: Pick) -> Record | None:
        """As it stands at this moment."""
        version = self.version(pick)
        if version is None:
            return None
        record = version.record
        view = self.views.get(pick.owner, self.views[""])
        if record.kind == EPISODE and view.corrected[record.sources[0].message_id] > 0:
            return replace(record, status="superseded")
        if record.until and record.status == "live" and end_of(record.until) <= self.recall.now:
            return replace(record, status="ended", pinned=False, red_line=False)
        return record


def pick_of(owner: str, version: Version, parts: dict[str, float]) -> Pick:
    past = version.mentions[0] if version.record.status == "superseded" else None
    return Pick(version.record.id, owner, version.record.text, round(sum(parts.values()), 3), parts, past)
