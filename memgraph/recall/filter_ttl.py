"""Decide which memories have expired, whatever the store thinks of TTL. The later nodes leave those out."""

import numpy as np

from memgraph.recall.shelves import Shelves
from memgraph.recall.work import Recall
from memgraph.session import Session, State, Update
from memgraph.steps import Steps


def filter_ttl(session: Session, state: State) -> Steps[Update]:
    recall = Recall.of(session, state)
    shelves = yield from Shelves.of(session, recall)
    expired = []
    for _, _, index, alive in shelves.each():
        # A memory's own lifetime, its pin and its last use have all gone into when it expires.
        has_expired = index["expires"] <= shelves.now
        expired += [index.at(slot).record.id for slot in np.flatnonzero(alive & has_expired).tolist()]
    recall.expired += expired
    return recall.update()
