"""Shared by the tests of the write path."""

import json
from itertools import count

from langgraph.graph import START, MessagesState, StateGraph

from memgraph import Judge, MemoryState, Quote, Statement

_ids = count()


def say(memory, text, **options):
    """Write one new message of ana's, and return the decisions."""
    return memory.write("ana", [{"role": "user", "content": text, "id": f"said-{next(_ids)}"}], **options).decisions


def actions(decisions):
    return [d["action"] if isinstance(d, dict) else d.action for d in decisions]


def texts(memory, **options):
    return [record.text for record in memory.list("ana", **options)]


def dump(store):
    """Everything in the store, as one text."""
    return json.dumps([item.value for item in store.search((), limit=100_000)], ensure_ascii=False)


class State(MessagesState, MemoryState):
    pass


def agent(memory, store, checkpointer=None):
    builder = StateGraph(State)
    builder.add_sequence([("reply", lambda state: {"messages": [("ai", "Noted.")]}), ("write", memory.write_graph)])
    builder.add_edge(START, "reply")
    return builder.compile(store=store, checkpointer=checkpointer)


CONFIG = {"configurable": {"thread_id": "t", "user_id": "ana"}}


def turn(graph, text, **state):
    return graph.invoke({"messages": [("user", text)], **state}, CONFIG)


def finding(quote, text=None, **fields):
    """One item of a chat model's answer."""
    return {
        "message": 1,
        "quote": quote,
        "text": text or quote,
        "verdict": "keep",
        "kind": "fact",
        "importance": 7,
    } | fields


def found(*items):
    return {"items": list(items)}


def related(same=(), corrects=()):
    return {"relations": [{"candidate": 1, "same": list(same), "corrects": list(corrects)}]}


def new_messages(asked):
    return [message for message in asked["new"] if "user" in message]


def question(request):
    return json.loads(request["messages"][-1]["content"])


def agreeable(**fields):
    """A model that keeps each message whole, sees no relation, and distils to the first wording."""

    def answer(request):
        asked = question(request)
        if "new" in asked:
            return found(*(finding(m["user"], message=m["message"], **fields) for m in new_messages(asked)))
        if "candidate" in asked[0]:
            return {"relations": [{"candidate": c["candidate"], "same": [], "corrects": []} for c in asked]}
        return {"statements": [group["said"][0] for group in asked]}

    return answer


class Verbatim(Judge):
    """Keeps each new user message as it was said. It proves plumbing, and no model's quality."""

    def __init__(self, **fields):
        self.fields, self.seen = fields, []

    def extract(self, conversation):
        self.seen.append(conversation)
        said = [turn for turn in conversation.turns if turn.new and turn.role == "user"]
        return [
            Statement(text=t.text, quote=Quote(t.message_id, t.text), **{"importance": 7} | self.fields) for t in said
        ]
