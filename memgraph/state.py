"""The state keys that the subgraphs share with their parent. They hold small plain values only."""

from collections.abc import Sequence
from typing import Annotated, Any

from langchain_core.messages import AnyMessage
from langchain_core.runnables import Runnable
from langgraph.graph import START, StateGraph, add_messages
from langgraph.graph.state import CompiledStateGraph
from typing_extensions import TypedDict

Graph = CompiledStateGraph[Any, Any, Any, Any]


class Context(TypedDict, total=False):
    user_id: str
    timezone: str
    private: bool


def latest(old: Any, new: Any) -> Any:
    """Unlike a key with no reducer, this lets parallel agents write in one step."""
    return new


def united(old: list[str] | None, new: list[str]) -> list[str]:
    return list(dict.fromkeys([*(old or ()), *new]))


def by_memory(old: dict[str, Any] | None, new: dict[str, Any]) -> dict[str, Any]:
    """Each `Memory` of a graph has an entry of its own."""
    return {**(old or {}), **new}


def keeping_threads(old: dict[str, Any] | None, new: dict[str, Any]) -> dict[str, Any]:
    threads = by_memory((old or {}).get("threads"), new.get("threads") or {})
    return {**new, "threads": threads} if threads else new


class _Private(TypedDict, total=False):
    memory_private: Annotated[list[str], united]  # ids of the messages of private runs


class RecallOutput(_Private, total=False):
    memory_block: Annotated[str, latest]
    memory_recall: Annotated[dict[str, Any], keeping_threads]  # recall/work.py


class WriteOutput(_Private, total=False):
    memory_decisions: Annotated[list[dict[str, Any]], latest]
    memory_pending: Annotated[dict[str, str], latest]  # message id -> when it was said, if deferred or to retry
    memory_waiting: Annotated[dict[str, Any], by_memory]  # write/waiting.py
    memory_flush: Annotated[bool, latest]  # set it to end a conversation: every message not yet judged is judged


class MemoryState(RecallOutput, WriteOutput, total=False):
    """Mix this into an agent's state."""

    memory_write: Annotated[dict[str, Any], latest]  # write/work.py


class _Messages(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


class RecallInput(_Messages, total=False):
    memory_recall: Annotated[dict[str, Any], keeping_threads]
    memory_decisions: Annotated[list[dict[str, Any]], latest]


class WriteInput(_Messages, _Private, total=False):
    memory_pending: Annotated[dict[str, str], latest]
    memory_waiting: Annotated[dict[str, Any], by_memory]
    memory_flush: Annotated[bool, latest]


class _Inner(_Messages, MemoryState):
    pass


def chain(name: str, nodes: Sequence[Runnable[Any, Any]], inputs: Any, outputs: Any) -> Graph:
    # A narrow output keeps a parent's reducers from seeing their own values again.
    builder: StateGraph[Any, Any, Any, Any] = StateGraph(_Inner, Context, input_schema=inputs, output_schema=outputs)
    builder.add_sequence([(node.get_name(), node) for node in nodes])
    builder.add_edge(START, nodes[0].get_name())
    return builder.compile(name=name)
