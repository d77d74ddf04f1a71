"""Fill the templates. Every value is escaped, and no template marks one as safe."""

import asyncio
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from memgraph.language.known import language_of
from memgraph.records import GIVEN, Match

_DAY = 86_400
_UNITS = (("year", 365 * _DAY), ("month", 30 * _DAY), ("day", _DAY), ("hour", 3_600), ("minute", 60))
_COLOURS = 7  # .part-0 to .part-6 in the stylesheet


class Segment(NamedTuple):
    """One part of a score, placed in percent of the longest bar. A negative part has no width."""

    name: str
    value: float
    colour: int
    start: float
    width: float


async def render(template: str, status: int, **context: object) -> HTMLResponse:
    # Off the event loop, where `langgraph dev` allows no file to be read.
    return HTMLResponse(await asyncio.to_thread(lambda: _templates.get_template(template).render(context)), status)


def link(page: str, /, **query: object) -> str:
    encoded = urlencode({name: value for name, value in query.items() if value})
    return f"./{page}?{encoded}" if encoded else f"./{page}"


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def relative(when: datetime) -> str:
    seconds = (when - datetime.now(UTC)).total_seconds()
    for unit, length in _UNITS:
        if abs(seconds) >= 2 * length:
            span = counted(round(abs(seconds) / length), unit)
            return f"in {span}" if seconds > 0 else f"{span} ago"
    return "in a moment" if seconds > 0 else "just now"


def bars(ranking: Sequence[Match]) -> list[list[Segment]]:
    """A stacked bar for each match, all on one scale, with one colour for each name."""
    names = list(dict.fromkeys(name for match in ranking for name in match.parts))
    longest = max((sum(max(value, 0) for value in match.parts.values()) for match in ranking), default=0) or 1
    rows = []
    for match in ranking:
        row, start = [], 0.0
        for name, value in match.parts.items():
            width = 100 * max(value, 0) / longest
            row.append(Segment(name, value, names.index(name) % _COLOURS, round(start, 2), round(width, 2)))
            start += width
        rows.append(row)
    return rows


_templates = Environment(
    loader=PackageLoader("memgraph.inspector"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(link=link, bars=bars)
_templates.filters.update(
    counted=counted,
    relative=relative,
    thousands="{:,}".format,
    quoted=lambda text: json.dumps(text, ensure_ascii=False),
)
_templates.tests.update(
    chinese=lambda text: language_of(text).code == "zh",
    past=lambda when: when is not None and when <= datetime.now(UTC),
    given=lambda source: source.message_id.startswith(GIVEN),
)
