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


class RecallOutput(TypedDict, total=False):
    memory_block: str
    memory_recall: dict[str, Any]  # what the block holds, and the topics it was chosen for


class WriteOutput(TypedDict, total=False):
    memory_decisions: list[dict[str, Any]]
    memory_pending: dict[str, str]  # message id -> when it was said, for those deferred or to retry
    memory_flush: bool  # set it to end a conversation: every message not yet judged is judged


class MemoryState(RecallOutput, WriteOutput, total=False):
    """Mix this into an agent's state."""

    memory_write: dict[str, Any]  # candidates on their way through the write nodes


class _Messages(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


class RecallInput(_Messages, total=False):
    memory_recall: dict[str, Any]


class WriteInput(_Messages, total=False):
    memory_pending: dict[str, str]
    memory_flush: bool


class _Inner(_Messages, MemoryState):
    pass


def chain(name: str, nodes: Sequence[Runnable[Any, Any]], inputs: Any, outputs: Any) -> Graph:
    # A narrow output keeps a parent's reducers from seeing their own values again.
    builder: StateGraph[Any, Any, Any, Any] = StateGraph(_Inner, Context, input_schema=inputs, output_schema=outputs)
    builder.add_sequence([(node.get_name(), node) for node in nodes])
    builder.add_edge(START, nodes[0].get_name())
    return builder.compile(name=name)
