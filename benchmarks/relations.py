"""Repeats and corrections: the two sentences of a pair are written a day apart, through the gate."""

from collections import Counter
from pathlib import Path

from common import HELD_OUT, arguments, fresh, language, read_tsv

OUTCOMES = ("merged", "corrected", "both kept", "not both admitted")
RIGHT = {"same": "merged", "update": "corrected", "distinct": "both kept"}


def outcome(memory, first, second):
    for day, text in ((1, first), (2, second)):
        memory.write("user", [{"role": "user", "content": text, "id": str(day)}], at=f"2025-03-0{day}")
    sources = [{source.message_id for source in record.sources} for record in memory.list("user")]
    if {"1", "2"} in sources:
        return "merged"
    if any(len(memory.history("user", record.id)) > 1 for record in memory.list("user")):
        return "corrected"
    return "both kept" if {"1"} in sources and {"2"} in sources else "not both admitted"


def main():
    parser = arguments(__doc__)
    parser.add_argument("--cases", type=Path, default=HELD_OUT / "relations-test.tsv")
    parser.add_argument("--model", help="score this chat model instead of the local judge")
    parser.add_argument("--misses", action="store_true", help="print what it got wrong")
    options = parser.parse_args()
    counts = Counter()
    for row in read_tsv(options.cases):
        found = outcome(fresh(options.model), row["first"], row["second"])
        counts[language(row["first"]), row["relation"], found] += 1
        if options.misses and found != RIGHT[row["relation"]]:
            print(row["relation"], found, row["first"], row["second"], sep=" | ")
    print(f"{'':14}", *(f"{name:>18}" for name in OUTCOMES))
    for code in ("en", "zh"):
        for relation in RIGHT:
            print(f"{code} {relation:11}", *(f"{counts[code, relation, name]:18}" for name in OUTCOMES))


if __name__ == "__main__":
    main()
