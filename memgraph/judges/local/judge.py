"""The judge that needs no key."""

from collections.abc import Sequence

from memgraph.judges.local import aiming, pairs
from memgraph.judges.local.extraction import extract
from memgraph.judges.local.labels import TURNS_BEFORE
from memgraph.judges.protocol import (
    Conversation,
    Finding,
    ForgetRequest,
    Judge,
    Question,
    Rejection,
    Statement,
    Verdict,
)
from memgraph.language.known import language_of
from memgraph.records import NEVER_STORE


class LocalJudge(Judge):
    def extract(self, conversation: Conversation) -> list[Finding]:
        turns = conversation.turns
        rules = [record.text for record in conversation.related if record.reason == NEVER_STORE]
        found: list[Finding] = []
        for at in (position for position, turn in enumerate(turns) if turn.new):
            findings = extract(turns[max(at - TURNS_BEFORE, 0) : at + 1])
            rules += [_rule(one) for one in findings if isinstance(one, ForgetRequest) and one.covers == "topic"]
            found += [_unless_excluded(finding, rules) for finding in findings]
        return found

    def relate(self, questions: Sequence[Question]) -> list[Verdict]:
        return [_verdict(question) for question in questions]


def _verdict(question: Question) -> Verdict:
    if isinstance(question.subject, ForgetRequest):
        return Verdict(same=aiming.targets(question.subject, question.neighbours))
    return pairs.relate(question.subject, question)


def _rule(request: ForgetRequest) -> str:
    return language_of(request.quote.text).wording.never_store.format(request.topic)


def _unless_excluded(finding: Finding, rules: Sequence[str]) -> Finding:
    if isinstance(finding, Statement) and any(aiming.falls_under(rule, finding.text) for rule in rules):
        return Rejection(finding.quote, "excluded")
    return finding
