"""langgraph.auth.json on the real dev server, with a chat model: no user reaches another's memories."""

import json
from contextlib import ExitStack

import httpx
import pytest
from agent_parts import BEES, PEANUTS, keep_everything, say
from devserver import ROOT, dev_server, eventually, mcp_session
from langgraph_sdk import get_sync_client
from langgraph_sdk.errors import NotFoundError, PermissionDeniedError
from loopback import Loopback

USERS = ["ana", "bob", "cy", "di", "eve", "fay", "gus", "hal", "ida", "langgraph-studio-user"]
TOKENS = {f"{user}-token": user for user in USERS}
TOKENS["backend-token"] = {"identity": "backend", "permissions": ["memgraph:any-user"]}
CREATED = """
from langchain.agents import create_agent
from graphs.environment import MODEL, memory

middleware = memory.middleware(background=True, delay=3600, server_graph="{}")
graph = create_agent(MODEL, memory.tools(), middleware=[middleware])
"""


def answer(request):
    """The agent's model echoes its system prompt; the judge keeps everything but a request to forget."""
    if "response_format" not in request:
        return request["messages"][0]["content"]
    found, asked = keep_everything(request), json.loads(request["messages"][-1]["content"])
    for item in found.get("items", ()):
        if item["quote"].startswith("Forget"):
            bees = [int(number) for number, text in asked["memories"].items() if "bees" in text]
            item.update(verdict="forget", text="bees", replaces=bees)
    for relation, one in zip(found.get("relations", ()), asked, strict=False):
        relation["same"] = [int(n) for n, text in one["neighbours"].items() if "forget" in one and "bees" in text]
    return found


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with Loopback() as model:
        model.answer = answer
        env = {"MEMGRAPH_MODEL": "openai:scripted", "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
        env |= {"MEMGRAPH_EMBEDDINGS": "none", "MEMGRAPH_WRITE_DELAY": "3600", "MEMGRAPH_TOKENS": json.dumps(TOKENS)}
        graphs = {"created": CREATED.format("write"), "misnamed": CREATED.format("not-served")}
        with dev_server(tmp_path_factory.mktemp("server"), "langgraph.auth.json", graphs, **env) as url:
            yield url


def bearer(user):
    return {"Authorization": f"Bearer {user}-token"}


@pytest.fixture(scope="module")
def client(url):
    with ExitStack() as stack:
        yield lambda user: stack.enter_context(get_sync_client(url=url, api_key=None, headers=bearer(user)))


@pytest.fixture(scope="module")
def anas_thread(client):
    thread_id = client("ana").threads.create()["thread_id"]
    client("ana").runs.wait(thread_id, "agent", input=say(PEANUTS))
    return thread_id


def page(url, caller, **params):
    return httpx.get(f"{url}/memory/", params=params, headers=bearer(caller), timeout=60)


def delayed_runs(client):
    threads = client.threads.search(metadata={"graph_id": "write"})
    return [run for thread in threads for run in client.runs.list(thread["thread_id"], status="pending")]


def test_the_two_configs_differ_only_in_auth():
    plain, signed = (json.loads((ROOT / name).read_text()) for name in ("langgraph.json", "langgraph.auth.json"))
    assert signed.pop("auth") and signed == plain and plain["http"]["enable_custom_route_auth"]


@pytest.mark.parametrize("headers", [{}, bearer("nobody"), {"x-auth-scheme": "langsmith"}])
def test_nothing_answers_without_a_token(url, headers):
    assert httpx.post(f"{url}/threads", json={}, headers=headers).status_code == 401
    assert httpx.get(f"{url}/memory/", headers=headers).status_code == 401


def test_the_signed_in_user_is_the_user(client, anas_thread):
    state = client("ana").runs.wait(None, "agent", input=say("Thanks"), context={"user_id": "bob"})
    assert PEANUTS in state["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("caller", "claim"),
    [
        ("bob", {"context": {"user_id": "ana"}}),
        ("bob", {"config": {"configurable": {"user_id": "ana"}}}),
        ("langgraph-studio-user", {"context": {"user_id": "ana"}}),
    ],
)
def test_naming_another_user_neither_reads_nor_writes_theirs(client, url, anas_thread, caller, claim):
    assert "peanuts" not in client(caller).runs.wait(None, "recall", input=say("peanuts"), **claim)["memory_block"]
    client(caller).runs.wait(None, "write", input=say(BEES), **claim)
    assert BEES in page(url, caller).text and BEES not in page(url, "ana").text


def test_a_trusted_service_may_choose(client, anas_thread):
    recalled = client("backend").runs.wait(None, "recall", input=say("peanuts"), context={"user_id": "ana"})
    assert PEANUTS in recalled["memory_block"]


def test_threads_are_private(client, anas_thread):
    bob = client("bob")
    assert anas_thread not in [thread["thread_id"] for thread in bob.threads.search()]
    for reach in (bob.threads.get_state, bob.runs.list, lambda name: bob.runs.create(name, "agent", input=say("Hi"))):
        with pytest.raises(NotFoundError):
            reach(anas_thread)
    assert client("ana").threads.get_state(anas_thread)["values"]["messages"]


@pytest.mark.parametrize("caller", ["bob", "backend"])
def test_the_store_api_is_closed(client, anas_thread, caller):
    store, namespace = client(caller).store, ["memgraph"]
    for reach in (
        store.list_namespaces,
        lambda: store.search_items([]),
        lambda: store.get_item(namespace, "key"),
        lambda: store.put_item(namespace, "key", {}),
        lambda: store.delete_item(namespace, "key"),
    ):
        with pytest.raises(PermissionDeniedError):
            reach()


def test_the_inspector_shows_and_changes_only_ones_own(url, anas_thread):
    assert "allergic to peanuts" in page(url, "ana").text
    assert "peanuts" not in page(url, "bob").text
    assert page(url, "bob", user="ana").status_code == 403
    assert erase(url, "bob", "ana").status_code == 403
    assert "allergic to peanuts" in page(url, "ana").text


def erase(url, caller, user):
    form = {"user": user, "confirm": "erase"}
    headers = bearer(caller) | {"Origin": url}
    return httpx.post(f"{url}/memory/erase", params={"user": user}, data=form, headers=headers, timeout=60)


def test_delayed_runs_are_debounced_private_and_run_as_their_user(client, url):
    cy = client("cy")
    thread_id = cy.threads.create()["thread_id"]
    for text in (BEES, "I play the oboe"):
        cy.runs.wait(thread_id, "agent", input=say(text), context={"background": True, "user_id": "ana"})
    trimmed = {"messages": [{"role": "remove", "content": "", "id": "__remove_all__"}, ("user", "I row")]}
    cy.runs.wait(thread_id, "agent", input=trimmed, context={"background": True})
    [run] = eventually(lambda: len(runs := delayed_runs(cy)) == 1 and runs)
    said = [message["content"] for message in run["kwargs"]["input"]["messages"] if message["type"] == "human"]
    assert said == [BEES, "I play the oboe", "I row"]
    assert run["kwargs"]["config"]["configurable"]["memory_thread_id"] == thread_id
    assert run["kwargs"]["config"]["configurable"]["langgraph_auth_user_id"] == "cy"
    assert delayed_runs(client("bob")) == [] and BEES not in page(url, "cy").text
    state = cy.runs.wait(thread_id, "agent", input={"messages": [], "memory_flush": True}, context={"background": True})
    assert len(state["messages"]) == 2 and BEES in page(url, "cy").text


@pytest.mark.parametrize("user", ["di", "eve"])
def test_a_delayed_run_cannot_undo_a_later_deletion(client, url, user):
    own, context = client(user), {"background": True}
    own.runs.wait(own.threads.create()["thread_id"], "agent", input=say(BEES), context=context)
    if user == "di":
        state = own.runs.wait(None, "agent", input=say("Forget that I keep bees"), context=context)
        assert [decision["action"] for decision in state["memory_decisions"]] == ["forgotten"]
    else:
        assert not erase(url, user, user).is_error
    [run] = delayed_runs(own)
    assert own.runs.wait(None, "write", input=run["kwargs"]["input"])["memory_decisions"] == []  # as if its time came
    assert BEES not in page(url, user).text


def test_the_middleware_uses_delayed_runs(client):
    fay = client("fay")
    thread_id = fay.threads.create()["thread_id"]
    fay.runs.wait(thread_id, "created", input=say(BEES))
    assert len(delayed_runs(fay)) == 1
    fay.runs.wait(thread_id, "created", input={"messages": [], "memory_flush": True})
    assert BEES in fay.runs.wait(None, "created", input=say("Where are my bees?"))["messages"][-1]["content"]


def test_a_write_that_cannot_be_scheduled_is_made_at_once(client):
    state = client("gus").runs.wait(None, "misnamed", input=say(BEES))
    assert [decision["action"] for decision in state["memory_decisions"]] == ["created"]


async def test_mcp_tools_act_for_whoever_signed_in(url):
    async def call(user, tool, text):
        async with mcp_session(url, bearer(user)) as session:
            return str(await session.call_tool(tool, {"messages": [{"role": "user", "content": text}]}))

    assert "created" in await call("hal", "write", PEANUTS)
    assert "allergic to peanuts" in await call("hal", "recall", "A snack?")
    assert "peanuts" not in await call("ida", "recall", "A snack?")
    assert httpx.post(f"{url}/mcp", json={}, timeout=60).status_code in (401, 403)
