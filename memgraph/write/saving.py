"""Puts a write's results in the store, so that a retry, a resume or a race adds nothing twice."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from memgraph.records import Decision
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage import additions, aging, deletion, markers, vectors
from memgraph.storage.additions import Item, Placement
from memgraph.storage.embedders import Embedding
from memgraph.storage.markers import Heard, Outcome
from memgraph.storage.view import View
from memgraph.write import decisions
from memgraph.write.check_novelty import keep_both, may_retire
from memgraph.write.comparing import Comparison
from memgraph.write.work import Candidate, Progress, Work


class Saving:
    def __init__(
        self, session: Session, work: Work, view: View, embeddings: Mapping[str, Embedding], heard: set[str]
    ) -> None:
        self._session, self._repository, self._work, self._view = session, session.repository, work, view
        self._embeddings, self._heard = embeddings, heard
        self._epoch = view.epoch if work.progress.epoch is None else work.progress.epoch
        self._keys = {id(c): view.mention_key(c.source.message_id, c.claim) for c in work.candidates}
        self._logged: dict[int, str] = {}  # the mention behind each decision

    @staticmethod
    def of(session: Session, work: Work) -> Steps["Saving"]:
        view, progress = (yield from session.repository.view()), work.progress
        embeddings = yield from session.embed([vectors.embedded_text(candidate) for candidate in work.candidates])
        # A resumed run, or a second worker, finds the message already heard, perhaps with other words taken from it.
        names = {*progress.judged, *(c.heard_with for c in work.candidates)} if work.candidates or work.requests else ()
        thread = [markers.of_thread(session.thread_id)] if names and session.thread_id else []
        found = yield from markers.heard(session.repository, [*names, *thread])
        heard = {name for name in names if name in found and not _is_due_again(name, found[name], progress)}
        if any(name in found for name in thread):  # the thread is private, or has become so meanwhile
            heard |= {candidate.heard_with for candidate in work.candidates}
        return Saving(session, work, view, embeddings, heard)

    def forget(self) -> Steps[None]:
        due = [request for request in self._work.requests if request.source.message_id not in self._heard]
        if due or self._work.progress.exposed:
            names = [name for request in due for name in request.memories]
            keys = [*(key for request in due for key in request.mentions), *self._work.progress.exposed]
            yield from deletion.forget_said(self._repository, names, keys)
            self._session.drop_cached_words()

    def store_mentions(self) -> Steps[None]:
        repository, progress = self._repository, self._work.progress
        view = yield from repository.view()
        stale = self._stale(view)
        fresh = [c for c in self._work.candidates if c.heard_with not in self._heard]
        fresh = [c for c in fresh if not view.has(self._keys[id(c)]) or c.heard_with in progress.edited]
        items = self._mentions(fresh) | additions.timezone(view, self._session.timezone, self._epoch)
        if self._embeddings and fresh:
            items |= yield from vectors.calibration_items(view, self._session.setup.embedder)
        gone = [key for key in stale if key not in items]
        self._view = yield from repository.commit(items, remove=gone, beside=markers.marked(view, self._markers()))
        if progress.journal is not None and repository.changed_since(progress.journal):
            yield from self._meet_racers()
        if fresh and self._embeddings:
            yield from vectors.catch_up(repository, self._session.setup.embedder)

    def preview(self) -> View:
        """The same changes, made to a private copy."""
        work = self._work
        copy = self._view.preview([name for candidate in work.candidates for name in _records_of(candidate)])
        copy.apply(dict.fromkeys(key for r in work.requests for name in r.memories for key in copy.keys_of(name)))
        copy.apply(dict.fromkeys(key for request in work.requests for key in request.mentions))
        copy.apply({**dict.fromkeys(self._stale(copy)), **self._mentions(work.candidates)})
        return copy

    def touched(self) -> list[str]:
        """The records that may be due for distilling. A first attempt may have died before it distilled."""
        replayed = self._work.progress.replayed
        records = self._view.records() if replayed else []
        again = [record.id for record in records if record.sources[-1].message_id in replayed]
        return [candidate.memory for candidate in self._work.candidates] + again

    def decisions(self, view: View) -> list[Decision]:
        """In the order said."""
        placed = [(settled.place, settled.decision) for settled in self._work.settled]
        placed += [(request.place, decisions.deleted(request)) for request in self._work.requests]
        for candidate in self._work.candidates:
            decision = decisions.stored(candidate, self._keys[id(candidate)], view, self._session.policy)
            self._logged[id(decision)] = self._keys[id(candidate)]
            placed.append((candidate.place, decision))
        return [decision for _, decision in sorted(placed, key=lambda pair: pair[0])]

    def log(self, made: Sequence[Decision]) -> Steps[None]:
        """The reason for a stored memory can quote it, so it is not logged. Nor is an id that hashes a message."""
        progress, named, outcomes = self._work.progress, set(self._work.progress.named), []
        for decision in made:
            key = self._logged.get(id(decision)) if decision.action != "rejected" else None
            message_id = decision.source.message_id if decision.source and decision.source.message_id in named else None
            outcomes.append(Outcome(decision.action, "" if key else decision.reason, message_id, key))
        if not outcomes and progress.usage.calls:
            outcomes.append(Outcome("rejected", "nothing in the reply is worth keeping"))
        if outcomes and self._epoch == self._view.epoch:
            usage = progress.usage
            yield from markers.log(self._repository, outcomes, self._session.thread_id, usage.calls, usage.tokens)

    def _stale(self, view: View) -> list[str]:
        """What an edited message left, and held remarks that lapsed before they were said again."""
        progress = self._work.progress
        edited = set(progress.edited) - self._heard - set(progress.failed)
        lapsed = [key for c in self._work.candidates for key in aging.lapsed(view, c.memory, c.source.at)]
        return deletion.left_by(view, edited & progress.judged.keys()) + lapsed

    def _markers(self) -> dict[str, Heard]:
        work, progress = self._work, self._work.progress
        kept = {candidate.heard_with for candidate in work.candidates}
        asked = {request.source.message_id for request in work.requests}
        asked |= {s.decision.source.message_id for s in work.settled if s.decision.source and s.decision.deleted == ()}
        found = {}
        for name in progress.judged.keys() - set(progress.failed) - self._heard:
            marker = progress.judged[name]
            is_answered, is_request = name in progress.answered, name in asked or marker.request
            withheld = marker.withheld or name in progress.withheld or is_request
            found[name] = replace(
                marker,
                withheld=withheld,
                request=is_request,
                idle=not (withheld or name in kept) and (marker.idle or not is_answered),
                replies=None if name in progress.withheld else marker.replies,
            )
            if name in progress.chains:
                found[progress.chains[name]] = replace(found[name], words="")
        if progress.private and self._session.thread_id:
            found[markers.of_thread(self._session.thread_id)] = Heard(withheld=True, private=True)
        return found

    def _mentions(self, candidates: Sequence[Candidate]) -> dict[str, Item]:
        items = {}
        positions = {id(candidate): position for position, candidate in enumerate(self._work.candidates)}
        for candidate in candidates:
            relation = candidate.relation
            # A node of the user's names a repeat by its id alone.
            restated = relation.claims or [v.claim for name in relation.repeats if (v := self._view.current(name))]
            placement = Placement(
                memory=candidate.memory,
                claims=[candidate.claim, *restated],
                joins=_records_of(candidate)[1:],
                may_replace=relation.may_replace,
                held=candidate.held,
                corrects_slip=relation.corrects_slip and bool(relation.replaces),
                order=self._work.progress.order + positions[id(candidate)],
                epoch=self._epoch,
            )
            known = self._view.current(candidate.memory)
            lends_its_vector = known and known.embedding and known.claim == candidate.claim and known.record.count > 1
            embedding = None if lends_its_vector else self._embeddings.get(vectors.embedded_text(candidate))
            items[self._keys[id(candidate)]] = additions.mention(candidate, candidate.source, placement, embedding)
        return items

    def _meet_racers(self) -> Steps[None]:
        comparison = Comparison(self._session, self._work, self._view, self._embeddings)
        landed = [candidate for candidate in self._work.candidates if self._view.has(self._keys[id(candidate)])]
        raced = yield from comparison.meet_racers(landed)
        for candidate in raced:
            for older in filter(None, map(comparison.stored, list(candidate.relation.replaces))):
                if older.id in candidate.relation.replaces and not may_retire(candidate, older, self._session.setup):
                    keep_both(candidate, older, self._session.policy)
        if raced:
            self._view = yield from self._repository.commit(self._mentions(raced))


def _is_due_again(name: str, stored: Heard, progress: Progress) -> bool:
    """An edit, or later replies, that no other worker has judged meanwhile."""
    if name in progress.edited:
        return stored.words != progress.judged[name].words
    return name in progress.answered and stored.replies is not None and stored.replies != progress.judged[name].replies


def _records_of(candidate: Candidate) -> list[str]:
    """The record that it goes to, then the others that it shows to be the same one."""
    return list(dict.fromkeys([candidate.memory, *candidate.relation.repeats, *candidate.relation.replaces]))
