"""Derive a record and its history from its mentions. Arrival order makes no difference."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import msgspec

from memgraph.policy import Policy
from memgraph.records import Record
from memgraph.storage.format import Adjustment, Distillate, Embedding, Mention, Summary

Keyed = tuple[str, Mention]


class Version(msgspec.Struct, gc=False):
    """A record with what the index and the writer need to know about it."""

    record: Record
    embedding: Embedding | None
    mentions: tuple[str, ...]
    claim: str
    order: int
    slot: int = -1
    words: tuple[str, ...] | None = None  # its content words, once a recall has needed them


def fold(
    user: str,
    memory_id: str,
    mentions: Sequence[Keyed],
    distillates: Sequence[Distillate],
    adjustments: Sequence[Adjustment],
    policy: Policy,
) -> list[Version]:
    """The versions, oldest first. The later-said claim is the current one."""
    runs = _runs(mentions)
    doubtful = all(mention.weak for _, mention in mentions) and not any(a.pinned for a in adjustments)
    versions: list[Version] = []
    for run in runs:
        keys, said = zip(*run, strict=True)
        first, last = said[0], said[-1]
        sources = tuple({mention.source.message_id: mention.source for mention in said}.values())
        if len(sources) < len(said):
            sources = tuple(sorted(sources, key=lambda source: source.at))
        held = doubtful and len(sources) < policy.distill_at
        importance = max([mention.importance for mention in said])
        if doubtful and not held:
            importance = max(importance, policy.threshold)
        kind, ttl = first.kind, next((m.ttl_days for m in reversed(said) if m.ttl_days), None)
        pinned = any([mention.pinned for mention in said])  # noqa: C419  (faster, and a cold start runs it per memory)
        fixed = last.expires_at
        for adjustment in adjustments:
            pinned = pinned if adjustment.pinned is None else adjustment.pinned
            importance, kind = adjustment.importance or importance, adjustment.kind or kind
            if adjustment.ttl_days:
                ttl, fixed = adjustment.ttl_days, None
        expires_at = None
        if not pinned:
            expires_at = fixed or _after(last.source.at, policy.held_days if held else ttl or policy.ttl(kind))
        wording = next((d for d in distillates if d.basis[0] in keys), first) if distillates else first
        keyed = first if first.key else next((mention for mention in said if mention.key), first)
        record = Record(
            id=memory_id,
            user=user,
            text=wording.text,
            kind=kind,
            importance=importance,
            reason=first.reason,
            key=keyed.key or (versions[-1].record.key if versions else None),  # "I left" is still about the employer
            value=keyed.value,
            data=last.data,
            pinned=pinned,
            standing=first.standing or last.standing,
            event_date=first.event_date,
            ttl_days=ttl,
            expires_at=expires_at,
            count=len(sources),
            sources=sources,
            status="superseded" if run is not runs[-1] else "held" if held else "live",
            distilled=wording is not first,
        )
        versions.append(Version(record, wording.embedding or first.embedding, keys, first.claims[0], last.order))
    return versions


def summarise(summary_id: str, summary: Summary, parts: Sequence[Version]) -> Version:
    """The record that stands for consolidated parts. It lasts until the first of them expires."""
    records = [part.record for part in parts]
    sources = sorted((source for record in records for source in record.sources), key=lambda s: s.at)
    record = Record(
        id=summary_id,
        user=records[0].user,
        text=summary.text,
        kind=records[0].kind,
        importance=max(record.importance for record in records),
        reason=f"consolidated from {len(records)} related memories",
        standing=any(record.standing for record in records),
        expires_at=min((record.expires_at for record in records if record.expires_at), default=None),
        count=len({source.message_id for source in sources}),
        sources=tuple(sources),
        distilled=True,
        parts=tuple(record.id for record in records),
    )
    return Version(record, summary.embedding, (), summary_id, max(part.order for part in parts))


def _after(start: datetime, days: float | None) -> datetime | None:
    try:
        return None if days is None else start + timedelta(days)
    except OverflowError:
        return datetime.max.replace(tzinfo=UTC)


def _runs(mentions: Sequence[Keyed]) -> list[Sequence[Keyed]]:
    """Mentions in the order said, cut wherever the claim changes."""
    if len(mentions) == 1:
        return [mentions]
    same_as: dict[str, str] = {}
    for _, mention in mentions:
        unite(same_as, mention.claims)
    runs: list[list[Keyed]] = []
    previous = None
    for key, mention in sorted(mentions, key=lambda pair: (pair[1].source.at, pair[1].order, pair[0])):
        claim = root(same_as, mention.claims[0])
        if claim != previous:
            runs.append([])
        runs[-1].append((key, mention))
        previous = claim
    return list(runs)


def root(aliases: dict[str, str], name: str) -> str:
    while name in aliases:
        name = aliases[name]
    return name


def unite(aliases: dict[str, str], names: Sequence[str]) -> tuple[str, list[str]]:
    """Make the names one. The smallest survives, so every process picks the same."""
    survivor, *merged = sorted({root(aliases, name) for name in names})
    aliases.update(dict.fromkeys(merged, survivor))
    return survivor, merged
