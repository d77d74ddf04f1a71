"""Correct, pin, forget and erase. What cannot be undone is asked first."""

from cachetools import TTLCache
from starlette.responses import Response

from memgraph.errors import MemgraphError, UsageError
from memgraph.inspector.pages import detail
from memgraph.inspector.visit import Visit

_just_forgotten: TTLCache[tuple[str, str], bool] = TTLCache(maxsize=1_000, ttl=600)


async def correct(visit: Visit) -> Response:
    record = (await visit.versions())[-1]
    # Only what the person changed is sent: the memory itself may have changed since the form was shown.
    shown = {"text": record.text.replace("\r\n", "\n"), "kind": record.kind, "importance": str(record.importance)}
    typed = {name: visit.field(name) for name in shown}
    changed = {name: value for name, value in typed.items() if value != (visit.field(f"shown_{name}") or shown[name])}
    try:
        await visit.memory.aupdate(
            visit.user,
            record.id,
            changed.get("text"),
            importance=_importance(changed["importance"]) if changed.get("importance") else None,
            kind=changed.get("kind") or None,
        )
    except MemgraphError as error:
        return await detail(visit, str(error))
    return visit.go_to("detail", id=record.id, done="saved", **visit.view)


async def pin(visit: Visit) -> Response:
    pinned = visit.field("pinned") == "yes"
    record = await visit.memory.aupdate(visit.user, visit.query.get("id", ""), pinned=pinned)
    return visit.go_to("detail", id=record.id, done="pinned" if pinned else "unpinned", **visit.view)


async def undo(visit: Visit) -> Response:
    keep_both = visit.field("keep") == "both"
    restored, *_ = await visit.memory.aundo(visit.user, visit.query.get("id", ""), keep_both=keep_both)
    return visit.go_to("detail", id=restored.id, done="split" if keep_both else "restored")


async def ask_to_forget(visit: Visit) -> Response:
    versions = await visit.versions()
    others = [r for r in await visit.memory.awould_forget(visit.user, versions[-1].id) if r.id != versions[-1].id]
    return await visit.show("forget.html", versions=versions, others=others)


async def forget(visit: Visit) -> Response:
    """A second click finds it gone, which is what was asked for."""
    name = visit.query.get("id", "")
    if (visit.user, name) not in _just_forgotten:
        await visit.versions()  # an id that is not this user's is not found
        _just_forgotten[visit.user, name] = True
    await visit.memory.aforget(visit.user, name)
    return visit.go_to("", done="forgotten", **visit.view)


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
