"""Pause for a person to approve, edit or refuse what is about to be written."""

from collections.abc import Mapping

from langgraph.types import interrupt
from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import UsageError
from memgraph.language.dates import anchor_dates
from memgraph.language.secrets import redact
from memgraph.language.terms import storable
from memgraph.session import Session
from memgraph.write import decisions
from memgraph.write.work import Relation, Work

_HOW = 'Resume with "approve", "refuse", or a list with "approve", "refuse" or {"text": ...} for each candidate.'


def review(session: Session, work: Work) -> None:
    entries = list(work.candidates)
    if not entries or session.dry_run:
        return
    if not session.in_graph:
        raise UsageError(
            "Policy(review=True) pauses a graph, and a direct write cannot pause: run write_graph with a "
            "checkpointer, or use a policy without review."
        )
    shown = [{"text": c.text, "kind": c.kind, "importance": c.importance, "reason": c.reason} for c in entries]
    answers = _answers(interrupt({"candidates": shown, "how": _HOW}), len(entries))
    while answers is None:  # asked again: a raised error would leave the bad answer in the checkpoint
        again = {"candidates": shown, "how": _HOW, "error": "That answer was not understood."}
        answers = _answers(interrupt(again), len(entries))
    for candidate, answer in zip(entries, answers, strict=True):
        if answer == "refuse":
            work.settle(
                candidate, decisions.unstored("rejected", candidate.source, candidate.text, "refused in review")
            )
        elif isinstance(answer, Mapping):
            text, day = anchor_dates(redact(storable(answer["text"].strip())), candidate.source.at)
            edits: dict[str, object] = {
                "text": text,
                "event_date": day,
                "key": None,
                "reason": "edited in review",
                "relation": Relation(),
            }
            edits["source"] = replace(candidate.source, quote="", context=())
            work.revise(candidate, **candidate.without_context() | edits, held=False, asked=True)
        else:
            work.revise(candidate, held=False, asked=True)


def _answers(given: object, count: int) -> list[object] | None:
    answers = given if isinstance(given, list) else [given] * count
    answers = ["approve" if answer is True else "refuse" if answer is False else answer for answer in answers]
    return answers if len(answers) == count and all(map(_is_answer, answers)) else None


def _is_answer(answer: object) -> bool:
    if isinstance(answer, Mapping):
        text = answer.get("text")
        return isinstance(text, str) and 0 < len(text.strip()) <= limits.MEMORY_CHARS
    return answer in ("approve", "refuse")
