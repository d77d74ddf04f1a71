"""Turns a conversation of ChatGPT's or Claude's `conversations.json` into a plain list of messages."""

from collections.abc import Mapping
from typing import Any

NO_SPEECH = "nospeech"  # the role given to what is neither side talking
_SPOKEN = ("text", "multimodal_text")


def as_plain_chat(value: dict[str, Any]) -> dict[str, Any]:
    if isinstance(value.get("mapping"), dict):
        return _chatgpt(value)
    if isinstance(value.get("chat_messages"), list):
        return _claude(value)
    if isinstance(value.get("conversations"), list) and "id" in value:  # ShareGPT
        return {"thread_id": value["id"], **value}
    if value.get("object") == "list" and isinstance(value.get("data"), list):  # one page of OpenAI's
        return {"messages": value["data"]}
    return value


def _branch(nodes: Mapping[Any, dict[str, Any]], last: object, parent: str) -> list[dict[str, Any]]:
    """Edits and retries make a tree. This is the path that ends where the user was last."""
    path: dict[object, dict[str, Any]] = {}
    while isinstance(last, str) and last in nodes and last not in path:
        path[last] = nodes[last]
        last = nodes[last].get(parent)
    return list(reversed(path.values()))


def _chatgpt(chat: dict[str, Any]) -> dict[str, Any]:
    nodes = {name: node for name, node in chat["mapping"].items() if isinstance(node, dict)}
    last = chat.get("current_node") if chat.get("current_node") in nodes else next(reversed(nodes), None)
    messages = []
    for message in filter(None, (node.get("message") for node in _branch(nodes, last, "parent"))):
        content, metadata = message.get("content") or {}, message.get("metadata") or {}
        is_hidden = metadata.get("is_visually_hidden_from_conversation") or message.get("recipient", "all") != "all"
        is_spoken = content.get("content_type") in _SPOKEN and not is_hidden
        # A voice message's part holds its transcript.
        parts = (part.get("text") if isinstance(part, dict) else part for part in content.get("parts") or ())
        messages.append(
            {
                "role": (message.get("author") or {}).get("role") if is_spoken else NO_SPEECH,
                "content": "\n".join(part for part in parts if isinstance(part, str)),
                "id": message.get("id"),
                "at": message.get("create_time"),
            }
        )
    thread_id = chat.get("conversation_id") or chat.get("id")
    return {"thread_id": thread_id, "at": chat.get("create_time"), "messages": messages}


def _claude(chat: dict[str, Any]) -> dict[str, Any]:
    listed = [message for message in chat["chat_messages"] if isinstance(message, dict)]
    if any(message.get("parent_message_uuid") for message in listed):
        latest = max(reversed(listed), key=lambda message: str(message.get("created_at")))
        last = chat.get("current_leaf_message_uuid") or latest.get("uuid")
        listed = _branch({message.get("uuid"): message for message in listed}, last, "parent_message_uuid")
    messages = [
        {
            "role": message.get("sender"),
            # `text` also holds the model's thinking and placeholders for tool calls.
            "content": message.get("content") or message.get("text") or "",
            "id": message.get("uuid"),
            "at": message.get("created_at"),
        }
        for message in listed
    ]
    return {"thread_id": chat.get("uuid"), "at": chat.get("created_at"), "messages": messages}
