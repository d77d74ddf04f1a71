"""Find each candidate's neighbours and decide: new, a repeat, a correction, or a request to forget."""

from collections.abc import Sequence

from memgraph.errors import ModelError
from memgraph.judges.protocol import Question, Verdict
from memgraph.policy import Policy
from memgraph.records import EPISODE, Record, digest, note_fields
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.storage.fold import Version
from memgraph.storage.format import Embedding
from memgraph.storage.index import Index
from memgraph.storage.view import View
from memgraph.write.neighbours import nearest
from memgraph.write.review import review
from memgraph.write.work import Entry, Work

_QUESTIONS_PER_CALL = 100
_MOST_TO_FORGET = 12


def check_novelty(session: Session, state: State) -> Steps[Update]:
    work = Work.of(state)
    review(session, work)
    if not work.open():
        return work.update()
    view = yield from session.repository.view()
    work.journal = session.repository.mark()
    embeddings = yield from embed_open(session, work, park=not work.dry_run)
    calibration = view.calibration or next(iter((yield from session.calibration(view)).values()), None)

    # Earlier candidates of this write are neighbours too, though they are not stored yet.
    batch, earlier = Index(view.index.model), dict[str, Entry]()
    asked: list[tuple[Entry, list[Version]]] = []
    entries = work.open()
    for entry, embedding in zip(entries, embeddings, strict=True):
        candidate = entry.candidate
        if not candidate.forget:
            known = view.claiming(entry.claim)
            entry.memory = known.record.id if known else digest(entry.claim)
            if known or entry.memory in earlier:  # said before, word for word
                continue
        if candidate.kind != EPISODE and candidate.text:
            with view.lock:
                neighbours = view.keyed(candidate.key) + nearest(view.index, calibration, candidate, embedding)
            neighbours += [
                version
                for version in nearest(batch, calibration, candidate, embedding)
                if version.record.sources[0].message_id != candidate.source.message_id
            ]
            if neighbours := list({(v.record.id, v.claim): v for v in neighbours}.values()):
                asked.append((entry, neighbours))
        if not candidate.forget and entry is not entries[-1]:
            earlier[entry.memory] = entry
            batch.add([_unstored(session.user, entry, embedding)])

    for start in range(0, len(asked), _QUESTIONS_PER_CALL):
        chunk = asked[start : start + _QUESTIONS_PER_CALL]
        try:
            verdicts = yield from ask(session, chunk)
        except ModelError as error:
            for entry, _ in chunk:
                entry.fail(error, session.policy)
            continue
        for (entry, neighbours), verdict in zip(chunk, verdicts, strict=True):
            if entry.candidate.forget:
                entry.forgets = list(dict.fromkeys(neighbours[i].record.id for i in verdict.same))
            else:
                link(entry, neighbours, verdict, session.policy)

    for entry in work.open():
        if entry.candidate.forget:
            _settle_forgetting(entry, work, view)
        else:
            _settle_record(entry, earlier, view, session.policy)
    return work.update()


def embed_open(session: Session, work: Work, *, park: bool) -> Steps[list[Embedding | None]]:
    """Embed the open entries. One that cannot be embedded fails alone; the rest line up with `work.open()`."""
    entries, embedder = work.open(), session.setup.embedder
    if embedder is None:
        return [None] * len(entries)
    wanted = [entry for entry in entries if entry.candidate.text and (park or not entry.candidate.forget)]
    outcomes = yield from embedder.each([entry.candidate.text for entry in wanted], park=park)
    embedded: dict[int, Embedding] = {}
    for entry, outcome in zip(wanted, outcomes, strict=True):
        if isinstance(outcome, Embedding):
            embedded[id(entry)] = outcome
        elif not entry.candidate.forget:
            entry.fail(outcome, session.policy)
    return [embedded.get(id(entry)) for entry in work.open()]


def ask(session: Session, asked: Sequence[tuple[Entry, list[Version]]]) -> Steps[list[Verdict]]:
    questions = [Question(entry.candidate, [v.record for v in neighbours]) for entry, neighbours in asked]
    return session.setup.judge.relate(questions)


def link(entry: Entry, neighbours: Sequence[Version], verdict: Verdict, policy: Policy) -> None:
    """Tie the entry to the records that it repeats or corrects."""
    corrected = [neighbours[i] for i in verdict.corrects]
    if policy.on_conflict == "keep_both" and entry.candidate.kind == "fact":
        entry.conflict, corrected = bool(corrected), []
    repeated = [neighbours[i] for i in verdict.same]
    entry.repeats += [version.claim for version in repeated]
    entry.joins += [version.record.id for version in (*repeated, *corrected)]
    entry.considered += [version.record.id for version in neighbours]


def _unstored(user: str, entry: Entry, embedding: Embedding | None) -> Version:
    candidate = entry.candidate
    record = Record(**note_fields(candidate), id=entry.memory, user=user, count=1, sources=(candidate.source,))
    return Version(record, embedding, (), entry.claim, 0)


def _settle_record(entry: Entry, earlier: dict[str, Entry], view: View, policy: Policy) -> None:
    first = earlier.get(entry.memory, entry)
    if first is not entry:
        entry.memory, entry.repeats = first.memory, first.repeats
    elif entry.joins:
        joined = list(dict.fromkeys(earlier[name].memory if name in earlier else name for name in entry.joins))
        entry.memory, entry.joins = joined[0], joined[1:]
    known = view.current(entry.memory)
    if known and known.record.status == "live":
        entry.weak = False  # a slight remark can still repeat or end what is kept
    elif policy.novelty_weight and entry.candidate.kind != EPISODE and not entry.candidate.pinned:
        novelty = 0 if known else 10 / (1 + len(entry.considered))
        blend = (1 - policy.novelty_weight) * entry.candidate.importance + policy.novelty_weight * novelty
        entry.weak = blend < policy.threshold and not entry.insisted


def _settle_forgetting(entry: Entry, work: Work, view: View) -> None:
    candidate = entry.candidate
    if not candidate.text:
        previous = work.previous.get(candidate.source.message_id)
        entry.forgets = [r.id for r in view.records() if r.sources[-1].message_id == previous and not r.parts]
        entry.forgets += [
            other.memory
            for other in work.open()
            if other.candidate.source.message_id == previous and not other.candidate.forget
        ]
    else:
        moved = {digest(other.claim): other.memory for other in work.open() if not other.candidate.forget}
        entry.forgets = [moved.get(name, name) for name in entry.forgets]
    kept = [name for name in entry.forgets if not ((v := view.current(name)) and v.record.kind == EPISODE)]
    if not entry.forgets:
        why = "no memory clearly matches it" if candidate.text else "it is unclear what it refers to"
    elif len(kept) > _MOST_TO_FORGET:
        why = f"it is unclear which of {len(kept)} memories it means"
    else:
        return
    entry.decide("rejected", f"a request to forget, but {why}: nothing was deleted", text=candidate.source.quote)
