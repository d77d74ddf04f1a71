"""Distinct facts among many: all of a user's statements hold at once, so every merge or correction is wrong."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

from common import HELD_OUT, arguments, fresh, language, read_tsv


def losses(memory, statements):
    """The statements that a later one was merged into or retired, each with that later one."""
    for day, text in enumerate(statements):
        said = date(2025, 3, 1) + timedelta(day)
        memory.write("user", [{"role": "user", "content": text, "id": str(day)}], at=said.isoformat())
    for record in memory.list("user"):
        versions = memory.history("user", record.id)
        days = sorted({int(source.message_id) for version in versions for source in version.sources})
        for earlier, later in pairwise(days):
            yield "retired" if len(versions) > 1 else "merged", statements[earlier], statements[later]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--cases", type=Path, default=HELD_OUT / "profiles-test.tsv")
    parser.add_argument("--model", help="score this chat model instead of the local judge")
    parser.add_argument("--misses", action="store_true", help="print what it got wrong")
    options = parser.parse_args()
    profiles, counts = defaultdict(list), defaultdict(Counter)
    for row in read_tsv(options.cases):
        profiles[row["user"]].append(row["text"])
    for statements in profiles.values():
        count = counts[language(statements[0])]
        count["statements"] += len(statements)
        for how, earlier, later in losses(fresh(options.model), statements):
            count[how] += 1
            if options.misses:
                print(how, earlier, later, sep=" | ")
    for code, count in counts.items():
        print(f"{code}: {count['merged']} merged and {count['retired']} retired, of {count['statements']} statements")


if __name__ == "__main__":
    main()
