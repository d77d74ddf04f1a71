"""The relevance floor: what comes back for questions that have nothing to do with the user's memories."""

from common import HELD_OUT, fresh, language, read_tsv, share

if __name__ == "__main__":
    kept = [row["text"] for row in read_tsv(HELD_OUT / "gate-test.tsv") if row["expect"] == "keep"]
    for code in ("en", "zh"):
        memory = fresh()
        memory.remember("user", [text for text in kept if language(text) == code][::2])
        asked = [row["question"] for row in read_tsv(HELD_OUT / "unrelated.tsv") if row["language"] == code]
        found = [len(memory.recall("user", question).memories) for question in asked]
        print(f"{code}: empty {share(count == 0 for count in found)}; memories a question {share(found)}")
