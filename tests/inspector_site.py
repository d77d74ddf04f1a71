"""The inspector on a real socket, and a real browser to look at it."""

import os
import shutil
import socket
import threading
from contextlib import contextmanager

import uvicorn
from playwright.sync_api import sync_playwright

from memgraph.inspector.access import on_this_machine
from memgraph.inspector.app import Inspector

NO_BROWSER = "no Chromium: put one on PATH, or name it in MEMGRAPH_TEST_CHROMIUM"


@contextmanager
def serving(memory):
    """The URL of an inspector that runs in a thread."""
    config = uvicorn.Config(Inspector(memory, on_this_machine), log_config=None, lifespan="off", ws="none")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


def find_chromium():
    on_path = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("MEMGRAPH_TEST_CHROMIUM") or next(filter(None, on_path), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        yield browser
        browser.close()
