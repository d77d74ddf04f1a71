"""Calls any judge: sync or async, within a deadline, with its answers checked and its cost counted."""

import asyncio
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from memgraph.errors import ModelError, UsageError, describe
from memgraph.judges.protocol import Conversation, Finding, Judge, Question, Verdict
from memgraph.steps import Steps, within

_ITEMS_PER_TIMEOUT = 8


@dataclass
class Usage:
    calls: int = 0
    tokens: int = 0


_usage: ContextVar[Usage | None] = ContextVar("memgraph_usage", default=None)


def current_usage() -> Usage:
    """Where a judge that is being called counts what it spends."""
    return _usage.get() or Usage()


class Consultation:
    """`timeout` is None for a judge that cannot hang."""

    def __init__(self, judge: Judge, timeout: float | None) -> None:
        if not callable(getattr(judge, "extract", None)):
            raise UsageError("judge needs an extract(conversation) method: subclass memgraph.Judge.")
        self.judge, self._timeout = judge, timeout

    @property
    def can_relate(self) -> bool:
        """Whether it has a `relate` of its own, and so can be asked about one memory."""
        relate = getattr(self.judge, "relate", None)
        own = getattr(relate, "__func__", relate)
        return own not in (None, Judge.relate) or hasattr(self.judge, "arelate")

    def extract(self, conversation: Conversation, usage: Usage) -> Steps[list[Finding]]:
        found = yield from self._ask("extract", conversation, sum(turn.new for turn in conversation.turns), usage)
        if not all(isinstance(finding, Finding) for finding in found):
            raise UsageError("A judge's extract() returns a list of Statement, ForgetRequest and Rejection values.")
        return found

    def relate(self, questions: Sequence[Question], usage: Usage) -> Steps[list[Verdict]]:
        verdicts = (yield from self._ask("relate", questions, len(questions), usage)) if questions else []
        if len(verdicts) != len(questions) or not all(isinstance(verdict, Verdict) for verdict in verdicts):
            raise UsageError("A judge's relate() returns one Verdict for each question.")
        for question, verdict in zip(questions, verdicts, strict=True):
            if not {*verdict.same, *verdict.corrects, *verdict.may_correct} <= set(range(len(question.neighbours))):
                raise ModelError("the judge named a neighbour that it was not shown")
        return verdicts

    def distill(self, groups: Sequence[Sequence[str]], usage: Usage) -> Steps[list[str]]:
        texts = (yield from self._ask("distill", groups, len(groups), usage)) if groups else []
        if len(texts) != len(groups) or not all(isinstance(text, str) and text.strip() for text in texts):
            raise UsageError("A judge's distill() returns one text for each group.")
        return texts

    def _ask(self, name: str, given: object, size: int, usage: Usage) -> Steps[list[Any]]:
        method = getattr(self.judge, name, None) or getattr(Judge, name).__get__(self.judge)
        twin = getattr(self.judge, f"a{name}", None) or (lambda given: asyncio.to_thread(method, given))

        def blocking() -> Any:
            token = _usage.set(usage)
            try:
                return method(given)
            finally:
                _usage.reset(token)

        async def awaitable() -> Any:
            token = _usage.set(usage)
            try:
                return await twin(given)
            finally:
                _usage.reset(token)

        seconds = self._timeout and self._timeout * (1 + size // _ITEMS_PER_TIMEOUT)
        try:
            answer = yield from within(seconds, blocking, awaitable)
        except (ModelError, UsageError):
            raise
        except TimeoutError:
            raise ModelError(f"the judge gave no answer within {seconds:g} seconds (judge_timeout)") from None
        except Exception as error:
            raise ModelError(f"the judge failed with {describe(error)}") from error
        return list(answer) if isinstance(answer, Sequence) else [answer]
