"""Distil without a language model: choose among the wordings, and never write new words."""

from collections.abc import Sequence

from memgraph.judges.local.statement import details
from memgraph.text.terms import is_chinese


def merge(wordings: Sequence[str]) -> str:
    """The fewest wordings that hold every detail, in the order said."""
    detail = {wording: details(wording) for wording in wordings}
    missing = set().union(*detail.values())
    chosen: list[str] = []
    while missing or not chosen:
        fullest = max(detail, key=lambda wording: (len(detail[wording] & missing), -len(wording)))
        chosen.append(fullest)
        missing -= detail[fullest]
    *leading, last = sorted(chosen, key=wordings.index)
    return ("；" if is_chinese(last) else "; ").join([*(wording.rstrip(".。!！") for wording in leading), last])
