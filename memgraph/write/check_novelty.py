"""Find each candidate's neighbours and decide: new, a repeat or a correction; and what a request to forget means."""

from memgraph.policy import Policy
from memgraph.records import EPISODE, Record
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.write.comparing import Comparison
from memgraph.write.forget_requests import resolve_request
from memgraph.write.work import Candidate, Work


def check_novelty(session: Session, state: State) -> Steps[Update]:
    work, policy = Work.of(session, state), session.policy
    if not (work.candidates or work.requests):
        return work.update()
    comparison = yield from Comparison.of(session, work)
    yield from comparison.ask_the_judge()

    retired: set[str] = set()
    for candidate in list(work.candidates):
        for name in list(candidate.relation.replaces):
            if name in retired:  # to contradict what this write has replaced says nothing about its replacement
                candidate.relation.replaces.remove(name)
            elif (older := comparison.record(name)) and not may_retire(candidate, older, policy):
                keep_both(candidate, older, policy)
        retired.update(candidate.relation.replaces)
        comparison.choose_record(candidate)
        work.revise(candidate, held=_is_held(candidate, comparison.stored(candidate.memory), policy))
    for request in list(work.requests):
        resolve_request(request, work, comparison)
    return work.update()


def may_retire(candidate: Candidate, older: Record, policy: Policy) -> bool:
    """Retiring a memory takes more than a judge's word that the two conflict."""
    if candidate.source.role != "user":
        return older.sources[-1].role == candidate.source.role
    if candidate.until and not older.until and (older.standing or older.pinned or older.key):
        return False  # the older holds again when this ends
    return not (policy.on_conflict == "keep_both" and candidate.kind == "fact")


def keep_both(candidate: Candidate, older: Record, policy: Policy) -> None:
    relation = candidate.relation
    relation.replaces.remove(older.id)
    relation.may_replace.append(older.id)
    relation.conflict = policy.on_conflict == "keep_both"


def _is_held(candidate: Candidate, known: Record | None, policy: Policy) -> bool:
    if known and known.status == "live":
        return False  # a slight remark can still repeat or end what is kept
    if not policy.novelty_weight or candidate.asked or candidate.pinned or candidate.kind == EPISODE:
        return candidate.held
    novelty = 0 if known else 10 / (1 + candidate.relation.close)
    return (1 - policy.novelty_weight) * candidate.importance + policy.novelty_weight * novelty < policy.threshold
