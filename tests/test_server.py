"""langgraph.json on the real dev server, with no model and no auth."""

import subprocess

import httpx
import pytest
from agent_parts import PEANUTS, say
from devserver import LANGGRAPH, ROOT, dev_server, environment, eventually, mcp_session
from langgraph_sdk import get_sync_client

QUESTION = "Are peanuts safe for me?"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with dev_server(tmp_path_factory.mktemp("server"), MEMGRAPH_WRITE_DELAY="1") as url:
        yield url


@pytest.fixture
def client(url):
    with get_sync_client(url=url, api_key=None) as client:
        yield client


def new_thread(client):
    return client.threads.create()["thread_id"]


def test_the_six_nodes_are_drawn_and_studio_can_ask_for_the_input(client):
    assistants = {found["graph_id"]: found["assistant_id"] for found in client.assistants.search()}
    assert set(assistants) == {"write", "recall", "agent"}
    drawn = {node["id"].rpartition(":")[2] for node in client.assistants.get_graph("agent", xray=True)["nodes"]}
    assert drawn >= {"score_importance", "check_novelty", "increment_and_distill", "filter_ttl", "rank", "pack_budget"}
    for assistant in assistants.values():
        schemas = client.assistants.get_schemas(assistant)
        assert "messages" in schemas["input_schema"]["properties"]
        assert "user_id" in schemas["context_schema"]["properties"]


def test_the_agent_remembers_across_two_threads_and_the_inspector_shows_it(client, url):
    context = {"user_id": "ana@example.org"}
    client.runs.wait(new_thread(client), "agent", input=say(PEANUTS), context=context)
    answer = client.runs.wait(new_thread(client), "agent", input=say(QUESTION), context=context)["messages"][-1]
    assert "MEMGRAPH_MODEL" in answer["content"] and "allergic to peanuts" in answer["content"]
    page = httpx.get(f"{url}/memory/", params={"user": "ana@example.org"}, timeout=60)
    assert page.status_code == 200 and "allergic to peanuts" in page.text


def test_write_returns_its_decisions_and_recall_its_block(client):
    written = client.runs.wait(None, "write", input=say(PEANUTS), context={"user_id": 5081})
    assert [decision["action"] for decision in written["memory_decisions"]] == ["created"]
    assert "peanuts" in client.runs.wait(None, "recall", input=say(QUESTION), context={"user_id": 5081})["memory_block"]


async def test_the_graphs_serve_as_mcp_tools(url):
    async with mcp_session(url) as session:
        assert {"write", "recall"} <= {tool.name for tool in (await session.list_tools()).tools}
        said = {"messages": [{"role": "user", "content": PEANUTS}]}
        refused = await session.call_tool("write", said)
    assert "UsageError" in str(refused)  # MCP carries no context, so only auth can say whose memory it is


def test_a_missing_user_fails_the_run(client):
    with pytest.raises(Exception, match="UsageError"):
        client.runs.wait(None, "agent", input=say(PEANUTS))


def test_a_delayed_run_writes_the_conversation(client, url):
    thread_id, context = new_thread(client), {"user_id": "bob", "background": True}
    for text in (PEANUTS, "I'm allergic to shellfish"):
        assert client.runs.wait(thread_id, "agent", input=say(text), context=context)["memory_decisions"] == []

    def block():
        recalled = client.runs.wait(None, "recall", input=say("What am I allergic to?"), context={"user_id": "bob"})
        return "shellfish" in recalled["memory_block"] and recalled["memory_block"]

    assert "peanuts" in eventually(block)
    export = httpx.get(f"{url}/memory/export", params={"user": "bob"}, timeout=60)
    assert thread_id in export.text  # the source is the conversation, not the delayed run's own thread


@pytest.mark.parametrize("config", ["langgraph.json", "langgraph.auth.json"])
def test_the_config_is_valid_and_yields_a_dockerfile(config, tmp_path):
    for command in (["validate"], ["dockerfile", tmp_path / "Dockerfile"]):
        subprocess.run([LANGGRAPH, *command, "--config", config], cwd=ROOT, env=environment(), check=True)
    dockerfile = (tmp_path / "Dockerfile").read_text()
    assert all(f"graphs/{name}.py" in dockerfile for name in ("write", "recall", "agent", "inspector"))
    assert ("LANGGRAPH_AUTH" in dockerfile) == ("auth" in config)
