"""Whose memory a run may touch."""

from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from langgraph.runtime import Runtime

from memgraph import limits
from memgraph.errors import UsageError
from memgraph.language.terms import storable

User = str | int | UUID
ANY_USER = "memgraph:any-user"


def user_name(user: object) -> str:
    name = str(user)
    if isinstance(user, bool) or not isinstance(user, User) or not name.strip() or storable(name) != name:
        raise UsageError(f"A user id is a non-empty string, an integer or a UUID, not {user!r}.")
    limits.require(len(name), limits.ID_CHARS, "characters in a user id", "use a shorter id")
    return name


def may_choose_user(caller: Any, permissions: Iterable[str] = ()) -> bool:
    """Studio, and service callers that were given the permission, act for any user.

    Studio is known by its type, or by the `kind` that the server stores with a queued run. Its name proves
    nothing: a deployment gives it the developer's id, and anyone could sign up under the dev server's.
    """
    from langgraph_sdk.auth.types import StudioUser

    if isinstance(caller, StudioUser) or getattr(caller, "kind", None) == "StudioUser":
        return True
    return ANY_USER in {*permissions, *(getattr(caller, "permissions", None) or ())}


def setting(name: str, runtime: Runtime[Any], configurable: Mapping[str, Any]) -> Any:
    """From the run's context, or else from `configurable`."""
    context = runtime.context
    value = context.get(name) if isinstance(context, Mapping) else getattr(context, name, None)
    return configurable.get(name) if value is None else value


def current_user(runtime: Runtime[Any], configurable: Mapping[str, Any]) -> str:
    caller = runtime.server_info.user if runtime.server_info else None
    # A server without auth gives an empty identity. Clients cannot set the permissions key.
    permissions = configurable.get("langgraph_auth_permissions") or ()
    if caller is not None and caller.identity != "" and not may_choose_user(caller, permissions):
        return user_name(caller.identity)
    user = setting("user_id", runtime, configurable)
    if user is None or user == "":
        raise UsageError(
            'memgraph found no user id: pass context={"user_id": ...} to the run, '
            'or put "user_id" in config["configurable"].'
        )
    return user_name(user)
