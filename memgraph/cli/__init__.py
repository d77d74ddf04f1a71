"""The `memgraph` command."""

import io
import sys

import typer

from memgraph.cli import chat, demo, evaluating, reading, transfer, upkeep, writing

app = typer.Typer(
    help="Long-term memory for LangGraph agents. Start with `memgraph demo`.",
    epilog="Exit codes: 0 done; 1 not found, declined or failed; 2 bad usage or input, with nothing written.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PANELS = {
    "Remember and recall": {"demo": demo.demo, "write": writing.write, "recall": reading.recall, "chat": chat.chat},
    "Inspect": {
        "list": reading.list_memories,
        "history": reading.history,
        "decisions": reading.decisions,
        "ui": reading.ui,
        "eval": evaluating.evaluate,
    },
    "Delete": {"forget": upkeep.forget, "erase": upkeep.erase, "sweep": upkeep.sweep},
    "Move and maintain": {
        "export": transfer.export,
        "import": transfer.import_memories,
        "consolidate": upkeep.consolidate,
        "reindex": upkeep.reindex,
    },
}
for _panel, _commands in _PANELS.items():
    for _name, _command in _commands.items():
        app.command(_name, rich_help_panel=_panel)(_command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that lacks Chinese still gets the rest
    app(prog_name="memgraph")
