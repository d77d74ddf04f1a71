"""Read conversations as LangChain takes them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages

from memgraph.errors import UsageError
from memgraph.records import digest
from memgraph.text.terms import storable

Messages = str | BaseMessage | Iterable[Any]


def convert(messages: Messages) -> list[BaseMessage]:
    one = isinstance(messages, str | BaseMessage | Mapping) or (
        isinstance(messages, tuple) and len(messages) == 2 and messages[0] in ("user", "human")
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


def identify(messages: Sequence[BaseMessage], thread_id: str | None) -> list[str]:
    """Each message's id, or else a hash of the thread and the conversation up to it."""
    ids, running = [], digest(thread_id)
    anonymous = any(not message.id for message in messages if is_user(message))
    for message in messages:
        # System prompts and tool results differ between sendings of the same conversation.
        if anonymous and (is_user(message) or message.type == "ai") and (text := text_of(message)):
            running = digest(running, is_user(message), message.name or "", text)
        ids.append(storable(message.id) if message.id else running)
    return ids


def current_turn(messages: Sequence[BaseMessage]) -> range:
    """The positions of the latest user message and of those sent right before it."""
    end = len(messages)
    while end and not is_user(messages[end - 1]):
        end -= 1
    start = end
    while start and is_user(messages[start - 1]):
        start -= 1
    return range(start, end)
