"""A database that holds no store is someone else's."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from commandline import cli_fixture, log  # noqa: F401


@pytest.fixture
def other(cli):
    with closing(sqlite3.connect("other.db")) as connection:
        connection.execute("CREATE TABLE invoices (total)")
    return Path("other.db")


@pytest.mark.parametrize("command", [["list"], ["sweep"], ["export", "--user", "ana"]])
def test_a_reading_command_refuses_it(cli, other, command):
    before = other.read_bytes()
    assert "holds no store" in cli(*command, "--store", other, code=1).stderr
    assert other.read_bytes() == before


def test_only_a_real_write_adds_a_store_to_it(cli, other):
    before, write = other.read_bytes(), ["write", "-", "--user", "ana", "--store", other]
    cli(*write, "--dry-run", input=log("I live in Ghent."))
    assert other.read_bytes() == before
    cli(*write, input=log("I live in Ghent."))
    assert cli.texts("ana", "--store", other) == ["home: Ghent"]
