"""The judge that needs no key: two small learned models beside a reading of structure."""

from collections.abc import Sequence

from memgraph.judges.local.extraction import extract
from memgraph.judges.local.merging import merge
from memgraph.judges.local.relations import relate
from memgraph.judges.protocol import Candidate, Question, Utterance, Verdict
from memgraph.steps import Steps, done


class LocalJudge:
    def extract(self, utterances: Sequence[Utterance]) -> Steps[list[Candidate]]:
        return done([candidate for utterance in utterances for candidate in extract(utterance)])

    def relate(self, questions: Sequence[Question]) -> Steps[list[Verdict]]:
        return done([relate(question) for question in questions])

    def distill(self, groups: Sequence[Sequence[str]]) -> Steps[list[str]]:
        return done([merge(wordings) for wordings in groups])
