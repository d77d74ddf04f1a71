"""Whose memory a run touches. The callers are built by the server's own code."""

from dataclasses import dataclass
from uuid import UUID

import pytest
from agent_parts import PEANUTS, say
from langgraph_api.auth.noop import UnauthenticatedUser
from langgraph_api.auth.studio_user import StudioUser
from pydantic import BaseModel

from memgraph import Memory, UsageError


@pytest.fixture
def memory(store):
    return Memory(store=store, embeddings=None)


@dataclass
class DataclassContext:
    user_id: object


class PydanticContext(BaseModel):
    user_id: object


@pytest.mark.parametrize("user", ["a.b@example.org", 5081, 0, UUID(int=7), "王芳"])
@pytest.mark.parametrize("form", [dict, DataclassContext, PydanticContext, None])
def test_user_id_forms(memory, user, form):
    options = {"context": form(user_id=user)} if form else {"config": {"configurable": {"user_id": user}}}
    memory.write_graph.invoke(say(PEANUTS), **options)
    assert memory.users() == [str(user)] and len(memory.list(user)) == 1


@pytest.mark.parametrize("user", ["", "  ", True, 1.5, ["ana"], "a\0b", "x" * 300])
def test_what_is_no_user_id_is_refused(memory, user):
    with pytest.raises(UsageError, match="user id"):
        memory.write_graph.invoke(say(PEANUTS), context={"user_id": user})
    assert memory.users() == []


@pytest.fixture
def normalize_user(monkeypatch):
    # The server reads these when its auth module is imported; nothing connects to them.
    monkeypatch.setenv("DATABASE_URI", ":memory:")
    monkeypatch.setenv("REDIS_URI", "fake")
    from langgraph_api.auth.custom import normalize_user

    return normalize_user


@pytest.mark.parametrize(
    ("caller", "permissions", "user"),
    [
        (UnauthenticatedUser(), [], "chosen"),
        ("", [], "chosen"),  # a run's caller on a server without auth
        ("ana", [], "ana"),
        ({"identity": "ana", "permissions": ["admin"]}, ["admin"], "ana"),
        (StudioUser("langgraph-studio-user"), [], "chosen"),
        (StudioUser("a-developers-id", is_authenticated=True), [], "chosen"),
        (StudioUser("a-developers-id").dict(), [], "chosen"),  # as stored with a queued run
        ("langgraph-studio-user", [], "langgraph-studio-user"),
        ({"identity": "backend", "permissions": ["memgraph:any-user"]}, [], "chosen"),
        ("backend", ["memgraph:any-user"], "chosen"),  # a handler may return (permissions, user)
    ],
)
def test_who_may_choose_the_user(memory, normalize_user, caller, permissions, user):
    configurable = {"langgraph_auth_user": normalize_user(caller), "langgraph_auth_permissions": permissions}
    memory.write_graph.invoke(say(PEANUTS), {"configurable": configurable}, context={"user_id": "chosen"})
    assert memory.users() == [user]
