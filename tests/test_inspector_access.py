"""Who gets into the inspector, alone and on a LangGraph server."""

import re
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest
from langgraph_sdk.auth.types import StudioUser
from starlette.applications import Starlette
from starlette.authentication import AuthCredentials
from starlette.routing import Mount

from memgraph import Memory, UsageError
from memgraph.identity import ANY_USER
from memgraph.inspector import serve, server_app
from memgraph.inspector.access import on_a_langgraph_server, on_this_machine
from memgraph.inspector.app import Inspector

HERE = "http://127.0.0.1:8377"
DEV = {"LANGSMITH_LANGGRAPH_API_VARIANT": "local_dev"}
AUTH = {"LANGGRAPH_AUTH": '{"path": "./auth.py:auth"}'}
ON = {"MEMGRAPH_INSPECTOR": "on"}


@pytest.fixture
def memory(store, monkeypatch):
    for name in (*DEV, *AUTH, *ON, "LANGGRAPH_AUTH_TYPE"):
        monkeypatch.delenv(name, raising=False)
    memory = Memory(store=store, embeddings=None)
    memory.remember("ana", ["Keeps bees"])
    memory.remember("bob", ["Collects stamps"])
    return memory


def person(identity, *, authenticated=True):
    return SimpleNamespace(identity=identity, is_authenticated=authenticated)


def in_process(app, caller=None, permissions=()):
    """A client that opens no socket. The caller is put where the server's auth middleware puts it."""

    async def signed_in(scope, receive, send):
        if caller is not None:
            scope |= {"user": caller, "auth": AuthCredentials(permissions)}
        await app(scope, receive, send)

    return httpx.AsyncClient(transport=httpx.ASGITransport(signed_in), base_url=HERE, follow_redirects=True)


def mounted(memory, *caller):
    return in_process(Starlette(routes=[Mount("/memory", Inspector(memory, on_a_langgraph_server))]), *caller)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("127.0.0.1:8377", 200),
        ("localhost:9000", 200),
        ("[::1]:8377", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("[", 403),
        ("", 403),
    ],
)
async def test_only_loopback_names_are_served(memory, host, status):
    response = await in_process(Inspector(memory, on_this_machine)).get("/?user=ana", headers={"Host": host})
    assert (response.status_code, "bees" in response.text) == (status, status == 200)
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert response.headers["cache-control"] == "no-store"


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({"Origin": HERE}, True),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, True),
        ({}, False),
        ({"Origin": "null"}, False),
        ({"Origin": "http://127.0.0.1:9999"}, False),
        ({"Origin": HERE, "Sec-Fetch-Site": "same-site"}, False),
    ],
)
async def test_a_change_needs_the_same_origin(memory, headers, allowed):
    client = in_process(Inspector(memory, on_this_machine))
    response = await client.post("/erase?user=ana", data={"confirm": "erase"}, headers=headers)
    assert response.status_code == (200 if allowed else 403)
    assert bool(await memory.alist("ana")) != allowed


async def test_another_site_may_link_to_the_page_but_not_read_it(memory):
    client = in_process(Inspector(memory, on_this_machine))
    assert (await client.get("/?user=ana", headers={"Sec-Fetch-Site": "cross-site"})).status_code == 200
    assert (await client.get("/export?user=ana", headers={"Origin": "https://other.example"})).status_code == 403


@pytest.mark.parametrize(
    ("environment", "caller", "host", "status", "shown"),
    [
        (DEV, None, "localhost", 200, "bees"),
        (DEV, person("", authenticated=False), "localhost", 200, "bees"),
        (DEV, None, "tunnel.example", 404, "MEMGRAPH_INSPECTOR=on"),
        (DEV | {"MEMGRAPH_INSPECTOR": "off"}, None, "localhost", 404, "is off"),
        ({}, person("", authenticated=False), "localhost", 404, "MEMGRAPH_INSPECTOR=on"),
        (ON, None, "app.example", 200, "bees"),
        (DEV | AUTH | ON, None, "localhost", 403, "enable_custom_route_auth"),
        ({"LANGGRAPH_AUTH_TYPE": "langsmith"} | ON, None, "app.example", 403, "enable_custom_route_auth"),
        (AUTH | ON, person("ana", authenticated=False), "app.example", 403, "sign in"),
        (AUTH | ON, person(""), "app.example", 403, "sign in"),
        (AUTH, person("ana"), "app.example", 200, "bees"),
        (AUTH, person("langgraph-studio-user"), "app.example", 403, "only your own"),
        (AUTH, StudioUser("a-developer"), "app.example", 200, "bees"),
    ],
)
async def test_who_is_admitted_on_a_server(memory, monkeypatch, environment, caller, host, status, shown):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    response = await mounted(memory, caller).get("/memory/?user=ana", headers={"Host": host})
    assert (response.status_code, shown in response.text) == (status, True)


async def test_a_signed_in_person_reaches_nobody_else(memory):
    client, own_page = mounted(memory, person("ana")), {"Origin": HERE}
    [bobs] = await memory.alist("bob")
    for page in ("", "users"):
        text = (await client.get(f"/memory/{page}")).text
        assert "Keeps bees" in text and "bob" not in text
    for page in ("", "users", "detail", "gate", "recall", "export", "forget", "erase"):
        assert (await client.get(f"/memory/{page}?user=bob&id={bobs.id}")).status_code == 403
    form = {"confirm": "erase", "text": "Changed", "pinned": "yes"}
    for page in ("correct", "pin", "forget", "erase", "gate", "recall"):
        response = await client.post(f"/memory/{page}?user=bob&id={bobs.id}", data=form, headers=own_page)
        assert response.status_code == 403
    assert (await client.post(f"/memory/forget?id={bobs.id}", headers=own_page)).status_code == 404
    assert await memory.alist("bob") == [bobs]
    assert "stamps" in (await mounted(memory, person("support"), [ANY_USER]).get("/memory/?user=bob")).text


async def test_without_the_extra_the_server_starts_and_names_the_fix(memory, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    response = await in_process(server_app(memory)).get("/memory")
    assert (response.status_code, response.url.path) == (501, "/memory/")
    assert ".[ui]" in response.text
    with pytest.raises(UsageError, match='"ui" extra'):
        serve(memory, port=0)


def test_serve_names_what_stops_it(memory):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UsageError, match=r"in use.*another port"):
        serve(memory, port=taken.getsockname()[1])
    with pytest.raises(UsageError, match="65535"):
        serve(memory, port=70_000)
    with pytest.raises(UsageError, match="needs a store"):
        serve(Memory(embeddings=None), port=0)


def test_serve_prints_its_url_logs_nothing_and_stops_on_ctrl_c():
    program = """
import signal
from langgraph.store.memory import InMemoryStore
from memgraph import Memory
from memgraph.inspector import serve
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
serve(Memory(store=InMemoryStore(), embeddings=None), port=0)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            assert "No memories yet" in httpx.get(url, timeout=60).text
            server.send_signal(signal.SIGINT)
            assert (server.communicate(timeout=60)[0], server.returncode) == ("", 0)
        finally:
            server.kill()
