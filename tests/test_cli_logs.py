"""Chat logs as people have them: the same result as a clean file, or the line and the cause."""

import json
from datetime import UTC, datetime

import pytest
from commandline import cli_fixture, log  # noqa: F401
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.load import dumpd
from langchain_core.messages import convert_to_messages, convert_to_openai_messages, messages_to_dict

from memgraph import UsageError
from memgraph.cli.chatlog import read_log
from memgraph.cli.jsonfile import JsonFile
from memgraph.cli.times import DateOrder, read_time

TURNS = [("system", "You are Pell."), ("user", "I keep bees."), ("assistant", "Nice."), ("user", "我对芒果过敏。")]
PLAIN = [{"role": role, "content": text} for role, text in TURNS]
MESSAGES = convert_to_messages(TURNS)
CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}}


def lines(values, end="\n"):
    return "".join(json.dumps(value, ensure_ascii=False) + end for value in values)


def read(text, **options):
    return [message for each in read_log(JsonFile("log", text), **options) for message in each.messages]


SHAPES = {
    "array": json.dumps(PLAIN, indent=2),
    "request": json.dumps({"model": "any", "messages": convert_to_openai_messages(MESSAGES)}),
    "thread state": json.dumps({"values": {"messages": [message.model_dump() for message in MESSAGES]}}),
    "messages_to_dict": json.dumps(messages_to_dict(MESSAGES)),
    "dumpd": lines(map(dumpd, MESSAGES)),
    "pairs": json.dumps(TURNS),
    "parts": lines(
        {"role": role, "content": [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": "x"}}]}
        for role, text in TURNS
    ),
    "responses": lines(
        {
            "type": "message",
            "role": role,
            "content": [{"type": f"{'in' if role == 'user' else 'out'}put_text", "text": t}],
        }
        for role, t in TURNS
    ),
    "tools": lines(
        [*PLAIN[:2], {"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "content": 1}, *PLAIN[2:]]
    ),
    "blank lines and CRLF": lines(PLAIN, "\r\n  \r\n"),
    "joined files": lines(PLAIN[:2]) + "\ufeff" + lines(PLAIN[2:]),
    "case": lines({"Role": f" {role.upper()} ", "Content": text} for role, text in TURNS),
    "empty fields": lines(message | {"id": "", "timestamp": None} for message in PLAIN),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_reads_alike(shape):
    assert [message.content for message in read(SHAPES[shape])] == [text for _, text in TURNS[1:]]
    assert read(SHAPES[shape]) == read(lines(PLAIN))


@pytest.mark.parametrize("saved", ["My\xa0café.", "My cafe\u0301.", "\x1b[32mMy café.\x1b[0m", "My café.\x00\x00"])
def test_text_that_was_copied_about(saved):
    assert read(log(saved)) == read(log("My café."))


def test_a_file_saved_on_windows(cli):
    saved = log("我对芒果过敏。").replace("\n", "\r\n")
    assert "line 1: this is not UTF-8" in cli.refused("write", "-u", "ana", input=saved.encode("gbk"))
    cli("write", "-u", "ana", "--embeddings", "none", input=saved.encode("utf-8-sig"))
    assert cli.texts("ana") == ["我对芒果过敏。"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"content": "Hi"}, "no role"),
        ({"role": "narrator", "content": "Hi"}, "'narrator' is unknown"),
        ({"role": "user", "body": "Hi"}, "no content"),
        ({"role": "user", "content": {"words": "Hi"}}, "neither text"),
        ({"role": "user", "content": "Hi", "time": "01/02/2024"}, "--date-order"),
        ({"role": "user", "content": "Hi", "id": "a"}, "--ignore-ids"),
        ({"role": "user", "content": "Hi", "user_id": "ben"}, "mixes users"),
        ({"role": "user", "content": "x" * 2_000_001}, "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_line_before_anything_is_written(cli, bad, cause):
    good = {"role": "user", "content": 'I keep {bees} and say "}".', "id": "a", "user_id": "ana", "metadata": {}}
    for text, line in ((lines([good]) + "\n" + lines([bad]), 3), (json.dumps([good, bad], indent=2), 9)):
        message = cli.refused("write", "-u", "ana", input=text)
        assert f"line {line}:" in message and cause in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("[]", "no message from the user"),
        (log("Hi") + '{"role": "user", "content": "cut\n' + log("Hi"), "line 2"),
        ("User: hello", "line 1, column 1"),
        (log("Hi") + "17", "line 2"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_what_is_no_log_is_refused(cli, text, cause):
    assert cause in cli.refused("write", "-u", "ana", input=text)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-01T09:30:00Z",
        "2024-03-01 09:30",
        "2024-03-01T17:30:00+0800",
        "2024/3/1 9:30",
        "2024-03-01 09:30:00 UTC",
        "2024-03-01 17:30 GMT+8",
        "March 1st, 2024 at 9:30 am",
        "Fri, 01 Mar 2024 04:30:00 -0500",
        "Fri Mar 01 2024 17:30:00 GMT+0800 (China Standard Time)",
        "2024年3月1日 上午9:30",
        "２０２４－０３－０１　０９：３０",
        "20240301093000",
        1709285400,
        1709285400000.0,
        "1709285400",
    ],
)
def test_date_spellings(spelling):
    assert read_time(spelling) == datetime(2024, 3, 1, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelling",
    [
        "01/02/2024",
        "1.2.2024",
        "13/02/24",
        "March 1",
        "09:30",
        "2024",
        "2024-13-01",
        "2024/13/01",
        "2024-03-01 09:30 CST",
        "yesterday",
        "2024-02-30",
        45352,
        0,
        True,
        float("nan"),
        {"$date": 1},
    ],
)
def test_doubtful_times_are_refused(spelling):
    with pytest.raises(UsageError):
        read_time(spelling)


@given(
    st.dates(datetime(1990, 1, 1).date(), datetime(2060, 1, 1).date()), st.sampled_from("/.-"), st.sampled_from("yY")
)
def test_a_numeric_date_is_read_rightly_or_refused(day, mark, year):
    for order in DateOrder:
        text = day.strftime(mark.join("%" + (year if part == "y" else part) for part in order))
        assert read_time(text, order).strftime("%y%m%d") == day.strftime("%y%m%d")
        try:
            assert read_time(text).strftime("%y%m%d") == day.strftime("%y%m%d")
        except UsageError as error:
            assert "--date-order" in str(error)


_KEYS = st.sampled_from(["role", "content", "type", "text", "messages", "data", "id", "lc", "at", "name", "metadata"])
_LEAVES = st.none() | st.integers() | st.floats() | st.sampled_from(["user", "ai", "text", "2024-03-01", "", "\ud800"])


@given(st.recursive(_LEAVES, lambda inner: st.lists(inner) | st.dictionaries(_KEYS, inner)), _KEYS)
def test_any_json_is_read_or_refused_clearly(value, key):
    for document in (value, {"role": "user", "content": "Hi", key: value}):
        try:
            assert all(message.id for message in read(json.dumps(document)))
        except UsageError as error:
            assert str(error).startswith("log")


@pytest.mark.parametrize(
    "fields",
    [
        {"createdAt": 1709285400},
        {"additional_kwargs": {"at": "2024-03-01T09:30Z"}},
        {"date": "2024-03-01", "time": "09:30"},
    ],
)
def test_a_message_with_no_time_takes_its_neighbours(fields):
    said = read(log("One") + log("Two", **fields) + log("Three"))
    assert {message.additional_kwargs["at"] for message in said} == {"2024-03-01T09:30:00+00:00"}


def test_the_later_said_value_wins_whichever_log_comes_first(cli):
    cli("write", "-u", "ana", "--date-order", "dmy", input=log("I live in Ghent.", id=1, date="01/06/2024"))
    cli("write", "-u", "ana", "--date-order", "dmy", input=log("I live in Tartu.", id=1, date="07/01/2024"))
    [record] = cli.json("list", "--ttl-days", "none")
    assert "Ghent" in record["text"] and len(cli.json("history", record["id"], "-u", "ana")) == 2


def test_the_same_words_on_another_day_are_another_message():
    monday, tuesday = log("I keep bees.", at="2024-03-04"), log("I keep bees.", at="2024-03-05")
    assert read(monday)[0].id != read(tuesday)[0].id == read(monday + tuesday)[1].id


def test_each_line_may_be_a_conversation():
    conversations = read_log(JsonFile("log", lines({"thread_id": name, "messages": PLAIN} for name in "ab")))
    assert [(each.thread_id, len(each.messages)) for each in conversations] == [("a", 3), ("b", 3)]
