"""What was kept, rejected and recalled lately, and the decisions of each thread."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

from starlette.responses import Response

from memgraph.inspector.listing import paged
from memgraph.inspector.visit import Visit
from memgraph.records import PastDecision, Record

DAYS = 30
SERIES = ("kept", "rejected", "recalled")


async def show(visit: Visit) -> Response:
    decisions = await visit.memory.adecisions(visit.user)
    threads: dict[str | None, list[PastDecision]] = {}
    for decision in decisions:
        threads[decision.thread_id] = threads.pop(decision.thread_id, [])  # the latest to speak comes last
        threads[decision.thread_id].append(decision)
    days = _by_day(decisions, await visit.memory.alist(visit.user))
    return await visit.show(
        "activity.html",
        page=paged(list(reversed(threads.items())), visit.query.get("page", "")),
        days=days,
        series=SERIES,
        tallest=max(max(counts.values(), default=0) for counts in days.values()),
    )


def _by_day(decisions: Sequence[PastDecision], records: Sequence[Record]) -> dict[date, Counter[str]]:
    today = datetime.now(UTC).date()
    days = {today - timedelta(back): Counter[str]() for back in reversed(range(DAYS))}
    counted = [(d.at, "rejected" if d.action in ("rejected", "failed", "forgotten") else "kept") for d in decisions]
    for at, name in counted + [(record.last_hit, "recalled") for record in records if record.last_hit]:
        days.get(at.date(), Counter())[name] += 1
    return days
