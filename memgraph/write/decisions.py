"""Every decision of a write is made here, so that each action has one meaning."""

import logging

from msgspec.structs import replace

from memgraph.errors import ModelError
from memgraph.policy import Policy
from memgraph.records import Action, Decision, Source
from memgraph.storage.view import View
from memgraph.write.work import Candidate, Request, Settled, Work

SHOWN_CHARS = 300
logger = logging.getLogger("memgraph")


def unstored(action: Action, source: Source | None, text: str, reason: str) -> Decision:
    shown = text if len(text) <= SHOWN_CHARS else text[:SHOWN_CHARS] + "…"
    return Decision(action=action, text=shown, reason=reason, source=source and replace(source, quote="", context=()))


def refuse(work: Work, source: Source | None, text: str, reason: str) -> None:
    decision = replace(unstored("rejected", source, text, reason), importance=1)
    work.settled.append(Settled(decision, work.next_place()))


def fail(work: Work, source: Source, text: str, error: ModelError, policy: Policy) -> None:
    work.settled.append(Settled(failure(work, source, text, error, policy), work.next_place()))


def failure(work: Work, source: Source, text: str, error: ModelError, policy: Policy) -> Decision:
    if policy.on_failure == "raise":
        raise error
    logger.warning("A memory write failed and can be retried: %s", error)
    work.progress.failed.append(source.heard_with)
    return unstored("failed", source, text, f"{error}; a later write can retry it")


def not_deleted(request: Request, why: str) -> Decision:
    reason = f"a request to forget, but {why}: nothing was deleted"
    return replace(unstored("rejected", request.source, request.source.quote, reason), deleted=())


def deleted(request: Request) -> Decision:
    count = f"{request.count} {'memory' if request.count == 1 else 'memories'}"
    spared = f"; {request.spared} more kept, since the request does not clearly mean them" if request.spared else ""
    return Decision(
        action="forgotten",
        text=request.source.quote,
        reason=f"the user asked to forget it: {count} deleted{spared}",
        memory_id=next(iter(request.memories), None),
        source=replace(request.source, quote=""),
        deleted=tuple(request.memories),
    )


def stored(candidate: Candidate, key: str, view: View, policy: Policy) -> Decision:
    """What the mention with this key did to its record, as the record now shows."""
    action, reason, text = _outcome(candidate, key, view, policy)
    return Decision(
        action=action,
        text=text or candidate.text,
        reason=reason,
        kind=candidate.kind,
        importance=candidate.importance,
        memory_id=None if action == "rejected" else view.resolve(candidate.memory),
        source=candidate.source,
    )


def _outcome(candidate: Candidate, key: str, view: View, policy: Policy) -> tuple[Action, str, str | None]:
    versions = view.versions(candidate.memory)
    place = next((i for i, version in enumerate(versions) if key in version.mentions), None)
    if place is None:
        return "rejected", "this message was already heard, or what it said has been forgotten", None
    version = versions[place]
    record = version.record
    # A mention that was said earlier but written later is still a repeat.
    nth = sum(view.written_by(other, key) for other in version.mentions) if record.count > 1 else 1
    earlier = [i for i, other in enumerate(versions) if i != place and view.written_by(other.mentions[0], key)]
    if candidate.held and nth < policy.distill_at and (record.status == "held" or record.count >= policy.distill_at):
        return "held", f"{candidate.reason}; held below the threshold, at mention {nth} of {policy.distill_at}", None
    if nth == policy.distill_at and (record.distilled or view.is_preview):
        promoted = "promoted and distilled" if candidate.held else "distilled into one statement"
        return "distilled", f"mention {nth}: {promoted}", record.text
    if nth > 1:
        return "reinforced", f"mention {nth} of “{record.text}”", None
    if earlier and earlier[-1] > place:
        return "superseded", f"kept as history: “{versions[-1].record.text}” was said later", None
    if earlier:
        return "superseded", f"replaces “{versions[place - 1].record.text}”", None
    if candidate.relation.conflict:
        return "created", f"{candidate.reason}; it conflicts with another memory, and both are kept", None
    unsure = "; it may replace another memory, and both are kept" if candidate.relation.may_replace else ""
    return "created", candidate.reason + unsure, None
