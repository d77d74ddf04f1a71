"""The local model as a second opinion, for when another one would destroy a memory."""

import functools
from collections.abc import Sequence

from memgraph.judges.local.labels import KEPT, OPT_OUTS
from memgraph.judges.local.model import Floats, model
from memgraph.judges.local.reading import read
from memgraph.language.known import LANGUAGES

_CHARS, _TOKENS = 600, 64
_MAY_BE_SEVERAL = 0.25  # a fact that is retired with its neighbour is lost


def asks_to_forget(text: str) -> float:
    """How likely it is that some of the text asks for something to be forgotten, or not kept."""
    return max((clause.share(*OPT_OUTS) for clause in read(("user", text), [])), default=0)


def tells_of_change(text: str) -> float:
    return max((clause.share("change") for clause in read(("user", text), [])), default=0)


def odds_of_key(text: str, name: str) -> float:
    """That the text, read alone, gives the value of this built-in key."""
    return max((clause.keys[name] for clause in read(("user", text), [])), default=0)


def is_small_talk(text: str) -> bool:
    return all(clause.share("smalltalk") >= 0.5 for clause in read(("user", text), []))


def holds_several_facts(text: str) -> bool:
    kept = [clause for clause in read(("user", text), []) if clause.share(*KEPT) >= 0.5]
    return len(kept) > 1 or any(clause.share("several") >= _MAY_BE_SEVERAL for clause in kept)


def closeness(first: str, second: str) -> float:
    """A cosine, on one scale whichever embedder the application uses."""
    return float(_vector(first) @ _vector(second))


def closeness_to_opt_outs(text: str) -> dict[str, float]:
    """How near the text is to each sort of request: `message`, `conversation`, `topic` and so on."""
    vector = _vector(text)
    return {covers: max(float(vector @ sample) for sample in samples) for covers, samples in _opt_outs().items()}


@functools.cache
def _opt_outs() -> dict[str, Sequence[Floats]]:
    return {
        covers: [_vector(sample) for language in LANGUAGES for sample in language.opt_outs[covers]]
        for covers in LANGUAGES[0].opt_outs
    }


def _vector(text: str) -> Floats:
    return model.embed(model.tokens(text[:_CHARS]).ids[:_TOKENS])
