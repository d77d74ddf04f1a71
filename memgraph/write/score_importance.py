"""Turn the user's new messages into candidates, score each 1-10, and apply the gate."""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import ModelError, UsageError
from memgraph.judges import signals
from memgraph.judges.protocol import Candidate, Utterance, Veto
from memgraph.policy import Policy
from memgraph.records import EPISODE
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.text.dates import anchor_dates
from memgraph.text.secrets import REMOVED, redact
from memgraph.text.sentences import sentences
from memgraph.write.intake import take_in
from memgraph.write.work import ASKED_FOR, SHOWN_CHARS, Entry, Work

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


def score_importance(session: Session, state: State) -> Steps[Update]:
    given = Work.of(state) if not session.in_graph else Work()
    view = yield from session.repository.view()
    work = Work(epoch=view.epoch, order=time.time_ns(), dry_run=given.dry_run)
    intake = yield from take_in(session, state, given.at)
    work.previous = intake.previous
    for batch in _batches(intake.due):
        try:
            found = yield from session.setup.judge.extract(batch)
        except ModelError as error:
            for utterance in batch:
                work.entries.append(Entry(Candidate(text=utterance.text[: SHOWN_CHARS + 1], source=utterance.source)))
                work.entries[-1].fail(error, session.policy)
            continue
        for utterance in batch:
            said = [c for c in found if c.source.message_id == utterance.source.message_id]
            work.entries += _gate(utterance, said, session.policy)
            work.judged.append(utterance.source.message_id)
    work.entries += intake.refused
    return work.update() | {"memory_pending": intake.pending}


def _batches(utterances: Sequence[Utterance]) -> Iterator[list[Utterance]]:
    """A turn is one batch; a long history is several, so that each fits a prompt."""
    batch: list[Utterance] = []
    for utterance in utterances:
        size = sum(len(queued.text) for queued in batch)
        if batch and (size + len(utterance.text) > _BATCH_CHARS or len(batch) == _BATCH_MESSAGES):
            yield batch
            batch = []
        batch.append(utterance)
    if batch:
        yield batch


def _gate(utterance: Utterance, found: list[Candidate], policy: Policy) -> Iterator[Entry]:
    found = _with_explicit(utterance, found, policy)
    if not found:
        yield _rejected(Candidate(text=utterance.text, importance=1, source=utterance.source), "nothing in it lasts")
    claims = set()
    for veto, group in groupby(found, lambda candidate: candidate.veto):
        if veto:
            refused = list(group)
            text = " ".join(candidate.text for candidate in refused[:SHOWN_CHARS])
            yield _rejected(replace(refused[0], text=text), _VETOES[veto])
            continue
        for candidate in group:
            entry = Entry(candidate) if candidate.forget else _admit(candidate, policy)
            if entry.claim not in claims:
                claims.add(entry.claim)
                yield entry
    if policy.keep_episodes and not any(candidate.forget for candidate in found):
        text = utterance.text[: limits.MEMORY_CHARS]
        _, event_date = anchor_dates(text, utterance.source.at)
        yield Entry(
            Candidate(
                text=text,
                kind=EPISODE,
                importance=_EPISODE_IMPORTANCE,
                reason="episodes are kept as said",
                event_date=event_date,
                source=utterance.source,
            )
        )


def _with_explicit(utterance: Utterance, found: list[Candidate], policy: Policy) -> list[Candidate]:
    """What the user asks to have remembered is kept, whatever the judge made of it."""
    if any(candidate.veto == "quoted" for candidate in found):
        return found
    for sentence in sentences(utterance.text):
        words = signals.to_remember(sentence)
        if words is None:
            continue
        plain = sentence.replace("’", "'")
        inside = [c for c in found if (c.source.quote or c.text).replace("’", "'") in plain and not c.forget]
        kept = [c for c in inside if not c.veto]
        if not kept and REMOVED not in words:
            kind = "fact" if "fact" in policy.kinds else next(iter(policy.kinds))
            kept = [Candidate(text=words, kind=kind, source=replace(utterance.source, quote=words))]
        importance = max(policy.threshold, 8)
        found = [c for c in found if c not in inside or c.veto == "secret"]
        found += [replace(c, reason=ASKED_FOR, importance=max(c.importance, importance)) for c in kept]
    return found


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
    return Entry(candidate, weak=candidate.importance < policy.threshold)


def _rejected(candidate: Candidate, reason: str) -> Entry:
    source = replace(candidate.source, quote="")
    entry = Entry(replace(candidate, text=candidate.text[: SHOWN_CHARS + 1], source=source))
    entry.decide("rejected", reason)
    return entry
