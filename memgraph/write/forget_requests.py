"""Work out what a request to forget deletes. When that is unclear, it deletes nothing."""

from memgraph import limits
from memgraph.judges.local import witness
from memgraph.language.terms import content_words
from memgraph.records import EPISODE, Record
from memgraph.storage import deletion
from memgraph.storage.fold import Version
from memgraph.write import decisions
from memgraph.write.comparing import Comparison
from memgraph.write.work import Candidate, Request, Work

_SAME_REQUEST, _CLEARLY_NEARER = 0.58, 0.05  # cosines


def resolve_request(request: Request, work: Work, comparison: Comparison) -> None:
    """Name the stored records that the request deletes, and withdraw what this write would have added to them."""
    earlier = [candidate for candidate in work.candidates if candidate.place < request.place]
    names, outdated, unstored = _matched(comparison.targets[request.place].meant, earlier, comparison)
    # An old request that is imported or retried does not reach what was said after it.
    current = (comparison.view.current(name) for name in sorted(names))
    whole = [version for version in current if version and version.record.sources[0].at <= request.source.at]
    outdated = [version for version in outdated if version.record.sources[0].at <= request.source.at]
    stored = [version.record for version in (*whole, *outdated)]
    meant = {r.id for r in stored if r.kind != EPISODE} | {c.memory for c in unstored if c.kind != EPISODE}

    if not (stored or unstored):
        return work.settle(request, decisions.not_deleted(request, _why_nothing_matches(request)))
    if len(meant) > limits.FORGOTTEN_AT_ONCE:
        why = f"it is unclear which of {len(meant)} memories it means"
        return work.settle(request, decisions.not_deleted(request, why))
    request.memories = [version.record.id for version in whole]
    request.mentions = [key for version in outdated for key in version.mentions]
    request.count = len(meant) or len(stored) + len(unstored)
    request.spared = len({comparison.view.resolve(name) for name in request.targets} - meant - names)
    _withdraw_echoes(work, request, stored)
    return withdraw(work, earlier, unstored)


def _why_nothing_matches(request: Request) -> str:
    likeness = witness.closeness_to_opt_outs(request.source.quote)
    names_nothing = max(likeness["pointing"], likeness["everything"]) >= _SAME_REQUEST
    if names_nothing and likeness["everything"] >= likeness["pointing"] + _CLEARLY_NEARER:
        return "it seems to mean everything, which only erase deletes"
    return "no memory clearly matches it" if request.topic and not names_nothing else "it is unclear what it refers to"


def resolve_privacy(request: Request, work: Work, comparison: Comparison) -> None:
    """What the conversation left before the request goes. What was also said elsewhere stays."""
    view, meant = comparison.view, comparison.targets[request.place].meant
    if not work.progress.private:
        return work.settle(request, decisions.not_deleted(request, "the judge did not confirm it"))
    if request.spared:
        why = "it is unclear whether it covers what came before, so only what follows is kept out"
        return work.settle(request, decisions.not_deleted(request, why))
    if not meant:
        reason = "the user asked that this conversation not be remembered"
        return work.settle(request, decisions.unstored("rejected", request.source, "", reason))
    request.mentions = deletion.said_in(view, request.source.thread_id, request.conversation)
    names = sorted({version.record.id for version in meant})
    request.memories = [name for name in names if view.mentions(view.keys_of(name)).keys() <= set(request.mentions)]
    request.count = len(names)
    return None


def _withdraw_echoes(work: Work, request: Request, deleted: list[Record]) -> None:
    """The reply to a request may spell out what it deletes."""
    words = content_words(" ".join(record.text for record in deleted)) - content_words(request.said)
    for candidate in list(work.candidates):
        is_reply = candidate.source.role == "assistant" and candidate.heard_with == request.source.message_id
        if is_reply and words & content_words(f"{candidate.text} {candidate.source.quote}"):
            work.settle(
                candidate, decisions.unstored("rejected", candidate.source, "", "it repeats what was forgotten")
            )


def withdraw(work: Work, earlier: list[Candidate], unstored: list[Candidate]) -> None:
    messages = {candidate.source.message_id for candidate in unstored}
    work.progress.withheld += sorted(messages)
    for candidate in earlier:
        is_meant = any(candidate is other for other in unstored)
        if is_meant or (candidate.kind == EPISODE and candidate.source.message_id in messages):
            reason = "the user went on to ask to have it forgotten"
            work.settle(candidate, decisions.unstored("rejected", candidate.source, "", reason))
        elif candidate.source.quote and any(other.message_id in messages for other in candidate.source.context):
            work.revise(candidate, **candidate.without_context())


def _matched(
    meant: list[Version], earlier: list[Candidate], comparison: Comparison
) -> tuple[set[str], list[Version], list[Candidate]]:
    """The records whose latest value is meant, the replaced versions that are meant alone, and this write's share."""
    view, by_record = comparison.view, dict[str, set[str]]()
    for version in meant:
        by_record.setdefault(comparison.home_of(version.record.id), set()).add(version.claim)
    names: set[str] = set()
    outdated: list[Version] = []
    unstored: list[Candidate] = []
    for name, claims in by_record.items():
        history = view.versions(name)
        versions = [version for version in history if version.claim in claims]
        for mention in view.mentions(key for version in versions for key in version.mentions).values():
            claims.update(mention.claims)
        added = [c for c in earlier if name in (c.memory, *c.relation.repeats, *c.relation.replaces)]
        candidates = [c for c in added if claims.intersection((c.claim, *c.relation.claims))]
        if added[-1] in candidates if added else history and history[-1].claim in claims:
            names.add(name)
            unstored += added
        else:
            outdated += versions
            unstored += candidates
    return names, outdated, unstored
