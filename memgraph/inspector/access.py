"""Who may open the page, whose memories they see, and which requests come from the page itself."""

import os
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request

from memgraph.identity import may_choose_user, user_name

# Gives the one user whom the caller may see, or None for every user. Raises to refuse the request.
Admit = Callable[[Request], str | None]

SWITCH = "MEMGRAPH_INSPECTOR"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")


def on_this_machine(request: Request) -> None:
    if not _names_loopback(request):
        raise HTTPException(403, "The inspector answers only at 127.0.0.1 or localhost.")


def on_a_langgraph_server(request: Request) -> str | None:
    switch = os.environ.get(SWITCH, "")
    if switch not in ("", "on"):
        raise HTTPException(404, f'The inspector is off, because {SWITCH} is set to something other than "on".')
    caller = request.scope.get("user")
    if caller is not None:
        # Under `langgraph dev`, Studio's user does not call itself authenticated.
        if may_choose_user(caller, request.auth.scopes):
            return None
        if caller.is_authenticated and caller.identity:
            return user_name(caller.identity)
    if os.environ.get("LANGGRAPH_AUTH") or os.environ.get("LANGGRAPH_AUTH_TYPE", "noop") != "noop":
        # The server lets a request reach a custom route unchecked unless it is told otherwise.
        fix = 'set "enable_custom_route_auth": true under "http" in langgraph.json' if caller is None else "sign in"
        raise HTTPException(403, f"This server has auth, but the request names no authenticated user: {fix}.")
    under_langgraph_dev = os.environ.get("LANGSMITH_LANGGRAPH_API_VARIANT") == "local_dev"
    if switch == "on" or (under_langgraph_dev and _names_loopback(request)):
        return None
    raise HTTPException(
        404,
        "The inspector is off: this server has no auth, so anyone who reaches it could read and erase every "
        f"user's memories. Add auth, or set {SWITCH}=on.",
    )


def require_same_origin(request: Request) -> None:
    """A change must come from the page. So must a script's read, since a LangGraph server allows any origin."""
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    if request.method in ("GET", "HEAD") and origin is None:
        return
    # The browser's own verdict comes first: it also holds behind a proxy that rewrites Host.
    host = request.headers.get("host")
    if not (site == "same-origin" if site else origin in (f"http://{host}", f"https://{host}")):
        raise HTTPException(403, "This request did not come from the inspector's own page. Nothing was changed.")


def _names_loopback(request: Request) -> bool:
    """Another site can point its own name at 127.0.0.1, but it cannot change the Host header."""
    try:
        return urlsplit("//" + request.headers.get("host", "")).hostname in _LOOPBACK_NAMES
    except ValueError:
        return False
