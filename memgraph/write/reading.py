"""What a judge made of one exchange, and the evidence behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from memgraph import limits
from memgraph.errors import ModelError
from memgraph.judges.protocol import Conversation, Finding, ForgetRequest, Quote, Rejection, Statement, Turn, Veto
from memgraph.language.terms import content_words, locate
from memgraph.records import Record, Source
from memgraph.storage.markers import Heard
from memgraph.write.screening import Exchange


@dataclass
class Reading:
    exchange: Exchange
    conversation: Conversation
    thread_id: str | None
    findings: list[Finding] = field(default_factory=list)
    error: ModelError | None = None

    @property
    def requests(self) -> list[ForgetRequest]:
        return [finding for finding in self.findings if isinstance(finding, ForgetRequest)]

    def source(self, quote: Quote | None = None) -> Source:
        """Of these words, or else of the user's message."""
        turns = (turn for turn in self.conversation.turns if quote and turn.message_id == quote.message_id)
        turn = next(turns, self.exchange.user)
        words = quote.text[: limits.MEMORY_CHARS] if quote else ""
        return Source(turn.message_id, turn.at, self.thread_id, words, turn.speaker, turn.role)

    def evidence(self, statement: Statement) -> Source:
        """The statement's source, with the other messages and memories that it rests on."""
        source = self.source(statement.quote)
        context = [self.source(quote) for quote in statement.context if stands_in(quote, self.conversation.turns)]
        context += [_lent_by(record) for record in self.conversation.related if record.id in statement.uses]
        if source.role != "user":
            answered = [other for other in context if other.message_id == self.exchange.user.message_id]
            context = [*(answered or [self.source()]), *(other for other in context if other not in answered)]
        return replace(source, speaker=source.speaker or statement.speaker, context=tuple(dict.fromkeys(context)))

    def exchange_before(self) -> list[Turn]:
        """The turns that an "it" or a "that" in the user's message can point to."""
        names = [turn.message_id for turn in self.conversation.turns]
        own = self.exchange.user.message_id
        return list(self.conversation.turns[: names.index(own)][-2:]) if own in names else []

    def other_business(self) -> set[str]:
        """The words of the user's message beside its requests to forget."""
        asked = " ".join(f"{request.quote.text} {request.topic}" for request in self.requests)
        return content_words(self.exchange.user.text) - content_words(asked)

    def marker(self, *, is_private: bool) -> Heard:
        exchange = self.exchange
        withheld = exchange.off_record or is_private or withholds(self.findings, "secret", "excluded")
        # The reply to a bare request to forget can only confirm it.
        is_closed = withheld or (bool(self.requests) and not self.other_business())
        replies = None if is_closed else exchange.reply_count
        return replace(
            exchange.marker, withheld=withheld or exchange.marker.withheld, replies=replies, private=is_private
        )


def withholds(findings: Sequence[Finding], *vetoes: Veto) -> bool:
    """Whether the judge refused some words for one of these reasons."""
    return any(isinstance(finding, Rejection) and finding.veto in vetoes for finding in findings)


def stands_in(quote: Quote, turns: Sequence[Turn]) -> bool:
    named = (turn.text for turn in turns if turn.message_id == quote.message_id)
    return bool(quote.text.strip()) and any(quote.text in text or locate(quote.text, text) for text in named)


def _lent_by(record: Record) -> Source:
    source = record.sources[0]
    return replace(source, quote=source.quote or record.text, context=())
