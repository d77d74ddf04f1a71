"""Keeps a thread's requests growing only at their end, which providers' caches and signed thinking need.

The first block follows the system prompt. Whatever comes later is a note before the user message that brought it.
"""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from memgraph.messages import convert, current_turn
from memgraph.recall.packing import Entry, Packed
from memgraph.recall.prompt import anchor, joined_block
from memgraph.recall.render import Renderer
from memgraph.recall.shelves import Shelves
from memgraph.recall.work import Pick, Recall, Shown, Thread
from memgraph.records import Record, digest
from memgraph.session import Session, State, Update

_TOPICS_KEPT, _REMIND_EVERY = 4, 10


class ThreadBlock:
    def __init__(self, session: Session, state: State, shelves: Shelves) -> None:
        self._session, self._state, self._shelves, self._recall = session, state, shelves, shelves.recall
        self._thread = shelves.recall.thread(session)
        self._count = session.setup.count_tokens
        self.language = self._recall.language or self._thread.language
        self._notice = ""

    def with_earlier(self, ranked: Sequence[Pick]) -> list[Pick]:
        """This turn's picks, after the standing instructions that the thread holds and before the rest of it."""
        standing, picks, names = list[Pick](), list[Pick](), {pick.name for pick in ranked}
        for shown in (self._thread.shown[position] for position in self._thread.entries):
            pick = Pick(shown.id, shown.owner, past=shown.version if shown.status == "superseded" else None)
            record = self._shelves.record(pick)
            if record is None:
                picks += [Pick(part, shown.owner) for part in shown.made_of]
            elif record.status != "ended" or shown.status == "ended":
                stands = record.standing and record.status == "live" and not record.pinned and pick.name not in names
                (standing if stands else picks).append(pick)
        return [*standing, *ranked, *picks]

    def notice_cost(self, render: Renderer) -> int:
        """The model hears once what a request to forget did, so that it never claims a deletion falsely."""
        requests = [d for d in self._state.get("memory_decisions") or () if d.get("deleted") is not None]
        name = digest(*(decision["source"]["message_id"] for decision in requests[-1:]))
        if requests and name != self._thread.answered:
            notice = render.notice(any(decision["action"] == "forgotten" for decision in requests))
            if self._count(notice) <= self._recall.budget:
                self._notice, self._thread.answered = notice, name
        return self._count(self._notice) + 1 if self._notice else 0

    def update(self, packed: Packed, render: Renderer) -> Update:
        thread, recall = self._thread, self._recall
        before = thread.opening if thread.block is None else thread.block
        was_shown = {_identity(thread.shown[position]) for position in thread.entries}
        current = [self._as_shown(entry) for entry in packed.entries]
        if not (self._extend(packed, current, render)):
            self._rebuild(packed, current)
        elif was_shown == set(map(_identity, current)):
            packed = packed._replace(block=before)  # a repeat moves a memory's date, and that alone is no news
        positions = {_identity(shown): position for position, shown in enumerate(thread.shown)}
        thread.entries = [positions[_identity(shown)] for shown in current]
        thread.block = None if packed.block == thread.opening else packed.block
        thread.notice, thread.language = self._notice, self.language
        if recall.topic is not None:
            thread.topics = [*thread.topics, recall.topic][-_TOPICS_KEPT:]
        return between_turns(self._session, recall, thread)

    def _extend(self, packed: Packed, current: Sequence[Shown], render: Renderer) -> bool:
        """Add this turn's note. False if the request cannot go on from the last one."""
        thread, place = self._thread, self._place()
        outdated = self._outdated()
        if self._recall.opening or outdated is None:
            return False
        known = {_identity(shown) for shown in (*thread.shown, *(shown for shown, _ in outdated))}
        new = [(s, entry.record) for s, entry in zip(current, packed.entries, strict=True) if _identity(s) not in known]
        parts = [render.block([record for _, record in (*outdated, *new)]), self._notice]
        is_due = thread.turns_since_reminder >= _REMIND_EVERY or digest(packed.reminder) != thread.reminder
        for reminder in (packed.reminder, "") if is_due else ("",):
            note = "\n".join(filter(None, [*parts, reminder]))
            tokens = thread.tokens + (self._count(note) if note else 0)
            if tokens <= self._recall.budget and (not note or place):
                break
        else:
            return False
        thread.notes += [(place, note)] if place and note else []
        thread.shown += [shown for shown, _ in (*outdated, *new)]
        thread.tokens = tokens
        thread.turns_since_reminder = 0 if reminder else thread.turns_since_reminder + 1
        thread.reminder = digest(reminder) if reminder else thread.reminder
        return True

    def _rebuild(self, packed: Packed, current: Sequence[Shown]) -> None:
        thread, messages = self._thread, convert(self._state.get("messages") or [])
        turn = current_turn(messages)
        note = "\n".join(filter(None, [self._notice, packed.reminder]))
        thread.opening, thread.shown = packed.block, list(current)
        thread.notes = [(anchor(messages, turn[-1]), note)] if note and turn else []
        thread.tokens = self._count(packed.block) + self._count(note)
        thread.rebuilt_after = anchor(messages, len(messages) - 1) if messages else ""
        thread.reminder, thread.turns_since_reminder = digest(packed.reminder), 0

    def _place(self) -> str | None:
        """The message that a note can go before: the user's latest, while no request has held it yet."""
        messages = convert(self._state.get("messages") or [])
        turn = current_turn(messages)
        return anchor(messages, turn[-1]) if turn and turn[-1] == len(messages) - 1 else None

    def _outdated(self) -> list[tuple[Shown, Record]] | None:
        """What was shown as current and no longer is. None if some of it must leave the request altogether."""
        latest = {(shown.owner, shown.version or shown.id): shown for shown in self._thread.shown}
        expired, found = set(self._recall.expired), []
        for shown in latest.values():
            pick = Pick(shown.id, shown.owner, past=shown.version or None)
            record = self._shelves.record(pick)
            if record is None or record.id in expired or self._words(shown.owner, shown.version) != shown.words:
                return None
            if record.status != shown.status:
                found.append((replace(shown, status=record.status), record))
        return found

    def _as_shown(self, entry: Entry) -> Shown:
        version, owner = self._shelves.version(entry.pick), entry.pick.owner
        first = version.mentions[0] if version and version.mentions else ""
        return Shown(entry.record.id, owner, first, self._words(owner, first), entry.record.status, entry.record.parts)

    def _words(self, owner: str, mention_key: str) -> str:
        view = self._shelves.views.get(owner, self._shelves.views[""])
        return digest(view.salt, *(mention.text for mention in view.mentions([mention_key]).values()))[:6]


def between_turns(session: Session, recall: Recall, thread: Thread, fault: str = "") -> Update:
    """The state that a recall leaves: nothing of its query or its picks."""
    threads = msgspec.to_builtins({**recall.threads, session.setup.label: thread})
    return {
        "memory_recall": {"threads": threads, **({"fault": fault} if fault else {})},
        "memory_block": joined_block(threads),
    }


def _identity(shown: Shown) -> tuple[str, str, str]:
    return shown.owner, shown.version or shown.id, shown.status
