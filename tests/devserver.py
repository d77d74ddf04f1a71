"""The real `langgraph dev` on a free port, in a temporary folder, with no key and no outside call."""

import json
import os
import shutil
import socket
import subprocess
import sysconfig
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import httpx
from mcp import ClientSession
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

ROOT = Path(__file__).parent.parent
LANGGRAPH = Path(sysconfig.get_path("scripts")) / "langgraph"
_QUIET = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def environment(**extra):
    ours = ("MEMGRAPH_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_", "LANGGRAPH_")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | _QUIET | extra


def eventually(probe, patience=180):
    """The probe's first true answer. `patience` is only there so that a failing test ends."""
    deadline = time.monotonic() + patience
    while not (answer := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return answer


@contextmanager
def dev_server(folder, config="langgraph.json", graphs=None, **env):
    """Serve one of the project's config files, and yield the URL. The log is folder/server.log.

    `graphs` adds graphs by name, each as the source of a module.
    """
    shutil.copytree(ROOT / "graphs", folder / "graphs", ignore=shutil.ignore_patterns("__pycache__"))
    settings = json.loads((ROOT / config).read_text())
    for name, source in (graphs or {}).items():
        (folder / f"{name}.py").write_text(source)
        settings["graphs"][name] = f"./{name}.py:graph"
    (folder / config).write_text(json.dumps(settings))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    command = [LANGGRAPH, "dev", "--config", config, "--no-browser", "--no-reload", "--host", "127.0.0.1"]
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--port", str(port)], cwd=folder, env=environment(**env), stdout=output, stderr=output
        )

    def is_up():
        assert process.poll() is None, log.read_text()
        try:
            return httpx.get(f"{url}/ok").is_success
        except httpx.TransportError:
            return False

    try:
        eventually(is_up)
        yield url
    finally:
        process.kill()  # it holds nothing worth saving
        process.wait()


@asynccontextmanager
async def mcp_session(url, headers=None):
    async with (
        create_mcp_http_client(headers=headers) as http,
        streamable_http_client(f"{url}/mcp", http_client=http) as (read, write, *_),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        yield session
