"""Work out what a request to forget means. When that is unclear, it means nothing."""

from itertools import takewhile

from memgraph.judges.signals import EVERYTHING
from memgraph.records import EPISODE
from memgraph.storage.view import View
from memgraph.write.work import Entry, Work

_MOST_TO_FORGET = 12


def settle_request(request: Entry, work: Work, view: View) -> None:
    """Name the stored records that the request deletes, and withdraw what this write would have added to them."""
    topic, source = request.candidate.text, request.candidate.source
    before = takewhile(lambda entry: entry is not request, work.entries)
    earlier = [entry for entry in before if entry.decision is None and not entry.candidate.forget]
    names = set(request.forgets)
    if request.points_at:
        names = {r.id for r in view.records() if r.sources[-1].message_id == request.points_at and not r.parts}
        names |= {entry.memory for entry in earlier if entry.candidate.source.message_id == request.points_at}
    # An old request that is imported or retried does not reach what was said after it.
    stored = [v.record for name in sorted(names) if (v := view.current(name)) and v.record.sources[0].at <= source.at]
    unstored = [entry for entry in earlier if entry.memory in names]
    meant = {r.id for r in stored if r.kind != EPISODE} | {e.memory for e in unstored if e.candidate.kind != EPISODE}

    if topic == EVERYTHING:
        why = "it names no memory (Memory.erase deletes them all)"
    elif not (stored or unstored):
        why = "no memory clearly matches it" if topic else "it is unclear what it refers to"
    elif len(meant) > _MOST_TO_FORGET:
        why = f"it is unclear which of {len(meant)} memories it means"
    else:
        request.forgets = [record.id for record in stored]
        request.forgotten = len(meant) or len(stored) + len(unstored)
        messages = {entry.candidate.source.message_id for entry in unstored}
        for entry in earlier:  # an episode holds the same words
            if entry.memory in names or (
                entry.candidate.kind == EPISODE and entry.candidate.source.message_id in messages
            ):
                entry.decide("rejected", "the user went on to ask to have it forgotten")
        return
    request.decide("rejected", f"a request to forget, but {why}: nothing was deleted", text=source.quote)
