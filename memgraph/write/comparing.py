"""Finds neighbours, stored or from earlier in the same write, and has the judge compare them."""

import logging
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from memgraph.errors import ModelError
from memgraph.judges.local import pairs
from memgraph.judges.protocol import Question, Verdict
from memgraph.language.known import is_built_in, names_of_key
from memgraph.language.terms import content_words
from memgraph.records import EPISODE, Record, digest, note_fields
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage import neighbours, vectors
from memgraph.storage.embedders import Embedding
from memgraph.storage.fold import Version
from memgraph.storage.index import Index
from memgraph.storage.neighbours import Probe
from memgraph.storage.view import View
from memgraph.write import decisions, proof
from memgraph.write.targets import Targets
from memgraph.write.work import Candidate, Progress, Request, Work

logger = logging.getLogger("memgraph")
Asked = list[tuple[Candidate | Request, list[Version]]]
_QUESTIONS_PER_CALL = 40


class Comparison:
    def __init__(self, session: Session, work: Work, view: View, embeddings: Mapping[str, Embedding]) -> None:
        self.view, self._session, self._work, self._embeddings = view, session, work, embeddings
        self._calibration = view.calibration
        self._unstored = Index(view.index.model)
        self._records: dict[str, Record] = {}  # of the unstored, by the id that each would have
        self._chosen: dict[str, Candidate] = {}  # by the same ids
        self._doubted: dict[int, list[Version]] = {}  # by the place of each candidate
        self.targets: dict[int, Targets] = {}  # by the place of each request

    @staticmethod
    def of(session: Session, work: Work) -> Steps["Comparison"]:
        view = yield from session.repository.view()
        work.progress.journal = session.repository.mark()
        embeddings = yield from session.embed([vectors.embedded_text(c) for c in work.candidates], park=True)
        embeddings |= yield from session.embed([request.topic for request in work.requests if request.topic])
        comparison = Comparison(session, work, view, embeddings)
        if not view.calibration and embeddings:
            comparison._calibration = yield from vectors.calibration(session.setup.embedder)
        return comparison

    @property
    def can_ask_again(self) -> bool:
        """The local judge's second answer would be its first."""
        return self._session.setup.judge.can_relate and not self._session.setup.is_local

    def doubt(self, candidate: Candidate, older: Record) -> None:
        candidate.relation.replaces.remove(older.id)
        candidate.relation.may_replace.append(older.id)
        self._doubted.setdefault(candidate.place, []).extend(self.view.versions(older.id)[-1:])

    def stored(self, memory_id: str) -> Record | None:
        version = self.view.current(memory_id)
        return version.record if version else None

    def record(self, memory_id: str) -> Record | None:
        return self.stored(memory_id) or self._records.get(memory_id)

    def home_of(self, memory_id: str) -> str:
        """The record that an unstored candidate has gone to."""
        return self._chosen[memory_id].memory if memory_id in self._chosen else memory_id

    def ask_the_judge(self) -> Steps[None]:
        asked = self._with_neighbours()
        for start in range(0, len(asked), _QUESTIONS_PER_CALL):
            chunk = asked[start : start + _QUESTIONS_PER_CALL]
            try:
                yield from self._relate(chunk)
            except ModelError as error:
                for entry, _ in chunk:
                    if isinstance(entry, Request) and entry.covers == "conversation":
                        self._work.progress.private = False  # so that its retry is read
                    text = entry.text if isinstance(entry, Candidate) else entry.source.quote
                    self._work.settle(
                        entry, decisions.failure(self._work, entry.source, text, error, self._session.policy)
                    )

    def choose_record(self, candidate: Candidate) -> None:
        """A repeat or a correction goes to the record that it names; anything else starts its own."""
        relation, own = candidate.relation, self._own_id(candidate)
        first = self._chosen.setdefault(own, candidate)
        if first is not candidate:  # said earlier in this write, word for word
            relation.memory = first.memory
            relation.claims += first.relation.claims if first.claim == candidate.claim else []
        relation.repeats = [self.home_of(name) for name in relation.repeats if name != own or self.stored(name)]
        relation.replaces = [self.home_of(name) for name in relation.replaces]
        relation.may_replace = [self.home_of(name) for name in relation.may_replace]
        relation.memory = relation.memory or next(iter(relation.repeats + relation.replaces), own)

    def meet_racers(self, candidates: Sequence[Candidate]) -> Steps[list[Candidate]]:
        """Those that repeat or correct what others wrote meanwhile. Of two racing writers, one sees the other."""
        ours = {self.view.resolve(candidate.memory) for candidate in candidates}
        asked: Asked = []
        for candidate in candidates:
            known = ours | {self.view.resolve(name) for name in candidate.relation.compared}
            close = [] if candidate.kind == EPISODE else self._near(self._probe(candidate), neighbours.CLOSE)
            if unmet := [version for version in close if version.record.id not in known]:
                candidate.relation.memory = candidate.memory
                asked.append((candidate, unmet))
        before = {id(c): len(c.relation.repeats + c.relation.replaces) for c in candidates}
        try:
            yield from self._relate(asked)
        except ModelError as error:
            logger.warning("Could not compare with a racing write, so both are kept: %s", error)
        return [c for c in candidates if len(c.relation.repeats + c.relation.replaces) > before[id(c)]]

    def _own_id(self, candidate: Candidate) -> str:
        known = self.view.claiming(candidate.claim)
        return known.record.id if known else digest(candidate.claim)

    def _probe(self, candidate: Candidate) -> Probe:
        embedding = self._embeddings.get(vectors.embedded_text(candidate))
        # A judge that saw no memories may name, as a cue, a key that it is unsure of.
        cued = (cue for cue in candidate.cues if is_built_in(cue) and not self._session.setup.is_chat)
        return Probe(candidate.text, embedding, candidate.key or next(cued, None), candidate.source.speaker)

    def _near(self, probe: Probe, reach: neighbours.Reach) -> list[Version]:
        keys = names_of_key(probe.key) if probe.key else []
        unstored = [v for v in self._unstored.versions if v and v.record.key in keys] if keys else []
        unstored += neighbours.in_index(self._unstored, self._calibration, probe, reach)
        unstored = neighbours.of_speaker(list({id(version): version for version in unstored}.values()), probe.speaker)
        return neighbours.in_view(self.view, self._calibration, probe, reach) + unstored

    def _with_neighbours(self) -> Asked:
        """The entries that need a verdict, in the order said."""
        asked: Asked = []
        entries: list[Candidate | Request] = [*self._work.candidates, *self._work.requests]
        entries.sort(key=lambda entry: entry.place)
        for entry in entries:
            if found := self._to_forget(entry) if isinstance(entry, Request) else self._to_compare(entry):
                asked.append((entry, found))
            wanted_later = entry is not entries[-1] and isinstance(entry, Candidate)
            if wanted_later and isinstance(entry, Candidate) and (entry.kind != EPISODE or self._work.requests):
                name = self._own_id(entry)
                record = Record(**note_fields(entry), id=name, user=self.view.user, count=1, sources=(entry.source,))
                self._records[name] = record
                self._unstored.add([Version(record, self._probe(entry).embedding, (), entry.claim, 0)])
        return asked

    def _to_compare(self, candidate: Candidate) -> list[Version]:
        relation, doubted = candidate.relation, self._doubted.get(candidate.place, [])
        for version in filter(None, map(self.view.current, list(relation.repeats))):
            relation.repeats.remove(version.record.id)
            _take_repeat(candidate, version)
        known = self.view.claiming(candidate.claim)
        if candidate.kind == EPISODE or known or digest(candidate.claim) in self._records:
            relation.memory = known.record.id if known else ""
            return doubted  # kept as said, or said before word for word
        close = self._near(self._probe(candidate), neighbours.CLOSE)
        close = [v for v in close if v.record.sources[0].message_id != candidate.source.message_id]
        relation.close = len(close)
        unseen = [version for version in close if version.record.id not in relation.compared]
        return doubted + [v for v in unseen if not relation.is_news or _may_be_one(candidate, v.record)]

    def _to_forget(self, request: Request) -> list[Version]:
        unstored = list(filter(None, self._unstored.versions))
        targets = self.targets[request.place] = Targets(request, self.view, unstored, can_ask_again=self.can_ask_again)
        if not targets.may_mean_more:
            return targets.doubted
        probe = Probe(request.topic, self._embeddings.get(request.topic), speaker=request.source.speaker)
        close = self._near(probe, neighbours.TO_FORGET)
        # Where nothing that the judge named is borne out, it may have taken one memory's number for another's.
        settled = request.compared if targets.meant else request.targets
        return targets.doubted + [v for v in close if v.record.id not in settled or v.record.status == "superseded"]

    def _relate(self, asked: Asked) -> Steps[None]:
        questions = []
        for entry, near in asked:
            subject = entry.statement() if isinstance(entry, Candidate) else self.targets[entry.place].question()
            questions.append(Question(subject, entry.source.at, [version.record for version in near]))
        verdicts = yield from self._session.setup.judge.relate(questions, self._work.progress.usage)
        for (entry, near), verdict in zip(asked, verdicts, strict=True):
            if isinstance(entry, Candidate):
                _take(entry, near, verdict)
                continue
            self.targets[entry.place].confirm([near[position] for position in verdict.same])
            if entry.covers == "conversation" and not verdict.same:
                _take_back_privacy(self._work.progress)


def _take_back_privacy(progress: Progress) -> None:
    progress.private = False
    progress.judged = {name: replace(marker, private=False) for name, marker in progress.judged.items()}


def _may_be_one(candidate: Candidate, record: Record) -> bool:
    """A statement that changes nothing can still be another value of a key, or the same thing in other words."""
    if pairs.shares_key(candidate, record):
        return True
    new, old = content_words(candidate.text), content_words(record.text)
    return new <= old or old <= new or len(new & old) * 2 > max(len(new), len(old))


def _take(candidate: Candidate, near: Sequence[Version], verdict: Verdict) -> None:
    relation = candidate.relation
    for position in verdict.same:
        _take_repeat(candidate, near[position])
    relation.replaces += [near[position].record.id for position in verdict.corrects]
    relation.may_replace = [name for name in relation.may_replace if name not in relation.replaces + relation.repeats]
    relation.may_replace += [near[position].record.id for position in verdict.may_correct]
    relation.compared += [version.record.id for version in near]


def _take_repeat(candidate: Candidate, version: Version) -> None:
    relation, record = candidate.relation, version.record
    if candidate.source.role not in ("user", record.sources[-1].role):
        return  # the assistant repeating a fact is no mention of it by the user
    if proof.may_merge(candidate, record):
        relation.claims.append(version.claim)
        relation.repeats.append(record.id)
    else:
        relation.may_replace.append(record.id)
