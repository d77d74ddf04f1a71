import ast
import subprocess
import sys
from pathlib import Path

import memgraph

PACKAGE = Path(memgraph.__file__).parent
# A module imports only from its own layer and those below it.
LAYERS = [
    {"errors", "records", "limits", "policy", "steps", "text", "messages", "identity", "state"},
    {"judges", "storage"},
    {"session"},
    {"write", "recall", "upkeep"},
    {"memory", "agents", "__init__"},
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


def test_only_public_langgraph_and_langchain_modules_are_imported():
    assert [name for _, name in imports() if name.startswith("lang") and "._" in name] == []


def test_importing_and_constructing_load_no_model():
    heavy = "{'faiss', 'fastembed', 'onnxruntime', 'tiktoken', 'torch', 'langchain', 'openai', 'starlette', 'typer'}"
    script = f"import sys, memgraph; memgraph.Memory(); print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"
