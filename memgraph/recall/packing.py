"""A block being filled."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memgraph.language.known import BY_CODE, DEFAULT, language_of
from memgraph.recall.render import Renderer
from memgraph.recall.shelves import Shelves
from memgraph.recall.work import Pick
from memgraph.records import Record
from memgraph.session import Session

_REMINDED, _REMINDED_CHARS = 3, 160


class Entry(NamedTuple):
    pick: Pick
    record: Record


class Packed(NamedTuple):
    entries: list[Entry]
    block: str
    reminder: str
    tokens: int
    pinned_overflow: int


class Packing:
    """`cost` is always that of the whole block as rendered."""

    def __init__(self, session: Session, shelves: Shelves, picks: Sequence[Pick], language: str) -> None:
        expired, found = set(shelves.recall.expired), dict[tuple[str, str, str | None], Entry]()
        for pick in picks:
            record = shelves.record(pick)
            if record and record.status != "held" and not (record.id in expired and shelves.is_expired(record)):
                found.setdefault((record.user, record.id, pick.past), Entry(pick, record))
        ranked = list(found.values())
        self.pinned = [entry for entry in ranked if entry.record.pinned and entry.record.status == "live"]
        # Past their third, pinned memories compete only by matching the query, like any other.
        self.others = [entry for entry in ranked if "pinned" not in entry.pick.parts]
        self._newer: dict[str, list[Entry]] = {}
        for entry in ranked:
            for name in entry.record.may_replace:
                self._newer.setdefault(name, []).append(entry)
        if not language and ranked:
            [(language, _)] = Counter(language_of(entry.record.text).code for entry in ranked).most_common(1)
        self.render = Renderer(session.user, BY_CODE.get(language, DEFAULT))
        self._count = session.setup.count_tokens
        self.entries: list[Entry] = []
        self.cost, self._block, self._reminder, self._reminder_cost = 0, "", "", 0

    @property
    def frame_cost(self) -> int:
        first = [entry.record for entry in self.pinned[:1]]
        return self._count(self.render.block(first)) - self._count(self.render.entry(first[0])) if first else 0

    def add(self, entries: Sequence[Entry], *, tokens: int, most: int | None = None) -> None:
        """In order, skipping what does not fit."""
        entries = [entry for entry in entries if not entry.pick.packed]
        limit = len(self.entries) + (len(entries) if most is None else most)
        if self._take(entries[:most], tokens):
            return
        for entry in entries:
            # An entry alone costs about what it adds, which spares rendering the block for one that cannot fit.
            if len(self.entries) < limit and self.cost + self._count(self.render.entry(entry.record)) <= tokens + 2:
                self._take([entry], tokens)

    def remind(self, tokens: int) -> int:
        """Restate the gravest few red lines, if they are brief enough. Returns the cost."""
        records = (entry.record for entry in self.entries)
        brief = [record for record in records if record.red_line and len(record.text) <= _REMINDED_CHARS]
        brief.sort(key=lambda record: (-record.importance, record.id))
        for kept in range(min(len(brief), _REMINDED), 0, -1):
            if (cost := self._count(reminder := self.render.reminder(brief[:kept]))) <= tokens:
                self._reminder, self._reminder_cost = reminder, cost
                break
        return self._reminder_cost

    def result(self) -> Packed:
        overflow = sum(not entry.pick.packed for entry in self.pinned)
        return Packed(self.entries, self._block, self._reminder, self.cost + self._reminder_cost, overflow)

    def _take(self, entries: Sequence[Entry], tokens: int) -> bool:
        """All or none, and never an older memory without the newer one that may replace it."""
        wanted = [one for entry in entries for one in (*self._newer.get(entry.record.id, ()), entry)]
        new = list({id(entry): entry for entry in wanted if not entry.pick.packed}.values())
        if not new:
            return True
        block = self.render.block([entry.record for entry in (*self.entries, *new)])
        if (cost := self._count(block)) > tokens:
            return False
        for entry in new:
            entry.pick.packed = True
        self.entries, self._block, self.cost = [*self.entries, *new], block, cost
        return True
