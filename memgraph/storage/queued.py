"""Messages that wait in some process's background queue, where every process can see them."""

from collections.abc import Iterable

from memgraph.records import digest
from memgraph.steps import Steps
from memgraph.storage.format import Queued as Queued
from memgraph.storage.repository import Repository


def add(repository: Repository, waiting: Iterable[Queued]) -> Steps[None]:
    return repository.put("queued", {digest(one.message_id): one for one in waiting})


def remove(repository: Repository, message_ids: Iterable[str]) -> Steps[None]:
    return repository.delete("queued", map(digest, message_ids))


def messages(repository: Repository) -> Steps[list[Queued]]:
    """Oldest first."""
    listed = (yield from repository.listing("queued")).values()
    return sorted((one for one in listed if isinstance(one, Queued)), key=lambda one: one.at)
