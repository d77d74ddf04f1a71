"""Makes the items that the write nodes and upkeep store, so that they need not know the format."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from memgraph.errors import NotFoundError, UsageError
from memgraph.records import Note, Record, Source, digest, note_fields
from memgraph.steps import Steps
from memgraph.storage.fold import Version
from memgraph.storage.format import PROFILE_KEY, Distillate, Embedding, Mention, Profile, Summary
from memgraph.storage.format import Item as Item
from memgraph.storage.repository import Repository
from memgraph.storage.view import View


class Placement(NamedTuple):
    """Where a mention goes."""

    memory: str
    claims: Sequence[str]  # its own, then those that it restates
    joins: Sequence[str]
    may_replace: Sequence[str]
    held: bool
    corrects_slip: bool
    order: int
    epoch: int


def mention(note: Note, source: Source, placement: Placement, embedding: Embedding | None) -> Item:
    return Mention(
        **note_fields(note),
        source=source,
        memory=placement.memory,
        claims=tuple(dict.fromkeys(placement.claims)),
        joins=tuple(placement.joins),
        may_replace=tuple(placement.may_replace),
        weak=placement.held,
        corrects_slip=placement.corrects_slip,
        order=placement.order,
        epoch=placement.epoch,
        embedding=embedding,
    )


def distillate(version: Version, text: str, embedding: Embedding | None, epoch: int) -> tuple[str, Item]:
    item = Distillate(memory=version.record.id, basis=version.mentions, text=text, embedding=embedding, epoch=epoch)
    return f"d-{digest(version.mentions[0])}", item


def summary(parts: Sequence[Version], text: str, embedding: Embedding | None, epoch: int) -> tuple[str, Item]:
    basis = tuple(part.mentions[0] for part in parts)
    return digest("summary", *basis), Summary(basis=basis, text=text, embedding=embedding, epoch=epoch)


def timezone(view: View, name: str | None, epoch: int) -> dict[str, Item]:
    return {PROFILE_KEY: Profile(timezone=name, epoch=epoch)} if name and name != view.timezone else {}


def separate(repository: Repository, memory_id: str, *, keep_both: bool) -> Steps[list[Record]]:
    """Take the latest correction, or else the latest rewording, out of a record."""
    view = yield from repository.view()
    versions = view.versions(memory_id)
    if not versions:
        raise NotFoundError(f"User {view.user!r} has no memory {memory_id!r}: list the memories for their ids.")
    latest = view.mentions(versions[-1].mentions)
    wordings = list(dict.fromkeys(said.claims[0] for said in latest.values()))
    if len(wordings) > 1:
        latest = {key: said for key, said in latest.items() if said.claims[0] == wordings[-1]}
    elif len(versions) == 1:
        raise UsageError("Nothing was replaced by this memory or merged into it, so there is nothing to undo.")
    others = [key for version in versions for key in version.mentions if key not in latest]
    # A distillate would go on speaking for both.
    distillates = [key for key in view.keys_of(memory_id) if isinstance(view.items.get(key), Distillate)]
    name = digest("separated", *latest)
    moved: dict[str, Item] = {
        key: replace(said, memory=name, claims=said.claims[:1], joins=(), key=None, value=None)
        for key, said in (latest.items() if keep_both else ())
    }
    view = yield from repository.commit(moved, remove=[*distillates, *(() if keep_both else latest)])
    names = dict.fromkeys(view.resolve(said.memory) for said in view.mentions([*others, *moved]).values())
    return [version.record for version in map(view.current, names) if version]
