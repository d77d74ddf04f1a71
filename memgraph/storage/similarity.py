"""Read an embedder's cosines on one scale, whichever embedder it is."""

from typing import NamedTuple

from memgraph.storage.format import Calibration

_CEILING = 0.95


class Baseline(NamedTuple):
    """How the embedder scores unrelated text in one language."""

    mean: float
    spread: float
    blind: bool  # it reads another language but not this one, so a high cosine proves nothing

    def above(self, spreads: float) -> float:
        """The cosine that stands this many spreads over chance."""
        return 2.0 if self.blind else min(self.mean + spreads * self.spread, _CEILING)


def baseline(calibration: Calibration | None, *, chinese: bool) -> Baseline:
    if calibration is None:
        return Baseline(0.1, 0.1, blind=chinese)
    mean, spread, reads = calibration.languages["zh" if chinese else "en"]
    reads_any = any(language[2] for language in calibration.languages.values())
    return Baseline(mean, max(spread, 0.005) * (1 if reads else 1.5), blind=reads_any and not reads)
