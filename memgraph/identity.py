"""Whose memory a run may touch."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from langgraph.runtime import Runtime

from memgraph import limits
from memgraph.errors import UsageError
from memgraph.text.terms import storable

User = str | int | UUID
ANY_USER = "memgraph:any-user"
_STUDIO = "langgraph-studio-user"


def user_name(user: object) -> str:
    name = str(user)
    if isinstance(user, bool) or not isinstance(user, User) or not name.strip() or storable(name) != name:
        raise UsageError(f"A user id is a non-empty string, an integer or a UUID, not {user!r}.")
    limits.require(len(name), limits.ID_CHARS, "characters in a user id", "use a shorter id")
    return name


def may_choose_user(caller: Any) -> bool:
    """Studio, and service callers that were given the permission, act for any user."""
    return caller.identity == _STUDIO or ANY_USER in (getattr(caller, "permissions", None) or ())


def current_user(runtime: Runtime[Any], configurable: Mapping[str, Any]) -> str:
    caller = runtime.server_info.user if runtime.server_info else None
    if caller is not None and caller.identity and not may_choose_user(caller):
        return user_name(caller.identity)
    context = runtime.context
    user = context.get("user_id") if isinstance(context, Mapping) else getattr(context, "user_id", None)
    if user is None:
        user = configurable.get("user_id")
    if user is None:
        raise UsageError(
            'memgraph found no user id: pass context={"user_id": ...} to the run, '
            'or put "user_id" in config["configurable"].'
        )
    return user_name(user)
