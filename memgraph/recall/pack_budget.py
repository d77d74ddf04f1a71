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
    if pinned:
        pack.fill(pinned, max(policy.max_entries // 3, 1), min(budget, pack.frame_cost(pinned[0]) + budget // 3))
    recall.reminder = _reminder(pack.records, render, count, min(budget // 5, budget - pack.cost))
    reminder_cost = count(recall.reminder) if recall.reminder else 0
    # Past their third, pinned memories enter only by matching the query, like any other.
    others = [record for pick, record in ranked if "pinned" not in pick.parts and not pack.holds(record)]
    pack.fill(others, policy.max_entries, budget - reminder_cost)

    for pick, record in ranked:
        pick.packed, pick.stamp, pick.made_of = pack.holds(record), stamp(record), record.parts
    recall.picks = [pick for pick, _ in ranked]
    recall.block, recall.tokens = pack.block, pack.cost + reminder_cost
    recall.pinned_overflow = sum(not pack.holds(record) for record in pinned)
    if recall.pinned_overflow:
        logger.warning("%d pinned memories did not fit their third of the block.", recall.pinned_overflow)
    yield from _note_hits(session, recall, [pair for pair in ranked if pair[0].packed])
    recall.now = None
    return recall.update() | {"memory_block": recall.block}


class _Pack:
    """A block being filled. `cost` is always that of the whole block as rendered."""

    def __init__(self, render: Renderer, count: Counter) -> None:
        self.records: list[Record] = []
        self.block, self.cost = "", 0
        self._render, self._count = render, count

    def holds(self, record: Record) -> bool:
        return id(record) in map(id, self.records)

    def frame_cost(self, record: Record) -> int:
        return self._count(self._render.block([record])) - self._count(self._render.entry(record))

    def fill(self, records: Sequence[Record], entries: int, tokens: int) -> None:
        """Add records in order, skipping what does not fit."""
        if self._take(records[: entries - len(self.records)], tokens):
            return
        for record in records:
            # An entry alone costs about what it adds, which spares rendering the block for one that cannot fit.
            if len(self.records) < entries and self.cost + self._count(self._render.entry(record)) <= tokens + 2:
                self._take([record], tokens)

    def _take(self, records: Sequence[Record], tokens: int) -> bool:
        if not records:
            return True
        block = self._render.block([*self.records, *records])
        cost = self._count(block)
        if cost <= tokens:
            self.records += records
            self.block, self.cost = block, cost
        return cost <= tokens


def _reminder(pinned: Sequence[Record], render: Renderer, count: Counter, tokens: int) -> str:
    """The gravest few red lines, if they are brief enough."""
    brief = [record for record in pinned if len(record.text) <= _REMINDED_CHARS]
    brief.sort(key=lambda record: (-record.importance, record.id))
    for kept in range(min(len(brief), _REMINDED), 0, -1):
        if count(reminder := render.reminder(brief[:kept])) <= tokens:
            return reminder
    return ""


def _note_hits(session: Session, recall: Recall, packed: Sequence[tuple[Pick, Record]]) -> Steps[None]:
    for reader in session.readers if not recall.peek else ():
        names = [name for pick, record in packed if pick.owner == reader.user for name in (record.id, *record.parts)]
        try:
            yield from reader.note_hits(names, recall.clock, every=_SAVE_HITS_SECONDS)
        except Exception as error:  # a read-only replica can still recall
            logger.warning("Could not record recall hits: %s", describe(error))
