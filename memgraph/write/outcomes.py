"""Say what a mention did to its record, by reading the record."""

from memgraph.policy import Policy
from memgraph.records import Decision, Removal
from memgraph.storage.view import View
from memgraph.write.work import Entry


def decide(entry: Entry, view: View, policy: Policy, key: str | None = None) -> None:
    key, candidate = key or entry.key, entry.candidate
    versions = view.versions(entry.memory)
    place = next((i for i, version in enumerate(versions) if key in version.mentions), None)
    if place is None:
        return entry.decide("rejected", "this message was already heard, or what it said has been forgotten")
    version = versions[place]
    record = version.record
    # A mention that was said earlier but written later is still a repeat.
    nth = sum(view.written_by(other, key) for other in version.mentions) if record.count > 1 else 1
    earlier = [other for other in versions if view.written_by(other.mentions[0], key) and other is not version]
    if entry.weak and nth < policy.distill_at and (record.status == "held" or record.count >= policy.distill_at):
        reason = f"{candidate.reason}; held below the threshold, at mention {nth} of {policy.distill_at}"
        entry.decide("held", reason, record.id)
    elif nth == policy.distill_at and (record.distilled or view.is_preview):
        promoted = "promoted and distilled" if entry.weak else "distilled into one statement"
        entry.decide("distilled", f"mention {nth}: {promoted}", record.id, record.text)
    elif nth > 1:
        entry.decide("reinforced", f"mention {nth} of “{record.text}”", record.id)
    elif earlier and versions.index(earlier[-1]) > place:
        entry.decide("superseded", f"kept as history: “{versions[-1].record.text}” was said later", record.id)
    elif earlier:
        entry.decide("superseded", f"replaces “{versions[place - 1].record.text}”", record.id)
    else:
        conflict = "; it conflicts with another memory, and both are kept" if entry.conflict else ""
        entry.decide("created", candidate.reason + conflict, record.id)
    return None


def decide_request(entry: Entry) -> None:
    reason = (
        f"the user asked to forget it: {entry.forgotten} {'memory' if entry.forgotten == 1 else 'memories'} deleted"
    )
    entry.decide("forgotten", reason, next(iter(entry.forgets), None), entry.candidate.source.quote)


def evicted(removal: Removal) -> Decision:
    record = removal.memory
    return Decision(
        action="forgotten",
        text=record.text,
        reason=removal.reason,
        kind=record.kind,
        importance=record.importance,
        memory_id=record.id,
    )
