"""One user's memory as this process knows it, updated in place as items come and go."""

import secrets
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime

from memgraph.language.known import names_of_key
from memgraph.policy import Policy
from memgraph.records import Record, digest
from memgraph.storage.fold import Version, fold, root, summarise, unite
from memgraph.storage.format import (
    ERASURE_KEY,
    PROFILE_KEY,
    Adjustment,
    Blank,
    Calibration,
    Content,
    Distillate,
    Erasure,
    Item,
    Mention,
    Profile,
    Salt,
    Summary,
    Tombstone,
)
from memgraph.storage.index import NEVER, Index

_OF_A_RECORD = (Mention, Distillate, Adjustment)


def tombstone_key(mention_key: str) -> str:
    return f"x-{mention_key}"


def _superseded_sources(versions: Iterable[Version]) -> Counter[str]:
    past = (version.record for version in versions if version.record.status == "superseded")
    return Counter(source.message_id for record in past for source in record.sources)


def _unchanged_past(before: list[Version], after: list[Version]) -> int:
    """How many of the oldest versions are as they were, and so keep their place in the index."""
    for position, (old, new) in enumerate(zip(before[:-1], after[:-1], strict=False)):
        is_same = (old.mentions, old.record, old.embedding) == (new.mentions, new.record, new.embedding)
        if not is_same or old.is_slip != new.is_slip:
            return position
    return max(min(len(before), len(after)) - 1, 0)


class View:
    """Hold `lock` to read or change it, and never across I/O."""

    def __init__(self, user: str, policy: Policy, model: str | None) -> None:
        self.user, self.policy = user, policy
        self.lock = threading.RLock()
        self.index = Index(model)
        self.items: dict[str, Content] = {}
        self.epoch = 0
        self.salts: set[str] = set()  # several, after a race to be the first writer or an import
        self.unsaved_salt = secrets.token_hex(8)
        self.erased_at: datetime | None = None
        self.is_preview = False
        self.calibration: Calibration | None = None
        self.garbage: set[str] = set()  # void items that are still in the store
        # Void summaries. One may look sound again to a view that missed a step, so its removal is journalled.
        self.revoked: set[str] = set()
        self.unreadable: list[str] = []
        self.unembeddable: set[str] = set()  # texts that the embedder refused while it took others
        self._keys: dict[str, list[str]] = {}
        self._versions: dict[str, list[Version]] = {}
        self._aliases: dict[str, str] = {}
        self.corrected: Counter[str] = Counter()  # the messages behind superseded versions
        self._by_claim: dict[str, str] = {}
        self._by_key: dict[str, set[str]] = {}
        self._summary_of: dict[str, str] = {}

    @contextmanager
    def reading(self) -> Iterator[Index]:
        """The index, which no other thread changes meanwhile."""
        with self.lock:
            yield self.index

    @property
    def salt(self) -> str:
        with self.lock:
            return min(self.salts, default=self.unsaved_salt)

    @property
    def timezone(self) -> str | None:
        profile = self.items.get(PROFILE_KEY)
        return profile.timezone if isinstance(profile, Profile) else None

    def mention_key(self, message_id: str, claim: str) -> str:
        """The same whoever writes it and however often, so that a retry or a race adds nothing."""
        return "m-" + digest(self.salt, message_id, claim)

    @property
    def records_exist(self) -> bool:
        return bool(self._versions)

    def has(self, key: str) -> bool:
        return key in self.items

    def mentions(self, keys: Iterable[str] | None = None) -> dict[str, Mention]:
        """Those with these keys, or all."""
        with self.lock:
            wanted = self.items if keys is None else keys
            return {key: item for key in wanted if isinstance(item := self.items.get(key), Mention)}

    def resolve(self, memory_id: str) -> str:
        with self.lock:
            return root(self._aliases, memory_id)

    def versions(self, memory_id: str) -> list[Version]:
        with self.lock:
            return self._versions.get(self.resolve(memory_id), [])

    def history(self, memory_id: str) -> list[Record]:
        """Its versions, without those that the user corrected as slips."""
        return [version.record for version in self.versions(memory_id) if not version.is_slip]

    def current(self, memory_id: str) -> Version | None:
        versions = self.versions(memory_id)
        return versions[-1] if versions else None

    def records(self) -> list[Record]:
        """Every current version, whether live, held, expired or consolidated."""
        with self.lock:
            return [versions[-1].record for versions in self._versions.values()]

    def keys_of(self, memory_id: str) -> list[str]:
        """A record's items, oldest mention first, so that a removal cut short never revives an old version."""
        with self.lock:
            said = [key for version in self.versions(memory_id) for key in version.mentions]
            return list(dict.fromkeys([*said, *self._keys.get(self.resolve(memory_id), ())]))

    def claiming(self, claim: str) -> Version | None:
        """The current version of the record in which this was ever said, word for word."""
        return self.current(self._by_claim.get(claim, ""))

    def keyed(self, key: str | None) -> list[Version]:
        with self.lock:
            found = {holder for name in (names_of_key(key) if key else ()) for holder in self._by_key.get(name, ())}
            return [self._versions[memory_id][-1] for memory_id in sorted(found)]

    def written_by(self, key: str, other: str) -> bool:
        """Whether one mention was written no later than another."""
        first, second = self.items.get(key), self.items.get(other)
        return (
            isinstance(first, Mention) and isinstance(second, Mention) and (first.order, key) <= (second.order, other)
        )

    def preview(self, memory_ids: Iterable[str]) -> "View":
        """A private copy of some records, to try changes on."""
        copy = View(self.user, self.policy, self.index.model)
        copy.is_preview, copy.salts = True, {self.salt}
        with self.lock:
            copy.apply({key: self.items[key] for memory_id in memory_ids for key in self.keys_of(memory_id)})
        return copy

    def apply(self, changes: Mapping[str, Item | None]) -> None:
        """Take in items as the store now has them; None is an item that is gone."""
        if isinstance(erasure := changes.get(ERASURE_KEY), Erasure):
            self.epoch, self.erased_at = erasure.epoch, erasure.at
        touched: set[str] = set()
        buried = [item.mention for item in changes.values() if isinstance(item, Tombstone) and item.epoch >= self.epoch]
        for key in buried:
            if key in self.items:
                self._void(key, touched)
        for key in changes:
            if key in self.items:
                self._detach(key, touched)
        self._regroup(touched)
        self.garbage.difference_update(changes)
        self.revoked.difference_update(changes)
        barred = set(buried)
        for key, item in changes.items():
            if item is None:
                continue
            if isinstance(item, Salt):
                self.items[key] = item
                self.salts.add(item.value)
            elif (
                isinstance(item, Blank) or item.epoch < self.epoch or key in barred or tombstone_key(key) in self.items
            ):
                self.garbage.add(key)
            elif isinstance(item, Content):
                self._attach(key, item, touched)
        summaries = {key for key, item in changes.items() if isinstance(item, Summary)}
        summaries |= {self._summary_of[name] for name in touched if name in self._summary_of}
        self._refold(touched)
        for key in sorted(summaries):
            self._resummarise(key)
        self.index = self.index.compacted()

    def _attach(self, key: str, item: Content, touched: set[str]) -> None:
        self.items[key] = item
        if isinstance(item, Calibration) and item.model == self.index.model:
            self.calibration = item
        if not isinstance(item, _OF_A_RECORD):
            return
        memory_id = root(self._aliases, item.memory)
        if isinstance(item, Mention) and item.joins:
            memory_id, merged = unite(self._aliases, (memory_id, *item.joins))
            for other in merged:
                self._keys.setdefault(memory_id, []).extend(self._keys.pop(other, ()))
            touched.update(merged)
        self._keys.setdefault(memory_id, []).append(key)
        touched.add(memory_id)

    def _detach(self, key: str, touched: set[str]) -> None:
        item = self.items.pop(key)
        if item is self.calibration:
            self.calibration = None
        elif isinstance(item, Summary):
            touched.update([key, *(part for v in self._versions.get(key, ()) for part in v.record.parts)])
        elif isinstance(item, _OF_A_RECORD):
            memory_id = self.resolve(item.memory)
            self._keys[memory_id].remove(key)
            touched.add(memory_id)
            if isinstance(item, Mention):
                self._by_claim.pop(item.claims[0], None)

    def _regroup(self, touched: set[str]) -> None:
        """Two records are one only while a mention joins them, so those that lost an item are joined afresh."""
        if not touched or not self._aliases:
            return
        loosened = {old: new for old in self._aliases if (new := root(self._aliases, old)) in touched}
        for old in loosened:
            del self._aliases[old]
        for key in [key for memory_id in set(loosened.values()) for key in self._keys.pop(memory_id, ())]:
            self._attach(key, self.items[key], touched)

    def _void(self, key: str, touched: set[str]) -> None:
        self._detach(key, touched)
        self.garbage.add(key)

    def _refold(self, memory_ids: Iterable[str]) -> None:
        stale: list[Version] = []
        fresh: list[Version] = []
        for memory_id in memory_ids:
            before, versions = self._versions.pop(memory_id, []), self._fold(memory_id)
            unchanged = _unchanged_past(before, versions)
            versions[:unchanged] = before[:unchanged]
            if before:
                stale += before[unchanged:]
                self._summary_of.pop(memory_id, None)
                self._index_key(before[-1].record, present=False)
            if versions:
                self._versions[memory_id] = versions
                self._index_key(versions[-1].record, present=True)
                fresh += versions[unchanged:]
        if stale:
            self.index.remove(stale)
            self.corrected.subtract(_superseded_sources(stale))
        self.corrected.update(_superseded_sources(fresh))
        self.index.add(sorted(fresh, key=lambda version: version.order))

    def _fold(self, memory_id: str) -> list[Version]:
        held = [(key, self.items[key]) for key in self._keys.get(memory_id, ())]
        mentions = [(key, item) for key, item in held if isinstance(item, Mention)]
        for _, mention in mentions:
            self._by_claim[mention.claims[0]] = memory_id
        distillates, adjustments = [], []
        if len(held) > len(mentions):
            for key, item in sorted(held, key=lambda pair: pair[0]):
                if isinstance(item, Distillate) and item.basis and all(map(self.items.__contains__, item.basis)):
                    distillates.append(item)
                elif isinstance(item, Adjustment) and mentions:
                    adjustments.append(item)
                elif not isinstance(item, Mention):
                    self._void(key, set())
            adjustments.sort(key=lambda adjustment: adjustment.order)
        if not mentions:
            self._keys.pop(memory_id, None)
            return []
        return fold(self.user, memory_id, mentions, distillates, adjustments, self.policy)

    def _index_key(self, record: Record, *, present: bool) -> None:
        if record.key:
            holders = self._by_key.setdefault(record.key.casefold(), set())
            (holders.add if present else holders.discard)(record.id)
            if not holders:
                del self._by_key[record.key.casefold()]

    def _resummarise(self, key: str) -> None:
        """Stand a summary in for its parts, or void it and let them show again."""
        visible_from = self.index["visible_from"]
        for stale in self._versions.pop(key, ()):
            self.index.remove([stale])
            for part_id in stale.record.parts:
                if self._summary_of.pop(part_id, None) and (part := self.current(part_id)):
                    visible_from[part.slot] = -NEVER
        summary = self.items.get(key)
        if not isinstance(summary, Summary):
            return
        parts = [part for mention in summary.basis if (part := self._free_part(mention))]
        if not parts or len({part.record.id for part in parts}) < len(summary.basis):
            self._void(key, set())
            self.revoked.add(key)
            return
        version = summarise(key, summary, parts)
        expires_at = version.record.expires_at
        for part in parts:
            self._summary_of[part.record.id] = key
            visible_from[part.slot] = expires_at.timestamp() if expires_at else NEVER
        self._versions[key] = [version]
        self.index.add([version])

    def _free_part(self, mention_key: str) -> Version | None:
        mention = self.items.get(mention_key)
        part = self.current(mention.memory) if isinstance(mention, Mention) else None
        if part and mention_key in part.mentions and not part.record.pinned:
            return None if part.record.id in self._summary_of else part
        return None
