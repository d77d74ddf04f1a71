"""Decide which of the user's memories are alive now, whatever the store thinks of TTL.

State carries no list of every live id. This node fixes the moment at which `rank` masks the index, and
drops from the open thread's block whatever has expired or been deleted since its last turn.
"""

from memgraph.recall.render import stamp
from memgraph.recall.work import Pick, Recall, look_up, readable
from memgraph.records import Record, digest
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.text.dates import moment


def filter_ttl(session: Session, state: State) -> Steps[Update]:
    recall = Recall.of(state)
    if session.in_graph and recall.user != digest(session.user):
        recall = Recall()
    recall.user = digest(session.user)
    recall.now = now = moment(recall.at)
    views = yield from readable(session)

    def alive(pick: Pick) -> Record | None:
        record = look_up(views, pick)
        return None if record is None or (record.expires_at and record.expires_at <= now) else record

    shown = [pick for pick in recall.picks if pick.packed]
    recall.picks, recall.unchanged = [], True
    for pick in shown:
        record = alive(pick)
        recall.picks += [pick] if record else filter(alive, (Pick(pick.owner, part) for part in pick.made_of))
        recall.unchanged &= record is not None and stamp(record) == pick.stamp
    return recall.update()
