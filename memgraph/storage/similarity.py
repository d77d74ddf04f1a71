"""Read an embedder's cosines on one scale, whichever embedder it is."""

from typing import NamedTuple

from memgraph.language.base import Language
from memgraph.language.known import DEFAULT
from memgraph.storage.format import Calibration


class Baseline(NamedTuple):
    """How the embedder scores unrelated text in one language."""

    mean: float
    spread: float
    proven: bool  # it tells related text in this language from unrelated
    blind: bool  # it does so only in the other language, so a high cosine here means nothing

    def above(self, spreads: float) -> float:
        """The cosine that stands this many spreads over chance."""
        return 2.0 if self.blind else self.mean + spreads * self.spread


def baseline(calibration: Calibration | None, language: Language) -> Baseline:
    if calibration is None or language.code not in calibration.languages:
        return Baseline(0.1, 0.1, proven=False, blind=language is not DEFAULT)
    mean, spread, reads = calibration.languages[language.code]
    reads_any = any(measured[2] for measured in calibration.languages.values())
    if not reads:  # nothing is known of it, so only a near match counts
        mean = min(mean, 0.8)
        spread = (1 - mean) / 6
    return Baseline(mean, max(spread, 0.005), proven=reads, blind=reads_any and not reads)
