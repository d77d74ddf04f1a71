"""Delete on request, with everything derived, so that it stays deleted."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from memgraph.language.dates import moment
from memgraph.language.terms import details
from memgraph.records import EPISODE, GIVEN, NEVER_STORE, Record, Source
from memgraph.steps import Steps
from memgraph.storage import markers
from memgraph.storage.format import ERASURE_KEY, Distillate, Erasure, Item, Mention, Summary, Tombstone
from memgraph.storage.repository import Repository
from memgraph.storage.view import View, tombstone_key


def goes_with(view: View, memory_id: str) -> list[Record]:
    """The memories that `forget` would delete."""
    names = {view.resolve(mention.memory) for mention in view.mentions(_with_kin(view, memory_id)).values()}
    return [version.record for name in sorted(names) if (version := view.current(name))]


def forget(repository: Repository, memory_id: str) -> Steps[bool]:
    """Whether there was anything to forget. It also clears what an interrupted deletion left."""
    view = yield from repository.view()
    return (yield from _delete(repository, view, _with_kin(view, memory_id)))


def forget_said(repository: Repository, memory_ids: Iterable[str], mention_keys: Iterable[str]) -> Steps[bool]:
    """What a user's request matched, and its episodes. Other facts from those episodes were not asked about."""
    view = yield from repository.view()
    with view.lock:
        keys = [*mention_keys, *_keys(view, memory_ids)]
        keys += _kin(view, keys, episodes=True)
    return (yield from _delete(repository, view, keys))


def left_by(view: View, message_ids: Collection[str]) -> list[str]:
    """The keys of the mentions that these messages left."""
    return [
        key
        for key, mention in (view.mentions() if message_ids else {}).items()
        if mention.source.heard_with in message_ids
    ]


def said_in(view: View, thread_id: str | None, message_ids: Collection[str]) -> list[str]:
    """The keys of the mentions from a thread, or else from these messages. A rule about what not to store stays."""
    return [
        key
        for key, mention in view.mentions().items()
        if mention.source.thread_id == thread_id and (thread_id or mention.source.heard_with in message_ids)
        if mention.reason != NEVER_STORE
    ]


def erase(repository: Repository) -> Steps[int]:
    """The number of memories erased."""
    view = yield from repository.reload()
    count = sum(not record.parts for record in view.records())
    withheld = yield from markers.withhold(repository, _messages(view.mentions().values()))
    yield from repository.commit({}, beside=withheld)
    # The new epoch voids every item at once; the commit then deletes them.
    view = yield from repository.commit({ERASURE_KEY: Erasure(epoch=view.epoch + 1, at=moment(None))})
    yield from repository.delete("items", view.unreadable)
    yield from repository.delete_hits({*(yield from repository.listing("hits")), *(yield from repository.last_hits())})
    yield from repository.delete("threads", (yield from repository.listing("threads")))
    yield from repository.delete("queued", (yield from repository.listing("queued")))
    yield from markers.prune(repository, idle_kept=0)
    return count


def threads(repository: Repository) -> Steps[set[str]]:
    """The threads in which the user is known to have spoken."""
    view = yield from repository.view()
    named = {mention.source.thread_id for mention in view.mentions().values()}
    return {name for name in named if name} | set((yield from markers.threads(repository)))


def _with_kin(view: View, memory_id: str) -> list[str]:
    with view.lock:
        keys = _keys(view, [memory_id])
        # An episode and what was taken from it hold the same words.
        return keys + _kin(view, keys, episodes=True) + _kin(view, keys, episodes=False)


def _delete(repository: Repository, view: View, keys: list[str]) -> Steps[bool]:
    going = dict.fromkeys(keys)
    with view.lock:
        mentions = view.mentions(going)
        names = {name for mention in mentions.values() for name in (mention.memory, *mention.joins)}
        doomed = {name for name in names if (last := view.current(name)) is None or last.mentions[-1] in going}
        items: dict[str, Item] = dict(_without_borrowings(view, mentions))
        derived = [k for k, d in view.items.items() if isinstance(d, Distillate | Summary) and items.keys() & d.basis]
    items |= {tombstone_key(key): Tombstone(mention=key, at=moment(None), epoch=view.epoch) for key in mentions}
    withheld = yield from markers.withhold(repository, _messages(mentions.values()))
    # Hits go first: once the mentions are gone, a retry could not name them.
    yield from repository.delete_hits(doomed)
    yield from repository.commit(items, remove=[*going, *derived], beside=withheld)
    view.unembeddable.clear()
    return bool(mentions)


def _without_borrowings(view: View, gone: dict[str, Mention]) -> Iterable[tuple[str, Mention]]:
    """The other mentions that hold words of the deleted ones, cut back to what was said in their own right."""
    words: dict[str, set[str]] = {}
    for mention in gone.values():
        if mention.kind != EPISODE:
            words.setdefault(mention.source.message_id, set()).update(details(mention.source.quote or mention.text))

    def is_borrowed(source: Source) -> bool:
        return bool(details(source.quote) & words.get(source.message_id, set()))

    for key, mention in view.mentions().items() if words else ():
        source, kept = mention.source, mention
        if key in gone or mention.kind == EPISODE:
            continue
        if any(map(is_borrowed, source.context)) and source.quote:
            value = mention.value if mention.value and mention.value in source.quote else None
            own = replace(source, context=tuple(other for other in source.context if not is_borrowed(other)))
            kept = replace(
                kept, text=source.quote, value=value, about=(), cues=(), own_words="", embedding=None, source=own
            )
        elif words.get(source.message_id, set()) & (details(source.quote) - details(mention.text)):
            kept = replace(kept, own_words="", source=replace(source, quote=""))  # one quote held both facts
        if kept is not mention:
            yield key, kept


def _messages(mentions: Iterable[Mention]) -> set[str]:
    return {m.source.heard_with for m in mentions if not m.source.message_id.startswith(GIVEN)}


def _keys(view: View, memory_ids: Iterable[str]) -> list[str]:
    """A consolidated memory brings its parts."""
    records = [version.record for name in memory_ids if (version := view.current(name))]
    return [key for record in records for name in record.parts or (record.id,) for key in view.keys_of(name)]


def _kin(view: View, keys: Iterable[str], *, episodes: bool) -> list[str]:
    """The episodes behind these mentions, or else the memories taken from the episodes among them."""
    if not view.index["episode"].any():
        return []
    mentions = view.mentions(keys).values()
    cited = {mention.source.message_id for mention in mentions if (mention.kind == EPISODE) != episodes}
    records = (version.record for version in filter(None, view.index.versions))
    others = (record for record in records if not record.parts and (record.kind == EPISODE) == episodes)
    return _keys(view, {record.id for record in others if any(s.message_id in cited for s in record.sources)})
