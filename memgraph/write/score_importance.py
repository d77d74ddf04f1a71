"""Turn the user's new messages into candidates, score each 1-10, and apply the gate."""

import time
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import ModelError, UsageError
from memgraph.judges.protocol import Candidate, Utterance, Veto
from memgraph.policy import Policy
from memgraph.records import EPISODE
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.text.dates import anchor_dates
from memgraph.text.secrets import REMOVED, redact
from memgraph.write.explicit import ASKED_FOR, with_requests, without_judge
from memgraph.write.intake import take_in
from memgraph.write.work import SHOWN_CHARS, Entry, Work

_NOT_LASTING = "it will not still be true next time"
_NO_EFFECT = "it will not change a later interaction"
_NOT_TRACEABLE = "it cannot be traced to the user's own words"
_VETOES: dict[Veto, str] = {
    "passing": f"a passing state: {_NOT_LASTING}",
    "oneoff": f"a one-off instruction: {_NOT_LASTING}",
    "process": f"working process: {_NOT_LASTING}",
    "hypothetical": f"hypothetical: {_NOT_LASTING}",
    "smalltalk": f"small talk: {_NO_EFFECT}",
    "request": f"a request or question: {_NO_EFFECT}",
    "fetchable": f"data that can be fetched again: {_NO_EFFECT}",
    "quoted": f"quoted text: {_NOT_TRACEABLE}",
    "unsupported": f"no user text supports it: {_NOT_TRACEABLE}",
    "secret": "a secret: passwords, keys and card numbers are never stored",
}
_BATCH_CHARS, _BATCH_MESSAGES = 24_000, 40
_EPISODE_IMPORTANCE = 3
_FAILURES_IN_A_ROW = 2  # then the model is down, and the rest of a long history is not sent


def score_importance(session: Session, state: State) -> Steps[Update]:
    given = Work.of(state) if not session.in_graph else Work()
    view = yield from session.repository.view()
    work = Work(epoch=view.epoch, order=time.time_ns(), dry_run=given.dry_run, at=given.at)
    intake = yield from take_in(session, state, given.at)
    work.replayed, work.judged = intake.replayed, intake.erased
    failures: list[ModelError] = []
    for batch in _batches(intake.due, intake.retries):
        if len(failures) < _FAILURES_IN_A_ROW:
            shown = [utterance for utterance in batch if utterance.source.message_id not in intake.unjudged]
            try:
                found, failures = ((yield from session.setup.judge.extract(shown)), []) if shown else ([], failures)
            except ModelError as error:
                failures.append(error)
        for utterance in batch:
            message_id = utterance.source.message_id
            if message_id in intake.unjudged:
                work.entries += _opted_out(utterance, intake.unjudged[message_id], session.policy)
                work.judged.append(message_id)
            elif failures:
                work.entries.append(Entry(Candidate(text=utterance.text[: SHOWN_CHARS + 1], source=utterance.source)))
                work.entries[-1].fail(failures[-1], session.policy)
                work.entries += [_admit(asked, session.policy) for asked in without_judge(utterance, session.policy)]
            else:
                said = [candidate for candidate in found if candidate.source.message_id == message_id]
                work.entries += _gate(utterance, with_requests(utterance, said, session.policy), session.policy)
                work.judged.append(message_id)
    _point_back(work, intake.previous)
    work.entries += intake.refused
    return work.update() | {"memory_pending": intake.pending}


def _batches(utterances: Sequence[Utterance], retries: Collection[str]) -> Iterator[list[Utterance]]:
    """A turn is one batch and a long history several. Retries go apart, so that they cannot fail a new turn."""
    for _, group in groupby(utterances, lambda utterance: utterance.source.message_id in retries):
        batch: list[Utterance] = []
        for utterance in group:
            size = sum(len(queued.text) for queued in batch)
            if batch and (size + len(utterance.text) > _BATCH_CHARS or len(batch) == _BATCH_MESSAGES):
                yield batch
                batch = []
            batch.append(utterance)
        yield batch


def _point_back(work: Work, previous: dict[str, str]) -> None:
    """A bare "forget that" means the start of its own message if that said something, or else the message before."""
    spoke = set()
    for entry in work.entries:
        candidate, message_id = entry.candidate, entry.candidate.source.message_id
        if candidate.forget and not candidate.text:
            entry.points_at = message_id if message_id in spoke else previous.get(message_id)
        elif candidate.veto != "smalltalk":
            spoke.add(message_id)


def _opted_out(utterance: Utterance, scope: str, policy: Policy) -> list[Entry]:
    """Nothing of the message is kept, not even in its decision. What it asks to have forgotten still goes."""
    if scope == "previous":
        return [Entry(Candidate(text="", forget=True, source=replace(utterance.source, quote=utterance.text)))]
    nothing = Candidate(text="", importance=1, veto="request", source=utterance.source)
    requests = [Entry(asked) for asked in with_requests(utterance, [], policy) if asked.forget and asked.text]
    return [_rejected(nothing, "the user asked that this not be remembered"), *requests]


def _gate(utterance: Utterance, found: list[Candidate], policy: Policy) -> Iterator[Entry]:
    if not found:
        reason = _VETOES["secret"] if REMOVED in utterance.text else f"nothing in it is worth keeping: {_NO_EFFECT}"
        yield _rejected(Candidate(text=utterance.text, importance=1, source=utterance.source), reason)
    claims = set()
    for veto, group in groupby(found, lambda candidate: candidate.veto):
        if veto:
            refused = list(group)
            text = " ".join(candidate.text for candidate in refused[:SHOWN_CHARS])
            yield _rejected(replace(refused[0], text=text), _VETOES[veto])
            continue
        for candidate in group:
            entry = Entry(candidate) if candidate.forget else _admit(candidate, policy)
            if (entry.claim, candidate.forget) not in claims:
                claims.add((entry.claim, candidate.forget))
                yield entry
    if policy.keep_episodes and not any(candidate.forget for candidate in found):
        text = utterance.text[: limits.MEMORY_CHARS]
        _, event_date = anchor_dates(text, utterance.source.at)
        yield Entry(
            Candidate(
                text=text,
                kind=EPISODE,
                importance=_EPISODE_IMPORTANCE,
                reason="episodes are kept as said"
                + ("" if text == utterance.text else f", up to {len(text):,} characters"),
                event_date=event_date,
                source=utterance.source,
            )
        )


def _admit(candidate: Candidate, policy: Policy) -> Entry:
    if len(candidate.text) > limits.MEMORY_CHARS:
        return _rejected(candidate, f"over the limit of {limits.MEMORY_CHARS:,} characters for one memory")
    if REMOVED in (text := redact(candidate.text)):
        return _rejected(replace(candidate, text=text), _VETOES["secret"])
    try:
        data = policy.shape(candidate.kind, candidate.data)
    except UsageError as error:
        return _rejected(candidate, str(error))
    text, event_date = anchor_dates(candidate.text, candidate.source.at)
    source = replace(candidate.source, quote=candidate.source.quote[: limits.MEMORY_CHARS])
    candidate = replace(candidate, text=text, event_date=event_date, data=data, source=source)
    return Entry(candidate, weak=candidate.importance < policy.threshold, insisted=candidate.reason == ASKED_FOR)


def _rejected(candidate: Candidate, reason: str) -> Entry:
    source = replace(candidate.source, quote="")
    entry = Entry(replace(candidate, text=candidate.text[: SHOWN_CHARS + 1], source=source))
    entry.decide("rejected", reason)
    return entry
