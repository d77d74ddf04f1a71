"""Admit a request, route it, and turn what goes wrong into a page."""

import logging
from collections.abc import Awaitable, Callable
from importlib.resources import files

from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from memgraph import limits
from memgraph.errors import MemgraphError, NotFoundError, UsageError, describe
from memgraph.inspector import changes, pages
from memgraph.inspector.access import Admit, require_same_origin
from memgraph.inspector.rendering import render
from memgraph.inspector.visit import Visit
from memgraph.memory import Memory

logger = logging.getLogger("memgraph")

# Every page is in one folder and names its user in the query. So links can be relative, which suits any
# mount prefix, and an id such as "../a%2F" is never part of a path.
_ROUTES: dict[str, dict[str, Callable[[Visit], Awaitable[Response]]]] = {
    "": {"GET": pages.home},
    "users": {"GET": pages.users},
    "detail": {"GET": pages.detail},
    "gate": {"GET": pages.gate, "POST": pages.gate},
    "recall": {"GET": pages.recall, "POST": pages.recall},
    "export": {"GET": pages.export},
    "correct": {"POST": changes.correct},
    "pin": {"POST": changes.pin},
    "forget": {"GET": changes.ask_to_forget, "POST": changes.forget},
    "erase": {"GET": changes.ask_to_erase, "POST": changes.erase},
}
_ASSETS = {
    name: (files(__package__).joinpath(name).read_bytes(), media_type)
    for name, media_type in (("style.css", "text/css"), ("icon.svg", "image/svg+xml"))
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
}
_FIELD_BYTES = 12 * limits.MESSAGE_CHARS  # a character is up to four percent-encoded bytes


class Inspector:
    """The ASGI app."""

    def __init__(self, memory: Memory, admit: Admit) -> None:
        self._memory, self._admit = memory, admit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        try:
            response = await self._answer(Request(scope, receive))
        except Exception as error:
            status, message = _explain(error)
            response = await render("error.html", status, message=message)
        response.headers.update(_HEADERS)
        await response(scope, receive, send)
        scope["query_string"] = b""  # a LangGraph server logs it next, and it may hold words from a memory

    async def _answer(self, request: Request) -> Response:
        name = request.scope["path"].removeprefix(request.scope.get("root_path", "")).removeprefix("/")
        if name in _ASSETS:  # a refusal needs them too
            content, media_type = _ASSETS[name]
            return Response(content, media_type=media_type)
        own = self._admit(request)
        require_same_origin(request)
        if name not in _ROUTES:
            raise HTTPException(404, "There is no such page.")
        handler = _ROUTES[name].get("GET" if request.method == "HEAD" else request.method)
        if handler is None:
            raise HTTPException(405, f"This page takes only {' or '.join(_ROUTES[name])}.")
        form = None
        if request.method == "POST":
            fields = await request.form(max_files=0, max_fields=8, max_part_size=_FIELD_BYTES)
            # A browser sends every line break as CRLF.
            form = {field: str(value).replace("\r\n", "\n") for field, value in fields.items()}
        return await handler(Visit(self._memory, own, request.query_params, form))


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, MultiPartException):
        return 400, f"The form could not be read. {error.message}"
    if isinstance(error, UsageError):
        return 404 if isinstance(error, NotFoundError) else 400, str(error)
    if isinstance(error, MemgraphError):
        return 500, str(error)
    logger.error("The inspector could not answer: %s", describe(error))
    return 500, f"The request failed with {describe(error)}. Check that the store is reachable, then reload."
