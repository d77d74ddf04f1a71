import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import memgraph

PACKAGE = Path(memgraph.__file__).parent
# A module imports only from its own layer and those below it.
LAYERS = [
    {"errors", "records", "limits", "policy", "steps", "forking", "state"},
    {"language"},
    {"messages", "identity"},
    {"judges", "storage"},
    {"parts"},
    {"session"},
    {"upkeep"},
    {"write", "recall"},
    {"nodes"},
    {"agents"},
    {"memory"},
    {"__init__"},
    {"evaluation"},
    {"cli", "inspector", "__main__"},
]


def layer(name):
    return next(level for level, names in enumerate(LAYERS) if name in names)


def imports():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)


def test_imports_run_one_way():
    upward = [
        (path.name, name)
        for path, name in imports()
        if name.startswith("memgraph.") and (target := name.split(".")[1]) not in memgraph.__all__
        if layer(target) > layer(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
    ]
    assert upward == []


@pytest.mark.parametrize(
    ("importer", "barred"),
    [
        ("judges/chat", "judges.local"),
        ("judges", "storage"),
        ("storage", "judges"),
        ("write", "recall"),
        ("recall", "write"),
    ],
)
def test_neighbours_in_a_layer_stay_apart(importer, barred):
    inside = [name for path, name in imports() if path.is_relative_to(PACKAGE / importer)]
    assert inside and [name for name in inside if name.startswith(f"memgraph.{barred}")] == []


def test_only_storage_knows_the_format_and_takes_its_locks():
    outside = [path for path in PACKAGE.rglob("*.py") if not path.is_relative_to(PACKAGE / "storage")]
    assert [path.name for path, name in imports() if path in outside and "storage.format" in name] == []
    assert [path.name for path in outside if re.search(r"view\.(lock|items)\b", path.read_text("utf-8"))] == []


def test_chinese_stands_only_in_the_language_package():
    paths = [path for path in PACKAGE.rglob("*.py") if re.search("[\u4e00-\u9fff]", path.read_text("utf-8"))]
    assert {path.parent.name for path in paths} <= {"language", "cli"}  # the command line has samples and log roles


def test_help_shows_a_call_as_it_is_made():
    assert str(inspect.signature(memgraph.Memory.write)).endswith("-> 'WriteResult'")
    assert memgraph.Memory.awrite.__qualname__ == "Memory.awrite"


def test_only_public_langgraph_and_langchain_modules_are_imported():
    assert [name for _, name in imports() if name.startswith("lang") and "._" in name] == []


def test_importing_and_constructing_load_no_model():
    heavy = "{'faiss', 'fastembed', 'onnxruntime', 'tiktoken', 'torch', 'langchain', 'openai', 'starlette', 'typer'}"
    script = f"import sys, memgraph; memgraph.Memory(); print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"
