"""Render as many memories as fit the token budget, counted as rendered."""

import logging
from collections.abc import Sequence

from memgraph.errors import describe
from memgraph.recall.render import Renderer, stamp
from memgraph.recall.work import Pick, Recall, look_up, readable
from memgraph.records import Record
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.text.terms import is_chinese
from memgraph.text.tokens import Counter

logger = logging.getLogger("memgraph")
_REMINDED, _REMINDED_CHARS = 3, 160
_SAVE_HITS_SECONDS = 300.0


def pack_budget(session: Session, state: State) -> Steps[Update]:
    recall, policy, count = Recall.of(state), session.policy, session.setup.count_tokens
    if recall.unchanged and recall.topics:
        return recall.update() | {"memory_block": recall.block}
    views = yield from readable(session)
    ranked = [(pick, record) for pick in recall.picks if (record := look_up(views, pick))]
    budget = policy.tokens(recall.budget)
    chinese = recall.chinese
    if chinese is None:
        chinese = 2 * sum(is_chinese(record.text) for _, record in ranked) > len(ranked)
    render = Renderer(session.user, chinese=chinese)
    pack = _Pack(render, count)

    pinned = [record for _, record in ranked if record.pinned and record.status == "live"]
    for record in pinned:
        if len(pack.records) < max(policy.max_entries // 3, 1):
            pack.add(record, min(budget, pack.frame_cost(record) + budget // 3))
    reminded = sorted(pack.records, key=lambda r: (-r.importance, r.id))
    reminded = [record for record in reminded if len(record.text) <= _REMINDED_CHARS][:_REMINDED]
    while reminded and count(render.reminder(reminded)) > min(budget // 5, budget - pack.cost):
        reminded.pop()
    recall.reminder = render.reminder(reminded)
    room = budget - (count(recall.reminder) if reminded else 0)
    for pick, record in ranked:
        # Past their third, pinned memories enter only by matching the query, like any other.
        if len(pack.records) < policy.max_entries and "pinned" not in pick.parts:
            pack.add(record, room)
    # Costs were summed line by line; a tokenizer may count the whole differently.
    while (tokens := count(block) if (block := render.block(pack.records)) else 0) > room:
        pack.records.pop()

    packed = set(map(id, pack.records))
    for pick, record in ranked:
        pick.packed, pick.stamp = id(record) in packed, stamp(record)
    recall.picks = [pick for pick, _ in ranked]
    recall.block, recall.tokens = block, tokens + budget - room
    recall.pinned_overflow = sum(id(record) not in packed for record in pinned)
    if recall.pinned_overflow:
        logger.warning("%d pinned memories did not fit their third of the block.", recall.pinned_overflow)
    yield from _note_hits(session, recall, [pair for pair in ranked if pair[0].packed])
    recall.now = None
    return recall.update() | {"memory_block": block}


class _Pack:
    """A block being filled. What does not fit is skipped."""

    def __init__(self, render: Renderer, count: Counter) -> None:
        self.records: list[Record] = []
        self.cost = 0
        self._render, self._count = render, count
        self._frame_cost: int | None = None

    def frame_cost(self, record: Record) -> int:
        if self._frame_cost is None:
            self._frame_cost = self._count(self._render.block([record])) - self._line_cost(record)
        return self._frame_cost

    def add(self, record: Record, limit: int) -> None:
        if any(record is other for other in self.records):
            return
        if not self.records:
            cost = self._count(self._render.block([record]))
        else:
            cost = self.cost + self._line_cost(record)
            if all(other.kind != record.kind for other in self.records):
                cost += self._count(self._render.heading(record.kind) + "\n")
        if cost <= limit:
            self.records.append(record)
            self.cost = cost

    def _line_cost(self, record: Record) -> int:
        return self._count(f"- {self._render.entry(record)}\n")


def _note_hits(session: Session, recall: Recall, packed: Sequence[tuple[Pick, Record]]) -> Steps[None]:
    for reader in session.readers if not recall.peek else ():
        names = [name for pick, record in packed if pick.owner == reader.user for name in (record.id, *record.parts)]
        try:
            yield from reader.note_hits(names, recall.clock, every=_SAVE_HITS_SECONDS)
        except Exception as error:  # a read-only replica can still recall
            logger.warning("Could not record recall hits: %s", describe(error))
