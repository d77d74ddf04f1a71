"""Correct, pin, forget and erase. What cannot be undone is asked first."""

from starlette.responses import Response

from memgraph.errors import MemgraphError, UsageError
from memgraph.inspector.pages import detail
from memgraph.inspector.visit import Visit


async def correct(visit: Visit) -> Response:
    record = (await visit.versions())[-1]
    text, kind = visit.field("text"), visit.field("kind") or record.kind
    try:
        importance = _importance(visit.field("importance") or str(record.importance))
        # Only what differs is sent: a value that a person sets overrides later mentions.
        await visit.memory.aupdate(
            visit.user,
            record.id,
            None if text == record.text.replace("\r\n", "\n") else text,
            importance=None if importance == record.importance else importance,
            kind=None if kind == record.kind else kind,
        )
    except MemgraphError as error:
        return await detail(visit, str(error))
    return visit.go_to("detail", id=record.id, done="saved")


async def pin(visit: Visit) -> Response:
    pinned = visit.field("pinned") == "yes"
    record = await visit.memory.aupdate(visit.user, visit.query.get("id", ""), pinned=pinned)
    return visit.go_to("detail", id=record.id, done="pinned" if pinned else "unpinned")


async def ask_to_forget(visit: Visit) -> Response:
    return await visit.show("forget.html", versions=await visit.versions())


async def forget(visit: Visit) -> Response:
    record = (await visit.versions())[-1]
    await visit.memory.aforget(visit.user, record.id)
    return visit.go_to("", done="forgotten")


async def ask_to_erase(visit: Visit, problem: str | None = None) -> Response:
    live = len(await visit.memory.alist(visit.user))
    return await visit.show("erase.html", 400 if problem else 200, live=live, problem=problem)


async def erase(visit: Visit) -> Response:
    if visit.field("confirm").strip().casefold() != "erase":
        return await ask_to_erase(visit, "Nothing was erased: type the word “erase” to confirm.")
    await visit.memory.aerase(visit.user)
    return visit.go_to("", done="erased")


def _importance(typed: str) -> int:
    try:
        return int(typed)
    except ValueError:
        raise UsageError("Importance is a whole number from 1 to 10.") from None
