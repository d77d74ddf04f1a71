"""The model-labelled examples beside this file."""

from pathlib import Path


def rows(folder, *, contrasts=False):
    """Only the relation model reads the contrasting pairs: with them the gate keeps more chatter."""
    for path in sorted((Path(__file__).parent / folder).glob("*.tsv")):
        if contrasts or not path.match("relations/*-contrasts.tsv"):
            yield from (line.split("\t") for line in path.read_text("utf-8").splitlines())
