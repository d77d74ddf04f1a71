"""Run the command line in a test's own folder."""

import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from memgraph.cli import app


class CommandLine:
    def __call__(self, *arguments, input=None, code=0, env=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=input, env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def texts(self, user, *options):
        return [record["text"] for record in self.json("list", "--user", user, *options)]

    def refused(self, *arguments, **options):
        """The message for bad input, which must leave no store behind."""
        result = self(*arguments, code=2, **options)
        assert not Path("memgraph.db").exists()
        return result.stderr


@pytest.fixture(name="cli")
def cli_fixture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("MEMGRAPH_")]:
        monkeypatch.delenv(name)
    return CommandLine()


def log(*texts, **fields):
    return "".join(json.dumps({"role": "user", "content": text, **fields}, ensure_ascii=False) + "\n" for text in texts)
