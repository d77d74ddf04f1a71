"""A scoring dialogue: what is said, what is asked later, and what must and must not come back."""

import re
from datetime import date, datetime
from typing import Annotated, Literal

import msgspec

from memgraph.errors import UsageError
from memgraph.language.dates import moment

Text = Annotated[str, msgspec.Meta(pattern=r"\S")]


def _at(day: str) -> datetime:
    """Midday on the speaker's own clock, unless a time is given."""
    parsed = moment(day)
    is_bare = len(day) <= len(date.max.isoformat())
    return parsed.replace(hour=12, tzinfo=None) if is_bare else parsed


class Thread(msgspec.Struct):
    date: str
    turns: Annotated[list[tuple[Literal["user", "assistant"], str]], msgspec.Meta(min_length=1)]

    @property
    def at(self) -> datetime:
        return _at(self.date)


class Ask(msgspec.Struct):
    date: str
    text: Text

    @property
    def at(self) -> datetime:
        return _at(self.date)


class Case(msgspec.Struct, kw_only=True):
    id: str | int = ""
    kind: str = "all"
    lang: str = "en"
    threads: Annotated[list[Thread], msgspec.Meta(min_length=1)]
    ask: Ask
    must: list[str] = []
    must_not: list[str] = []


def parse_case(value: object) -> Case:
    try:
        case = msgspec.convert(value, Case)
    except msgspec.ValidationError as error:
        raise UsageError(f"{error}. A case has threads, ask, must and must_not: see docs/evaluation.md") from None
    if not (case.must or case.must_not):
        raise UsageError("this case checks nothing: give it a pattern in must or must_not")
    for day in (case.ask.date, *(thread.date for thread in case.threads)):
        moment(day)
    for pattern in (*case.must, *case.must_not):
        try:
            re.compile(pattern)
        except re.error as error:
            raise UsageError(f"the pattern {pattern!r} is no regular expression ({error})") from None
    return case
