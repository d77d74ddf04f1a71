"""The two subgraphs as `create_agent` middleware."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import OmitFromInput, OmitFromOutput, PrivateStateAttr
from langchain_core.runnables import Runnable
from langgraph.runtime import Runtime

from memgraph.messages import is_user
from memgraph.recall.prompt import with_block, with_reminder
from memgraph.session import Update


class MemoryAgentState(AgentState[Any]):
    memory_block: NotRequired[Annotated[str, OmitFromInput]]
    memory_decisions: NotRequired[Annotated[list[dict[str, Any]], OmitFromInput]]
    memory_flush: NotRequired[Annotated[bool, OmitFromOutput]]
    memory_recall: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]
    memory_pending: NotRequired[Annotated[dict[str, str], PrivateStateAttr]]


class MemoryMiddleware(AgentMiddleware[MemoryAgentState, Any]):
    """Recall once before the agent, show the block to each model call, and write once after the agent."""

    state_schema = MemoryAgentState

    def __init__(self, recall: Runnable[Any, Any], write: Runnable[Any, Any]) -> None:
        self._recall, self._write = recall, write

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: MemoryAgentState, runtime: Runtime[Any]) -> Update:
        return _close(state) or self._recall.invoke(state)

    @hook_config(can_jump_to=["end"])
    async def abefore_agent(self, state: MemoryAgentState, runtime: Runtime[Any]) -> Update:
        return _close(state) or await self._recall.ainvoke(state)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(_reminded(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(_reminded(request))

    def after_agent(self, state: MemoryAgentState, runtime: Runtime[Any]) -> Update:
        return dict(self._write.invoke(state))

    async def aafter_agent(self, state: MemoryAgentState, runtime: Runtime[Any]) -> Update:
        return dict(await self._write.ainvoke(state))


def _close(state: MemoryAgentState) -> Update:
    """`memory_flush` with no new message ends the conversation, and needs no reply."""
    unanswered = any(map(is_user, state["messages"][-1:]))
    return {"jump_to": "end"} if state.get("memory_flush") and not unanswered else {}


def _reminded(request: ModelRequest[Any]) -> ModelRequest[Any]:
    if not request.state.get("memory_block"):
        return request
    messages: list[Any] = with_reminder(request.messages, request.state)
    return request.override(system_message=with_block(request.system_message, request.state), messages=messages)
