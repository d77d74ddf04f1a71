"""`memgraph chat`: the two subgraphs around a reply."""

import secrets
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import START, MessagesState, StateGraph

from memgraph import Memory, MemoryState
from memgraph.cli import output
from memgraph.cli.settings import Settings, User, command
from memgraph.errors import describe
from memgraph.judges.chat.client import ChatModel
from memgraph.state import Graph


class _State(MessagesState, MemoryState):
    error: str | None


@command("json", "model", "embeddings", "threshold", "episodes", "ttl_days", "max_memories")
def chat(
    settings: Settings,
    user: User,
    system: Annotated[str, typer.Option(help="The system prompt.")] = "You are a helpful assistant.",
) -> None:
    """Talk to an agent that remembers: one line a turn, until Ctrl-D or /quit.

    With no --model it answers with what it recalled. With --json it prints one line of JSON a turn.
    """
    config: Any = {"configurable": {"user_id": user, "thread_id": f"chat-{secrets.token_hex(3)}"}}
    state: dict[str, Any] = {"messages": []}
    failed = False
    with settings.opened(create=True) as memory:
        agent = _agent(memory, settings.chat_model, system)
        if settings.chat_model is None:
            output.remark("No chat model is set (--model), so each answer is what was recalled.")
        for line in _lines():
            state["messages"].append(HumanMessage(line))
            answer = None
            for mode, step in agent.stream(state, config, stream_mode=["updates", "values"]):
                if mode == "values":
                    state = dict(step)  # type: ignore[arg-type]
                elif isinstance(step, dict) and "reply" in step:
                    answer = _show_reply(step["reply"], quiet=settings.json)
            decisions = state["memory_decisions"]
            failed |= answer is None or any(decision["action"] == "failed" for decision in decisions)
            if settings.json:
                output.print_json({"reply": answer, "block": state["memory_block"], "decisions": decisions}, None)
            for decision in () if settings.json else decisions:
                if decision["action"] != "rejected":
                    output.remark(f"  {decision['action']}: {decision['text']} ({decision['reason']})")
    if failed:
        raise typer.Exit(1)


def _agent(memory: Memory, model: ChatModel | None, system: str) -> Graph:
    def reply(state: _State) -> dict[str, Any]:
        if model is None:
            return {"messages": [AIMessage(state["memory_block"] or "Nothing recalled.")], "error": None}
        try:
            return {"messages": [model.invoke(memory.prompt(state, system))], "error": None}
        except Exception as error:  # the conversation goes on, and what the user said is still judged
            return {"error": describe(error)}

    builder = StateGraph(_State)
    builder.add_node("recall", memory.recall_graph).add_node("reply", reply).add_node("write", memory.write_graph)
    builder.add_edge(START, "recall").add_edge("recall", "reply").add_edge("reply", "write")
    return builder.compile()


def _show_reply(update: dict[str, Any], *, quiet: bool) -> str | None:
    if update["error"]:
        output.remark(f"Error: the model failed with {update['error']}.", "red")
        return None
    text = str(update["messages"][-1].text)
    if not quiet:
        output.say(text)
    return text


def _lines() -> Iterator[str]:
    while True:
        if sys.stdin.isatty():
            typer.echo("you> ", nl=False, err=True)
        read = sys.stdin.buffer.readline()
        line = read.decode("utf-8-sig", errors="replace").strip()
        if not read or line in ("/quit", "/exit"):
            return
        if line:
            yield line
