"""Put the block and the reminder where a model should see them, and never into the history."""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from memgraph.messages import current_turn
from memgraph.session import State


def with_block(system: str | BaseMessage | None, state: State) -> SystemMessage:
    block = state.get("memory_block") or ""
    content = system.content if isinstance(system, BaseMessage) else system or ""
    if isinstance(content, str):
        content = "\n\n".join(filter(None, [content, block]))
    elif block:
        content = [*content, {"type": "text", "text": block}]
    return (
        system.model_copy(update={"content": content}) if isinstance(system, SystemMessage) else SystemMessage(content)
    )


def with_reminder(history: Sequence[BaseMessage], state: State) -> list[BaseMessage]:
    """A user message, since some providers allow one system message only. No tool result follows a user's."""
    reminder = (state.get("memory_recall") or {}).get("reminder")
    turn = current_turn(history)
    if not (reminder and turn):
        return list(history)
    return [*history[: turn[-1]], HumanMessage(reminder), *history[turn[-1] :]]
