"""Sums up the outcomes of many cases."""

from collections.abc import Sequence
from typing import Any

from memgraph.evaluation.playing import Outcome


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    def tally(chosen: Sequence[Outcome]) -> dict[str, float]:
        passed = sum(not outcome.misses for outcome in chosen)
        return {"passed": passed, "cases": len(chosen), "score": round(passed / len(chosen), 3)}

    kinds = dict.fromkeys(outcome.kind for outcome in outcomes)
    return {
        **tally(outcomes),
        "kinds": {kind: tally([outcome for outcome in outcomes if outcome.kind == kind]) for kind in kinds},
        "misses": [{"id": o.id, "kind": o.kind, **miss.to_dict()} for o in outcomes for miss in o.misses],
        "entries": round(sum(outcome.entries for outcome in outcomes) / len(outcomes), 1),
        **{name: sum(getattr(outcome, name) for outcome in outcomes) for name in ("turns", "calls", "tokens")},
    }
