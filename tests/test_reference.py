"""docs/reference.md names the whole public surface."""

import inspect
import re
from pathlib import Path

import msgspec
import pytest

import memgraph
from memgraph import Memory, MemoryState, Policy

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
NAMED = set(re.findall(r"`(\w+)[`(]", PAGE))
MEMBERS = [name for name in dir(Memory) if not name.startswith("_")]
PUBLIC = [getattr(memgraph, name) for name in memgraph.__all__]
SOURCE = "".join(
    path.read_text(encoding="utf-8") for folder in ("memgraph", "graphs") for path in (ROOT / folder).rglob("*.py")
)
SURFACE = {
    "names": memgraph.__all__,
    "members": MEMBERS,
    "policy": Policy.model_fields,
    "state": MemoryState.__annotations__,
    "fields": [f for kind in PUBLIC if isinstance(kind, type(msgspec.Struct)) for f in kind.__struct_fields__],
    "variables": re.findall(r"MEMGRAPH_[A-Z_]+", SOURCE),
}


@pytest.mark.parametrize("part", SURFACE)
def test_every_public_name_is_in_the_reference(part):
    assert SURFACE[part] and set(SURFACE[part]) - NAMED == set()


@pytest.mark.parametrize(("name", "shown"), re.findall(r"(?m)^\| `(\w+)\((.*?)\)` \|", PAGE))
def test_each_signature_is_the_real_one(name, shown):
    parameters = inspect.signature(getattr(Memory, name, None) or getattr(memgraph, name)).parameters
    assert re.findall(r"(?:^|, )(\w+)", shown) == [parameter for parameter in parameters if parameter != "self"]


def test_each_policy_default_is_the_real_one():
    defaults = dict(re.findall(r"(?m)^\| `(\w+)` \| `([^`]+)` \|", PAGE))
    for field in set(Policy.model_fields) - {"kinds", "prompts"}:
        assert defaults[field] == repr(getattr(Policy(), field)).replace("'", '"')
