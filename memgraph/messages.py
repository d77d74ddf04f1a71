"""Reads conversations as LangChain takes them, and selects their messages for every other module."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages

from memgraph.errors import UsageError
from memgraph.language.terms import storable
from memgraph.records import digest

Messages = str | BaseMessage | Iterable[Any]
_ROLES = ("user", "human", "assistant", "ai", "system")
_STAMP = "memgraph"  # on an excerpt's messages: what was known of them in the whole conversation
_EXCERPT_TURNS = 9  # the turns that a judge sees before a message, and those that they are read after


def convert(messages: Messages) -> list[BaseMessage]:
    one = isinstance(messages, str | BaseMessage | Mapping) or (
        isinstance(messages, tuple) and len(messages) == 2 and messages[0] in _ROLES
    )
    listed: Any = [messages] if one else messages
    try:
        return convert_to_messages(listed)
    except (TypeError, ValueError, KeyError, NotImplementedError) as error:
        raise UsageError(
            'These are not messages: pass LangChain messages, ("user", text) pairs or '
            '{"role": ..., "content": ...} dicts.'
        ) from error


def is_user(message: BaseMessage) -> bool:
    if message.additional_kwargs.get("lc_source") == "summarization":  # a model's summary, sent in the user's role
        return False
    return message.type in ("human", "HumanMessageChunk") or getattr(message, "role", None) == "user"


def text_of(message: BaseMessage) -> str:
    parts = (
        part if isinstance(part, str) else part.get("text") if part.get("type") in ("text", "input_text") else None
        for part in ([message.content] if isinstance(message.content, str) else message.content)
    )
    # Text pasted from a web page has no-break spaces.
    return storable("\n".join(part for part in parts if isinstance(part, str))).replace("\xa0", " ")


@dataclass(frozen=True)
class Said:
    """A message of the user's or the assistant's."""

    role: Literal["user", "assistant"]
    text: str
    own_id: str | None
    chain: str  # a hash of the thread and the conversation up to it
    speaker: str | None
    at: Any
    is_context: bool = False  # in an excerpt only to be read, and not to be judged

    @property
    def id(self) -> str:
        return self.own_id or self.chain

    def message(self, *, is_context: bool = False) -> BaseMessage:
        extra: dict[str, Any] = {_STAMP: {"chain": self.chain, "context": is_context}}
        extra |= {"at": str(self.at)} if self.at else {}
        kind = HumanMessage if self.role == "user" else AIMessage
        return kind(self.text, id=self.id, name=self.speaker, additional_kwargs=extra)


def speech(messages: Sequence[BaseMessage], thread_id: str | None) -> list[Said]:
    """System prompts and tool results are no speech, and differ between sendings of the same conversation."""
    found, chain = [], digest(thread_id)
    for message in messages:
        if not (is_user(message) or message.type in ("ai", "AIMessageChunk")):
            continue
        text, stamp = text_of(message), message.additional_kwargs.get(_STAMP) or {}
        chain = stamp.get("chain") or (digest(chain, is_user(message), message.name or "", text) if text else chain)
        found.append(
            Said(
                role="user" if is_user(message) else "assistant",
                text=text.strip(),
                own_id=storable(message.id) if message.id else None,
                chain=chain,
                speaker=storable(message.name) if message.name and is_user(message) else None,
                at=message.additional_kwargs.get("at"),
                is_context=bool(stamp.get("context")),
            )
        )
    return found


def latest_turn(said: Sequence[Said]) -> list[Said]:
    return [said[position] for position in _last_run([one.role == "user" for one in said])]


def replies_by_message(said: Sequence[Said]) -> Counter[str]:
    """How many replies with text each user message has, by its id."""
    counts, asked = Counter[str](), ""
    for one in said:
        asked = one.id if one.role == "user" else asked
        counts[asked] += one.role == "assistant" and bool(one.text)
    return counts


def around(said: Sequence[Said], wanted: Collection[str], turns_before: int) -> list[Said]:
    """The wanted user messages, each with the turns before it and the replies to it."""
    spoken = [one for one in said if one.text or one.role == "user"]
    chosen: set[int] = set()
    for position, one in enumerate(spoken):
        if one.role == "user" and one.id in wanted:
            end = position + 1
            while end < len(spoken) and spoken[end].role == "assistant":
                end += 1
            chosen.update(range(max(position - turns_before, 0), end))
    return [spoken[position] for position in sorted(chosen)]


def excerpt(said: Sequence[Said], wanted: Collection[str], *, whole: bool = False) -> list[BaseMessage]:
    """All that it takes to judge the wanted messages apart from their conversation, as text."""
    shown = around(said, wanted, len(said) if whole else _EXCERPT_TURNS)
    return [one.message(is_context=one.id not in wanted) for one in shown]


def current_turn(messages: Sequence[BaseMessage]) -> range:
    """The positions of the latest user message and of those sent right before it."""
    return _last_run([is_user(message) for message in messages])


def _last_run(flags: Sequence[bool]) -> range:
    end = len(flags)
    while end and not flags[end - 1]:
        end -= 1
    start = end
    while start and flags[start - 1]:
        start -= 1
    return range(start, end)
