"""Loopback servers that speak each provider's protocol and enforce its documented rules. They prove plumbing."""

import hashlib
import json

from langchain_anthropic import ChatAnthropic
from langchain_aws import ChatBedrockConverse
from langchain_deepseek import ChatDeepSeek
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_ollama import ChatOllama
from langchain_openai import AzureChatOpenAI
from loopback import Loopback


def ok(body):
    return 200, "application/json", json.dumps(body)


def refusal(message, status=400):
    return status, "application/json", json.dumps({"error": {"message": message, "code": status}, "message": message})


def is_closed(schema):
    """Strict modes want every field required, and no others allowed."""
    if schema.get("type") == "array":
        return is_closed(schema["items"])
    fields = schema.get("properties", {})
    closed = not fields or (schema.get("additionalProperties") is False and set(schema["required"]) == set(fields))
    return closed and all(map(is_closed, fields.values()))


class OpenAI(Loopback):
    def refuses(self, request):
        declared = request.get("response_format", {}).get("json_schema")
        return declared and declared.get("strict") and not is_closed(declared["schema"]) and "schema is not strict"

    def respond(self, path, request):
        return refusal(why) if (why := self.refuses(request)) else super().respond(path, request)


class Azure(OpenAI):
    def model(self):
        return AzureChatOpenAI(
            azure_endpoint=self.root, azure_deployment="d", api_version="2024-10-21", api_key="k", model="m"
        )


class Vllm(OpenAI):
    def refuses(self, request):
        return request.get("tool_choice") == "auto" and "auto tool choice is not enabled"


class Qwen(OpenAI):
    def refuses(self, request):
        if request.get("response_format", {}).get("type") == "json_schema":
            return "response_format json_schema is not supported"
        return isinstance(request.get("tool_choice"), dict) and "tool_choice cannot be forced in thinking mode"


class DeepSeek(Qwen):
    def model(self):
        return ChatDeepSeek(model="deepseek-v4", api_base=self.url, api_key="k")


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def parts_of(request):
    """The request as the flat run of blocks that a cache or a signature covers."""
    messages = [(m["role"], block) for m in request["messages"] for block in _blocks(m["content"])]
    return [request.get("tools"), _blocks(request.get("system", "")), *messages]


def _signature(parts):
    unsigned = [part for part in parts if not (isinstance(part, tuple) and part[1]["type"] == "thinking")]
    return hashlib.sha256(json.dumps(unsigned, sort_keys=True).encode()).hexdigest()


class Anthropic(Loopback):
    """It thinks, refuses a forced tool, and binds each thinking block to all that came before it."""

    def model(self):
        thinking = {"type": "enabled", "budget_tokens": 1024}
        return ChatAnthropic(
            model="claude-sonnet-4-5", base_url=self.root, api_key="k", thinking=thinking, max_tokens=2048
        )

    def respond(self, path, request):
        if request.get("tool_choice", {}).get("type") in ("tool", "any"):
            return refusal("a tool cannot be forced with thinking")
        schema = request.get("output_config", {}).get("format", {}).get("schema")
        if schema and not is_closed(schema):
            return refusal("additionalProperties must be false")
        parts = parts_of(request)
        for position, (_, block) in enumerate(parts[2:], 2):
            if block["type"] == "thinking" and block["signature"] != _signature(parts[:position]):
                return refusal("the prefix of a thinking block has changed")
        reply = self.answer(request)
        said = {"type": "text", "text": reply} if isinstance(reply, str) else reply
        content = [{"type": "thinking", "thinking": "Hm.", "signature": _signature(parts)}, said]
        usage = {"input_tokens": 90, "output_tokens": 10}
        body = {"id": f"m{len(self.requests)}", "type": "message", "role": "assistant", "model": request["model"]}
        return ok(body | {"content": content, "stop_reason": "end_turn", "usage": usage})


class Gemini(Loopback):
    def model(self):
        return ChatGoogleGenerativeAI(model="gemini-2.5-flash", base_url=self.root, api_key="k", max_retries=1)

    def respond(self, path, request):
        config = request.get("generationConfig", {})
        if (config.get("responseJsonSchema") or config.get("responseSchema") or {}).get("type") != "object":
            return refusal("the schema has no type")
        candidate = {"content": {"role": "model", "parts": [{"text": self.answer(request)}]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 90, "candidatesTokenCount": 10, "totalTokenCount": 100}
        return ok({"candidates": [candidate], "usageMetadata": usage})


class Bedrock(Loopback):
    """A model with tools and no structured output."""

    def model(self):
        keys = {"aws_access_key_id": "k", "aws_secret_access_key": "k", "region_name": "us-east-1"}
        return ChatBedrockConverse(model="us.amazon.nova-pro-v1:0", base_url=self.root, **keys)

    def respond(self, path, request):
        if "outputConfig" in request:
            return refusal("this model does not support outputConfig")
        reply, tools = self.answer(request), request.get("toolConfig", {}).get("tools")
        use = tools and {"toolUseId": "t", "name": tools[0]["toolSpec"]["name"], "input": json.loads(reply)}
        message = {"role": "assistant", "content": [{"toolUse": use} if use else {"text": reply}]}
        usage = {"inputTokens": 90, "outputTokens": 10, "totalTokens": 100}
        return ok(
            {"output": {"message": message}, "stopReason": "end_turn", "usage": usage, "metrics": {"latencyMs": 1}}
        )


class Ollama(Loopback):
    def model(self):
        return ChatOllama(model="qwen3", base_url=self.root)

    def respond(self, path, request):
        if request.get("format", {}).get("type") != "object":
            return refusal("invalid JSON schema in format", 500)
        message = {"role": "assistant", "content": self.answer(request)}
        counts = {"prompt_eval_count": 90, "eval_count": 10}
        return ok({"model": "qwen3", "message": message, "done": True, "done_reason": "stop", **counts})
