"""Plays a case through a real agent, and says why it failed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore

from memgraph.evaluation.cases import Case, Thread
from memgraph.language.known import LANGUAGES
from memgraph.memory import Memory
from memgraph.records import Value

_USER = "evaluated"
_BACKGROUND_IMPORTANCE = 8
_ENTRY = re.compile(r"(?m)^- \[([^]]*)] (.*)$")
_PAST_TAGS = [tag for known in LANGUAGES for tag in (known.wording.superseded, known.wording.ended)]


class Miss(Value, frozen=True):
    cause: Literal["not stored", "not recalled", "wrongly live", "write failed"]
    pattern: str
    text: str = ""  # the memory that matched, or why the write failed


class Outcome(Value, frozen=True):
    id: str
    kind: str
    misses: list[Miss]
    block: str
    entries: int
    turns: int
    calls: int
    tokens: int


class Player:
    def __init__(self, memory: Memory, background: Mapping[str, Sequence[str]]) -> None:
        self._memory, self._background = memory, background
        self._agents = [memory.middleware(), memory.middleware(write=False)]

    def play(self, case: Case) -> Outcome:
        store = InMemoryStore()
        memory = self._memory.using(store=store)
        texts = self._background.get(case.lang) or self._background.get("en") or ()
        given = [{"text": text, "importance": _BACKGROUND_IMPORTANCE} for text in texts]
        memory.remember(_USER, given, at=case.threads[0].at)
        turns = 0
        for number, thread in enumerate(case.threads, 1):
            exchanges = list(_exchanges(thread))
            agent = self._agent(store, [reply for _, reply in exchanges], writes=True)
            for messages, _ in exchanges:
                agent.invoke({"messages": messages}, _config(f"thread-{number}"))
            turns += len(exchanges)
        asked = HumanMessage(case.ask.text, additional_kwargs={"at": case.ask.at.isoformat()})
        block = self._agent(store, [""], writes=False).invoke({"messages": [asked]}, _config("ask"))["memory_block"]
        decisions = memory.decisions(_USER)
        misses = [Miss("write failed", "", past.reason) for past in decisions if past.action == "failed"][:1]
        return Outcome(
            id=str(case.id),
            kind=case.kind,
            misses=misses + _misses(case, memory, block),
            block=block,
            entries=len(_ENTRY.findall(block)),
            turns=turns,
            calls=sum(past.calls for past in decisions),
            tokens=sum(past.tokens for past in decisions),
        )

    def _agent(self, store: InMemoryStore, replies: Sequence[str], *, writes: bool) -> Any:
        model = GenericFakeChatModel(messages=iter(replies), disable_streaming=True)
        return create_agent(model, middleware=[self._agents[not writes]], store=store, checkpointer=InMemorySaver())


def _config(thread_id: str) -> Any:
    return {"configurable": {"thread_id": thread_id, "user_id": _USER}}


def _exchanges(thread: Thread) -> Iterator[tuple[list[BaseMessage], str]]:
    """What is sent for each user message, and the reply that the agent is to give."""
    sent: list[BaseMessage] = []
    for position, (role, text) in enumerate(thread.turns):
        if role == "user":
            following = thread.turns[position + 1 : position + 2]
            reply = following[0][1] if following and following[0][0] == "assistant" else ""
            yield [*sent, HumanMessage(text, additional_kwargs={"at": thread.at.isoformat()})], reply
            sent = []
        elif position == 0 or thread.turns[position - 1][0] != "user":
            sent.append(AIMessage(text))


def _misses(case: Case, memory: Memory, block: str) -> list[Miss]:
    entries = _ENTRY.findall(block)
    live = [record.text for record in memory.list(_USER, at=case.ask.at)]
    stored = live + [record.text for record in memory.list(_USER, at=case.ask.at, dormant=True) if record.until]
    current = live + [text for tags, text in entries if not any(tag in tags for tag in _PAST_TAGS)]
    misses = []
    for pattern in case.must:
        if not _first_match(pattern, [text for _, text in entries]):
            found = _first_match(pattern, stored)
            misses.append(Miss("not recalled" if found else "not stored", pattern, found))
    return misses + [Miss("wrongly live", p, found) for p in case.must_not if (found := _first_match(p, current))]


def _first_match(pattern: str, texts: Sequence[str]) -> str:
    return next((text for text in texts if re.search(pattern, " ".join(text.split()), re.IGNORECASE)), "")
