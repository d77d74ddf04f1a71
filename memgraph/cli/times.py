"""Read times as logs spell them. What could mean two moments is refused."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from enum import StrEnum

from dateutil import parser, tz

from memgraph import UsageError

_EXAMPLE = "write it as 2024-03-01T09:30:00Z"
_UNIX_SECONDS = (3e8, 5e9)  # 1979 to 2128, so that seconds, milliseconds and finer units cannot be confused
_SHORT_YEAR_FIRST = re.compile(r"(?<![\d:])\d\d([/.-])\d\d?\1\d\d?(?!\d)")
_RESPELLINGS = [
    (r"(\d+)\s*年\s*(\d+)\s*月\s*(\d+)\s*[日号]", r"\1-\2-\3 "),
    (r"上午\s*([\d:]+)", r"\1 AM"),
    (r"下午\s*([\d:]+)", r"\1 PM"),
    (r"(?<=\d)\s*\([^()\d]*\)$", ""),  # JavaScript's name for the zone, after its offset
    (r"(?i)(?:UTC|GMT)\s*(?=[+-]\d)", ""),  # dateutil would turn the sign of GMT+8 around
]


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


def read_time(value: object, order: DateOrder | None = None) -> datetime:
    """An aware time; one with no zone is UTC."""
    try:
        if isinstance(value, bool) or not isinstance(value, str | int | float | datetime):
            raise ValueError
        found = value if isinstance(value, datetime) else _parse(str(value), order)
        found = found if found.tzinfo else found.replace(tzinfo=UTC)
        found.astimezone(UTC)  # fails for an offset or a year that cannot be
        return found
    except UsageError as error:
        raise UsageError(f"the time {value!r} {error}") from None
    except (ValueError, ArithmeticError):
        raise UsageError(f"{str(value)[:60]!r} is not a time: {_EXAMPLE}") from None


def _parse(text: str, order: DateOrder | None) -> datetime:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", text):
        return parser.parse(text, yearfirst=True)
    if re.fullmatch(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?", text):
        return _unix(float(text))
    if re.match(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    orders = [DateOrder.YMD] if re.match(r"\d{4}\D", text) else [DateOrder.DMY, DateOrder.MDY]
    if _SHORT_YEAR_FIRST.search(text):
        orders.append(DateOrder.YMD)
    readings: set[datetime] = set()
    for each in [order] if order in orders else orders:
        with suppress(parser.ParserError):
            readings.add(_reading(text, each))
    if not readings:
        raise ValueError
    if len(readings) > 1:
        days = " or ".join(f"{reading.day} {reading:%B %Y}" for reading in sorted(readings))
        raise UsageError(f"could be {days}: pass --date-order {'|'.join(orders)}")
    return readings.pop()


def _unix(number: float) -> datetime:
    for per_second in (1, 1e3, 1e6, 1e9):
        if _UNIX_SECONDS[0] <= number / per_second < _UNIX_SECONDS[1]:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError


def _reading(text: str, order: DateOrder) -> datetime:
    first, second = (
        parser.parse(text, default=default, dayfirst=order == "dmy", yearfirst=order == "ymd", tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if first != second:  # dateutil filled a gap from the default
        raise UsageError(f"lacks its year, month or day: {_EXAMPLE}")
    return first


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if name and offset is None:
        raise UsageError(f"names its zone by an abbreviation, which several zones may share: {_EXAMPLE}")
    return tz.tzoffset(None, offset) if offset else UTC
