"""The chat-model judge. Its answers are untrusted: each is checked against what the user really said."""

import json
import re
from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from msgspec.structs import replace

from memgraph.errors import ModelError
from memgraph.judges import prompts, signals
from memgraph.judges.asking import Asker
from memgraph.judges.grounding import find_quote, is_faithful, shares_content
from memgraph.judges.local import gate
from memgraph.judges.local.attributes import attribute
from memgraph.judges.local.merging import merge
from memgraph.judges.local.statement import details, names, numbers
from memgraph.judges.protocol import Candidate, Question, Utterance, Verdict, source_of
from memgraph.policy import Policy
from memgraph.steps import Steps
from memgraph.text.sentences import sentences
from memgraph.text.terms import is_chinese, storable

_MESSAGE_CHARS, _CONTEXT_CHARS = 16_000, 600
_PLEASANTRY = re.compile(
    r"\b(?:thanks?|thx|cheers|bye|goodbye|hi|hello|hey|morning)\b|谢|再见|拜拜|你好", re.IGNORECASE
)
_ASSENT = re.compile(r"\b(?:yes|yeah|yep|sure|always|never|please)\b|是的|对|可以|一直|以后", re.IGNORECASE)


class ChatJudge:
    def __init__(self, model: BaseChatModel, policy: Policy) -> None:
        self._asker = Asker(model)
        self._prompts = {"extract": prompts.EXTRACT, "relate": prompts.RELATE, "distill": prompts.DISTILL}
        self._prompts.update({str(name): prompt for name, prompt in policy.prompts.items()})
        self._prompts["extract"] += "\n\nKinds:" + "".join(
            f"\n- {kind}: {about if isinstance(about, str) else json.dumps(about.model_json_schema())}"
            for kind, about in policy.kinds.items()
        )

    def extract(self, utterances: Sequence[Utterance]) -> Steps[list[Candidate]]:
        asked = [utterance for utterance in utterances if not _is_small_talk(utterance)]
        found = [
            Candidate(text=u.text, veto="smalltalk", importance=1, source=u.source)
            for u in utterances
            if u not in asked
        ]
        if not asked:
            return found
        data = [
            {"message": number, "assistant": u.context[-_CONTEXT_CHARS:], "user": _clipped(u.text)}
            for number, u in enumerate(asked, 1)
        ]
        answer = yield from self._asker.ask(self._prompts["extract"], data, prompts.Findings, lambda a: a)
        return found + [_grounded(finding, asked) for finding in answer.items]

    def relate(self, questions: Sequence[Question]) -> Steps[list[Verdict]]:
        data = [
            {
                "candidate": number,
                "forget" if candidate.forget else "text": candidate.source.quote
                if candidate.forget
                else candidate.text,
                "said": candidate.source.at.date().isoformat(),
                "neighbours": [
                    {"neighbour": n, "text": note.text, "said": source_of(note).at.date().isoformat()}
                    for n, note in enumerate(neighbours, 1)
                ],
            }
            for number, (candidate, neighbours) in enumerate(questions, 1)
        ]

        def check(answer: prompts.Relations) -> list[Verdict]:
            given = {relation.candidate: relation for relation in answer.relations}
            if sorted(given) != list(range(1, len(questions) + 1)):
                raise ModelError("the model did not answer for each candidate")
            return [_verdict(given[number], question) for number, question in enumerate(questions, 1)]

        return (yield from self._asker.ask(self._prompts["relate"], data, prompts.Relations, check))

    def distill(self, groups: Sequence[Sequence[str]]) -> Steps[list[str]]:
        def check(answer: prompts.Statements) -> list[str]:
            if len(answer.statements) != len(groups):
                raise ModelError("the model did not write one statement for each group")
            pairs = zip(map(storable, answer.statements), groups, strict=True)
            return [text if _keeps_the_details(text, group) else merge(group) for text, group in pairs]

        data = [{"group": number, "said": list(group)} for number, group in enumerate(groups, 1)]
        return (yield from self._asker.ask(self._prompts["distill"], data, prompts.Statements, check))


def _clipped(text: str) -> str:
    """A very long message is pasted material; what the user says of it stands at its ends."""
    half = _MESSAGE_CHARS // 2
    return text if len(text) <= _MESSAGE_CHARS else f"{text[:half]}\n[...]\n{text[-half:]}"


def _is_small_talk(utterance: Utterance) -> bool:
    text = utterance.text
    if len(text) > 80 or not (text.isascii() or is_chinese(text) or not re.search(r"[^\W\x00-\x7f]", text)):
        return False
    may_answer = re.search(r"[?？]", utterance.context[-200:])
    if may_answer and (_ASSENT.search(text) or not _PLEASANTRY.search(text)):
        return False
    return all(gate.read(sentence).odds["smalltalk"] > 0.8 for sentence in sentences(text))


def _grounded(finding: prompts.Finding, utterances: Sequence[Utterance]) -> Candidate:
    """The finding as a candidate, cut back to the user's own words wherever it strays from them."""
    named = utterances[finding.message - 1 : finding.message] if finding.message > 0 else []
    text = storable(finding.text).strip()
    for utterance in (*named, *utterances):
        if quote := find_quote(finding.quote, utterance.text):
            break
    else:
        return Candidate(text=text, importance=1, veto="unsupported", source=(named or utterances)[0].source)
    source = replace(utterance.source, quote=quote)
    if finding.verdict == "forget":
        asked = signals.may_ask_to_forget(utterance.text)
        return Candidate(text=text, forget=asked, veto=None if asked else "unsupported", source=source)
    if finding.verdict != "keep":
        return Candidate(text=quote, importance=1, veto=finding.verdict, source=source)
    context = utterance.context[-_CONTEXT_CHARS:]
    if not is_faithful(text, quote, utterance.text, context):
        if not shares_content(text, quote):
            return Candidate(text=text, importance=1, veto="unsupported", source=source)
        text = quote
    key, value = (finding.key or "").strip().lower()[:80], (finding.value or "").strip()
    if not (key and value and details(value) <= details(f"{text} {quote}")):
        key, value, _ = attribute(quote) or ("", "", False)
    return Candidate(
        text=text,
        kind=finding.kind,
        importance=min(max(finding.importance, 1), 10),
        reason=storable(finding.reason)[:200] or "the model judged it lasting",
        key=storable(key) or None,
        value=storable(value) or None,
        data=_json_object(finding.data),
        pinned=finding.pinned,
        standing=finding.standing,
        source=source,
    )


def _json_object(text: str | None) -> dict[str, Any] | None:
    try:
        data = json.loads(text or "null")
    except ValueError:
        return None
    return data if isinstance(data, dict) else None


def _verdict(relation: prompts.Relation, question: Question) -> Verdict:
    count = len(question.neighbours)
    for number in (*relation.same, *relation.corrects):
        if not 1 <= number <= count:
            raise ModelError(f"the model named neighbour {number} of {count}")
    # A correction is never counted as a repeat.
    return Verdict([n - 1 for n in relation.same if n not in relation.corrects], [n - 1 for n in relation.corrects])


def _keeps_the_details(text: str, group: Sequence[str]) -> bool:
    said = " ".join(group)
    needed = details(merge(group))
    kept = details(text)
    return (
        is_faithful(text, said, said, "")
        and numbers(said) <= numbers(text)
        and all(names(wording) <= kept for wording in group)
        and len(needed & kept) >= 0.7 * len(needed)
    )
