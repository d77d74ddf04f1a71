"""The judge that needs no key."""

from collections.abc import Sequence

from memgraph.judges.local.extraction import extract
from memgraph.judges.local.labels import TURNS_BEFORE
from memgraph.judges.local.pairs import relate
from memgraph.judges.protocol import Conversation, Finding, Judge, Question, Verdict


class LocalJudge(Judge):
    def extract(self, conversation: Conversation) -> list[Finding]:
        turns = conversation.turns
        new = [position for position, turn in enumerate(turns) if turn.new]
        return [finding for at in new for finding in extract(turns[max(at - TURNS_BEFORE, 0) : at + 1])]

    def relate(self, questions: Sequence[Question]) -> list[Verdict]:
        return [relate(question) for question in questions]
