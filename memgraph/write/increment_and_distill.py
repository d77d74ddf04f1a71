"""The only node that writes memories: forget, create, count, supersede, and distil at the third mention."""

from memgraph.language.dates import moment
from memgraph.records import Decision
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.storage import aging
from memgraph.write import decisions
from memgraph.write.distillation import distil
from memgraph.write.saving import Saving
from memgraph.write.waiting import still_waiting
from memgraph.write.work import Work


def increment_and_distill(session: Session, state: State) -> Steps[Update]:
    work = Work.of(session, state)
    for request in [request for request in work.requests if not request.count]:
        work.settle(request, decisions.not_deleted(request, "no memory was found for it"))
    saving = yield from Saving.of(session, work)
    if session.dry_run:
        return _result(session, state, work, saving.decisions(saving.preview()))

    # Forgetting comes first, so that what the user says in its place survives.
    yield from saving.forget()
    # Storing a mention is all it takes to create, count or supersede: a record is derived from its mentions.
    yield from saving.store_mentions()
    yield from distil(session, saving.touched(), work.progress)
    made = saving.decisions((yield from session.repository.view()))
    yield from aging.trim_history(session.repository, [candidate.memory for candidate in work.candidates])
    if work.candidates or work.progress.replayed:
        now = max((candidate.source.at for candidate in work.candidates), default=moment(session.at))
        made += [removal.as_decision() for removal in (yield from aging.evict(session.repository, now))]
    yield from saving.log(made)
    return _result(session, state, work, made)


def _result(session: Session, state: State, work: Work, made: list[Decision]) -> Update:
    progress = work.progress
    session.usage.calls, session.usage.tokens = progress.usage.calls, progress.usage.tokens
    finished = progress.judged.keys() - set(progress.failed)
    pending = {name: at for name, at in progress.pending.items() if name not in finished} if session.in_graph else {}
    return {
        "memory_decisions": [decision.to_dict() for decision in made],
        "memory_flush": False,
        "memory_write": {},
        **still_waiting(session, state, pending),
    }
