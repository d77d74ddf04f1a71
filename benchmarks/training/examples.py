"""The model-labelled examples beside this file."""

from pathlib import Path


def rows(folder):
    for path in sorted((Path(__file__).parent / folder).glob("*.tsv")):
        yield from (line.split("\t") for line in path.read_text("utf-8").splitlines())
