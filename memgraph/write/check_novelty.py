"""Find each candidate's neighbours and decide: new, a repeat or a correction; and what a request to forget means."""

from memgraph.parts import Setup
from memgraph.policy import Policy
from memgraph.records import EPISODE, Record
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.write import proof
from memgraph.write.comparing import Comparison
from memgraph.write.forget_requests import resolve_privacy, resolve_request
from memgraph.write.proof import Proof
from memgraph.write.work import Candidate, Work


def check_novelty(session: Session, state: State) -> Steps[Update]:
    work, setup, policy = Work.of(session, state), session.setup, session.policy
    if not (work.candidates or work.requests):
        return work.update()
    comparison = yield from Comparison.of(session, work)
    if comparison.can_ask_again:
        _doubt_replacements(work, comparison, setup)
    yield from comparison.ask_the_judge()

    retired: set[str] = set()
    for candidate in list(work.candidates):
        for name in list(candidate.relation.replaces):
            if name in retired:  # to contradict what this write has replaced says nothing about its replacement
                candidate.relation.replaces.remove(name)
            elif (older := comparison.record(name)) and not may_retire(candidate, older, setup):
                keep_both(candidate, older, policy)
        retired.update(candidate.relation.replaces)
        comparison.choose_record(candidate)
        work.revise(candidate, held=_is_held(candidate, comparison.stored(candidate.memory), policy))
    for request in list(work.requests):
        (resolve_privacy if request.covers == "conversation" else resolve_request)(request, work, comparison)
    return work.update()


def _doubt_replacements(work: Work, comparison: Comparison, setup: Setup) -> None:
    """Where nothing bears out the judge's first word, both stay unless it says the same of that pair alone."""
    shown: set[str] = set()
    for candidate in work.candidates:
        for older in filter(None, map(comparison.stored, list(candidate.relation.replaces))):
            if older.id in shown or not may_retire(candidate, older, setup):
                continue
            if _proof(candidate, older, setup) is Proof.SHOWN:
                shown.add(older.id)
            else:
                comparison.doubt(candidate, older)


def may_retire(candidate: Candidate, older: Record, setup: Setup) -> bool:
    """Retiring a memory takes more than a judge's word that the two conflict."""
    if _proof(candidate, older, setup) is Proof.MISSING:
        return False
    if candidate.source.role != "user":
        return older.sources[-1].role == candidate.source.role
    if candidate.until and not older.until and (older.standing or older.pinned or older.key or older.lasting):
        return False  # the older holds again when this ends
    return not (setup.policy.on_conflict == "keep_both" and candidate.kind == "fact")


def _proof(candidate: Candidate, older: Record, setup: Setup) -> Proof:
    # A small chat model takes whatever looks alike for a replacement, however often it is asked.
    return proof.to_retire(candidate, older, needs_a_sign=setup.is_chat)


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
