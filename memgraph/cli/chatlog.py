"""Read chat logs as people have them: OpenAI-style or LangChain messages, with or without ids and times."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from memgraph import UsageError, limits
from memgraph.cli import exports
from memgraph.cli.jsonfile import JsonFile
from memgraph.cli.times import DateOrder, read_time
from memgraph.language.terms import storable
from memgraph.messages import speech
from memgraph.records import digest

_USER = {"user", "human", "customer", "用户"}
_ASSISTANT = {"assistant", "ai", "bot", "model", "gpt", "agent", "助手"}
_UNREAD = {"system", "developer", "tool", "function", "functioncall", "functioncalloutput", "reasoning", "remove"}
_UNREAD |= {"observation", "itemreference", "compaction", exports.NO_SPEECH}
# OpenAI's Responses API has many kinds of tool traffic, and adds more.
_TOOL_TRAFFIC = re.compile(r"(?:call|output)$|^mcp")
_TIMES = ("at", "timestamp", "createdat", "createtime", "created", "sentat", "datetime", "ts")
_THREADS = ("threadid", "conversationid", "sessionid")
_LISTS = ("messages", "conversations", "contents", "history", "input", "output", "items", "data")
# Gemini's and Bedrock's parts have no type, and are known by their one key.
_UNTYPED_PARTS = {"inlinedata", "filedata", "functioncall", "functionresponse", "executablecode", "codeexecutionresult"}
_UNTYPED_PARTS |= {"image", "video", "audio", "document", "tooluse", "toolresult", "reasoningcontent", "cachepoint"}
_UNTYPED_PARTS |= {"guardcontent", "citationscontent", "searchresult", "thoughtsignature"}
_RESIDUE = re.compile(r"\x1b\[[\d;]*m|\x00")  # a terminal's colours, a fixed-width export's padding
_SHAPE = 'a message looks like {"role": "user", "content": "..."}'


@dataclass
class Conversation:
    """Every message has an id, so that any stretch of them can be written alone."""

    thread_id: str | None
    messages: list[BaseMessage] = field(default_factory=list)
    skipped: int = 0  # items with no speech


def read_log(
    file: JsonFile, *, thread_id: str | None = None, order: DateOrder | None = None, ignore_ids: bool = False
) -> list[Conversation]:
    """The whole log, checked. System prompts and tool traffic are left out: they are never judged."""
    reader = Reader(thread_id, order, ignore_ids)
    conversations = reader.conversations(file.values, file.error)
    require_speech(file.name, conversations)
    return conversations


def require_speech(name: str, conversations: Iterable[Conversation]) -> None:
    if not any(message.type == "human" for each in conversations for message in each.messages):
        raise UsageError(f"{name} holds no message from the user: {_SHAPE}.")


def _entries(value: Any, envelope: dict[str, Any] | None, place: object) -> Iterator[tuple[Any, Any, object]]:
    """Each message, with the object whose `messages` hold it and the nearest value that has a line."""
    if isinstance(value, dict):
        chat = exports.as_plain_chat(value)
        fields = _fields(chat)
        state = fields.get("values")  # a LangGraph thread
        fields = state if isinstance(state, dict) else fields
        listed = next((fields[name] for name in _LISTS if isinstance(fields.get(name), list)), None)
        is_message = listed is not None and "messages" not in fields and bool({"role", "callid"} & fields.keys())
        if listed is None or is_message:
            yield value, envelope, value
            return
        for entry in listed:
            yield from _entries(entry, chat, value)
    elif isinstance(value, list) and not (len(value) == 2 and isinstance(value[0], str)):
        for entry in value:
            yield from _entries(entry, envelope, place)
    else:
        yield value, envelope, place


def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).lower()


def _fields(entry: dict[str, Any]) -> dict[str, Any]:
    return {_fold(key): value for key, value in entry.items()}


def _first(fields: dict[str, Any], names: tuple[str, ...]) -> Any:
    values = (value.strip() if isinstance(value := fields.get(name), str) else value for name in names)
    return next((value for value in values if value not in (None, "")), None)


def _message_fields(entry: Any) -> dict[str, Any]:
    """One flat dict, whichever way the message was serialised."""
    if isinstance(entry, list):
        return {"role": entry[0], "content": entry[1]}
    if not isinstance(entry, dict):
        raise UsageError(f"{str(entry)[:40]!r} is not a message: {_SHAPE}")
    fields = _fields(entry)
    if "lc" in fields and isinstance(path := fields.get("id"), list) and path:  # LangChain's dumpd
        fields |= {"type": path[-1], "id": None}
    for wrapper in ("kwargs", "data", "message"):
        if isinstance(fields.get(wrapper), dict) and "content" not in fields:
            fields |= {name: value for name, value in _fields(fields.pop(wrapper)).items() if value is not None}
    for extra in ("additionalkwargs", "metadata", "responsemetadata"):
        if isinstance(fields.get(extra), dict):
            nested = _fields(fields[extra])
            fields = {
                name: nested[name] for name in (*_TIMES, "date", "time", "lcsource", *_THREADS) if name in nested
            } | fields
    return fields


class Reader:
    def __init__(self, thread_id: str | None, order: DateOrder | None, ignore_ids: bool) -> None:
        self._thread_id, self._order, self._ignore_ids = thread_id, order, ignore_ids
        self._said: dict[str, int] = {}
        self._users: set[str] = set()

    def conversations(self, values: Iterable[Any], error_at: Callable[[object, str], UsageError]) -> list[Conversation]:
        found: dict[tuple[int, str | None], Conversation] = {}
        envelopes = []  # kept, so that no two of them share an id
        for entry, envelope, place in (entry for value in values for entry in _entries(value, None, value)):
            about = _fields(envelope or {})
            envelopes.append(envelope)
            try:
                fields = _message_fields(entry)
                message = self._message(fields, about)
            except UsageError as error:
                raise error_at(place, str(error)) from None
            named = self._thread_id or _first(fields, _THREADS) or _first(about, _THREADS)
            thread = None if named is None else str(named)
            conversation = found.setdefault((id(envelope), thread), Conversation(thread))
            conversation.messages += [message] if message else []
            conversation.skipped += message is None
        for conversation in found.values():
            _fill_in(conversation)
        return list(found.values())

    def _message(self, fields: dict[str, Any], about: dict[str, Any]) -> BaseMessage | None:
        named = _first(fields, ("role", "sender", "from", "type"))
        if named is None:
            raise UsageError(f"this message has no role: {_SHAPE}")
        role = re.sub("message(chunk)?$", "", _fold(str(named)))
        if role in _UNREAD or _TOOL_TRAFFIC.search(role) or fields.get("lcsource") == "summarization":
            return None
        if role not in _USER | _ASSISTANT:
            raise UsageError(f"the role {str(named)[:40]!r} is unknown: use user, assistant, system or tool")
        text, at = _text(fields, required=role in _USER), self._time(fields) or self._time(about)
        extra = {"at": at.isoformat()} if at else {}
        if not text:
            return None
        if role in _ASSISTANT:
            return AIMessage(text, additional_kwargs=extra)
        limits.require(len(text), limits.MESSAGE_CHARS, "characters in one message", "split it")
        if (user := _first(fields, ("userid",)) or _first(about, ("userid",))) is not None:
            self._users.add(str(user))
            if len(self._users) > 1:
                raise UsageError(f"the log mixes users ({', '.join(sorted(self._users))}): split it by user_id")
        name = str(_first(fields, ("name",)) or "") or None
        return HumanMessage(text, id=self._id(fields, text, at), name=name, additional_kwargs=extra)

    def _time(self, fields: dict[str, Any]) -> datetime | None:
        value = _first(fields, _TIMES)
        if value is None:
            day, clock = _first(fields, ("date",)), _first(fields, ("time",))
            value = f"{day} {clock}" if day and re.match(r"\d\d?:", str(clock)) else clock or day
        return None if value is None else read_time(value, self._order)

    def _id(self, fields: dict[str, Any], text: str, at: datetime | None) -> str | None:
        given = None if self._ignore_ids else _first(fields, ("id", "messageid"))
        if given is None:
            return None
        name = str(given)
        if re.fullmatch(r"\d+(\.0)?", name):  # a row number, which the next log will use again
            return f"{name.removesuffix('.0')}-{digest(text, at and at.timestamp())[:8]}"
        limits.require(len(name), limits.ID_CHARS, "characters in a message id", "pass --ignore-ids")
        if self._said.setdefault(name, hash(text)) != hash(text):
            raise UsageError(f"an earlier message has the id {name!r} too: make ids unique, or pass --ignore-ids")
        return name


def _text(fields: dict[str, Any], *, required: bool) -> str:
    name = next((name for name in ("content", "parts", "text", "message", "value") if name in fields), None)
    if name is None and required:
        raise UsageError(f"this message has no content: {_SHAPE}")
    content = fields[name] if name else None
    parts = content if isinstance(content, list) else [] if content is None else [content]
    text = "\n".join(filter(None, map(_part_text, parts)))
    return storable(unicodedata.normalize("NFC", _RESIDUE.sub("", text)).replace("\xa0", " ")).strip()


def _part_text(part: object) -> str:
    if isinstance(part, dict) and "type" in part:
        part = part.get("text") if part["type"] in ("text", "input_text", "output_text") else ""
    elif isinstance(part, dict) and part and ("text" in part or _fields(part).keys() & _UNTYPED_PARTS):
        part = "" if part.get("thought") else part.get("text") or ""
    if not isinstance(part, str):
        raise UsageError('the content is neither text nor a list of parts such as {"type": "text", "text": "..."}')
    return part


def _fill_in(conversation: Conversation) -> None:
    messages, seen = conversation.messages, Counter[str]()
    at = next((message.additional_kwargs["at"] for message in messages if message.additional_kwargs), None)
    for message, by_position in zip(
        messages, (one.id for one in speech(messages, conversation.thread_id)), strict=True
    ):
        if message.additional_kwargs and not message.id:
            # Its time tells it from the same words on another day, wherever the log begins.
            said = datetime.fromisoformat(message.additional_kwargs["at"]).timestamp()
            key = digest(conversation.thread_id, message.type, said, message.content)
            seen[key] += 1
            message.id = digest(key, seen[key])
        message.id = message.id or by_position
        # Dated now, a message with no time would outrank everything said after it.
        if at := message.additional_kwargs.get("at", at):
            message.additional_kwargs["at"] = at
