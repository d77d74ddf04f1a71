"""Every ```python block in the README and the docs runs, a page at a time."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from langchain.chat_models import init_chat_model

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8"))


def answer(request):
    """As a judge it finds nothing, and as a chat model it takes note."""
    return json.dumps({"items": []}) if "response_format" in request else "Noted."


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, loopback, tmp_path, monkeypatch):
    loopback.answer = answer
    monkeypatch.setenv("OPENAI_BASE_URL", loopback.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.delenv("OPENAI_API_BASE", raising=False)
    # A named OpenAI model would have tiktoken download its encoding.
    offline = "import tiktoken; tiktoken.get_encoding = None\n"
    (tmp_path / "page.py").write_text(offline + "\n".join(examples(page)), "utf-8")
    ran = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stderr


def test_every_chat_model_that_is_named_is_current():
    files = [*PAGES, *ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("memgraph/**/*.py"), *ROOT.glob("graphs/*.py")]
    named = {name for file in files for name in re.findall(r"openai:gpt[\w.-]*\w", file.read_text("utf-8"))}
    profiles = {name: init_chat_model(name, api_key="none").profile for name in named}
    assert (
        named and [name for name, known in profiles.items() if not known or known.get("status") == "deprecated"] == []
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
