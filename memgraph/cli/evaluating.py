"""`memgraph eval`."""

import os
import pkgutil
import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from memgraph import Memory, ModelError, UsageError
from memgraph.cli import output
from memgraph.cli.jsonfile import JsonFile
from memgraph.cli.settings import Settings, command
from memgraph.evaluation.cases import Case, parse_case

_SAMPLES = files(__package__) / "samples"
_BACKGROUND = "background.json"


@command("json", "model", "embeddings", "threshold", "episodes", "ttl_days")
def evaluate(
    settings: Settings,
    file: Annotated[str | None, typer.Argument(metavar="FILE", help="JSON Lines. Default: a small sample.")] = None,
    background: Annotated[
        str | None,
        typer.Option(metavar="FILE|none", help=f"What each user starts with. Default: {_BACKGROUND} beside FILE."),
    ] = None,
    memory: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="A Memory of your own, with any judge, nodes or policy.")
    ] = None,
) -> None:
    """Play dialogues through an agent, and score what it remembers. No store is touched."""
    from memgraph.evaluation.playing import Outcome, Player
    from memgraph.evaluation.report import summarise

    cases = read_cases(JsonFile(file) if file else _sample("dialogues.jsonl"))
    player = Player(_imported(memory) if memory else settings.memory(None), read_background(background, file))
    outcomes: list[Outcome] = []
    with output.progress("Playing dialogues") as advance:
        for case in cases:
            advance(len(outcomes), len(cases))
            outcomes.append(player.play(case))
    report = summarise(outcomes)
    if settings.json:
        output.print_json(report)
    else:
        output.table(("case", "cause", "pattern", "memory"), ([m[k] for k in _SHOWN] for m in report["misses"]))
        rows = [*report["kinds"].items(), ("overall", report)]
        output.say()
        output.table(
            ("kind", "right", "score"), ((k, f"{t['passed']}/{t['cases']}", f"{t['score']:.2f}") for k, t in rows)
        )
        spent = f"{output.counted(report['calls'], 'call')} and {output.counted(report['tokens'], 'token')}"
        output.say(f"\n{spent} in {output.counted(report['turns'], 'turn')}; {report['entries']} entries a block.")
    if failed := [miss for miss in report["misses"] if miss["cause"] == "write failed"]:
        raise ModelError(f"The score is too low, as writes failed in {len(failed)} cases: {failed[0]['text']}.")


_SHOWN = ("id", "cause", "pattern", "text")


def read_cases(file: JsonFile) -> list[Case]:
    cases = []
    for value in file.values:
        for entry in value if isinstance(value, list) else [value]:
            try:
                cases.append(parse_case(entry))
            except UsageError as error:
                raise file.error(entry if isinstance(entry, dict) else value, str(error)) from None
            cases[-1].id = cases[-1].id or len(cases)
    if not cases:
        raise UsageError(f"{file.name} holds no case.")
    return cases


def read_background(named: str | None, cases: str | None) -> dict[str, list[str]]:
    if named and named.lower() == "none":
        return {}
    beside = Path(cases or "").with_name(_BACKGROUND) if cases else None
    file = JsonFile(named or str(beside)) if named or (beside and beside.exists()) else _sample(_BACKGROUND)
    try:
        return msgspec.convert(file.values[0], dict[str, list[str]])
    except msgspec.ValidationError:
        raise UsageError(f'{file.name} must list texts by language, as {{"en": ["I play chess."]}}.') from None


def _sample(name: str) -> JsonFile:
    return JsonFile(name, (_SAMPLES / name).read_text("utf-8"))


def _imported(name: str) -> Memory:
    sys.path.insert(0, os.getcwd())  # noqa: PTH109
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"Cannot import {name} ({error}): name it as module:variable.") from None
    if not isinstance(found, Memory):
        raise UsageError(f"{name} is not a Memory.")
    return found
