"""Puts a conversation to a chat model, and turns its answer into findings that the evidence supports."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memgraph.errors import ModelError
from memgraph.judges.chat import answers, evidence, prompts
from memgraph.judges.chat.client import ChatModel, Client
from memgraph.judges.chat.items import CheckedItem
from memgraph.judges.protocol import Conversation, Finding, ForgetRequest, Question, Turn, Verdict, fullest
from memgraph.language.terms import clipped, storable
from memgraph.policy import Policy
from memgraph.records import Record
from memgraph.steps import Steps, twins

# The most characters shown of a reply or the turn that a new message answers, of an earlier turn and of a memory.
REPLY_CHARS, CONTEXT_CHARS, MEMORY_CHARS = 6_000, 400, 300
_RESENT = {"verdict", "message", "quote", "text", "kind", "data"}


class ChatJudge:
    def __init__(self, model: ChatModel, policy: Policy) -> None:
        self._client, self._policy = Client(model), policy
        self._prompts = {"extract": prompts.EXTRACT, "relate": prompts.RELATE, "distill": prompts.DISTILL}
        self._prompts.update({str(name): prompt for name, prompt in policy.prompts.items()})
        self._prompts["extract"] += "\n\nKinds:" + "".join(
            f"\n- {kind}: {about if isinstance(about, str) else json.dumps(about.model_json_schema())}"
            for kind, about in policy.kinds.items()
        )

    def _extract(self, conversation: Conversation) -> Steps[list[Finding]]:
        def check(answer: answers.Findings) -> list[CheckedItem]:
            return [CheckedItem(item, conversation, answer.items, self._policy) for item in answer.items]

        instructions, data = self._prompts["extract"], _shown(conversation)
        items = yield from self._client.ask(instructions, data, answers.Findings, check)
        if faulty := [item for item in items if item.fault]:
            data["faulty"] = [one.item.model_dump(include=_RESENT) | {"fault": one.fault} for one in faulty]
            with suppress(ModelError):  # the first answer still gives the user's own words
                again = yield from self._client.ask(
                    instructions, data, answers.Findings, check, follow_up=prompts.REPAIR
                )
                items = [_repaired(item, faulty, again) if item.fault else item for item in items]
        return [item.finding() for item in items]

    def _relate(self, questions: Sequence[Question]) -> Steps[list[Verdict]]:
        def check(answer: answers.Relations) -> list[Verdict]:
            given = {relation.candidate: relation for relation in answer.relations}
            if sorted(given) != list(range(1, len(questions) + 1)):
                raise ModelError("the model did not answer for each candidate")
            return [_verdict(given[number], question) for number, question in enumerate(questions, 1)]

        data = [_shown_question(number, question) for number, question in enumerate(questions, 1)]
        return self._client.ask(self._prompts["relate"], data, answers.Relations, check)

    def _distill(self, groups: Sequence[Sequence[str]]) -> Steps[list[str]]:
        def check(answer: answers.Statements) -> list[str]:
            if len(answer.statements) != len(groups):
                raise ModelError("the model did not write one statement for each group")
            written = zip(map(storable, answer.statements), groups, map(fullest, groups), strict=True)
            return [text if evidence.holds_every_detail(text, group, said) else said for text, group, said in written]

        data = [{"group": number, "said": list(group)} for number, group in enumerate(groups, 1)]
        return self._client.ask(self._prompts["distill"], data, answers.Statements, check)

    extract, aextract = twins(_extract)
    relate, arelate = twins(_relate)
    distill, adistill = twins(_distill)


def _repaired(faulty: CheckedItem, asked: Sequence[CheckedItem], answered: Sequence[CheckedItem]) -> CheckedItem:
    """A model may send back the sound items as well, and then only its words tell which is which."""
    if len(answered) == len(asked):
        matches = [answered[asked.index(faulty)]]
    else:
        matches = [one for one in answered if one.item.text == faulty.item.text or one.item.quote == faulty.item.quote]
    return next((one for one in matches if not one.fault and one.item.verdict == faulty.item.verdict), faulty)


def _shown_text(turn: Turn, *, is_answered: bool) -> str:
    if turn.new and turn.role == "user":
        return turn.text
    return clipped(turn.text, REPLY_CHARS if turn.new or is_answered else CONTEXT_CHARS)


def _shown_memory(record: Record) -> str:
    speaker, tag = record.sources[-1].speaker, " rule" if record.standing else ""
    return f"[{record.said_at.date()}{tag}] {f'{speaker}: ' if speaker else ''}{clipped(record.text, MEMORY_CHARS)}"


def _shown(conversation: Conversation) -> dict[str, Any]:
    turns = conversation.turns
    today = next(turn.at for turn in turns if turn.new)
    data: dict[str, Any] = {
        "date": f"{today:%A %Y-%m-%d}",
        "memories": {number: _shown_memory(record) for number, record in enumerate(conversation.related, 1)},
        "earlier": [],
        "new": [],
    }
    for number, turn in enumerate(turns, 1):
        is_answered = number < len(turns) and turns[number].new
        message = {"message": number, turn.role: _shown_text(turn, is_answered=is_answered)}
        message |= {"name": turn.speaker} if turn.speaker else {}
        message |= {"date": str(turn.at.date())} if turn.new and turn.at.date() != today.date() else {}
        data["new" if turn.new else "earlier"].append(message)
    return data


def _shown_question(number: int, question: Question) -> dict[str, Any]:
    subject = question.subject
    if isinstance(subject, ForgetRequest):
        asked: dict[str, Any] = {"private" if subject.covers == "conversation" else "forget": subject.quote.text}
        asked |= {"just before": [quote.text for quote in subject.refers_to]} if subject.refers_to else {}
    else:
        asked = {"text": subject.text, "user's words": subject.quote.text}
    return {
        "candidate": number,
        **asked,
        "said": str(question.at.date()),
        "neighbours": {n: _shown_memory(record) for n, record in enumerate(question.neighbours, 1)},
    }


def _verdict(relation: answers.Relation, question: Question) -> Verdict:
    for number in (*relation.same, *relation.corrects):
        if not 1 <= number <= len(question.neighbours):
            raise ModelError(f"the model named neighbour {number} of {len(question.neighbours)}")
    same, corrects = ({number - 1 for number in numbers} for numbers in (relation.same, relation.corrects))
    if isinstance(question.subject, ForgetRequest):
        return Verdict(sorted(same) if relation.user_is.strip().lower() in ("", "asking") else [])
    return Verdict(sorted(same - corrects), sorted(corrects))
