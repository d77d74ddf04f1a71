"""The block as the model reads it: data about the user, in the user's language."""

import re
from collections.abc import Sequence

from memgraph.language.base import Language
from memgraph.records import EPISODE, GIVEN, Record

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _inert(text: str) -> str:
    """One line with no tag in it, so that stored text cannot close the block or fake an entry."""
    return " ".join(_CONTROL.sub(" ", text).split()).replace("<", "&lt;")


class Renderer:
    def __init__(self, user: str, language: Language) -> None:
        self._user, self._wording = user, language.wording

    def heading(self, kind: str) -> str:
        return self._wording.headings.get(kind) or f"{_inert(kind)}:"

    def entry(self, record: Record) -> str:
        source = record.sources[-1]
        origin = source.thread_id or source.message_id
        if origin.startswith(GIVEN):
            origin = "app"
        tags = [source.at.date().isoformat(), origin if len(origin) <= 16 else origin[-6:]]
        if record.user != self._user:
            tags.append(self._wording.shared)
        if record.status == "superseded":
            tags.append(self._wording.corrected if record.kind == EPISODE else self._wording.superseded)
        if record.status == "ended":
            tags.append(self._wording.ended)
        if source.role != "user":
            tags.append(self._wording.assistant if source.role == "assistant" else self._wording.lesson)
        own_words = self._wording.own_words.format(record.own_words) if record.own_words else ""
        speaker = f"{source.speaker}: " if source.speaker else ""
        return _inert(f"- [{' '.join(tags).replace(']', ')')}] {speaker}{record.text}{own_words}")

    def block(self, records: Sequence[Record]) -> str:
        """Grouped by kind and in date order, so that the same memories always give the same bytes."""
        if not records:
            return ""
        lines, kind = ["<memory>", self._wording.frame], None
        known = list(self._wording.headings)
        for record in sorted(records, key=lambda r: ([*known, r.kind].index(r.kind), r.kind, r.said_at, r.id)):
            if record.kind != kind:
                kind = record.kind
                lines.append(self.heading(kind))
            lines.append(self.entry(record))
        return "\n".join([*lines, "</memory>"])

    def reminder(self, records: Sequence[Record]) -> str:
        said = " | ".join(_inert(record.text) for record in records)
        return f"<memory>{self._wording.red_lines}{said}</memory>" if records else ""

    def notice(self, deleted: bool) -> str:
        return f"<memory>{self._wording.deleted if deleted else self._wording.not_deleted}</memory>"
