"""Decide which of the user's memories are alive now, whatever the store thinks of TTL.

State carries no list of every live id. This node fixes the moment at which `rank` masks the index, and
drops from the open thread's block whatever has expired or been deleted since its last turn.
"""

from memgraph.recall.render import stamp
from memgraph.recall.work import Recall, look_up, readable
from memgraph.records import digest
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.text.dates import moment


def filter_ttl(session: Session, state: State) -> Steps[Update]:
    recall = Recall.of(state)
    if session.in_graph and recall.user != digest(session.user):
        recall = Recall()
    recall.user, recall.now = digest(session.user), moment(recall.at)
    views = yield from readable(session)
    shown = [pick for pick in recall.picks if pick.packed]
    recall.picks, recall.unchanged = [], True
    for pick in shown:
        record = look_up(views, pick)
        alive = record and not (record.expires_at and record.expires_at <= recall.now)
        if record and alive:
            recall.picks.append(pick)
        recall.unchanged &= bool(record and alive and stamp(record) == pick.stamp)
    return recall.update()
