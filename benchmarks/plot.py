"""Draw warm recall against the number of memories, from the figures that `speed.py --save` wrote."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

LINES = {
    "LangMem's store search": ("LangMem's store search", "#b4532a", "-"),
    "mem0 on qdrant": ("mem0, default store", "#8a5fb0", "-"),
    "mem0 on faiss": ("mem0 on FAISS", "#8a5fb0", "--"),
    "Postgres: warm recall": ("memgraph on Postgres", "#17707a", "--"),
    "SQLite: warm recall": ("memgraph on SQLite", "#17707a", "-"),
    "bare FAISS scan": ("bare FAISS scan", "#888888", ":"),
}

if __name__ == "__main__":
    figures = json.loads(Path(sys.argv[1]).read_text())
    _, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
    for key, (label, colour, style) in LINES.items():
        if points := [(int(size), min(row[key])) for size, row in figures.items() if key in row]:
            axes.loglog(*zip(*points, strict=True), style, marker="o", markersize=4, color=colour, label=label)
    axes.set(xlabel="memories", ylabel="median ms", title="One warm recall")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    plt.savefig(sys.argv[2], dpi=110)
