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

    @property
    def view(self) -> dict[str, str]:
        """The list's filter, order and page, which follow a person to a memory and back."""
        return {
            name: self.query[name] for name in ("show", "q", "kind", "sort", "reverse", "page") if name in self.query
        }

    def field(self, name: str) -> str:
        return (self.form or self.query).get(name, "")

    async def versions(self) -> Records:
        """The history of the memory that the URL names, oldest first."""
        versions = await self.memory.ahistory(self.user, self.query.get("id", ""))
        if not versions:
            raise NotFoundError("This user has no such memory. It may have been forgotten, or swept after expiry.")
        return versions

    async def show(self, template: str, status: int = 200, **context: object) -> Response:
        shared = {"user": self.chosen, "may_choose": self.own is None, "policy": self.memory.policy, "view": self.view}
        return await render(template, status, **shared, query=self.query, form=self.form or self.query, **context)

    def go_to(self, page: str, **query: object) -> Response:
        return RedirectResponse(link(page, **{"user": self.chosen, **query}), 303)
