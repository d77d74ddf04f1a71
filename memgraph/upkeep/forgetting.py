"""Delete on request, with everything derived, so that it stays deleted."""

from collections.abc import Iterable

from memgraph.records import EPISODE, GIVEN
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage.format import ERASURE_KEY, Erasure, Item, Mention, Tombstone
from memgraph.storage.view import View, tombstone_key
from memgraph.text.dates import moment


def forget(session: Session, memory_ids: Iterable[str]) -> Steps[bool]:
    """Whether there was anything to forget. It also clears what an interrupted deletion left."""
    view = yield from session.repository.view()
    with view.lock:
        keys = _keys(view, memory_ids)
        # An episode and what was taken from it hold the same words.
        keys += _kin(view, keys, episodes=True) + _kin(view, keys, episodes=False)
    return (yield from _delete(session, view, keys))


def forget_said(session: Session, memory_ids: Iterable[str], mention_keys: Iterable[str]) -> Steps[bool]:
    """What a user's request matched, and its episodes. Other facts from those episodes were not asked about."""
    view = yield from session.repository.view()
    with view.lock:
        keys = [*mention_keys, *_keys(view, memory_ids)]
        keys += _kin(view, keys, episodes=True)
    return (yield from _delete(session, view, keys))


def _delete(session: Session, view: View, keys: list[str]) -> Steps[bool]:
    going = dict.fromkeys(keys)
    with view.lock:
        mentions = {key: item for key in going if isinstance(item := view.items.get(key), Mention)}
        names = {name for mention in mentions.values() for name in (mention.memory, *mention.joins)}
        doomed = {name for name in names if (last := view.current(name)) is None or last.mentions[-1] in going}
    tombstones: dict[str, Item] = {tombstone_key(key): Tombstone(mention=key, epoch=view.epoch) for key in mentions}
    # Hits go first: once the mentions are gone, a retry could not name them.
    yield from session.repository.delete_hits(doomed)
    yield from session.repository.commit(tombstones, remove=going, heard=_messages(mentions.values()))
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


def _keys(view: View, memory_ids: Iterable[str]) -> list[str]:
    """A consolidated memory brings its parts."""
    records = [version.record for name in memory_ids if (version := view.current(name))]
    return [key for record in records for name in record.parts or (record.id,) for key in view.keys_of(name)]


def _kin(view: View, keys: Iterable[str], *, episodes: bool) -> list[str]:
    """The episodes behind these mentions, or else the memories taken from the episodes among them."""
    if not view.index["episode"].any():
        return []
    mentions = [item for key in keys if isinstance(item := view.items.get(key), Mention)]
    cited = {mention.source.message_id for mention in mentions if (mention.kind == EPISODE) != episodes}
    records = (version.record for version in filter(None, view.index.versions))
    others = (record for record in records if not record.parts and (record.kind == EPISODE) == episodes)
    return _keys(view, {record.id for record in others if any(s.message_id in cited for s in record.sources)})
