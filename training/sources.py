"""Reads the training files, and leaves out whatever a scoring set holds."""

import gzip
import json
import re
import zlib
from functools import cache
from pathlib import Path

DATA = Path(__file__).with_name("data")
HELD_OUT = Path(__file__).parent.parent / "benchmarks" / "heldout"
TRAINABLE = {"arena-hard", "oasst", "self-instruct", "taskmaster", "crosswoz", "lccc"}


def plain(text):
    return re.sub(r"[\W_]+", "", re.sub(r"\[\[[a-z ]+\|", "", text).lower())


def table(pattern):
    return [line.split("\t") for path in sorted(DATA.glob(pattern)) for line in path.read_text("utf-8").splitlines()]


@cache
def held_out_messages():
    files = [*HELD_OUT.glob("gate-*.tsv"), *HELD_OUT.glob("forget-*.tsv"), *HELD_OUT.glob("secrets-*.tsv")]
    return {plain(line.split("\t")[-1]) for path in files for line in path.read_text("utf-8").splitlines()[1:]}


@cache
def held_out_pairs():
    lines = (line for path in HELD_OUT.glob("relations-*.tsv") for line in path.read_text("utf-8").splitlines())
    return {frozenset(map(plain, line.split("\t")[1:])) for line in lines}


def is_scored(conversation):
    """A third of the public conversations is kept for scoring."""
    return zlib.crc32(conversation["turns"][0][1].encode()) % 3 == 0


def public(folder):
    """The conversations that may be trained on."""
    for name in ("requests", "service", "chat") if folder else ():
        for conversation in json.loads(gzip.decompress((folder / name / f"{name}.json.gz").read_bytes())):
            if conversation["source"] in TRAINABLE and not is_scored(conversation):
                yield conversation
