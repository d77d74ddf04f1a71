"""The commands, on a real SQLite file."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from commandline import cli_fixture, log  # noqa: F401
from hypothesis import given
from hypothesis import strategies as st
from stores import postgres_schema, postgres_url  # noqa: F401

from memgraph import Memory, open_store
from memgraph.cli import app, output

ALLERGY, SISTER, COFFEE = "I'm allergic to peanuts.", "My sister Maya is a nurse.", "I love black coffee."
MEMGRAPH = [sys.executable, "-m", "memgraph"]


def remember(user, *items, scope="default"):
    with open_store("memgraph.db") as store:
        decisions = Memory(store=store, embeddings=None, scope=scope).remember(user, items).decisions
    return [decision.memory_id for decision in decisions]


@pytest.fixture
def model(loopback, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", loopback.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    return "openai:scripted"


@pytest.mark.real_judge
@pytest.mark.parametrize("embeddings", ["local", "none"])
def test_the_demo_shows_the_whole_story_each_time(cli, embeddings):
    remember("demo", "Keeps bees")
    for _ in range(2):
        english, chinese = cli.json("demo", "--embeddings", embeddings)
        for shown, liked, moved_from in ((english, "coffee", "Lisbon"), (chinese, "绿茶", "杭州")):
            actions = {decision["action"] for decision in shown["decisions"]}
            assert actions >= {"rejected", "created", "reinforced", "distilled", "superseded"}
            assert liked in shown["recall"]["block"] and moved_from not in shown["recall"]["block"]
            assert max(record["count"] for record in cli.json("list", "-u", shown["user"])) == 3
            assert not any("may replace" in decision["reason"] for decision in shown["decisions"])
        stored = cli.texts(english["user"])
        for story in (
            ("Maya", "vegetarian"),
            ("allergies", "peanuts"),
            ("refund", "Friday"),
            ("quit", "gym"),
            ("grinder", "cracked"),
            ("Maya", "visiting"),
            ("love", "coffee"),
        ):
            assert any(all(word in text for word in story) for text in stored), story
        assert not any("Mondays" in text for text in stored)
    printed = cli("demo", "--embeddings", embeddings).stdout
    assert printed.count("<memory>") == 2 and "plum-Kettle" not in printed
    assert cli.texts("demo") == ["Keeps bees"]


def test_write_then_recall(cli):
    Path("chat.jsonl").write_text(log("Hello!", ALLERGY, SISTER))
    assert re.search(r"^created .*sister Maya", cli("write", "chat.jsonl", "--user", "ana").stdout, re.MULTILINE)
    block = cli("recall", "who", "is", "Maya?", "--user", "ana").stdout
    assert block.startswith("<memory>") and block.endswith("</memory>\n") and "nurse" in block
    assert cli.json("recall", "-", "-u", "ana", input="who is Maya?\n")["block"] == block.strip()
    assert cli.json("recall", "Maya", "-u", "ana", "--budget", 5)["block"] == ""
    assert "packed" in cli("recall", "Maya", "-u", "ana", "--explain").stdout
    assert "No memories of 'ben'" in cli("recall", "Maya", "-u", "ben").stderr


def test_a_log_that_grew_counts_only_its_new_messages(cli):
    cli("write", "-u", "ana", input=log(COFFEE))
    again = cli("write", "-u", "ana", input=log(COFFEE, SISTER))
    assert "Skipped 1 message already heard" in again.stderr
    assert [record["count"] for record in cli.json("list")] == [1, 1]
    assert cli.json("write", "-u", "ana", "--thread", "tuesday", input=log(COFFEE))["decisions"][0]["action"] == (
        "reinforced"
    )


def test_a_long_log_gives_what_one_direct_call_gives(cli, store):
    said = ["Thanks!"] * 39 + [SISTER, "Forget that."] + ["Hello!"] * 40 + [COFFEE]
    direct = Memory(store=store, embeddings=None).write("ana", said).decisions
    written = cli.json("write", "-u", "ana", "--embeddings", "none", input=log(*said))["decisions"]
    assert [d["source"]["message_id"] for d in written] == [d.source.message_id for d in direct]
    assert cli.texts("ana") == [COFFEE]


def test_a_dry_run_stores_nothing(cli):
    assert cli.json("write", "-u", "ana", "--dry-run", input=log(ALLERGY))["decisions"][0]["action"] == "created"
    assert not Path("memgraph.db").exists()


def test_an_old_log_is_said_to_have_expired(cli):
    written = cli("write", "-u", "ana", input=log(SISTER, timestamp="2020-03-01"))
    for result in (written, cli("list"), cli("recall", "Maya", "-u", "ana")):
        assert "1 memory of ana" in result.stderr and "--ttl-days none" in result.stderr
    assert cli.texts("ana") == []
    assert cli.texts("ana", "--ttl-days", "none") == cli.texts("ana", "--at", "2020-03-01") == [SISTER]


@pytest.mark.parametrize(
    "command",
    ["recall x", "list", "history abcd", "forget abcd", "erase -y", "export", "sweep", "consolidate", "reindex"],
)
def test_reading_creates_no_store(cli, command):
    assert "no store at memgraph.db" in cli(*command.split(), "-u", "ana", code=1).stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--ttl-days", "soon"], "--ttl-days"),
        (["--threshold", "11"], "threshold"),
        (["--model", "nobody:nothing"], "nobody:nothing"),
        (["--at", "01/02/2024"], "--date-order"),
        (["--user", " "], "user id"),
        (["--scope", ""], "scope"),
        (["--store", ""], "--store"),
        (["--store", "missing/folder.db"], "missing/folder.db"),
        (["absent.json"], "absent.json"),
    ],
)
def test_a_bad_option_is_named(cli, options, named):
    assert named in cli.refused("write", "-u", "ana", *options, input=log(ALLERGY))


def test_store_and_scope_come_from_options_or_the_environment(cli):
    cli("write", input=log(ALLERGY), env={"MEMGRAPH_STORE": "other.db", "MEMGRAPH_SCOPE": "shop", "MEMGRAPH_USER": "7"})
    assert cli.texts("7", "--store", "other.db", "--scope", "shop") == [ALLERGY]
    assert cli.texts("7", "--store", "other.db") == []


def test_a_command_that_needs_no_model_takes_its_name_and_needs_no_key(cli):
    remember("ana", "Keeps bees")
    assert cli.texts("ana", "--model", "nobody:nothing", "--embeddings", "nobody:nothing") == ["Keeps bees"]


def test_history_and_forget_take_the_start_of_an_id(cli):
    remember("ana", {"key": "locker", "value": 14}, {"key": "locker", "value": 41}, "Keeps zebrafish")
    short = {line.split()[-1]: line.split()[0] for line in cli("list", "-u", "ana").stdout.splitlines()}
    assert [version["status"] for version in cli.json("history", short["41"], "-u", "ana")] == ["superseded", "live"]
    assert "locker: 14" in cli("history", short["41"], "-u", "ana").stdout
    cli("forget", short["zebrafish"], "-u", "ben", code=1)
    cli("forget", "", "-u", "ana", code=2)
    cli("forget", short["zebrafish"], "-u", "ana")
    assert cli.texts("ana") == ["locker: 41"]
    assert b"zebrafish" not in Path("memgraph.db").read_bytes()


def test_erase_asks_first(cli):
    remember("ana", "Keeps zebrafish")
    remember("ben", "Plays the oboe")
    for answer in ("n\n", "\n", ""):
        assert "Nothing was erased" in cli("erase", "-u", "ana", input=answer, code=1).stderr
    assert cli.texts("ana") == ["Keeps zebrafish"]
    assert "Erased 1 memory" in cli("erase", "-u", "ana", input="y\n").stdout
    assert b"zebrafish" not in Path("memgraph.db").read_bytes()
    assert cli.json("erase", "-u", "ben", "--yes") == {"erased": 1}


def test_an_export_imports_whole(cli):
    remember("ana", {"key": "locker", "value": 14}, {"key": "locker", "value": 41}, {"text": "对芒果过敏", "count": 4})
    cli("export", "-u", "ana", "-o", "ana.json")
    assert Path("ana.json").stat().st_mode & 0o077 == 0
    assert cli.json("import", "ana.json", "--store", "copy.db") == {"imported": {"ana": 2}}
    original, copy = cli.json("export", "-u", "ana"), cli.json("export", "-u", "ana", "--store", "copy.db")
    [own_salt] = copy["items"].keys() - original["items"].keys()
    assert copy["items"].pop(own_salt)["type"] == "salt" and copy == original
    cli("import", "-", "-u", "ben", input=cli("export", "-u", "ana").stdout)
    cli("export", "-u", "ana", "-o", "memgraph.db", code=2)
    assert cli.texts("ben") == cli.texts("ana")


def test_sweep_has_a_dry_run(cli):
    for user in ("ana", "ben"):
        remember(user, {"text": "Had a blue bike", "at": "2020-01-01"}, "Keeps bees")
    limit = ("--ttl-days", 180)  # without one, what the application remembers does not expire
    assert [due["memory"]["user"] for due in cli.json("sweep", "--dry-run", *limit)] == ["ana", "ben"]
    assert cli.json("sweep", "--ttl-days", "none") == []
    assert "expired" in cli("sweep", "-u", "ana", *limit).stdout
    assert cli.texts("ana", "--ttl-days", "none") == ["Keeps bees"]
    assert len(cli.texts("ben", "--ttl-days", "none")) == 2


def test_sweep_goes_by_a_memorys_own_lifetime(cli):
    for user in ("ana", "ben"):
        remember(user, {"text": "Had a blue bike", "at": "2020-01-01", "ttl_days": 30}, "Keeps bees")
    assert [due["memory"]["user"] for due in cli.json("sweep", "--dry-run")] == ["ana", "ben"]
    assert "expired" in cli("sweep", "-u", "ana").stdout
    assert cli.texts("ana", "--ttl-days", "none") == ["Keeps bees"]
    assert len(cli.texts("ben", "--at", "2020-01-02")) == 2


def test_reindex_embeds_what_lacks_a_vector(cli):
    remember("ana", "Keeps bees", "Plays the oboe")
    remember("ben", "Grows chillies")
    assert "--embeddings" in cli("reindex", "--embeddings", "none", code=2).stderr
    assert [cli.json("reindex"), cli.json("reindex")] == [{"embedded": 3}, {"embedded": 0}]


def test_consolidate(cli):
    remember("ana", "Drinks green tea every morning", "Drinks green tea with lemon", "Plays the oboe")
    [made] = cli.json("consolidate", "-u", "ana")
    assert len(made["parts"]) == 2 and "lemon" in made["text"]
    assert "No related" in cli("consolidate", "-u", "ana").stderr


def test_chat_remembers_between_runs_with_no_model(cli):
    first = cli("chat", "-u", "ana", input=f"{SISTER}\n\n/quit\n{COFFEE}\n")
    assert "No chat model" in first.stderr and "created" in first.stderr
    assert "nurse" in cli("chat", "-u", "ana", input="Who is Maya?\n").stdout
    assert cli.texts("ana") == [SISTER]


def test_chat_gives_the_model_the_block_and_outlives_its_failure(cli, loopback, model):
    remember("ana", "Keeps bees on the roof")
    loopback.answer = lambda request: 400 if request["messages"][-1]["content"] == "And my bees?" else "Noted."
    result = cli("chat", "-u", "ana", "--model", model, "--json", input="And my bees?\nHello\n", code=1)
    assert [json.loads(line)["reply"] for line in result.stdout.splitlines()] == [None, "Noted."]
    assert "Keeps bees on the roof" in loopback.requests[0]["messages"][0]["content"]


def test_a_failing_model_stops_the_write_and_a_rerun_finishes_it(cli, loopback, model):
    said = log(*[COFFEE] * 100)
    assert "Run it again" in cli("write", "-u", "ana", "--model", model, input=said, code=1).stderr
    assert 0 < len(loopback.requests) <= 6
    cli("write", "-u", "ana", input=said)
    assert [record["count"] for record in cli.json("list")] == [100]


HOSTILE = "[bold]x[/nope] :smile: \x1b[2J\x1b]0;title\x07 \x9b31m \u202e end"


@pytest.mark.parametrize("terminal", ["0", "1"])
def test_stored_text_stays_text(cli, terminal):
    [memory_id] = remember("[/ana]", {"text": HOSTILE, "pinned": True})
    env = {"TTY_COMPATIBLE": terminal, "COLUMNS": "200"}
    for command in (["list"], ["recall"], ["history", memory_id], ["export"], ["list", "--json"]):
        printed = re.sub(r"\x1b\[[\d;]*m", "", cli(*command, "-u", "[/ana]", env=env).stdout)
        assert "[bold]x[/nope] :smile:" in printed
        assert not re.search("[\x1b\x07\x9b\u202e]", printed)


@given(st.text(st.characters(codec="utf-8")))
def test_json_output_loses_nothing(text):
    assert json.loads(output.to_json({"text": text})) == {"text": text}


def test_every_command_has_help(cli):
    listed = cli("--help").stdout
    for command in app.registered_commands:
        assert command.name in listed and "--store" in cli(command.name, "--help").stdout


def test_a_terminal_gets_a_progress_bar_whatever_its_encoding(cli):
    Path("chat.jsonl").write_text(log("我对芒果过敏。", *["Thanks!"] * 90), "utf-8")
    reader, terminal = pty.openpty()
    command = [*MEMGRAPH, "write", "chat.jsonl", "-u", "ana", "--embeddings", "none"]
    env = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "ascii"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=env) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(reader, "rb", buffering=0) as screen:
            while chunk := screen.read(4096):
                shown += chunk
    assert process.returncode == 0, shown
    assert b"Judging messages" in shown and b"/91" in shown and rb"\u8292" in shown


def test_ui_serves_the_store(cli):
    remember("oriel", "Keeps bees")
    command, env = [*MEMGRAPH, "ui", "--port", "0"], os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env) as process:
        try:
            url = next(found[0] for line in process.stdout if (found := re.search(r"http://127[\d.:]+", line)))
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as page:
                assert "oriel" in page.read().decode()
        finally:
            process.send_signal(signal.SIGINT)


def test_ui_without_its_extra_names_the_fix(cli, monkeypatch):
    remember("ana", "Keeps bees")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert '".[ui]"' in cli("ui", "--port", "0", code=2).stderr


def test_a_postgres_url_is_a_store(cli, postgres_url):  # noqa: F811
    env = {"MEMGRAPH_STORE": postgres_url}
    cli("write", "-u", "ana", input=log(SISTER), env=env)
    assert "nurse" in cli("recall", "Maya", "-u", "ana", env=env).stdout
    assert cli.json("erase", "-u", "ana", "--yes", env=env) == {"erased": 1}
    assert not list(Path().iterdir())
