"""The only node that writes memories: forget, create, count, supersede, and distil at the third mention."""

from collections.abc import Sequence

from memgraph.records import Decision, note_fields
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.storage.format import Item, Mention
from memgraph.storage.view import View
from memgraph.text.dates import moment
from memgraph.upkeep.forgetting import forget_said
from memgraph.upkeep.hygiene import evict, lapsed
from memgraph.write.distillation import distil
from memgraph.write.outcomes import decide, decide_request, evicted
from memgraph.write.relating import Embeddings, embed, meet_racers
from memgraph.write.work import Entry, Work


def increment_and_distill(session: Session, state: State) -> Steps[Update]:
    work = Work.of(state)
    view = yield from session.repository.view()
    embeddings = yield from embed(session, work, park=False)
    said = [entry for entry in work.open() if not entry.candidate.forget]
    requests = [entry for entry in work.open() if entry.candidate.forget]

    if work.dry_run:
        view = _preview(view, work, said, requests, embeddings)
    else:
        view = yield from _store(session, work, said, requests, embeddings)
    for entry in said:
        decide(entry, view, session.policy)
    for entry in requests:
        decide_request(entry)
    decisions: list[Decision] = [entry.decision for entry in work.entries if entry.decision]
    if not work.dry_run and (said or work.replayed):
        now = max((entry.candidate.source.at for entry in said), default=moment(work.at))
        decisions += map(evicted, (yield from evict(session, now)))

    finished = work.finished()
    return {
        "memory_decisions": [decision.to_dict() for decision in decisions],
        "memory_pending": {k: at for k, at in (state.get("memory_pending") or {}).items() if k not in finished},
        "memory_flush": False,
        "memory_write": {},
    }


def _store(
    session: Session, work: Work, said: Sequence[Entry], requests: Sequence[Entry], embeddings: Embeddings
) -> Steps[View]:
    repository = session.repository
    # A resumed run, or a second worker, finds the message already heard, perhaps with other words taken from it.
    heard = yield from repository.already_heard(work.judged if said or requests else [])
    # Forgetting comes first, so that what the user says in its place survives.
    if due := [entry for entry in requests if entry.candidate.source.message_id not in heard]:
        names, keys = [name for e in due for name in e.forgets], [key for e in due for key in e.forgets_mentions]
        yield from forget_said(session, names, keys)

    view = yield from repository.view()
    fresh = [e for e in said if e.key not in view.items and e.candidate.source.message_id not in heard]
    items = _mentions(work, fresh, embeddings) | ((yield from session.calibration(view)) if fresh else {})
    view = yield from repository.commit(items, remove=_lapsed(view, fresh), heard=work.finished() - heard)
    if repository.changed_since(work.journal) and (raced := (yield from meet_racers(session, said, embeddings))):
        view = yield from repository.commit(_mentions(work, raced, embeddings))

    touched = [entry.memory for entry in said]
    if work.replayed:  # the first attempt may have died before it distilled
        touched += [record.id for record in view.records() if record.sources[-1].message_id in work.replayed]
    yield from distil(session, touched, work.epoch)
    return (yield from repository.view())


def _preview(view: View, work: Work, said: Sequence[Entry], requests: Sequence[Entry], embeddings: Embeddings) -> View:
    """The same changes, made to a private copy."""
    copy = view.preview([name for entry in said for name in (entry.memory, *entry.joins)])
    copy.apply(dict.fromkeys(key for entry in requests for name in entry.forgets for key in copy.keys_of(name)))
    copy.apply(dict.fromkeys(key for entry in requests for key in entry.forgets_mentions))
    copy.apply({**dict.fromkeys(_lapsed(copy, said)), **_mentions(work, said, embeddings)})
    return copy


def _lapsed(view: View, entries: Sequence[Entry]) -> list[str]:
    return [key for entry in entries for key in lapsed(view, entry.memory, entry.candidate.source.at)]


def _mentions(work: Work, entries: Sequence[Entry], embeddings: Embeddings) -> dict[str, Item]:
    """Storing a mention is all it takes: a record's count and history are derived from its mentions."""
    position = {id(entry): i for i, entry in enumerate(work.entries)}
    return {
        entry.key: Mention(
            **note_fields(entry.candidate),
            memory=entry.memory,
            claims=tuple(dict.fromkeys([entry.claim, *entry.repeats])),
            joins=tuple(entry.joins),
            source=entry.candidate.source,
            order=work.order + position[id(entry)],
            weak=entry.weak,
            embedding=embeddings.get(entry.candidate.text),
            epoch=work.epoch,
        )
        for entry in entries
    }
