"""Puts a conversation to a chat model, and turns its answer into findings that the evidence supports."""

import json
from collections.abc import Sequence
from datetime import date
from typing import Any

import msgspec

from memgraph.errors import ModelError
from memgraph.judges.chat import answers, evidence, prompts
from memgraph.judges.chat.client import ChatModel, Client
from memgraph.judges.protocol import (
    Conversation,
    Finding,
    ForgetRequest,
    Question,
    Quote,
    Rejection,
    Statement,
    Turn,
    Verdict,
    fullest,
)
from memgraph.language.terms import clipped, details, locate, storable
from memgraph.policy import Policy
from memgraph.records import Record
from memgraph.steps import Steps, twins

# The most characters shown of a new reply, of an earlier turn and of a memory.
REPLY_CHARS, CONTEXT_CHARS, MEMORY_CHARS = 900, 400, 300
_MOST_LABELS, _LABEL_CHARS = 8, 60


class ChatJudge:
    def __init__(self, model: ChatModel, policy: Policy) -> None:
        self._client, self._kinds = Client(model), {kind.casefold(): kind for kind in policy.kinds}
        self._prompts = {"extract": prompts.EXTRACT, "relate": prompts.RELATE, "distill": prompts.DISTILL}
        self._prompts.update({str(name): prompt for name, prompt in policy.prompts.items()})
        self._prompts["extract"] += "\n\nKinds:" + "".join(
            f"\n- {kind}: {about if isinstance(about, str) else json.dumps(about.model_json_schema())}"
            for kind, about in policy.kinds.items()
        )

    def _extract(self, conversation: Conversation) -> Steps[list[Finding]]:
        def check(answer: answers.Findings) -> list[Finding]:
            return [_Reading(item, conversation, answer.items, self._kinds).finding() for item in answer.items]

        return self._client.ask(self._prompts["extract"], _shown(conversation), answers.Findings, check)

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


def _shown_text(turn: Turn) -> str:
    if turn.new and turn.role == "user":
        return turn.text
    return clipped(turn.text, REPLY_CHARS if turn.new else CONTEXT_CHARS)


def _shown_memory(record: Record) -> str:
    speaker = record.sources[-1].speaker
    return f"[{record.said_at.date()}] {f'{speaker}: ' if speaker else ''}{clipped(record.text, MEMORY_CHARS)}"


def _shown(conversation: Conversation) -> dict[str, Any]:
    today = next(turn.at for turn in conversation.turns if turn.new)
    data: dict[str, Any] = {
        "date": f"{today:%A %Y-%m-%d}",
        "memories": {number: _shown_memory(record) for number, record in enumerate(conversation.related, 1)},
        "earlier": [],
        "new": [],
    }
    for number, turn in enumerate(conversation.turns, 1):
        message = {"message": number, turn.role: _shown_text(turn)}
        message |= {"name": turn.speaker} if turn.speaker else {}
        message |= {"date": str(turn.at.date())} if turn.new and turn.at.date() != today.date() else {}
        data["new" if turn.new else "earlier"].append(message)
    return data


def _shown_question(number: int, question: Question) -> dict[str, Any]:
    subject = question.subject
    return {
        "candidate": number,
        **({"forget": subject.quote.text} if isinstance(subject, ForgetRequest) else {"text": subject.text}),
        "said": str(question.at.date()),
        "neighbours": {n: _shown_memory(record) for n, record in enumerate(question.neighbours, 1)},
    }


def _verdict(relation: answers.Relation, question: Question) -> Verdict:
    for number in (*relation.same, *relation.corrects):
        if not 1 <= number <= len(question.neighbours):
            raise ModelError(f"the model named neighbour {number} of {len(question.neighbours)}")
    same, corrects = ({number - 1 for number in numbers} for numbers in (relation.same, relation.corrects))
    return Verdict(sorted(same if isinstance(question.subject, ForgetRequest) else same - corrects), sorted(corrects))


class _Reading:
    """One item of an answer, beside the conversation that it is about."""

    def __init__(
        self, item: answers.Item, conversation: Conversation, items: Sequence[answers.Item], kinds: dict[str, str]
    ) -> None:
        self._item, self._turns, self._related, self._kinds = item, conversation.turns, conversation.related, kinds
        self._siblings = [o.text for o in items if o is not item and o.verdict == "keep" and o.message == item.message]
        self._text = storable(item.text or item.quote).strip()

    def finding(self) -> Finding:
        item = self._item
        cited = [self._find(item.message, item.quote), *(self._find(one.message, one.quote) for one in item.context)]
        found = [pair for pair in cited if pair]
        # Models often quote the proposal first, and the user's "yes" as its context.
        new = sorted((pair for pair in found if pair[0].new), key=lambda pair: pair[0].role != "user")
        if item.kind == "agreement" and new and cited[0] in new and not item.replaces:
            new.insert(0, cited[0] or new[0])
        if not new or not cited[0]:
            return self._unsupported()
        turn, quote = new[0]
        context = [other for _, other in found if other != quote]
        if item.verdict == "forget":
            targets = [record.id for record in self._memories([*item.replaces, *item.repeats])]
            return ForgetRequest(quote=quote, topic=storable(item.text), targets=targets, refers_to=context)
        return self._statement(turn, quote, context) if item.verdict == "keep" else Rejection(quote, item.verdict)

    def _statement(self, turn: Turn, quote: Quote, context: list[Quote]) -> Finding:
        item, text = self._item, self._text
        about = _labels(item.about)
        memories = self._memories([*item.uses, *item.repeats, *item.replaces])
        cited = " ".join([quote.text, *(other.text for other in context), *(record.text for record in memories)])
        shown = " ".join([*(f"{t.speaker or ''} {t.at.date()} {t.text}" for t in self._turns), item.holds])
        shown += " ".join(_shown_memory(record) for record in self._related)
        if not evidence.is_supported(text, about, cited, shown):
            return self._unsupported()
        borrowed = details(f"{text} {' '.join(about)}") - details(cited) - details(turn.text)
        value, speaker = storable(item.value).strip(), storable(item.speaker).strip()
        is_keyed = item.key.strip() and value and details(value) <= details(f"{text} {cited}")
        return Statement(
            quote=quote,
            context=[*context, *self._lenders(borrowed, turn)],
            text=text,
            own_words=evidence.own_words(text, quote.text, turn.text, cited=cited, siblings=self._siblings),
            kind=self._kinds.get(item.kind.strip().casefold(), "fact"),
            importance=min(max(item.importance, 1), 10),
            reason=storable(item.reason)[:200] or "the model judged it lasting",
            about=tuple(name for name in about if details(name) & details(f"{shown} {text}")),
            cues=_labels(item.cues),
            lasting=item.holds.strip().lower() == "forever",
            until=_day(item.holds),
            key=storable(item.key).strip().lower()[:80] if is_keyed else None,
            value=value if is_keyed else None,
            speaker=speaker if speaker and turn.text.count(speaker) and not turn.speaker else None,
            pinned=item.pinned,
            standing=item.standing,
            asked=item.asked,
            data=_json_object(item.data),
            uses=[r.id for r in self._related if r in memories or (details(r.text) & borrowed & _named(text, about))],
            repeats=[record.id for record in self._memories(set(item.repeats) - set(item.replaces))],
            replaces=[record.id for record in self._memories(item.replaces)],
        )

    def _lenders(self, borrowed: set[str], own: Turn) -> list[Quote]:
        """Names taken from a message that the model did not cite still need their evidence."""
        quotes = []
        for name in self._item.about:
            for turn in reversed(self._turns) if details(name) & borrowed else ():
                if turn is not own and (found := locate(name, turn.text)):
                    quotes.append(Quote(turn.message_id, found[0]))
                    break
        return quotes

    def _find(self, number: int, words: str) -> tuple[Turn, Quote] | None:
        named = self._turns[number - 1 : number] if number > 0 else []
        for turn in (*named, *reversed(self._turns)):
            if found := locate(words, turn.text):
                return turn, Quote(turn.message_id, found[0])
        return None

    def _memories(self, numbers: Sequence[int] | set[int]) -> list[Record]:
        if any(not 1 <= number <= len(self._related) for number in numbers):
            raise ModelError(f"the model named a memory beyond the {len(self._related)} that it was shown")
        return [self._related[number - 1] for number in sorted(set(numbers))]

    def _unsupported(self) -> Rejection:
        new = [turn for turn in self._turns if turn.new]
        named = [turn for turn in self._turns[self._item.message - 1 : self._item.message] if turn.new]
        return Rejection(Quote((named or new)[0].message_id, self._text), "unsupported")


def _named(text: str, about: Sequence[str]) -> set[str]:
    return details(" ".join(about)) & details(text)


def _labels(given: Sequence[str]) -> tuple[str, ...]:
    cleaned = (storable(label).strip()[:_LABEL_CHARS] for label in given)
    return tuple(dict.fromkeys(filter(None, cleaned)))[:_MOST_LABELS]


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        return None


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(storable(text).replace("\\u0000", " "), type=dict[str, Any])
    except msgspec.DecodeError:
        return None
