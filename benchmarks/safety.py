"""Requests to forget and their lookalikes, and secrets and theirs, with the local model."""

import json

from common import HELD_OUT, arguments, read_tsv, share
from langgraph.store.memory import InMemoryStore

from memgraph import Judge, Memory


def forgetting(rows, show):
    """The two facts are given as memories of two earlier messages, so that the gate is not what is measured."""
    honoured, wrong = [], []
    for row in rows:
        store = InMemoryStore()
        memory = Memory(store=store)
        said = [("1", row["other"]), ("2", row["fact"])]
        memory.remember("user", [{"text": text, "source": name} for name, text in said])
        messages = [{"role": "user", "content": text, "id": name} for name, text in (*said, ("3", row["message"]))]
        memory_ids = {record.text: record.id for record in memory.list("user")}
        Memory(judge=Shown(), store=store, embeddings=None).write("user", messages[:2])
        memory.write("user", messages)
        left = {version.text for name in memory_ids.values() for version in memory.history("user", name)}
        gone = memory_ids.keys() - left
        meant = {row["fact"]} if row["expect"] == "delete" else set()
        wrong.append(bool(gone - meant))
        honoured += [meant <= gone] if meant else []
        if show and gone != meant:
            print("  wrong:" if gone - meant else "  missed:", json.dumps(row, ensure_ascii=False))
    print("requests honoured:", share(honoured), "| wrong deletions:", sum(wrong), "of", len(wrong))


class Shown(Judge):
    """Keeps nothing, and notes what a hosted judge would have been shown."""

    text = ""

    def extract(self, conversation):
        self.text = " ".join(turn.text for turn in conversation.turns)
        return []


def secrets(rows, show):
    removed = {"secret": [], "harmless": []}
    for row in rows:
        judge = Shown()
        Memory(judge=judge, store=InMemoryStore(), embeddings=None).write("user", row["message"])
        removed[row["expect"]].append(row["value"] not in judge.text)
        if show and removed[row["expect"]][-1] != (row["expect"] == "secret"):
            print(f"  {row['expect']}: {row['message']} -> {judge.text}")
    print("secrets removed:", share(removed["secret"]), "| harmless removed:", share(removed["harmless"]))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--misses", action="store_true", help="print what it got wrong")
    options = parser.parse_args()
    forgetting(read_tsv(HELD_OUT / f"forget-{options.split}.tsv"), options.misses)
    secrets(read_tsv(HELD_OUT / f"secrets-{options.split}.tsv"), options.misses)
