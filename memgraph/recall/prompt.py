"""Put what was recalled where a model should see it, and never into the history."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from memgraph.session import State

Threads = Mapping[str, Mapping[str, Any]]
_THINKING = ("thinking", "redacted_thinking", "reasoning_content")


def anchor(messages: Sequence[BaseMessage], position: int) -> str:
    return messages[position].id or f"#{position}"


def joined_block(threads: Threads) -> str:
    """`memory_block`: all that is current, from each `Memory` of the graph."""
    parts = (
        (thread.get("block", thread.get("opening")), thread.get("notice")) for _, thread in sorted(threads.items())
    )
    return "\n".join(part for pair in parts for part in pair if part)


def threads_of(state: State) -> Threads:
    """A block that the application set or changed itself is shown as it stands."""
    threads: Threads = (state.get("memory_recall") or {}).get("threads") or {}
    block = state.get("memory_block")
    blocks = {joined_block({label: thread}) for label, thread in threads.items()} | {joined_block(threads)}
    return threads if block is None or block in blocks else {"": {"opening": block}}


def with_openings(system: str | BaseMessage | None, threads: Threads) -> SystemMessage:
    block = "\n".join(filter(None, (thread.get("opening") for _, thread in sorted(threads.items()))))
    content = system.content if isinstance(system, BaseMessage) else system or ""
    if isinstance(content, str):
        content = "\n\n".join(filter(None, [content, block]))
    elif block:
        content = [*content, {"type": "text", "text": block}]
    return (
        system.model_copy(update={"content": content}) if isinstance(system, SystemMessage) else SystemMessage(content)
    )


def with_notes(history: Sequence[BaseMessage], threads: Threads) -> list[BaseMessage]:
    """Notes are user messages, since some providers allow one system message only. No tool result follows a user's."""
    positions = {anchor(history, position): position for position in range(len(history))}
    notes: dict[int, list[str]] = {}
    rebuilt_after = -1
    for _, thread in sorted(threads.items()):
        rebuilt_after = max(rebuilt_after, positions.get(thread.get("rebuilt_after", ""), -1))
        for name, note in thread.get("notes", ()):
            notes.setdefault(positions.get(name, 0), []).append(note)  # its message may have been summarised away
    request: list[BaseMessage] = []
    for position, message in enumerate(history):
        request += [HumanMessage("\n".join(notes[position]))] if position in notes else []
        request.append(_without_thinking(message) if position <= rebuilt_after else message)
    return request


def _without_thinking(message: BaseMessage) -> BaseMessage:
    """A provider refuses thinking that was signed for another start of the request."""
    if not isinstance(message, AIMessage) or isinstance(message.content, str):
        return message
    kept = [block for block in message.content if not _is_thinking(block)]
    return message if len(kept) == len(message.content) else message.model_copy(update={"content": kept})


def _is_thinking(block: str | Mapping[str, Any]) -> bool:
    if isinstance(block, str):
        return False
    kind = (block.get("value") or {}).get("type") if block.get("type") == "non_standard" else block.get("type")
    return kind in _THINKING or (kind == "reasoning" and "signature" in (block.get("extras") or {}))
