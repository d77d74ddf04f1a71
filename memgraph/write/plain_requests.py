"""What the user asks in so many words holds though the judge is down, may not look, or has overlooked it."""

from msgspec.structs import replace

from memgraph import limits
from memgraph.judges.local.judge import LocalJudge
from memgraph.judges.protocol import Conversation, Finding, ForgetRequest, Quote, Rejection, Statement
from memgraph.language.secrets import redact
from memgraph.language.terms import content_words
from memgraph.parts import Setup
from memgraph.write.reading import Reading, withholds
from memgraph.write.screening import Exchange


def with_plain_requests(setup: Setup, reading: Reading, found: list[Finding]) -> list[Finding]:
    exchange = reading.exchange
    if not exchange.is_urgent or exchange.is_answered or exchange.length > limits.MESSAGE_CHARS:
        return found
    if exchange.off_record:
        return found or _to_forget(exchange)
    if reading.error:
        return [*_to_remember(exchange)]
    # An application's own judge or instructions may refuse on purpose.
    if not setup.is_chat or "extract" in setup.policy.prompts or withholds(found, "secret", "excluded"):
        return found
    asked = _to_remember(exchange) if exchange.screened.insists else []
    if all(isinstance(finding, Rejection) for finding in found):
        return [*_to_forget(exchange), *asked] or found
    wanted = content_words(" ".join(statement.quote.text for statement in asked))
    return [
        replace(one, asked=True) if isinstance(one, Statement) and wanted & content_words(one.quote.text) else one
        for one in found
    ]


def _to_forget(exchange: Exchange) -> list[Finding]:
    if exchange.screened.covers_conversation:
        plea = Quote(exchange.user.message_id, redact(exchange.screened.wider_plea))
        return [ForgetRequest(quote=plea, covers="conversation")]
    return [finding for finding in _read_locally(exchange) if isinstance(finding, ForgetRequest)]


def _to_remember(exchange: Exchange) -> list[Statement]:
    return [finding for finding in _read_locally(exchange) if isinstance(finding, Statement) and finding.asked]


def _read_locally(exchange: Exchange) -> list[Finding]:
    return LocalJudge().extract(Conversation([replace(exchange.user, text=exchange.guarded, new=True)]))
