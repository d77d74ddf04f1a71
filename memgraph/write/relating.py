"""Ask the judge how candidates stand to their neighbours, and tie them to the records that it names."""

import logging
from collections.abc import Mapping, Sequence

from memgraph.errors import ModelError
from memgraph.judges.protocol import Question, Verdict
from memgraph.policy import Policy
from memgraph.records import EPISODE
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage.fold import Version
from memgraph.storage.format import Calibration, Embedding
from memgraph.storage.view import View
from memgraph.write.neighbours import nearest
from memgraph.write.work import Entry, Work

Asked = Sequence[tuple[Entry, list[Version]]]
Embeddings = Mapping[str, Embedding]  # by text
logger = logging.getLogger("memgraph")


def embed(session: Session, work: Work, *, park: bool) -> Steps[Embeddings]:
    """Embed the open entries. One that cannot be embedded fails alone; a request to forget goes on by words."""
    entries, embedder = [entry for entry in work.open() if entry.candidate.text], session.setup.embedder
    if embedder is None:
        return {}
    outcomes = yield from embedder.each([entry.candidate.text for entry in entries], park=park)
    embeddings = {}
    for entry, outcome in zip(entries, outcomes, strict=True):
        if isinstance(outcome, Embedding):
            embeddings[entry.candidate.text] = outcome
        elif not entry.candidate.forget:
            entry.fail(outcome, session.policy)
    return embeddings


def stored_neighbours(
    view: View, calibration: Calibration | None, entry: Entry, embeddings: Embeddings
) -> list[Version]:
    candidate = entry.candidate
    with view.lock:
        speaker = candidate.source.speaker
        keyed = [v for v in view.keyed(candidate.key) if not speaker or v.record.sources[-1].speaker in (None, speaker)]
        found = keyed + nearest(view.index, calibration, candidate, embeddings.get(candidate.text))
    return list({(version.record.id, version.claim): version for version in found}.values())


def relate(session: Session, asked: Asked) -> Steps[None]:
    """One question to the judge for all of them."""
    questions = [Question(entry.candidate, [v.record for v in neighbours]) for entry, neighbours in asked]
    verdicts = (yield from session.setup.judge.relate(questions)) if questions else []
    for (entry, neighbours), verdict in zip(asked, verdicts, strict=True):
        if entry.candidate.forget:
            entry.matches = [(neighbours[i].record.id, neighbours[i].claim) for i in verdict.same]
        else:
            _link(entry, neighbours, verdict, session.policy)


def meet_racers(session: Session, entries: Sequence[Entry], embeddings: Embeddings) -> Steps[list[Entry]]:
    """The entries that repeat or correct what others wrote meanwhile. Of two racing writers, one sees the other."""
    view = yield from session.repository.view()
    ours = {view.resolve(entry.memory) for entry in entries}
    asked = []
    for entry in entries:
        if entry.key in view.items and entry.candidate.kind != EPISODE:
            known = ours | {view.resolve(name) for name in entry.considered}
            close = stored_neighbours(view, view.calibration, entry, embeddings)
            if unmet := [version for version in close if version.record.id not in known]:
                asked.append((entry, unmet))
    before = [len(entry.joins) for entry, _ in asked]
    try:
        yield from relate(session, asked)
    except ModelError as error:
        logger.warning("Could not compare with a racing write, so both are kept: %s", error)
    return [entry for (entry, _), joins in zip(asked, before, strict=True) if len(entry.joins) > joins]


def _link(entry: Entry, neighbours: Sequence[Version], verdict: Verdict, policy: Policy) -> None:
    corrected = [neighbours[i] for i in verdict.corrects]
    if policy.on_conflict == "keep_both" and entry.candidate.kind == "fact":
        entry.conflict, corrected = bool(corrected), []
    repeated = [neighbours[i] for i in verdict.same]
    entry.repeats += [version.claim for version in repeated]
    entry.joins += [version.record.id for version in (*repeated, *corrected)]
    entry.corrects += [version.record.id for version in corrected]
    entry.considered += [version.record.id for version in neighbours]
