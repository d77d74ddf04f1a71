"""Work out what a request to forget means. When that is unclear, it means nothing."""

from itertools import takewhile

from memgraph.judges.signals import EVERYTHING
from memgraph.records import EPISODE
from memgraph.storage.fold import Version
from memgraph.storage.format import Mention
from memgraph.storage.view import View
from memgraph.write.work import Entry, Work

_MOST_TO_FORGET = 12


def settle_request(request: Entry, work: Work, view: View) -> None:
    """Name the stored records that the request deletes, and withdraw what this write would have added to them."""
    topic, source = request.candidate.text, request.candidate.source
    before = takewhile(lambda entry: entry is not request, work.entries)
    earlier = [entry for entry in before if entry.decision is None and not entry.candidate.forget]
    if request.points_at:
        names = {r.id for r in view.records() if r.sources[-1].message_id == request.points_at and not r.parts}
        names |= {entry.memory for entry in earlier if entry.candidate.source.message_id == request.points_at}
        outdated: list[Version] = []
        unstored = [entry for entry in earlier if entry.memory in names]
    else:
        names, outdated, unstored = _matched(request, earlier, view)
    # An old request that is imported or retried does not reach what was said after it.
    whole = [v for name in sorted(names) if (v := view.current(name)) and v.record.sources[0].at <= source.at]
    outdated = [version for version in outdated if version.record.sources[0].at <= source.at]
    stored = [version.record for version in (*whole, *outdated)]
    meant = {r.id for r in stored if r.kind != EPISODE} | {e.memory for e in unstored if e.candidate.kind != EPISODE}

    if topic == EVERYTHING:
        why = "it names no memory (Memory.erase deletes them all)"
    elif not (stored or unstored):
        why = "no memory clearly matches it" if topic else "it is unclear what it refers to"
    elif len(meant) > _MOST_TO_FORGET:
        why = f"it is unclear which of {len(meant)} memories it means"
    else:
        request.forgets = [version.record.id for version in whole]
        request.forgets_mentions = [key for version in outdated for key in version.mentions]
        request.forgotten = len(meant) or len(stored) + len(unstored)
        messages = {entry.candidate.source.message_id for entry in unstored}
        for entry in earlier:  # an episode holds the same words
            if entry in unstored or (entry.candidate.kind == EPISODE and entry.candidate.source.message_id in messages):
                entry.decide("rejected", "the user went on to ask to have it forgotten")
        return
    request.decide("rejected", f"a request to forget, but {why}: nothing was deleted", text=source.quote)


def _matched(request: Entry, earlier: list[Entry], view: View) -> tuple[set[str], list[Version], list[Entry]]:
    """The records whose latest value is meant, the replaced versions that are meant alone, and this write's share."""
    names: set[str] = set()
    outdated: list[Version] = []
    unstored: list[Entry] = []
    for name in dict.fromkeys(name for name, _ in request.matches):
        claims = {claim for other, claim in request.matches if other == name}
        with view.lock:
            history = view.versions(name)
            versions = [version for version in history if version.claim in claims]
            mentions = [view.items[key] for version in versions for key in version.mentions]
        claims.update(claim for mention in mentions if isinstance(mention, Mention) for claim in mention.claims)
        added = [entry for entry in earlier if name in (entry.memory, *entry.joins)]
        entries = [entry for entry in added if claims.intersection((entry.claim, *entry.repeats))]
        if added[-1] in entries if added else history and history[-1].claim in claims:
            names.add(name)
            unstored += added
        else:
            outdated += versions
            unstored += entries
    return names, outdated, unstored
