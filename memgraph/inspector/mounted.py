"""The inspector as a LangGraph server's `http.app`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from langgraph.store.base import BaseStore, Op, Result

from memgraph.errors import UsageError
from memgraph.inspector import extra
from memgraph.memory import Memory

if TYPE_CHECKING:
    from starlette.applications import Starlette
    from starlette.types import ASGIApp


def server_app(memory: Memory) -> Starlette:
    """An app that serves the inspector at /memory/, over the store of the LangGraph server that loads it.

    Pass the `Memory` that the graphs use, so that the page shares its policy, its index and its waiting writes.
    """
    from starlette.applications import Starlette  # comes with the server
    from starlette.responses import PlainTextResponse, RedirectResponse
    from starlette.routing import Mount, Route

    page: ASGIApp = PlainTextResponse(extra.NOT_INSTALLED, 501)
    if extra.is_installed():
        from memgraph.inspector.access import on_a_langgraph_server
        from memgraph.inspector.app import Inspector

        page = Inspector(memory.using(store=_ServerStore()), on_a_langgraph_server)
    # The server's own catch-all route keeps Starlette from adding the slash.
    add_slash = Route("/memory", lambda _: RedirectResponse("memory/"), include_in_schema=False)
    return Starlette(routes=[add_slash, Mount("/memory", page)])


class _ServerStore(BaseStore):
    """The server's store exists only once it runs, and differs by thread. This lets one `Memory` stay warm."""

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        from langgraph_api.store import get_store

        store: BaseStore = await get_store()
        return await store.abatch(ops)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        raise UsageError("The server's store takes only async calls here: use the async twin (alist, arecall).")
