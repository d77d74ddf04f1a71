"""Small agents and a scripted judge, shared by the tests of composition, middleware and background writes."""

import json

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph

from memgraph import MemoryState

ANA = {"user_id": "ana"}
PEANUTS = "I'm allergic to peanuts"
BEES = "I keep bees"


class State(MessagesState, MemoryState):
    pass


def say(text):
    return {"messages": [("user", text)]}


def thread(name):
    return {"configurable": {"thread_id": name}}


def texts(memory, user="ana"):
    return sorted(record.text for record in memory.list(user))


def reply(state):
    return {"messages": [AIMessage("Noted.")]}


def agent(memory, write=None, *, state=State, **compile_options):
    builder = StateGraph(state)
    builder.add_sequence([("recall", memory.recall_graph), ("reply", reply), ("write", write or memory.write_graph)])
    builder.add_edge(START, "recall")
    return builder.compile(**compile_options)


def keep_everything(request):
    """A loopback answer: a judge that keeps each message as said, and finds nothing related."""
    data = json.loads(request["messages"][-1]["content"])
    if isinstance(data, list):
        return {"relations": [{"candidate": asked["candidate"], "same": [], "corrects": []} for asked in data]}
    verdict = {"verdict": "keep", "kind": "fact", "importance": 8, "reason": "lasting"}
    said = [message for message in data["new"] if "user" in message]
    return {"items": [{"message": m["message"], "quote": m["user"], "text": m["user"], **verdict} for m in said]}


def tool_call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"id": f"call-{name}", "type": "function", "function": function}]}
