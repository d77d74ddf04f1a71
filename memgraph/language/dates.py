"""Resolve date words against the moment they were said."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from memgraph.errors import UsageError
from memgraph.language.known import LANGUAGES, language_of
from memgraph.language.periods import DateRule, Period, step

When = datetime | date | str
_DATES = [rule for language in LANGUAGES for rule in language.dates]
_DEADLINES = [rule for language in LANGUAGES for rule in language.deadlines]
_ALREADY_ANCHORED = re.compile(rf"['’]s| \((?:{'|'.join(language.about for language in LANGUAGES)})?\d")
# How far a local time can be from UTC.
_WESTMOST, _EASTMOST = timedelta(hours=-12), timedelta(hours=14)


def _parsed(at: When) -> datetime:
    try:
        parsed = datetime.fromisoformat(at) if isinstance(at, str) else at
        return parsed if isinstance(parsed, datetime) else datetime.combine(parsed, time())
    except (TypeError, ValueError):
        raise UsageError(f"{at!r} is not a time: pass a datetime or ISO 8601, as 2024-03-01T09:30Z.") from None


def moment(at: When | None) -> datetime:
    """An aware datetime: now for None, and UTC for a time with no zone."""
    if at is None:
        return datetime.now(UTC)
    parsed = _parsed(at)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def zone(name: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"The timezone {name!r} is unknown: use an IANA name, such as 'Pacific/Auckland'.") from None


def local_moment(at: When, timezone: str | None) -> tuple[datetime, bool]:
    """The time on the speaker's clock, and whether that clock is known. A time in UTC tells nothing of it."""
    parsed = _parsed(at)
    if timezone:
        return parsed.astimezone(zone(timezone)) if parsed.tzinfo else parsed.replace(tzinfo=zone(timezone)), True
    return moment(parsed), parsed.utcoffset() != timedelta(0)


class DateWords(NamedTuple):
    start: int
    end: int
    period: Period
    relative: bool
    yearless: bool


def find_dates(text: str, said_at: datetime, rules: Iterable[DateRule] = _DATES) -> Iterator[DateWords]:
    """Date words, resolved on the clock of `said_at`."""
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case would move the offsets
    taken: set[int] = set()
    for pattern, resolve in rules:
        for match in pattern.finditer(lowered):
            try:
                period = resolve(match, said_at.date())
            except (ValueError, OverflowError):  # such as 31 February
                continue
            if period and 1 < period.first.year < 9999 and taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                found = match.groupdict()
                yearless = "month" in found and not (found.get("year") or found.get("shift"))
                yield DateWords(*match.span(), period, not (yearless or found.get("year")), yearless)


def anchor_dates(text: str, said_at: datetime, *, is_local: bool = True) -> tuple[str, date | None]:
    """The text with each relative date spelled out beside it, and the first date that has a year.

    Unless `said_at` is on the speaker's own clock, a date that another zone would read otherwise is approximate.
    """
    found = sorted(find_dates(text, said_at))
    elsewhere = [] if is_local or not found else [set(find_dates(text, said_at + t)) for t in (_WESTMOST, _EASTMOST)]
    for words in reversed(found):
        if words.relative and not _ALREADY_ANCHORED.match(text, words.end):
            hedge = "" if all(words in there for there in elsewhere) else language_of(text).about
            text = f"{text[: words.end]} ({hedge}{words.period}){text[words.end :]}"
    return text, next((words.period.first for words in found if not words.yearless), None)


def anchor_age(text: str, said_at: datetime) -> str:
    """An age or a running duration, with the month in which it was right."""
    language = language_of(text)
    note = language.as_of.format(f"{said_at:%Y-%m}")
    return text + note if language.ages.search(text) and language.as_of.partition("{")[0] not in text else text


def last_day(text: str, said_at: datetime) -> date | None:
    """The latest day to come that the text names, for what is known to hold only for a while."""
    today, days = said_at.date(), []
    for words in find_dates(text, said_at, [*_DATES, *_DEADLINES]):
        passed = words.yearless and words.period.last < today
        days.append(words.period.last + step("year", passed))
    return max((day for day in days if day > today), default=None)
