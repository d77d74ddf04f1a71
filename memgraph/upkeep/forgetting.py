"""Delete on request, with everything derived, so that it stays deleted."""

from collections.abc import Iterable

from memgraph.records import EPISODE, GIVEN
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage.format import ERASURE_KEY, Erasure, Item, Mention, Tombstone
from memgraph.storage.view import View, tombstone_key
from memgraph.text.dates import moment


def forget(session: Session, memory_ids: Iterable[str], *, heard: Iterable[str] = ()) -> Steps[bool]:
    """Whether there was anything to forget. It also clears what an interrupted deletion left."""
    view = yield from session.repository.view()
    with view.lock:
        keys = [key for memory_id in _with_kin(view, memory_ids) for key in view.keys_of(memory_id)]
        mentions = {key: item for key in keys if isinstance(item := view.items[key], Mention)}
        doomed = {name for mention in mentions.values() for name in (mention.memory, *mention.joins)}
    tombstones: dict[str, Item] = {tombstone_key(key): Tombstone(mention=key, epoch=view.epoch) for key in mentions}
    # Hits go first: once the mentions are gone, a retry could not name them.
    yield from session.repository.delete_hits(doomed)
    yield from session.repository.commit(tombstones, remove=keys, heard={*heard, *_messages(mentions.values())})
    _drop_vectors(session)
    return bool(mentions)


def erase(session: Session) -> Steps[int]:
    """The number of memories erased."""
    repository = session.repository
    view = yield from repository.reload()
    with view.lock:
        count = sum(not record.parts for record in view.records())
        mentions = [item for item in view.items.values() if isinstance(item, Mention)]
    yield from repository.mark_heard(_messages(mentions))
    # The new epoch voids every item at once; the commit then deletes them.
    view = yield from repository.commit({ERASURE_KEY: Erasure(epoch=view.epoch + 1, at=moment(None))})
    yield from repository.delete("items", view.unreadable)
    yield from repository.delete_hits({*(yield from repository.listing("hits")), *(yield from repository.last_hits())})
    _drop_vectors(session)
    return count


def _drop_vectors(session: Session) -> None:
    if session.setup.embedder:
        session.setup.embedder.drop_parked()


def _messages(mentions: Iterable[Mention]) -> set[str]:
    return {m.source.message_id for m in mentions if not m.source.message_id.startswith(GIVEN)}


def _with_kin(view: View, memory_ids: Iterable[str]) -> set[str]:
    """A consolidated memory brings its parts. An episode and what was taken from it hold the same words."""
    records = [version.record for name in memory_ids if (version := view.current(name))]
    names = {name for record in records for name in record.parts or (record.id,)}
    versions = [version.record for name in names for version in view.versions(name)]
    cited = {(record.kind == EPISODE, source.message_id) for record in versions for source in record.sources}
    if view.index["episode"].any():
        for version in filter(None, view.index.versions):
            record = version.record
            if not record.parts and any((record.kind != EPISODE, s.message_id) in cited for s in record.sources):
                names.add(record.id)
    return names
