"""Print results to standard output and remarks to standard error. Stored text stays text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import msgspec
import typer
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from memgraph import Decision, Record

SHORT_ID = 8
_WIDEST_PADDING = 64
_PROSE = {"text", "memory", "reason", "parts", "quote"}
# Terminal controls, direction overrides and lone surrogates; line breaks and tabs are dealt with apart.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {
    "created": "green",
    "reinforced": "cyan",
    "distilled": "magenta",
    "superseded": "yellow",
    "forgotten": "yellow",
    "held": "blue",
    "rejected": "dim",
    "failed": "red",
}


def inert(text: str) -> str:
    """Controls spelled out as JSON spells them, so that they show and do nothing."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def counted(number: int, noun: str = "memory") -> str:
    return f"{number:,} {noun if number == 1 else re.sub('y$', 'ie', noun) + 's'}"


def say(text: str = "", style: str = "") -> None:
    Console().print(Text(inert(text), style), soft_wrap=True)


def remark(text: str, style: str = "dim") -> None:
    Console(stderr=True).print(Text(inert(text), style), soft_wrap=True)


def to_json(data: object, indent: int | None = 2) -> bytes:
    return inert(json.dumps(msgspec.to_builtins(data), ensure_ascii=False, indent=indent)).encode()


def print_json(data: object, indent: int | None = 2) -> None:
    typer.echo(to_json(data, indent))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Wrapped to fit a terminal; one line a row in a pipe, for grep."""
    cells = [[inert(" ".join(("" if cell is None else str(cell)).split())) for cell in row] for row in rows]
    if not cells:
        return
    console = Console()
    if console.is_terminal:
        widths = [max(map(cell_len, column)) for column in zip(headings, *cells, strict=True)]
        columns = [
            Column(name, overflow="fold", no_wrap=name not in _PROSE and width <= 16)
            for name, width in zip(headings, widths, strict=True)
        ]
        drawn = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for row in cells:
            drawn.add_row(
                Text(row[0], _COLOURS.get(row[0], "") if headings[0] == "action" else ""), *map(Text, row[1:])
            )
        console.print(drawn)
        return
    widths = [min(max(map(cell_len, column)), _WIDEST_PADDING) for column in zip(headings, *cells, strict=True)]
    for line in (headings, *cells):
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        typer.echo("  ".join(padded).rstrip())


def decisions_table(decisions: Iterable[Decision]) -> None:
    table(("action", "score", "text", "reason"), ((d.action, d.importance, d.text, d.reason) for d in decisions))


def records_table(records: Iterable[Record]) -> None:
    table(
        ("id", "kind", "count", "said", "expires", "memory"),
        ((r.id[:SHORT_ID], r.kind, r.count, r.said_at.date(), _expiry(r), r.text) for r in records),
    )


def _expiry(record: Record) -> str:
    return "pinned" if record.pinned else str(record.expires_at.date()) if record.expires_at else "never"


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of the number done and the total. The bar shows on a terminal only."""
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
