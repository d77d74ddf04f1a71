"""The only node that writes memories: create, count, supersede, forget, and distil at the third mention."""

import logging
from collections.abc import Sequence

from memgraph.errors import ModelError
from memgraph.records import EPISODE, digest, note_fields
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.storage.format import Distillate, Embedding, Item, Mention
from memgraph.storage.view import View
from memgraph.upkeep.forgetting import forget
from memgraph.upkeep.hygiene import evict, lapsed
from memgraph.write.check_novelty import ask, embed_open, link
from memgraph.write.neighbours import nearest
from memgraph.write.outcomes import decide, evicted
from memgraph.write.work import Entry, Work

logger = logging.getLogger("memgraph")
_WORDINGS = 12


def increment_and_distill(session: Session, state: State) -> Steps[Update]:
    work, repository = Work.of(state), session.repository
    view = yield from repository.view()
    embeddings = yield from embed_open(session, work, park=False)
    entries = work.open()
    embedding_of = {entry.key: embedding for entry, embedding in zip(entries, embeddings, strict=True)}
    order_of = {entry.key: work.order + position for position, entry in enumerate(entries)}

    def mentions(some: Sequence[Entry]) -> dict[str, Item]:
        return {e.key: _mention(e, embedding_of[e.key], order_of[e.key], work.epoch) for e in some}

    said = [entry for entry in entries if not entry.candidate.forget]
    requests = [entry for entry in entries if entry.candidate.forget]
    # A replay, or a second worker, finds the message already heard, perhaps with other words taken from it.
    heard = yield from repository.already_heard(work.judged if entries else [])
    fresh = [e for e in said if e.key not in view.items and e.candidate.source.message_id not in heard]
    failed = {e.candidate.source.message_id for e in work.entries if e.decision and e.decision.action == "failed"}
    finished = [message_id for message_id in work.judged if message_id not in failed]
    stale = [key for entry in fresh for key in lapsed(view, entry.memory, entry.candidate.source.at)]
    removals = []

    if work.dry_run:
        view = view.preview([name for entry in entries for name in (entry.memory, *entry.joins, *entry.forgets)])
        view.apply({**dict.fromkeys(stale), **mentions(fresh)})
        doomed = [(entry, entry.forgets) for entry in requests]
    else:
        doomed = [(e, e.forgets if e.candidate.source.message_id not in heard else []) for e in requests]
        items = mentions(fresh) | ((yield from session.calibration(view)) if fresh else {})
        # A request to forget counts as heard only once it is carried out.
        asking = {entry.candidate.source.message_id for entry in requests}
        view = yield from repository.commit(items, remove=stale, heard=set(finished) - asking - heard)
        if repository.changed_since(work.journal) and (
            raced := (yield from _meet_racers(session, fresh, embedding_of))
        ):
            view = yield from repository.commit(mentions(raced))
        yield from _distil(session, view, said, work.epoch)
        view = yield from repository.view()

    for entry in said:
        decide(entry, view, session.policy)
    for entry, names in doomed:
        found = [version.record for name in names if (version := view.current(name))]
        count = len([record for record in found if record.kind != EPISODE]) or len(found)
        reason = f"the user asked to forget it: {count} {'memory' if count == 1 else 'memories'} deleted"
        entry.decide("forgotten", reason, found[0].id if found else None, entry.candidate.source.quote)
    if not work.dry_run:
        if requests:
            names = [name for _, names in doomed for name in names]
            yield from forget(session, names, heard=asking.intersection(finished))
        if said:
            removals = yield from evict(session, max(entry.candidate.source.at for entry in said))

    decisions = [entry.decision for entry in work.entries if entry.decision] + list(map(evicted, removals))
    done = set(finished)
    return {
        "memory_decisions": [decision.to_dict() for decision in decisions],
        "memory_pending": {k: at for k, at in (state.get("memory_pending") or {}).items() if k not in done},
        "memory_flush": False,
        "memory_write": {},
    }


def _mention(entry: Entry, embedding: Embedding | None, order: int, epoch: int) -> Mention:
    return Mention(
        **note_fields(entry.candidate),
        memory=entry.memory,
        claims=tuple(dict.fromkeys([entry.claim, *entry.repeats])),
        joins=tuple(entry.joins),
        source=entry.candidate.source,
        order=order,
        weak=entry.weak,
        embedding=embedding,
        epoch=epoch,
    )


def _meet_racers(
    session: Session, entries: Sequence[Entry], embedding_of: dict[str, Embedding | None]
) -> Steps[list[Entry]]:
    """Relate to what others wrote since check_novelty. Of two racing writers, at least one sees the other."""
    view = yield from session.repository.view()
    ours = {view.resolve(entry.memory) for entry in entries}
    asked = []
    for entry in entries:
        if entry.key in view.items and entry.candidate.kind != EPISODE:
            known = ours | {view.resolve(name) for name in entry.considered}
            with view.lock:
                close = view.keyed(entry.candidate.key)
                close += nearest(view.index, view.calibration, entry.candidate, embedding_of[entry.key])
            if unmet := [version for version in close if version.record.id not in known]:
                asked.append((entry, unmet))
    try:
        verdicts = (yield from ask(session, asked)) if asked else []
    except ModelError as error:
        logger.warning("Could not compare with a racing write, so both are kept: %s", error)
        return []
    for (entry, unmet), verdict in zip(asked, verdicts, strict=True):
        link(entry, unmet, verdict, session.policy)
    return [entry for (entry, _), verdict in zip(asked, verdicts, strict=True) if any(verdict) and entry.joins]


def _distil(session: Session, view: View, entries: Sequence[Entry], epoch: int) -> Steps[None]:
    """Give each record that has reached the count one stable statement. If that fails, its next mention retries."""
    due, groups = [], []
    with view.lock:
        for version in {v.record.id: v for entry in entries if (v := view.current(entry.memory))}.values():
            if version.record.count >= session.policy.distill_at and not version.record.distilled:
                due.append(version)
                mentions = (view.items[key] for key in version.mentions)
                groups.append(list(dict.fromkeys(m.text for m in mentions if isinstance(m, Mention)))[:_WORDINGS])
    if not due:
        return
    try:
        varied = [group for group in groups if len(group) > 1]
        written = iter((yield from session.setup.judge.distill(varied)) if varied else ())
        texts = [next(written) if len(group) > 1 else group[0] for group in groups]
        reworded = [text for text, group in zip(texts, groups, strict=True) if text != group[0]]
        embeddings = dict(zip(reworded, (yield from session.embed(reworded)), strict=True))
    except ModelError as error:
        if session.policy.on_failure == "raise":
            raise
        logger.warning("Could not distil; the next mention tries again: %s", error)
        return
    yield from session.repository.commit(
        {
            f"d-{digest(version.mentions[0])}": Distillate(
                memory=version.record.id,
                basis=version.mentions,
                text=text,
                embedding=embeddings.get(text),
                epoch=epoch,
            )
            for version, text in zip(due, texts, strict=True)
        }
    )
