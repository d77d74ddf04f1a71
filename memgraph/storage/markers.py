"""What is kept of a message beside its memories: that it was heard, and what was decided. Neither holds its words."""

import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from msgspec.structs import replace

from memgraph.language.dates import moment
from memgraph.records import PastDecision, digest
from memgraph.steps import Steps
from memgraph.storage import queued
from memgraph.storage.format import Heard as Heard
from memgraph.storage.format import Item, Logged, Thread, Tombstone
from memgraph.storage.format import Outcome as Outcome
from memgraph.storage.repository import Repository, Shelves
from memgraph.storage.view import View

LOG_DAYS, LOGGED_WRITES = 30, 2_000
IDLE_MARKERS = 2_000
_TOMBSTONE_DAYS = 7  # far longer than any write that could race a deletion
_PRUNE_ONE_IN = 200
_REASONS = {
    "created": "a new memory",
    "reinforced": "a repeat",
    "distilled": "a repeat, distilled into one statement",
    "superseded": "a correction",
    "held": "below the threshold",
}


def heard(repository: Repository, message_ids: Iterable[str]) -> Steps[dict[str, Heard]]:
    view = yield from repository.view()
    with view.lock:
        salts = sorted(view.salts, reverse=True)
    # Format 1 has no salt. The salt in use comes last, so that its marker wins.
    names = {key: name for name in message_ids for key in (digest(name), *(digest(salt, name) for salt in salts))}
    found = yield from repository.fetch("heard", names)
    return {names[key]: marker for key, marker in found.items() if isinstance(marker, Heard)}


def of_thread(thread_id: str | None) -> str:
    """The name under which a private thread is marked, as a message is under its id."""
    return digest("private thread", thread_id)


def marked(view: View, markers: Mapping[str, Heard]) -> Shelves:
    """The markers by message id, to go beside a commit."""
    return {"heard": {digest(view.salt, name): marker for name, marker in markers.items()}} if markers else {}


def withhold(repository: Repository, message_ids: Iterable[str]) -> Steps[Shelves]:
    """Markers that keep these messages from being judged, or shown to a judge, again."""
    names = list(message_ids)
    known = yield from heard(repository, names)
    markers = {}
    for name in names:
        old = known.get(name, Heard())
        markers[name] = replace(old, request=False, idle=False, withheld=True, replies=None)
    return marked((yield from repository.view()), markers)


def log(
    repository: Repository, outcomes: Sequence[Outcome], thread_id: str | None, calls: int, tokens: int
) -> Steps[None]:
    view = yield from repository.view()
    entry = Logged(
        at=moment(None),
        order=time.time_ns(),
        outcomes=tuple(outcomes),
        thread_id=thread_id,
        calls=calls,
        tokens=tokens,
        epoch=view.epoch,
    )
    key = uuid.uuid4()
    seen = {digest(thread_id): Thread(id=thread_id)} if thread_id else {}
    yield from repository.commit({}, beside={"decisions": {key.hex[:20]: entry}, "threads": seen})
    if key.int % _PRUNE_ONE_IN == 0:  # so that a store that is never swept stays bounded too
        yield from prune(repository)


def threads(repository: Repository) -> Steps[list[str]]:
    return [item.id for item in (yield from repository.listing("threads")).values() if isinstance(item, Thread)]


def decisions(repository: Repository) -> Steps[list[PastDecision]]:
    view = yield from repository.view()
    past = []
    for entry in _current((yield from repository.listing("decisions")), view).values():
        for place, outcome in enumerate(entry.outcomes):
            mention = next(iter(view.mentions([outcome.mention or ""]).values()), None)
            why = f"{_REASONS.get(outcome.action)}: {mention.reason}" if mention else _REASONS.get(outcome.action, "")
            past.append(
                PastDecision(
                    action=outcome.action,
                    reason=outcome.reason or why,
                    at=entry.at,
                    message_id=mention.source.message_id if mention else outcome.message_id,
                    thread_id=entry.thread_id,
                    memory_id=view.resolve(mention.memory) if mention else None,
                    text=mention.text if mention else "",
                    calls=0 if place else entry.calls,
                    tokens=0 if place else entry.tokens,
                )
            )
    return past


def prune(repository: Repository, idle_kept: int = IDLE_MARKERS) -> Steps[None]:
    """Drop old decisions and tombstones, what a killed process left queued, and the oldest idle markers."""
    view = yield from repository.view()
    logged = yield from repository.listing("decisions")
    yield from repository.delete("decisions", logged.keys() - _current(logged, view).keys())
    markers = yield from repository.listing("heard")
    idle = sorted((m.at or moment(None), key) for key, m in markers.items() if isinstance(m, Heard) and m.idle)
    yield from repository.delete("heard", [key for _, key in idle[: max(len(idle) - idle_kept, 0)]])
    cutoff = moment(None) - timedelta(_TOMBSTONE_DAYS)
    abandoned = [one.message_id for one in (yield from queued.messages(repository)) if one.at <= cutoff]
    yield from queued.remove(repository, abandoned)
    with view.lock:
        old = [key for key, item in view.items.items() if isinstance(item, Tombstone) and (item.at or cutoff) <= cutoff]
    if old:
        # Whatever they hide goes first.
        yield from repository.reload()
        yield from repository.commit({})
        yield from repository.commit({}, remove=old)


def _current(listed: Mapping[str, Item | None], view: View) -> dict[str, Logged]:
    """Oldest first."""
    since = moment(None) - timedelta(LOG_DAYS)
    kept = [(k, e) for k, e in listed.items() if isinstance(e, Logged) and e.epoch >= view.epoch and e.at >= since]
    return dict(sorted(kept, key=lambda pair: pair[1].order)[-LOGGED_WRITES:])
