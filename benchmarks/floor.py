"""Recall on our own sets: unrelated questions, needs that share no word, and near-identical Chinese events."""

from collections import defaultdict

from common import HELD_OUT, arguments, fresh, language, read_tsv, share


def others(code):
    kept = [row["text"] for row in read_tsv(HELD_OUT / "gate-test.tsv") if row["expect"] == "keep"]
    return [text for text in kept if language(text) == code]


def by_user(name):
    rows = defaultdict(list)
    for row in read_tsv(HELD_OUT / name):
        rows[row["user"]].append(row)
    return rows


def unrelated(memory):
    for code in ("en", "zh"):
        memory.remember(code, others(code)[::2])
        asked = [row["question"] for row in read_tsv(HELD_OUT / "unrelated.tsv") if row["language"] == code]
        found = [len(memory.recall(code, question).memories) for question in asked]
        print(f"unrelated, {code}: empty {share(count == 0 for count in found)}; memories a question {share(found)}")


def needs(memory):
    found, sizes = [], []
    for user, rows in by_user("needs.tsv").items():
        memory.remember(user, [row["fact"] for row in rows] + others(language(rows[0]["fact"]))[:100])
        for row in rows:
            texts = [record.text for record in memory.recall(user, row["request"]).memories]
            found.append(row["fact"] in texts)
            sizes.append(len(texts))
    print("needs: in the block", share(found), "| entries", share(sizes))


def events(memory):
    places = []
    for user, rows in by_user("events-zh.tsv").items():
        memory.remember(f"events-{user}", [row["event"] for row in rows])
        for row in rows:
            texts = [record.text for record in memory.recall(f"events-{user}", row["question"]).memories]
            places.append(texts.index(row["event"]) if row["event"] in texts else 99)
    print("Chinese events: first", share(p == 0 for p in places), "| in ten", share(p < 10 for p in places))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--floor", type=float, default=1.0, help="Policy.relevance_floor")
    options = parser.parse_args()
    for measure in (unrelated, needs, events):
        measure(fresh(relevance_floor=options.floor))
