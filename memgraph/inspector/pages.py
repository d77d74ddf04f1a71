"""The pages that change nothing."""

import asyncio
import re
import uuid
from urllib.parse import quote

import msgspec
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from starlette.responses import Response

from memgraph.errors import MemgraphError, UsageError
from memgraph.inspector.listing import by_subject, containing, paged, select
from memgraph.inspector.visit import Visit


async def home(visit: Visit) -> Response:
    if visit.chosen is not None:
        return await memories(visit)
    names = await visit.memory.ausers()
    return visit.go_to("", user=names[0]) if len(names) == 1 else await _show_users(visit, names)


async def users(visit: Visit) -> Response:
    return visit.go_to("") if visit.own is not None else await _show_users(visit, await visit.memory.ausers())


async def _show_users(visit: Visit, names: list[str]) -> Response:
    found = containing(names, visit.query.get("q", ""), str)
    return await visit.show("users.html", everyone=len(names), page=paged(found, visit.query.get("page", "")))


async def memories(visit: Visit) -> Response:
    dormant = visit.query.get("show") == "dormant"
    records = await visit.memory.alist(visit.user, dormant=dormant)
    asleep = 0 if records or dormant else len(await visit.memory.alist(visit.user, dormant=True))
    replaced = {}
    for record in records if visit.query.get("q", "").strip() else ():
        if record.versions > 1:
            replaced[record.id] = "\n" + "\n".join(v.text for v in await visit.memory.ahistory(visit.user, record.id))
    page, kinds = await asyncio.to_thread(select, records, visit.query, replaced)
    return await visit.show(
        "memories.html", stored=len(records), asleep=asleep, dormant=dormant, page=page, kinds=kinds
    )


async def subjects(visit: Visit) -> Response:
    groups = await asyncio.to_thread(by_subject, await visit.memory.alist(visit.user))
    return await visit.show("subjects.html", page=paged(groups, visit.query.get("page", "")))


async def detail(visit: Visit, problem: str | None = None) -> Response:
    versions = await visit.versions()
    current = versions[-1]
    # Only a listing knows the last hit, and whether the memory is in use.
    listed = next((record for record in await visit.memory.alist(visit.user) if record.id == current.id), None)
    parts = [await visit.memory.ahistory(visit.user, part) for part in current.parts]
    return await visit.show(
        "detail.html",
        400 if problem else 200,
        record=listed or current,
        dormant=listed is None,
        versions=versions,
        parts=[history[-1] for history in parts if history],
        is_merged=len({source.quote for source in current.sources}) > 1 and not current.parts,
        problem=problem,
    )


async def gate(visit: Visit) -> Response:
    user, text = visit.user, visit.field("message")
    if not text.strip():
        return await visit.show("gate.html")
    # New ids, or words that were once written would count as a message already heard.
    earlier = [_turn(line) for line in visit.field("earlier").splitlines() if line.strip()]
    message = HumanMessage(text, id=uuid.uuid4().hex)
    try:
        result = await visit.memory.awrite(user, [*earlier, message], dry_run=True)
    except MemgraphError as error:
        return await _show_problem(visit, "gate.html", error)
    decisions = [d for d in result.decisions if d.source is None or d.source.heard_with == message.id]
    doomed = {name: await visit.memory.ahistory(user, name) for d in decisions for name in d.deleted or ()}
    return await visit.show("gate.html", decisions=decisions, doomed=doomed, result=result)


def _turn(line: str) -> BaseMessage:
    role, _, words = line.partition(":")
    if role.strip().lower() == "assistant":
        return AIMessage(words.strip(), id=uuid.uuid4().hex)
    return HumanMessage((words if role.strip().lower() == "user" else line).strip(), id=uuid.uuid4().hex)


async def recall(visit: Visit) -> Response:
    user = visit.user
    try:
        budget = _budget(visit.field("budget"))
        query = visit.field("query").strip() or None
        result = await visit.memory.arecall(user, query, budget=budget, dry_run=True, opening=True)
    except MemgraphError as error:
        return await _show_problem(visit, "recall.html", error)
    return await visit.show("recall.html", result=result)


async def export(visit: Visit) -> Response:
    data = await visit.memory.aexport(visit.user)
    body = await asyncio.to_thread(lambda: msgspec.json.format(msgspec.json.encode(data)))
    name = re.sub(r"[^A-Za-z0-9@_-]+", "-", f"memories-{visit.user}")[:80].rstrip("-")
    whole = quote(re.sub(r"[^\w@-]+", "-", f"memories-{visit.user}")[:80].rstrip("-"))
    unicode_name = "" if visit.user.isascii() else f"; filename*=UTF-8''{whole}.json"
    download = {"Content-Disposition": f'attachment; filename="{name}.json"{unicode_name}'}
    return Response(body, headers=download, media_type="application/json")


def _budget(typed: str) -> int | None:
    try:
        return int(typed) if typed.strip() else None
    except ValueError:
        raise UsageError("A budget is a whole number of tokens, such as 500.") from None


async def _show_problem(visit: Visit, template: str, error: MemgraphError) -> Response:
    """The form again, with what was typed."""
    return await visit.show(template, 400 if isinstance(error, UsageError) else 502, problem=str(error))
