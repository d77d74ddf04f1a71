"""Resolve date words against the moment they were said."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, NamedTuple

from dateutil.relativedelta import relativedelta

from memgraph.errors import UsageError

When = datetime | date | str
Unit = Literal["day", "week", "weekend", "month", "year"]


def moment(at: When | None) -> datetime:
    """An aware datetime: now for None, and UTC for a time with no zone."""
    if at is None:
        return datetime.now(UTC)
    try:
        parsed = datetime.fromisoformat(at) if isinstance(at, str) else at
        if not isinstance(parsed, datetime):
            parsed = datetime.combine(parsed, time())
    except (TypeError, ValueError):
        raise UsageError(f"{at!r} is not a time: pass a datetime or ISO 8601, as 2024-03-01T09:30Z.") from None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


class Period(NamedTuple):
    first: date
    unit: Unit

    @property
    def last(self) -> date:
        length = timedelta(2) if self.unit == "weekend" else _step(self.unit, 1)
        return self.first + length - timedelta(1)

    def __str__(self) -> str:
        if self.unit in ("week", "weekend"):
            return f"{self.first}/{self.last:%m-%d}"
        return self.first.isoformat()[: {"day": 10, "month": 7, "year": 4}[self.unit]]


class DateWords(NamedTuple):
    start: int
    end: int
    period: Period
    relative: bool


def _numbered(words: str, first: int = 0) -> dict[str, int]:
    return {word: i for i, group in enumerate(words.split(), first) for word in group.split("/")}


_MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sept/sep "
    "october/oct november/nov december/dec",
    1,
)
_WEEKDAYS = _numbered("monday/一 tuesday/二 wednesday/三 thursday/四 friday/五 saturday/六 sunday/日/天")
_NUMBERS = _numbered(
    "one/an/a/一 two/两/二 three/三 four/四 five/五 six/六 seven/七 eight/八 nine/九 ten/十 eleven/十一 twelve/十二",
    1,
) | {"a couple of": 2}
_UNITS: dict[str, Unit] = {
    **{"day": "day", "week": "week", "weekend": "weekend", "month": "month", "year": "year"},
    **{
        "天": "day",
        "周": "week",
        "星期": "week",
        "礼拜": "week",
        "周末": "weekend",
        "月": "month",
        "年": "year",
    },
}
_SHIFTS = _numbered("上上/前 last/past/上/去 this/这/本/今 next/下/明 下下/后", -2)
_DAYS = {
    **{"the day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0, "tonight": 0},
    **{"this morning": 0, "this afternoon": 0, "this evening": 0, "tomorrow": 1, "the day after tomorrow": 2},
    **_numbered("大前天 前天 昨天/昨晚/昨日 今天/今晚/今早 明天/明晚/明早 后天 大后天", -3),
}


def _any(words: dict[str, int]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


def _step(unit: Unit, count: int) -> relativedelta:
    if unit in ("month", "year"):
        return relativedelta(months=count * (12 if unit == "year" else 1))
    return relativedelta(days=count * (1 if unit == "day" else 7))


def _shifted(today: date, unit: Unit, count: int) -> Period:
    day = today + _step(unit, count)
    monday = day - timedelta(day.weekday())
    starts = {"week": monday, "weekend": monday + timedelta(5), "month": day.replace(day=1)}
    return Period(day.replace(month=1, day=1) if unit == "year" else starts.get(unit, day), unit)


def _number(word: str) -> int:
    tens, ten, units = word.partition("十")
    if ten:
        return 10 * _NUMBERS.get(tens, 1) + _NUMBERS.get(units, 0)
    return _NUMBERS.get(word) or int(word)


def _ago(match: re.Match[str], today: date) -> Period | None:
    count = _number(match["count"])
    if match[0].startswith("in ") and not _FUTURE.search(match.string, max(match.start() - 60, 0), match.start()):
        return None  # "I read it in two days" is a duration
    ahead = not match[0].endswith(("ago", "back", "前"))
    return _shifted(today, _UNITS[match["unit"]], count if ahead else -count)


def _weekday(match: re.Match[str], today: date) -> Period:
    shift, ahead = _SHIFTS[match["shift"]], _WEEKDAYS[match["day"]] - today.weekday()
    if match["shift"].isascii() and shift:  # the nearest such day; Chinese names the calendar week
        return Period(today + timedelta(shift * ((shift * ahead) % 7 or 7)), "day")
    return Period(today + timedelta(ahead + 7 * shift), "day")


def _calendar(match: re.Match[str], today: date) -> Period | None:
    found = match.groupdict()
    word, day = found["month"], found.get("day") or found.get("day_first")
    if word in _MONTHS and not (day or found["year"] or found["shift"] or found["lead"]):
        return None  # "may" and "march" are also verbs
    month, shift = _MONTHS.get(word) or _number(word), found.get("shift")
    if found["year"]:
        year = int(found["year"])
    elif shift and not shift.isascii():
        year = today.year + _SHIFTS[shift]
    elif shift == "next":
        year = today.year + (month <= today.month)
    elif shift == "this":
        year = today.year
    else:
        year = today.year - (month >= today.month if shift else month > today.month)
    return Period(date(year, month, int(day or 1)), "day" if day else "month")


def _relative_unit(match: re.Match[str], today: date) -> Period:
    return _shifted(today, _UNITS[match["unit"]], _SHIFTS[match["shift"]])


_FUTURE = re.compile(r"(?:\bwill|['’]ll|(?:['’]m|['’]re|\bam|\bis|\bare) \w+ing|\b(?:due|starts|is))\b[^.,;]*$")
# Never the tail of a longer number.
_COUNT = (
    r"(?<![\d.十百千几两二三四五六七八九-])(?<!half )(?<!ty )"
    rf"(?P<count>\d{{1,3}}|[二三四五六七八九]?十[一二三四五六七八九]?|{_any(_NUMBERS)})"
)
# Chinese has no spaces: the 前年 in 目前年薪 and the 下周 in 一下周报 are not words.
_WORD_START = (
    r"(?!(?<=[目以之提当从])前|(?<=[以之然最今])后|(?<=如)今|(?<=[说证声])明|(?<=[过失])去"
    r"|(?<=[一线以])下|(?<=[马晚早加线以])上|(?<=[日基成版])本)"
)
_EN_UNIT = r"(?P<unit>day|week|month|year)s?"
_ORDINAL = r"(?:st|nd|rd|th)?"
_Resolver = Callable[[re.Match[str], date], Period | None]
# Earlier rules win where two overlap.
_RULES: list[tuple[re.Pattern[str], _Resolver]] = [
    (re.compile(pattern, re.ASCII), resolve)
    for pattern, resolve in [
        (r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)\b", _calendar),
        (
            rf"\b(?:(?P<shift>last|this|next) |(?P<lead>in|of|since|during|early|late|mid)[ -]"
            rf"|(?P<day_first>\d\d?){_ORDINAL} (?:of )?)?(?P<month>{_any(_MONTHS)})\b"
            rf"(?: (?P<day>\d\d?){_ORDINAL}\b)?(?:,? (?P<year>\d{{4}})\b)?",
            _calendar,
        ),
        (
            r"(?:(?P<year>\d{4})年|(?P<shift>[前去今明])年)?(?P<month>\d\d?|十[一二]?|[一二三四五六七八九])月份?"
            r"(?:(?P<day>\d\d?)[日号])?",
            _calendar,
        ),
        (rf"(?<![a-z]){_WORD_START}({_any(_DAYS)})(?![a-z])", lambda m, today: _shifted(today, "day", _DAYS[m[1]])),
        (rf"\b{_COUNT} {_EN_UNIT} (?:ago|back|from now)\b", _ago),
        (rf"\bin {_COUNT} {_EN_UNIT}\b", _ago),
        (rf"{_COUNT}个?(?P<unit>天|周|星期|礼拜|月|年)[以之]?[前后]", _ago),
        (r"\b(?P<shift>last|past|this|next) (?P<day>(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b(?! of)", _weekday),
        (_WORD_START + r"(?P<shift>上上|下下|[上这本下])个?(?:周|星期|礼拜)(?P<day>[一二三四五六日天])", _weekday),
        (
            r"(?<!the )(?<!my )(?<!our )(?<!his )"
            r"\b(?P<shift>last|this|next) (?P<unit>weekend|week|month|year)\b(?! of)",
            _relative_unit,
        ),
        (_WORD_START + r"(?P<shift>上上|下下|[上这本下])个?(?P<unit>周末|周|星期|礼拜|月)", _relative_unit),
        (_WORD_START + r"(?P<shift>[前去今明后])(?P<unit>年)", _relative_unit),
        (r"\b(?:in|during|of) (?P<year>(?:19|20)\d\d)\b", lambda m, _: Period(date(int(m[1]), 1, 1), "year")),
        (r"(?P<year>(?:19|20)\d\d)年", lambda m, _: Period(date(int(m[1]), 1, 1), "year")),
    ]
]


def find_dates(text: str, said_at: datetime) -> Iterator[DateWords]:
    """Date words, resolved in the speaker's own time zone."""
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case would move the offsets
    taken: set[int] = set()
    for pattern, resolve in _RULES:
        for match in pattern.finditer(lowered):
            try:
                period = resolve(match, said_at.date())
            except (ValueError, OverflowError):  # such as 31 February
                continue
            if period and 1 < period.first.year < 9999 and taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                found = match.groupdict()
                relative = not found.get("year") and ("month" not in found or bool(found.get("shift")))
                yield DateWords(*match.span(), period, relative)


def anchor_dates(text: str, said_at: datetime) -> tuple[str, date | None]:
    """The text with each relative date spelled out beside it, and the first date that is certain."""
    found = sorted(find_dates(text, said_at))
    certain = [w for w in found if w.relative or str(w.period.first.year) in text[w.start : w.end]]
    for words in reversed(found):
        if words.relative and not re.match(r"['’]s| \(\d", text[words.end :]):
            text = f"{text[: words.end]} ({words.period}){text[words.end :]}"
    return text, certain[0].period.first if certain else None
