"""Stretches of the calendar, which the date rules of each language resolve to."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import Literal, NamedTuple

from dateutil.relativedelta import relativedelta

Unit = Literal["day", "week", "weekend", "month", "year"]


class Period(NamedTuple):
    first: date
    unit: Unit

    @property
    def last(self) -> date:
        length = timedelta(2) if self.unit == "weekend" else step(self.unit, 1)
        return self.first + length - timedelta(1)

    def __str__(self) -> str:
        if self.unit in ("week", "weekend"):
            return f"{self.first}/{self.last:%m-%d}"
        return self.first.isoformat()[: {"day": 10, "month": 7, "year": 4}[self.unit]]


Resolver = Callable[[re.Match[str], date], Period | None]
DateRule = tuple[re.Pattern[str], Resolver]


def rules(*listed: tuple[str, Resolver]) -> list[DateRule]:
    return [(re.compile(pattern, re.ASCII), resolve) for pattern, resolve in listed]


def numbered(words: str, first: int = 0) -> dict[str, int]:
    """Words in order, with "/" between those that share a number."""
    return {word: i for i, group in enumerate(words.split(), first) for word in group.split("/")}


def any_of(words: dict[str, int]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


def step(unit: Unit, count: int) -> relativedelta:
    if unit in ("month", "year"):
        return relativedelta(months=count * (12 if unit == "year" else 1))
    return relativedelta(days=count * (1 if unit == "day" else 7))


def shifted(today: date, unit: Unit, count: int) -> Period:
    day = today + step(unit, count)
    monday = day - timedelta(day.weekday())
    starts = {"week": monday, "weekend": monday + timedelta(5), "month": day.replace(day=1)}
    return Period(day.replace(month=1, day=1) if unit == "year" else starts.get(unit, day), unit)


def coming(today: date, weekday: int) -> Period:
    return Period(today + timedelta((weekday - today.weekday()) % 7 or 7), "day")


def in_month(year: int, month: int, day: str | None) -> Period:
    return Period(date(year, month, int(day or 1)), "day" if day else "month")


def whole_year(match: re.Match[str], today: date) -> Period:
    return Period(date(int(match["year"]), 1, 1), "year")
