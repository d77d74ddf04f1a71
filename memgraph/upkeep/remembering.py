"""`remember` and `update`: what an application or a person gives is stored with no judge."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from memgraph.errors import UsageError
from memgraph.language.known import LANGUAGES
from memgraph.language.terms import details, numbers
from memgraph.records import Decision, Note, Record, note_fields
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage import aging, giving, vectors
from memgraph.upkeep.parsing import Days, Given, Importance, clean, parse_items


class _Changes(msgspec.Struct):
    pinned: bool | None
    importance: Importance | None
    kind: str | None
    ttl_days: Days | None


def remember(session: Session, items: Iterable[Given], now: datetime) -> Steps[list[Decision]]:
    gifts = parse_items(items, session.policy, now)
    view = yield from session.repository.view()
    embeddings = yield from session.embed([vectors.embedded_text(gift.note) for gift in gifts])
    calibration = (yield from vectors.calibration_items(view, session.setup.embedder)) if embeddings else {}
    decisions = yield from giving.give(session.repository, gifts, embeddings, calibration)
    yield from aging.trim_history(session.repository, filter(None, (decision.memory_id for decision in decisions)))
    removals = yield from aging.evict(session.repository, now, exactly=True)
    return decisions + [removal.as_decision() for removal in removals]


def update(session: Session, memory_id: str, text: str | None, changes: Mapping[str, Any]) -> Steps[Record]:
    record = giving.require((yield from session.repository.view()), memory_id)
    if record.parts:
        raise UsageError(f"A consolidated memory is derived: update one of its parts ({', '.join(record.parts)}).")
    try:
        checked = msgspec.convert(changes, _Changes)
    except msgspec.ValidationError as error:
        raise UsageError(f"Cannot update: {error}.") from None
    if checked.kind is not None:
        session.policy.shape(checked.kind, record.data)
    if text is None or (text := clean(text)) == record.text:
        return (yield from giving.edit(session.repository, record, changes, None, None))
    if record.data is not None:
        raise UsageError("New text would contradict this memory's data: remember new data under the same key.")
    note = _reworded(record, text)
    embedding = (yield from session.embed([vectors.embedded_text(note)])).get(vectors.embedded_text(note))
    return (yield from giving.edit(session.repository, record, changes, note, embedding))


def _reworded(record: Record, text: str) -> Note:
    """What was known of the old text stays only where the new one still bears it out."""
    heads = [f"{record.key}{language.wording.colon.strip()}" for language in LANGUAGES] if record.key else []
    value = next((text[len(head) :].strip() for head in heads if text.casefold().startswith(head.casefold())), None)
    return replace(
        Note(**note_fields(record)),
        text=text,
        reason="corrected by a person",
        value=value or (record.value if record.value and record.value in text else None),
        pinned=record.red_line,
        event_date=record.event_date if numbers(text) == numbers(record.text) else None,
        about=tuple(name for name in record.about if details(name) & details(text)),
        cues=(),
        own_words="",
    )
