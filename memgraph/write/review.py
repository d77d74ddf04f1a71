"""Pause for a person to approve, edit or refuse what is about to be written."""

from collections.abc import Mapping

from langgraph.types import interrupt
from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import UsageError
from memgraph.session import Session
from memgraph.text.dates import anchor_dates
from memgraph.text.secrets import redact
from memgraph.text.terms import storable
from memgraph.write.work import Work

_HOW = 'Resume with "approve", "refuse", or a list with "approve", "refuse" or {"text": ...} for each candidate.'


def review(session: Session, work: Work) -> None:
    entries = [entry for entry in work.open() if not entry.candidate.forget]
    if not (session.policy.review and entries) or work.dry_run:
        return
    if not session.in_graph:
        raise UsageError(
            "Policy(review=True) pauses a graph, and a direct write cannot pause: run write_graph with a "
            "checkpointer, or use a policy without review."
        )
    shown = [
        {"text": c.text, "kind": c.kind, "importance": c.importance, "reason": c.reason}
        for c in (entry.candidate for entry in entries)
    ]
    answers = _answers(interrupt({"candidates": shown, "how": _HOW}), len(entries))
    while answers is None:  # asked again: a raised error would leave the bad answer in the checkpoint
        again = {"candidates": shown, "how": _HOW, "error": "That answer was not understood."}
        answers = _answers(interrupt(again), len(entries))
    for entry, answer in zip(entries, answers, strict=True):
        if answer == "refuse":
            entry.decide("rejected", "refused in review")
        elif isinstance(answer, Mapping):
            text, day = anchor_dates(redact(storable(answer["text"].strip())), entry.candidate.source.at)
            source = replace(entry.candidate.source, quote="")
            entry.candidate = replace(
                entry.candidate,
                text=text,
                event_date=day,
                key=None,
                value=None,
                reason="edited in review",
                source=source,
            )
        entry.weak, entry.insisted = False, True


def _answers(given: object, count: int) -> list[object] | None:
    answers = given if isinstance(given, list) else [given] * count
    answers = ["approve" if answer is True else "refuse" if answer is False else answer for answer in answers]
    return answers if len(answers) == count and all(map(_is_answer, answers)) else None


def _is_answer(answer: object) -> bool:
    if isinstance(answer, Mapping):
        text = answer.get("text")
        return isinstance(text, str) and 0 < len(text.strip()) <= limits.MEMORY_CHARS
    return answer in ("approve", "refuse")
