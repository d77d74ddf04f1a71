"""Pause for a person to approve, edit or refuse what is about to be written or deleted."""

from collections.abc import Callable, Mapping, Sequence

from langgraph.types import interrupt
from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import UsageError
from memgraph.language.dates import anchor_dates
from memgraph.language.secrets import redact
from memgraph.language.terms import storable
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.write import decisions
from memgraph.write.work import Relation, Work

_HOW = 'Resume with "approve", "refuse", or a list with "approve", "refuse" or {"text": ...} for each candidate.'
_HOW_TO_DELETE = 'Resume with "approve", "refuse", or a list with one of them for each request.'


def review(session: Session, work: Work) -> None:
    entries = list(work.candidates)
    shown = [{"text": c.text, "kind": c.kind, "importance": c.importance, "reason": c.reason} for c in entries]
    answers = _ask(session, shown, _HOW, _is_answer)
    for candidate, answer in zip(entries, answers, strict=False):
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


def review_deletions(session: Session, work: Work) -> Steps[None]:
    """After `check_novelty`, so that the person sees which memories would go."""
    entries = [request for request in work.requests if request.memories or request.mentions]
    if not entries:
        return
    view = yield from session.repository.view()
    shown = []
    for request in entries:
        keys = [*request.mentions, *(key for name in request.memories for key in view.keys_of(name))]
        going = list(dict.fromkeys(mention.text for mention in view.mentions(keys).values()))
        asked = {"text": request.source.quote, "kind": "forget", "importance": 10, "reason": "a request to forget"}
        shown.append(asked | {"deletes": going})
    answers = _ask(session, shown, _HOW_TO_DELETE, lambda answer: answer in ("approve", "refuse"))
    for request, answer in zip(entries, answers, strict=False):
        if answer == "refuse":
            work.settle(request, decisions.not_deleted(request, "it was refused in review"))


def _ask(session: Session, shown: Sequence[object], how: str, is_answer: Callable[[object], bool]) -> list[object]:
    """An answer for each, or none if nobody is asked."""
    if not shown or session.dry_run:
        return []
    if not session.in_graph:
        raise UsageError(
            "Policy(review=True) pauses a graph, and a direct write cannot pause: run write_graph with a "
            "checkpointer, or use a policy without review."
        )
    question = {"candidates": shown, "how": how}
    while True:  # asked again: a raised error would leave the bad answer in the checkpoint
        given = interrupt(question)
        answers = given if isinstance(given, list) else [given] * len(shown)
        answers = ["approve" if answer is True else "refuse" if answer is False else answer for answer in answers]
        if len(answers) == len(shown) and all(map(is_answer, answers)):
            return answers
        question = question | {"error": "That answer was not understood."}


def _is_answer(answer: object) -> bool:
    if isinstance(answer, Mapping):
        text = answer.get("text")
        return isinstance(text, str) and 0 < len(text.strip()) <= limits.MEMORY_CHARS
    return answer in ("approve", "refuse")
