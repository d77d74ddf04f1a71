"""Find each candidate's neighbours and decide: new, a repeat, a correction, or a request to forget."""

from memgraph.errors import ModelError
from memgraph.policy import Policy
from memgraph.records import EPISODE, Record, digest, note_fields
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.storage.fold import Version
from memgraph.storage.index import Index
from memgraph.storage.view import View
from memgraph.write.neighbours import nearest
from memgraph.write.relating import Asked, Embeddings, embed, relate, stored_neighbours
from memgraph.write.review import review
from memgraph.write.withdrawal import settle_request
from memgraph.write.work import Entry, Work

_QUESTIONS_PER_CALL = 100


def check_novelty(session: Session, state: State) -> Steps[Update]:
    work = Work.of(state)
    review(session, work)
    if not work.open():
        return work.update()
    view = yield from session.repository.view()
    work.journal = session.repository.mark()
    embeddings = yield from embed(session, work, park=True)
    asked = yield from _with_neighbours(session, view, work.open(), embeddings)

    for start in range(0, len(asked), _QUESTIONS_PER_CALL):
        chunk = asked[start : start + _QUESTIONS_PER_CALL]
        try:
            yield from relate(session, chunk)
        except ModelError as error:
            for entry, _ in chunk:
                entry.fail(error, session.policy)

    settled: dict[str, Entry] = {}  # by the record that each would have started
    retired: set[str] = set()
    for entry in work.open():
        if entry.candidate.forget:
            entry.matches = [
                (settled[name].memory if name in settled else name, claim) for name, claim in entry.matches
            ]
            settle_request(entry, work, view)
        else:
            _skip_retired(entry, retired)
            _choose_record(entry, settled)
            _admit(entry, view, session.policy)
    return work.update()


def _with_neighbours(session: Session, view: View, entries: list[Entry], embeddings: Embeddings) -> Steps[Asked]:
    """The entries that need a verdict. Earlier messages of this write count, though they are not stored yet."""
    calibration = view.calibration or next(iter((yield from session.calibration(view)).values()), None)
    unstored, claims, asked = Index(view.index.model), set(), []
    forgetting = any(entry.candidate.forget for entry in entries)
    for entry in entries:
        candidate, embedding = entry.candidate, embeddings.get(entry.candidate.text)
        if not candidate.forget:
            known = view.claiming(entry.claim)
            entry.memory = known.record.id if known else digest(entry.claim)
            if known or entry.claim in claims or (candidate.kind == EPISODE and not forgetting):
                continue  # said before word for word, or kept as said
        if candidate.text and candidate.kind != EPISODE:
            neighbours = stored_neighbours(view, calibration, entry, embeddings) + [
                version
                for version in nearest(unstored, calibration, candidate, embedding)
                if candidate.forget or version.record.sources[0].message_id != candidate.source.message_id
            ]
            if neighbours:
                asked.append((entry, neighbours))
        if not candidate.forget and entry is not entries[-1]:
            claims.add(entry.claim)
            sources = (candidate.source,)
            record = Record(**note_fields(candidate), id=entry.memory, user=session.user, count=1, sources=sources)
            unstored.add([Version(record, embedding, (), entry.claim, 0)])
    return asked


def _skip_retired(entry: Entry, retired: set[str]) -> None:
    """To contradict what this write has already replaced says nothing about its replacement."""
    entry.joins = [name for name in entry.joins if not (name in retired and name in entry.corrects)]
    retired.update(entry.corrects)
    retired.discard(entry.memory)


def _choose_record(entry: Entry, settled: dict[str, Entry]) -> None:
    """A repeat or a correction goes to the record that it names; anything else starts its own."""
    first = settled.setdefault(entry.memory, entry)
    if first is not entry:
        entry.memory = first.memory
        if first.claim == entry.claim:
            entry.repeats = first.repeats
    elif entry.joins:
        names = dict.fromkeys(settled[name].memory if name in settled else name for name in entry.joins)
        entry.memory, *entry.joins = names


def _admit(entry: Entry, view: View, policy: Policy) -> None:
    known, candidate = view.current(entry.memory), entry.candidate
    if known and known.record.status == "live":
        entry.weak = False  # a slight remark can still repeat or end what is kept
    elif policy.novelty_weight and not (entry.insisted or candidate.pinned or candidate.kind == EPISODE):
        novelty = 0 if known else 10 / (1 + len(entry.considered))
        blend = (1 - policy.novelty_weight) * candidate.importance + policy.novelty_weight * novelty
        entry.weak = blend < policy.threshold
