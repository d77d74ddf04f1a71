"""The chat-model judge. Its answers are untrusted: each is checked against what the user really said."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from langchain_core.language_models import BaseChatModel
from msgspec.structs import replace

from memgraph.errors import ModelError
from memgraph.judges import prompts, signals
from memgraph.judges.asking import Asker
from memgraph.judges.grounding import is_faithful, locate, supported
from memgraph.judges.local import gate
from memgraph.judges.local.attributes import attribute
from memgraph.judges.local.merging import merge
from memgraph.judges.local.statement import details, is_negated, names, numbers
from memgraph.judges.protocol import Candidate, Question, Utterance, Verdict, source_of
from memgraph.policy import Policy
from memgraph.steps import Steps
from memgraph.text.sentences import sentences
from memgraph.text.terms import is_chinese, storable

_MESSAGE_CHARS, _CONTEXT_CHARS = 16_000, 600
_PLEASANTRY = re.compile(
    r"\b(?:thanks?|thank you|thx|cheers|bye|goodbye|hi|hello|hey|(?:good )?(?:morning|afternoon|evening|night))\b"
    r"|谢谢你?|多谢|再见|拜拜|[你您]好|早上好|[早晚]安",
    re.IGNORECASE,
)
_SMALL_TALK_DETAILS = 3
_ASSENT = re.compile(r"\b(?:yes|yeah|yep|sure|always|never|please)\b|是的|对|可以|一直|以后", re.IGNORECASE)


class ChatJudge:
    def __init__(self, model: BaseChatModel, policy: Policy) -> None:
        self._asker, self._kinds = Asker(model), {kind.casefold(): kind for kind in policy.kinds}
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
        return found + [_grounded(finding, asked, self._kinds) for finding in answer.items]

    def relate(self, questions: Sequence[Question]) -> Steps[list[Verdict]]:
        data = [
            {
                "candidate": number,
                **({"forget": candidate.source.quote} if candidate.forget else {"text": candidate.text}),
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
    if not re.search(r"\w", _PLEASANTRY.sub("", text)):
        return True
    # A wrong skip loses a memory and a wrong call only costs a little, so anything with substance is sent.
    if len(details(text)) > _SMALL_TALK_DETAILS * (1 + is_chinese(text)) or any(signals.requests(text)):
        return False
    may_answer = re.search(r"[?？]", utterance.context[-200:])
    if may_answer and (_ASSENT.search(text) or not _PLEASANTRY.search(text)):
        return False
    return all(gate.read(sentence).odds["smalltalk"] > 0.8 for sentence in sentences(text))


def _grounded(finding: prompts.Finding, utterances: Sequence[Utterance], kinds: Mapping[str, str]) -> Candidate:
    """The finding as a candidate, cut back to the user's own words wherever it strays from them."""
    named = utterances[finding.message - 1 : finding.message] if finding.message > 0 else []
    claimed = storable(finding.text).strip()
    for utterance in (*named, *utterances):
        if quote := locate(finding.quote, utterance.text):
            break
    else:
        return Candidate(text=claimed, importance=1, veto="unsupported", source=(named or utterances)[0].source)
    source = replace(utterance.source, quote=quote[0])
    if finding.verdict == "forget":
        asked = signals.may_ask_to_forget(utterance.text[max(quote.start() - 40, 0) : quote.end() + 40])
        return Candidate(text=claimed, forget=asked, veto=None if asked else "unsupported", source=source)
    if finding.verdict != "keep":
        return Candidate(text=quote[0], importance=1, veto=finding.verdict, source=source)
    text = supported(claimed, quote, utterance.context[-_CONTEXT_CHARS:])
    if text is None:
        return Candidate(text=claimed, importance=1, veto="unsupported", source=source)
    key, value = storable(finding.key or "").strip().lower()[:80], storable(finding.value or "").strip()
    if known := attribute(quote[0]):  # one name for an attribute, whichever judge or model meets it
        key, value = known.key, known.value
        if known.whole and attribute(text) == known:
            text = f"{key}：{value}" if is_chinese(quote[0]) else f"{key}: {value}"
    elif not (key and value and details(value) <= details(f"{text} {quote[0]}")):
        key = value = ""
    return Candidate(
        text=text,
        kind=kinds.get(finding.kind.strip().casefold(), "fact"),
        importance=min(max(finding.importance, 1), 10),
        reason=storable(finding.reason)[:200] or "the model judged it lasting",
        key=key or None,
        value=value or None,
        data=_json_object(finding.data),
        pinned=finding.pinned,
        standing=finding.standing,
        source=source,
    )


def _json_object(text: str | None) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(storable(text or "").replace("\\u0000", " "), type=dict[str, Any])
    except msgspec.DecodeError:
        return None


def _verdict(relation: prompts.Relation, question: Question) -> Verdict:
    candidate, neighbours = question
    for number in (*relation.same, *relation.corrects):
        if not 1 <= number <= len(neighbours):
            raise ModelError(f"the model named neighbour {number} of {len(neighbours)}")
    same, corrects = ({number - 1 for number in numbers} for numbers in (relation.same, relation.corrects))
    if not candidate.forget:  # a correction is never counted as a repeat
        same = {i for i in same - corrects if not _differ(candidate.text, neighbours[i].text)}
    return Verdict(sorted(same), sorted(corrects))


def _differ(first: str, second: str) -> bool:
    """Whether two statements plainly cannot be the same: other numbers, or one the denial of the other."""
    if numbers(first) - numbers(second) and numbers(second) - numbers(first):
        return True
    return details(first) == details(second) and is_negated(first) != is_negated(second)


def _keeps_the_details(text: str, group: Sequence[str]) -> bool:
    said = " ".join(group)
    needed = details(merge(group))
    kept = details(text)
    return (
        is_faithful(text, said, said)
        and numbers(said) <= numbers(text)
        and all(names(wording) <= kept for wording in group)
        and needed <= kept
    )
