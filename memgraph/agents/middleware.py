"""The two subgraphs as `create_agent` middleware."""

import re
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import ExtendedModelResponse, OmitFromInput, OmitFromOutput, PrivateStateAttr
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.runnables import Runnable
from langgraph.config import get_config
from langgraph.runtime import Runtime
from langgraph.types import Command

from memgraph.agents.background import Background
from memgraph.agents.tools import DELETED
from memgraph.messages import current_turn, excerpt, is_user, latest_turn
from memgraph.nodes import Nodes
from memgraph.parts import Setup
from memgraph.recall.prompt import Threads, with_notes, with_openings
from memgraph.session import Session, State, Update
from memgraph.state import by_memory, keeping_threads, latest, united
from memgraph.steps import Steps, arun, call, run
from memgraph.write.screening import read_latest_turn
from memgraph.write.waiting import Conversation, waiting

Answer = ModelResponse[Any] | ExtendedModelResponse[Any]


class MemoryAgentState(AgentState[Any]):
    memory_block: NotRequired[Annotated[str, OmitFromInput, latest]]
    memory_decisions: NotRequired[Annotated[list[dict[str, Any]], OmitFromInput, latest]]
    memory_flush: NotRequired[Annotated[bool, OmitFromOutput, latest]]
    memory_recall: NotRequired[Annotated[dict[str, Any], PrivateStateAttr, keeping_threads]]
    memory_pending: NotRequired[Annotated[dict[str, str], PrivateStateAttr, latest]]
    memory_waiting: NotRequired[Annotated[dict[str, Any], PrivateStateAttr, by_memory]]
    memory_private: NotRequired[Annotated[list[str], PrivateStateAttr, united]]


class MemoryMiddleware(AgentMiddleware[MemoryAgentState, Any]):
    """Recall once before the agent, show that to each model call, and write once after the agent.

    The subgraphs get only the messages that they need, since each of their checkpoints holds a copy.
    """

    state_schema = MemoryAgentState

    def __init__(
        self,
        setup: Setup,
        nodes: Nodes,
        background: Background,
        graphs: tuple[Runnable[Any, Any], Runnable[Any, Any]],
        write: bool | None,
    ) -> None:
        self._setup, self._nodes, self._background, self._writes = setup, nodes, background, write
        self._recall, self._write = graphs

    @property
    def name(self) -> str:
        """An agent takes one middleware of each name."""
        label = self._setup.label
        return "MemoryMiddleware" if label == "default" else f"MemoryMiddleware[{re.sub(r'[:|]', '-', label)}]"

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: MemoryAgentState, runtime: Runtime[Any]) -> Update:
        return run(self._before(state))

    @hook_config(can_jump_to=["end"])
    async def abefore_agent(self, state: MemoryAgentState, runtime: Runtime[Any]) -> Update:
        return await arun(self._before(state))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> Answer:
        update = run(self._after_deletion(request.state)) if _just_deleted(request) else {}
        return self._answer(request, handler(self._reminded(request, update)), update)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> Answer:
        update = await arun(self._after_deletion(request.state)) if _just_deleted(request) else {}
        return self._answer(request, await handler(self._reminded(request, update)), update)

    def after_agent(self, state: MemoryAgentState, runtime: Runtime[Any]) -> Update:
        return run(self._after(state))

    async def aafter_agent(self, state: MemoryAgentState, runtime: Runtime[Any]) -> Update:
        return await arun(self._after(state))

    @property
    def _may_write(self) -> bool:
        """Inside a tool call the "user" is another model."""
        callers = str(get_config().get("metadata", {}).get("langgraph_checkpoint_ns", "")).split("|")[:-1]
        writes = not any(caller.startswith("tools:") for caller in callers) if self._writes is None else self._writes
        return writes and not Session.of_graph(self._setup).is_private

    def _conversation(self, state: State) -> Conversation:
        return Conversation.of(state, self._setup.label, Session.of_graph(self._setup).thread_id)

    def _before(self, state: State) -> Steps[Update]:
        messages: list[BaseMessage] = state["messages"]
        if state.get("memory_flush") and not any(map(is_user, messages[-1:])):
            return {"jump_to": "end"}  # it ends the conversation, and needs no reply
        update: Update = {}
        # The model must know what was deleted before it answers a request to forget.
        if self._may_write and any(one.may_ask_to_forget for one in read_latest_turn(self._conversation(state).said)):
            yield from self._background.settle(Session.of_graph(self._setup), everywhere=True)
            update = yield from self._written(state)
        start = max(current_turn(messages).start - 2, 0)
        given = {
            key: value for key, value in {**state, **update}.items() if key in ("memory_recall", "memory_decisions")
        }
        given["memory_decisions"] = [d for d in given.get("memory_decisions", ()) if d.get("deleted") is not None]
        given["messages"] = messages[start:]
        return {**update, **(yield from call(self._recall.invoke, self._recall.ainvoke, given))}

    def _after(self, state: State) -> Steps[Update]:
        return (yield from self._written(state)) if self._may_write else {"memory_decisions": [], "memory_flush": False}

    def _written(self, state: State) -> Steps[Update]:
        conversation, label = self._conversation(state), self._setup.label
        turn = {one.id for one in latest_turn(conversation.said)}
        wanted = (
            {one.id for one in conversation.said} if state.get("memory_flush") else turn | conversation.pending.keys()
        )
        others = {name: {"pending": e.get("pending", {})} for name, e in (state.get("memory_waiting") or {}).items()}
        # With no thread, only its messages tell what a request about the whole conversation covers.
        has_thread = Session.of_graph(self._setup).thread_id is not None
        given = {
            "messages": excerpt(conversation.said, wanted, whole=not has_thread),
            "memory_waiting": others | {label: {"pending": conversation.pending}},
            "memory_flush": bool(state.get("memory_flush")),
        }
        update: Update = dict((yield from call(self._write.invoke, self._write.ainvoke, given)))
        # This turn may have had a write before the reply, or one by another Memory.
        earlier = [d for d in state.get("memory_decisions") or () if _heard_with(d) in turn and d["action"] != "failed"]
        is_new_turn = state["messages"] and not (state.get("memory_flush") and not conversation.pending.keys() & turn)
        update["memory_decisions"] = [*(earlier if is_new_turn else ()), *update.get("memory_decisions", ())]
        update["memory_waiting"] = {label: update.get("memory_waiting", {}).get(label, {})}
        return update

    def _after_deletion(self, state: State) -> Steps[Update]:
        recalled = yield from self._nodes.recall(Session.of_graph(self._setup), dict(state))
        return {key: recalled[key] for key in ("memory_recall", "memory_block")}

    def _reminded(self, request: ModelRequest[Any], update: Update) -> ModelRequest[Any]:
        state = {**request.state, **update}
        thread = ((state.get("memory_recall") or {}).get("threads") or {}).get(self._setup.label)
        # With no entry of ours, the block is from a node of the user's.
        own: Threads = {"": thread or {"opening": state.get("memory_block")}}
        messages: list[Any] = with_notes(request.messages, own)
        system = with_openings(request.system_message, own) if own[""].get("opening") else request.system_message
        return request.override(system_message=system, messages=messages)

    def _answer(self, request: ModelRequest[Any], response: ModelResponse[Any], update: Update) -> Answer:
        """A tool loop may outlast the history, so the user's message is put aside when one starts."""
        if (
            any(isinstance(message, AIMessage) and message.tool_calls for message in response.result)
            and self._may_write
        ):
            conversation = self._conversation(request.state)
            if (pending := conversation.with_latest_turn()) != conversation.pending:
                update = update | {"memory_waiting": waiting(self._setup.label, conversation.said, pending)}
        return ExtendedModelResponse(response, Command(update=update)) if update else response


def _heard_with(decision: dict[str, Any]) -> str | None:
    source = decision.get("source") or {}
    return (source["context"][0] if source.get("role") == "assistant" and source.get("context") else source).get(
        "message_id"
    )


def _just_deleted(request: ModelRequest[Any]) -> bool:
    for message in reversed(request.messages):
        if not isinstance(message, ToolMessage):
            return False
        if message.name == "forget_memory" and message.text == DELETED:
            return True
    return False
