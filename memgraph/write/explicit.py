"""What the user asks to have remembered or forgotten counts, whatever the judge made of it."""

from msgspec.structs import replace

from memgraph.judges import opt_out, signals
from memgraph.judges.protocol import Candidate, Utterance
from memgraph.policy import Policy
from memgraph.text.secrets import REMOVED

ASKED_FOR = "the user asked to have it remembered"
_IMPORTANCE = 8


def with_requests(utterance: Utterance, found: list[Candidate], policy: Policy) -> list[Candidate]:
    """The judge's candidates with the message's explicit requests applied, in the order said."""
    if any(candidate.forget for candidate in found):
        own = signals.own_words(utterance.text)
        found = [_passed_on(c) if c.forget and _words(c) not in own else c for c in found]
    requests = [request for request in signals.requests(utterance.text) if not _is_quoted(request, utterance, found)]
    for request in requests:
        inside = [c for c in found if c.veto != "secret" and _overlaps(c, request)]
        if request.forget:
            # A judge may also have found the replacement in "forget what I said about Tartu, I live in Ghent".
            meant = [Candidate(text=request.words, forget=True, source=replace(utterance.source, quote=request.said))]
            inside = [
                c for c in inside if c.forget or c.veto or request.words in _words(c) or _words(c) in request.words
            ]
        else:
            importance = max(policy.threshold, _IMPORTANCE)
            kept = [c for c in inside if not (c.veto or c.forget)] or _as_said(request, utterance, policy)
            meant = [replace(c, reason=ASKED_FOR, importance=max(c.importance, importance)) for c in kept]
        found = [c for c in found if c not in inside] + meant
    if REMOVED in utterance.text:  # without its secret, "don't tell anyone" would stand as a rule for everything
        found = [replace(c, veto="secret") if opt_out.is_plea_for_secrecy(_words(c)) else c for c in found]
    if requests or any(candidate.forget for candidate in found):
        found.sort(key=lambda candidate: utterance.text.find(_words(candidate)))
    return found


def without_judge(utterance: Utterance, policy: Policy) -> list[Candidate]:
    """When the judge has failed, a message that opens with "remember that" is still written at once."""
    opening = next(signals.requests(utterance.text), None)
    if opening is None or opening.forget or not utterance.text.startswith(opening.said):
        return []
    return with_requests(utterance._replace(text=opening.said), [], policy)


def _passed_on(request: Candidate) -> Candidate:
    return replace(request, text=_words(request), forget=False, veto="quoted", importance=1)


def _words(candidate: Candidate) -> str:
    return candidate.source.quote or candidate.text


def _overlaps(candidate: Candidate, request: signals.Request) -> bool:
    words = _words(candidate)
    return words in request.said or (request.said in words and candidate.veto != "quoted")


def _is_quoted(request: signals.Request, utterance: Utterance, found: list[Candidate]) -> bool:
    """Whether the request stands in a text that the user only passed on."""
    opens_message = utterance.text.startswith(request.said)
    return not opens_message and any(c.veto in ("quoted", "hypothetical") and request.said in c.text for c in found)


def _as_said(request: signals.Request, utterance: Utterance, policy: Policy) -> list[Candidate]:
    if REMOVED in request.words:
        return []
    plain = [kind for kind, about in policy.kinds.items() if isinstance(about, str)]
    kind = "fact" if "fact" in plain or not plain else plain[0]
    return [Candidate(text=request.words, kind=kind, source=replace(utterance.source, quote=request.words))]
