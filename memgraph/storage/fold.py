"""Derive a record and its history from its mentions. Arrival order makes no difference."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple, TypeVar

import msgspec

from memgraph.policy import Policy
from memgraph.records import GIVEN, Record, Source
from memgraph.storage.format import Adjustment, Distillate, Embedding, Mention, Summary

Keyed = tuple[str, Mention]
End = TypeVar("End", float, datetime, date)


class Version(msgspec.Struct, gc=False):
    """A record with what the index and the writer need to know about it."""

    record: Record
    embedding: Embedding | None
    mentions: tuple[str, ...]
    claim: str
    order: int
    replaced: str = ""  # the words of the versions just before it
    lapses_from: datetime | None = None  # its last use, if a recall that matches it extends its life
    is_slip: bool = False  # never true, so no part of the history. It is kept for an undo.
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
    edits = _Edits.of(adjustments) if adjustments else _NO_EDITS
    doubtful = all(mention.weak for _, mention in mentions) and not edits.pinned
    versions: list[Version] = []
    past: list[Record] = []
    for place, run in enumerate(runs, 1):
        keys, said = zip(*run, strict=True)
        first, last = said[0], said[-1]
        before = versions[-1].record if versions else None
        is_slip = place < len(runs) and runs[place][0][1].corrects_slip and len(run) == 1  # nobody slips twice
        sources = _sources(said)
        held = doubtful and len(sources) < policy.distill_at
        importance = max([mention.importance for mention in said])
        if doubtful and not held:
            importance = max(importance, policy.threshold)
        red_line = any([mention.pinned for mention in said])  # noqa: C419  (faster, and a cold start runs it per memory)
        wording = next((d for d in distillates if d.basis[0] in keys), first) if distillates else first
        keyed = first if first.key else next((mention for mention in said if mention.key), first)
        ttl_days, fixed, until = _ends(said)
        life = _Life(
            kind=edits.kind or first.kind,
            said_at=last.source.at,
            ttl_days=edits.ttl_days or ttl_days,
            fixed=None if edits.ttl_days else fixed,
            until=until,
            pinned=red_line if edits.pinned is None else edits.pinned,
            lasting=first.lasting or any(mention.lasting for mention in said),
            held=held,
        )
        expires_at, lapses_from = _expiry(life, edits, before, policy)
        if len(said) > 1 and not (_is_given(last) or edits.ttl_days):
            expires_at = _longest([expires_at, *(_expiry(own, edits, before, policy)[0] for own in _lives(said, life))])
        record = Record(
            id=memory_id,
            user=user,
            text=wording.text,
            kind=life.kind,
            importance=edits.importance or importance,
            reason=first.reason,
            key=keyed.key or (before.key if before else None),  # "I left" is still about the employer
            value=keyed.value,
            data=last.data,
            pinned=life.pinned,
            red_line=red_line and life.pinned,
            standing=first.standing or last.standing,
            event_date=first.event_date,
            ttl_days=life.ttl_days,
            expires_at=expires_at,
            about=first.about if first is last else tuple(dict.fromkeys(first.about + last.about)),
            cues=first.cues or last.cues,
            lasting=life.lasting,
            until=life.until,
            own_words=first.own_words,
            may_replace=first.may_replace or last.may_replace,
            count=len(sources),
            sources=sources,
            status="superseded" if run is not runs[-1] else "held" if held else "live",
            versions=len(past) + 1,
            distilled=wording is not first,
        )
        replaced = " ".join(old.text for old in past[-2:]) if run is runs[-1] else ""
        embedding = wording.embedding or first.embedding
        versions.append(Version(record, embedding, keys, first.claims[0], last.order, replaced, lapses_from, is_slip))
        past += [] if is_slip else [record]
    return versions


def _ends(said: Sequence[Mention]) -> tuple[float | None, datetime | None, date | None]:
    """Its own days to live, expiry and last day. The application can shorten a life, and a repeat in chat cannot."""
    last = said[-1]
    if len(said) == 1:
        return last.ttl_days, last.expires_at, last.until
    given = list(filter(_is_given, said))
    ttl_days = next((mention.ttl_days for mention in reversed(given) if mention.ttl_days), None)
    if _is_given(last):
        return ttl_days, last.expires_at, last.until
    return (
        ttl_days or _longest([mention.ttl_days for mention in said]),
        _longest([mention.expires_at for mention in said]),
        _longest([mention.until for mention in said]),
    )


def _lives(said: Sequence[Mention], life: "_Life") -> list["_Life"]:
    """What each mention with an end of its own would have had alone."""
    return [
        life._replace(
            said_at=mention.source.at, ttl_days=mention.ttl_days, fixed=mention.expires_at, until=mention.until
        )
        for mention in said
        if mention.ttl_days or mention.expires_at or mention.until
    ]


def _is_given(mention: Mention) -> bool:
    return mention.source.message_id.startswith(GIVEN)


def _longest(ends: Sequence[End | None]) -> End | None:
    known = [end for end in ends if end is not None]
    return max(known) if len(known) == len(ends) else None


class _Edits(NamedTuple):
    """What people and recalls changed about a record. The latest of each counts."""

    pinned: bool | None = None
    importance: int | None = None
    kind: str | None = None
    ttl_days: float | None = None
    recalled: datetime | None = None
    unpinned: datetime | None = None

    @staticmethod
    def of(adjustments: Sequence[Adjustment]) -> "_Edits":
        latest: dict[str, Any] = {}
        for adjustment in adjustments:
            latest |= {name: value for name in _ADJUSTED if (value := getattr(adjustment, name)) is not None}
            if adjustment.pinned is False:
                latest["unpinned"] = datetime.fromtimestamp(adjustment.order / 1e9, UTC)
        return _Edits(**latest)


_ADJUSTED = ("pinned", "importance", "kind", "ttl_days", "recalled")
_NO_EDITS = _Edits()


class _Life(NamedTuple):
    kind: str
    said_at: datetime
    ttl_days: float | None
    fixed: datetime | None
    until: date | None
    pinned: bool
    lasting: bool
    held: bool


def _expiry(
    life: _Life, edits: _Edits, corrected: Record | None, policy: Policy
) -> tuple[datetime | None, datetime | None]:
    """When it expires, and the moment that counts from if a recall can move it."""
    if life.pinned and not life.until:
        return None, None
    start = max(life.said_at, edits.unpinned or life.said_at)
    if life.fixed:
        return life.fixed, None
    if life.held or life.ttl_days:
        return _after(start, policy.held_days if life.held else life.ttl_days), None
    outlives = corrected is not None and corrected.expires_at is None  # as long as what it corrects
    if outlives or (life.lasting and not life.until and not policy.sets_ttl):
        return None, None
    if life.until and (life.pinned or not policy.sets_ttl):  # after its end, it is there for questions about the past
        start = max(start, end_of(life.until))
    if not policy.sets_ttl:
        start = max(start, edits.recalled or start)
    expires_at = _after(start, policy.ttl(life.kind))
    if expires_at and corrected and corrected.expires_at:
        expires_at = max(expires_at, corrected.expires_at)
    return expires_at, None if policy.sets_ttl else start


def end_of(day: date) -> datetime:
    """When the day is over in every time zone, so that nothing ends early."""
    return _after(datetime.combine(day, time(), UTC), 1.5) or datetime.max.replace(tzinfo=UTC)


def _sources(said: Sequence[Mention]) -> tuple[Source, ...]:
    sources = tuple({mention.source.message_id: mention.source for mention in said}.values())
    return sources if len(sources) == len(said) else tuple(sorted(sources, key=lambda source: source.at))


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
        about=tuple(dict.fromkeys(name for record in records for name in record.about)),
        cues=tuple(dict.fromkeys(cue for record in records for cue in record.cues)),
        lasting=all(record.lasting for record in records),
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
