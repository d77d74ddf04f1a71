"""One admitted request."""

from collections.abc import Mapping
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from memgraph.errors import NotFoundError, UsageError
from memgraph.identity import user_name
from memgraph.inspector.rendering import link, render
from memgraph.memory import Memory
from memgraph.records import Records


@dataclass(frozen=True)
class Visit:
    memory: Memory
    own: str | None  # the only user whom this caller may see; None for a caller who may choose
    query: Mapping[str, str]
    form: Mapping[str, str] | None

    def __post_init__(self) -> None:
        if self.own is not None and self.query.get("user", self.own) != self.own:
            raise HTTPException(403, "You can see only your own memories.")

    @property
    def chosen(self) -> str | None:
        return self.own or self.query.get("user") or None

    @property
    def user(self) -> str:
        if self.chosen is None:
            raise UsageError("This page is about one user: choose one first.")
        return user_name(self.chosen)

    def field(self, name: str) -> str:
        return (self.form or {}).get(name, "")

    async def versions(self) -> Records:
        """The history of the memory that the URL names, oldest first."""
        versions = await self.memory.ahistory(self.user, self.query.get("id", ""))
        if not versions:
            raise NotFoundError("This user has no such memory. It may have been forgotten, or swept after expiry.")
        return versions

    async def show(self, template: str, status: int = 200, **context: object) -> Response:
        shared = {"user": self.chosen, "may_choose": self.own is None, "policy": self.memory.policy}
        return await render(template, status, **shared, query=self.query, form=self.form or {}, **context)

    def go_to(self, page: str, **query: object) -> Response:
        return RedirectResponse(link(page, **{"user": self.chosen, **query}), 303)
