"""A chat agent composed of the two subgraphs."""

from typing import Any, Literal

from langchain.chat_models import init_chat_model
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from graphs.environment import MODEL, WRITE_DELAY, memory
from memgraph import MemoryState

SYSTEM = "You are a helpful assistant."
NO_MODEL = "No chat model is set (MEMGRAPH_MODEL), so I can only show what I recalled."
llm = init_chat_model(MODEL) if MODEL else None


class Context(TypedDict, total=False):
    user_id: str
    timezone: str  # such as "Asia/Shanghai"; it is remembered for the user
    private: bool  # recall, and write nothing
    background: bool  # write in a delayed run, once the thread has been quiet


class Input(MessagesState, total=False):
    memory_flush: bool


class State(MessagesState, MemoryState):
    pass


async def reply(state: State) -> dict[str, Any]:
    if llm is None:
        return {"messages": [AIMessage(f"{NO_MODEL}\n\n{state.get('memory_block') or 'Nothing came to mind.'}")]}
    return {"messages": [await llm.ainvoke(memory.prompt(state, SYSTEM))]}


def now_or_later(state: State, runtime: Runtime[Context]) -> Literal["write", "write_later"]:
    return "write_later" if (runtime.context or {}).get("background") else "write"


def answer_or_close(state: State, runtime: Runtime[Context]) -> Literal["recall", "write", "write_later"]:
    """`memory_flush` with no new message ends the conversation, and needs no reply."""
    unanswered = any(message.type == "human" for message in state["messages"][-1:])
    return now_or_later(state, runtime) if state.get("memory_flush") and not unanswered else "recall"


builder = StateGraph(State, Context, input_schema=Input)
builder.add_node("recall", memory.recall_graph)
builder.add_node("reply", reply)
builder.add_node("write", memory.write_graph)
builder.add_node("write_later", memory.write_later(delay=WRITE_DELAY, server_graph="write"))
builder.add_conditional_edges(START, answer_or_close)
builder.add_edge("recall", "reply")
builder.add_conditional_edges("reply", now_or_later)
graph = builder.compile(name="agent")
