"""Get one valid, structured answer out of any chat model."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.constants import TAG_NOSTREAM
from pydantic import BaseModel, ValidationError

from memgraph.errors import ModelError, UsageError, describe
from memgraph.judges.prompts import SHAPES
from memgraph.steps import Steps, T, call

Answer = TypeVar("Answer", bound=BaseModel)
_ATTEMPTS = 2
_TIMEOUT_SECONDS = 60
# Some servers drop the opening tag. A block that never closes holds drafts, not an answer.
_THOUGHTS = re.compile(r"^(?![{`]).*?</think(?:ing)?>|^<think(?:ing)?>.*", re.DOTALL)
_CONFIG: RunnableConfig = {"tags": [TAG_NOSTREAM], "run_name": "memgraph_judge"}


def chat_model(model: str | BaseChatModel) -> BaseChatModel:
    if isinstance(model, BaseChatModel):
        return model
    if not isinstance(model, str):
        raise UsageError("model must be a name such as 'openai:gpt-4o-mini', a BaseChatModel, or None.")
    from langchain.chat_models import init_chat_model

    try:
        return init_chat_model(model, timeout=_TIMEOUT_SECONDS)
    except Exception as error:
        raise UsageError(f"Cannot set up the model {model!r}: {error}") from error


class Asker:
    def __init__(self, model: BaseChatModel) -> None:
        self._model = model
        self._askers = {shape: _structured(model, shape) for shape in SHAPES}

    def ask(self, instructions: str, data: object, shape: type[Answer], check: Callable[[Answer], T]) -> Steps[T]:
        """`check` turns the answer into a result, or raises ModelError to have it asked again."""
        asker = self._askers[shape]
        system = f"{instructions}\n\nAnswer with JSON alone, in this shape:\n{SHAPES[shape]}"
        question, advice = HumanMessage(json.dumps(data, ensure_ascii=False)), ""
        for _ in range(_ATTEMPTS):
            try:
                reply = yield from call(
                    asker.invoke, asker.ainvoke, [SystemMessage(system + advice), question], _CONFIG
                )
            except Exception as error:
                fault = f"the model call failed with {describe(error)}"
                if getattr(error, "status_code", None) in (400, 422):  # many compatible servers refuse a schema
                    asker = self._model
                elif "Timeout" in type(error).__name__:  # the client has retried, and the user is waiting
                    break
                continue
            try:
                return check(_parse(reply["raw"] if isinstance(reply, dict) else reply, shape))
            except ModelError as error:
                fault, advice = str(error), f"\n\nAn earlier attempt failed: {error}."
        raise ModelError(fault)


def _structured(model: BaseChatModel, shape: type[BaseModel]) -> Runnable[Any, Any]:
    # A plain schema and the raw reply: a provider's own parser raises on a think block, and LangChain's
    # completes truncated JSON in silence.
    schema = convert_to_openai_function(shape, strict=True)
    for node in _objects(schema):
        node.pop("default", None)
        if "properties" in node:
            node.update(required=list(node["properties"]), additionalProperties=False)
    try:
        return model.with_structured_output(schema, include_raw=True)
    except NotImplementedError:
        return model


def _objects(node: Any) -> list[dict[str, Any]]:
    if isinstance(node, dict):
        return [node, *(found for child in node.values() for found in _objects(child))]
    return []


def _parse(reply: AIMessage, shape: type[Answer]) -> Answer:
    if {"length", "max_tokens"} & {reply.response_metadata.get(key) for key in ("finish_reason", "stop_reason")}:
        raise ModelError("the model's answer was cut off")
    try:
        if reply.tool_calls:
            return shape.model_validate(reply.tool_calls[0]["args"])
        text = _THOUGHTS.sub("", reply.text.lstrip(), count=1)
        return shape.model_validate(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    except (ValidationError, ValueError):
        raise ModelError("the model's answer was not the JSON that was asked for") from None
