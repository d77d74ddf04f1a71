"""When the checker reads a message after the judge, and whose word counts for what.

A wrong deletion or a leak costs the most, so the checker was trained on requests to forget and on secrets alone.
"""

from dataclasses import replace

import numpy as np

from memgraph.judges.local.clause import Clause, Topic
from memgraph.judges.local.labels import LABELS, MARKS, OPT_OUTS
from memgraph.judges.local.model import Floats

MAY_OPT_OUT = -4.6  # in log-odds: one in a hundred
MAY_BE_SECRET, MAY_BE_NAMED = 0.02, 0.1
PLEA = 0.3  # that an opt-out means its own message or conversation
_WEIGHTS, _SUREST_NO, _SUREST_YES = np.array([0.4, 0.4, 0.2]), -5.0, 3.0
_SAY_ON_SECRETS = 0.7  # the rest is the judge's
_LIKELY, _EDGE, _TINY = 0.5, 0.4, 1e-30
_IS_OPT_OUT = np.isin(LABELS, OPT_OUTS)
_OTHER_LABELS = tuple(name for name in LABELS if name not in OPT_OUTS)
_SECRET = MARKS.index("secret")


def opting_out(rows: Floats) -> float:
    """The log-odds that these tokens ask for something to be forgotten, or not kept."""
    logits = rows.mean(0)[: len(LABELS)]
    return float(np.logaddexp.reduce(logits[_IS_OPT_OUT]) - np.logaddexp.reduce(logits[~_IS_OPT_OUT]))


def agreed(judged: Floats, checked: Floats, alone: Floats) -> Floats:
    """The log-odds of three readings as one. Each is bounded, so that none can carry a deletion by itself."""
    return np.asarray(_WEIGHTS @ np.clip([judged, checked, alone], _SUREST_NO, _SUREST_YES), np.float32)


def checked(judged: Clause, second: Clause, opts_out: float) -> Clause:
    """The checker says which opt-out it is, and marks the secrets. The judge still says what else it may be."""
    odds = judged.odds | _scaled(judged, _OTHER_LABELS, 1 - opts_out) | _scaled(second, OPT_OUTS, opts_out)
    if judged.share("offrecord", "private") >= PLEA:
        odds = judged.odds  # not storing a message destroys nothing, so the judge's word is enough
    marks = judged.marks.copy()
    marks[:, _SECRET] += _SAY_ON_SECRETS * (second.marks - judged.marks)[:, _SECRET]
    clause = replace(judged, odds=odds, marks=marks, topic=_topic(second))
    if opts_out < _LIKELY:
        return clause
    return replace(clause, odds=odds | {"leans": second.share("leans")}, supports=second.supports)


def _topic(clause: Clause) -> Topic | None:
    """The run of words around the one that is most surely marked."""
    peak = float(clause.marks[:, MARKS.index("value")].max(initial=0))
    return Topic(*clause.marked("value", peak, _EDGE * peak)[0]) if peak >= MAY_BE_NAMED else None


def _scaled(clause: Clause, labels: tuple[str, ...], total: float) -> dict[str, float]:
    return {name: total * clause.odds[name] / max(clause.share(*labels), _TINY) for name in labels}
