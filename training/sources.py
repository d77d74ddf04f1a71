"""Reads the training files, and leaves out whatever a scoring set holds."""

import json
import re
import zlib
from functools import cache
from pathlib import Path

DATA = Path(__file__).with_name("data")
HELD_OUT = Path(__file__).parent.parent / "benchmarks" / "heldout"


def plain(text):
    return re.sub(r"[\W_]+", "", re.sub(r"\[\[[a-z ]+\|", "", text).lower())


def table(pattern):
    return [line.split("\t") for path in sorted(DATA.glob(pattern)) for line in path.read_text("utf-8").splitlines()]


@cache
def held_out_messages():
    files = [*HELD_OUT.glob("gate-*.tsv"), *HELD_OUT.glob("forget-*.tsv"), *HELD_OUT.glob("secrets-*.tsv")]
    said = [line.split("\t")[-1] for path in files for line in path.read_text("utf-8").splitlines()[1:]]
    cases = map(json.loads, (HELD_OUT.parent / "dialogues" / "test.jsonl").read_text("utf-8").splitlines())
    turns = (turn for case in cases for thread in case["threads"] for turn in thread["turns"])
    said += [text for role, text in turns if role == "user" and len(text.encode()) > 24]
    return set(map(plain, said))


@cache
def held_out_pairs():
    lines = (line for path in HELD_OUT.glob("relations-*.tsv") for line in path.read_text("utf-8").splitlines())
    return {frozenset(map(plain, line.split("\t")[1:])) for line in lines}


def is_scored_pair(older, newer):
    return frozenset(map(plain, (older, newer))) in held_out_pairs()


def is_for_tuning(text):
    """One in twenty is not trained on, so that thresholds can be chosen on it."""
    return zlib.crc32(text.encode()) % 20 == 0
