"""Admit a request, route it, and turn what goes wrong into a page."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.resources import files

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import Message, Receive, Scope, Send

from memgraph import limits
from memgraph.errors import MemgraphError, NotFoundError, UsageError, describe
from memgraph.inspector import activity, changes, pages
from memgraph.inspector.access import Admit, require_same_origin
from memgraph.inspector.rendering import render
from memgraph.inspector.visit import Visit
from memgraph.memory import Memory

logger = logging.getLogger("memgraph")

# Every page is in one folder and names its user in the query. So links can be relative, which suits any
# mount prefix, and an id such as "../a%2F" is never part of a path.
Page = Callable[[Visit], Awaitable[Response]]
_PAGES: list[tuple[str, str, Page]] = [
    ("/", "GET", pages.home),
    ("/users", "GET", pages.users),
    ("/detail", "GET", pages.detail),
    ("/subjects", "GET", pages.subjects),
    ("/activity", "GET", activity.show),
    ("/gate", "GET POST", pages.gate),
    ("/recall", "GET POST", pages.recall),
    ("/export", "GET", pages.export),
    ("/correct", "POST", changes.correct),
    ("/pin", "POST", changes.pin),
    ("/undo", "POST", changes.undo),
    ("/forget", "GET", changes.ask_to_forget),
    ("/forget", "POST", changes.forget),
    ("/erase", "GET", changes.ask_to_erase),
    ("/erase", "POST", changes.erase),
]
_ASSETS = {
    name: (files(__package__).joinpath(name).read_bytes(), media_type)
    for name, media_type in (("style.css", "text/css"), ("icon.svg", "image/svg+xml"), ("wait.js", "text/javascript"))
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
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
        assets = [Route(f"/{name}", partial(_asset, name)) for name in _ASSETS]  # a refusal needs them too
        routes = [Route(path, partial(self._answer, page), methods=verbs.split()) for path, verbs, page in _PAGES]
        self._router = Router([*assets, *routes], redirect_slashes=False, default=self._no_such_page)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            # With an app in the scope, the router raises its refusals, and they become pages like any other.
            await self._router({"app": self, **scope}, receive, send_guarded)
        except Exception as error:
            status, message = _explain(error)
            await (await render("error.html", status, message=message))(scope, receive, send_guarded)
        scope["query_string"] = b""  # a LangGraph server logs it next, and it may hold words from a memory

    async def _no_such_page(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._admit(Request(scope))
        raise HTTPException(404, "There is no such page.")

    async def _answer(self, page: Page, request: Request) -> Response:
        own = self._admit(request)
        require_same_origin(request)
        form = None
        if request.method == "POST":
            fields = await request.form(max_files=0, max_fields=12, max_part_size=_FIELD_BYTES)
            # A browser sends every line break as CRLF.
            form = {field: str(value).replace("\r\n", "\n") for field, value in fields.items()}
        return await page(Visit(self._memory, own, request.query_params, form))


async def _asset(name: str, request: Request) -> Response:
    content, media_type = _ASSETS[name]
    return Response(content, media_type=media_type)


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException) and error.status_code == 405:
        return 405, f"This address takes only {(error.headers or {}).get('Allow', 'other')} requests."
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
