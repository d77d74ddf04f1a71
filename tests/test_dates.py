from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from writing import say

from memgraph.errors import UsageError
from memgraph.language.dates import anchor_dates, moment

FRIDAY = datetime(2024, 3, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "resolved"),
    [
        ("I moved yesterday", "2024-02-29"),
        ("the day before yesterday", "2024-02-28"),
        ("I start tomorrow", "2024-03-02"),
        ("three days ago", "2024-02-27"),
        ("2 months ago", "2024-01"),
        ("a year ago", "2023"),
        ("last Friday", "2024-02-23"),
        ("next Monday", "2024-03-04"),
        ("last week", "2024-02-19/02-25"),
        ("last weekend", "2024-02-24/02-25"),
        ("last June", "2023-06"),
        ("I'm moving in two months", "2024-05"),
        ("ten days from now", "2024-03-11"),
        ("我昨天", "2024-02-29"),
        ("大前天", "2024-02-27"),
        ("上周三", "2024-02-21"),
        ("下个月", "2024-04"),
        ("去年五月", "2023-05"),
        ("二十三天前", "2024-02-07"),
        ("两年后", "2026"),
    ],
)
def test_a_relative_date_is_spelled_out_beside_its_words(text, resolved):
    anchored, day = anchor_dates(text, FRIDAY)
    assert anchored == f"{text} ({resolved})"
    assert day.isoformat().startswith(resolved[:10])
    assert anchor_dates(anchored, FRIDAY)[0] == anchored


@pytest.mark.parametrize(
    "text",
    [
        "I may march on Sundays",
        "I read it in two days",
        "my last year at school",
        "the last Friday of the month",
        "twenty-two years ago",
        "half a year ago",
        "My birthday is 3 May",
        "我目前年薪三十万",
        "以后天天发日报",
        "看一下周报",
        "基本月薪八千",
    ],
)
def test_other_words_are_left_alone(text):
    assert anchor_dates(text, FRIDAY) == (text, None)


def test_a_full_date_dates_the_event_and_changes_no_word():
    for text in ("We married on 4 May 2019", "我2019年5月4日结的婚"):
        assert anchor_dates(text, FRIDAY) == (text, date(2019, 5, 4))


def test_yesterday_is_the_speakers_yesterday(memory):
    say(memory, "I adopted a greyhound yesterday", at="2024-03-01T00:30+08:00")
    [record] = memory.list("ana", at="2024-03-02")
    assert record.event_date == date(2024, 2, 29)
    assert "2024-02-29" in record.text
    assert record.sources[0].quote == "I adopted a greyhound yesterday"


@given(
    st.lists(
        st.sampled_from(["last", "next", "999", "years", "ago", "31", "feb", "0000", "年", "十", "月", "前", "İ"])
    ),
    st.datetimes(timezones=st.just(UTC)),
)
def test_any_words_at_any_time_only_gain_dates(words, at):
    for text in (" ".join(words), "".join(words)):
        letters = iter(anchor_dates(text, at)[0])
        assert all(letter in letters for letter in text)


def test_a_bad_time_names_the_fix():
    with pytest.raises(UsageError, match="ISO 8601"):
        moment("last Tuesday")
