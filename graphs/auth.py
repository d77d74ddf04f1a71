"""Sign users in, keep their threads private and close the HTTP store API. langgraph.auth.json turns it on.

MEMGRAPH_TOKENS is a JSON object from bearer token to user id. Replace `authenticate` with a check against
your own identity provider, and keep the rest.
"""

import json
import os
from secrets import compare_digest
from typing import Any

from langgraph_sdk import Auth

# A user id, or for a service that acts for any user: {"identity": "backend", "permissions": ["memgraph:any-user"]}
TOKENS: dict[str, Any] = json.loads(os.environ.get("MEMGRAPH_TOKENS") or "{}")
auth = Auth()


@auth.authenticate
async def authenticate(authorization: str | None) -> Any:
    scheme, _, given = (authorization or "").partition(" ")
    for token, user in TOKENS.items():
        if scheme.lower() == "bearer" and given and compare_digest(given.encode(), token.encode()):
            return user
    raise Auth.exceptions.HTTPException(401, "Send 'Authorization: Bearer TOKEN', with a token from MEMGRAPH_TOKENS.")


@auth.on
async def refuse_the_rest(ctx: Auth.types.AuthContext, value: Any) -> bool:
    return False


@auth.on.store
async def close_the_store(ctx: Auth.types.AuthContext, value: Any) -> bool:
    """The store holds every user's memories. Nodes still reach it: this guards only its HTTP API."""
    return False


@auth.on.threads
async def own_threads_only(ctx: Auth.types.AuthContext, value: Any) -> Auth.types.FilterType:
    """A thread's state holds its messages and the recalled block. This also covers its runs."""
    owner = {"owner": ctx.user.identity}
    if ctx.action in ("create", "create_run", "update"):
        value.setdefault("metadata", {}).update(owner)
    return owner


@auth.on(resources="assistants", actions=["read", "search"])
async def see_the_graphs(ctx: Auth.types.AuthContext, value: Any) -> bool:
    return True
