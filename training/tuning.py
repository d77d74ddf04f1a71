"""Prints what each threshold would gain and cost, on the text that is held back: python -m training.tuning PUBLIC"""

import sys
from collections import defaultdict
from pathlib import Path

from memgraph.judges.local import pairs, witness
from memgraph.judges.local.labels import KEPT, RELATIONS
from memgraph.judges.local.reading import read
from training import corpus, sources
from training.variation import is_chinese


def clauses(talks):
    """Each clause of the user's, with its turn and the mark that covers most of it."""
    for turns in talks:
        for place, turn in enumerate(turns):
            before = [(earlier.role, earlier.text) for earlier in turns[:place]]
            for clause in read((turn.role, turn.text), before) if turn.role == "user" else ():
                marks = [mark for mark in turn.marks if mark.labels[0] != "secret"]
                shared = [min(mark.end, clause.end) - max(mark.start, clause.start) for mark in marks]
                is_marked = max(shared, default=0) * 3 > clause.end - clause.start
                yield turn, clause, marks[shared.index(max(shared))] if is_marked else None


def curve(name, scored, thresholds):
    """`scored` holds a score, and whether acting on it would be right."""
    right, wrong = ([score for score, is_right in scored if is_right == side] for side in (True, False))
    steps = (f"{t}: {sum(s >= t for s in right)}/{sum(s >= t for s in wrong)}" for t in thresholds)
    print(f"{name} (right/wrong, of {len(right)}/{len(wrong)})", *steps, sep="  ")


def keeping(folder):
    talks = defaultdict(list)
    for source, turns in corpus.labelled(folder, tuning=True):
        talks["simulated" if source == "simulated" else "other public"].append(turns)
    for turns in corpus.conversations(tuning=True):
        talks["written, Chinese" if is_chinese(turns[0].text) else "written, English"].append(turns)
    everything = []
    for name, group in talks.items():
        rows = list(clauses(group))
        scored = [(clause.share(*KEPT), bool(mark) and mark.labels[0] in KEPT) for _, clause, mark in rows]
        curve(f"keep, {name}", scored, (0.2, 0.3, 0.4, 0.5, 0.7))
        everything += rows
    for label in ("forget", "offrecord", "private", "exclude", "save"):
        scored = [(clause.share(label), bool(mark) and mark.labels[0] == label) for _, clause, mark in everything]
        curve(label, scored, (0.3, 0.5, 0.7, 0.85, 0.95))
    kept = [(clause, mark) for _, clause, mark in everything if mark and mark.labels[0] in KEPT]
    best = [(max(clause.supports, key=lambda one: one.certainty), mark) for clause, mark in kept if clause.supports]
    pointed = [
        (one.certainty, any(one.start < end and start < one.end for _, start, end in mark.supports))
        for one, mark in best
    ]
    curve("supports", pointed, (0.4, 0.55, 0.7, 0.8, 0.9))
    curve("leans", [(clause.share("leans"), bool(mark.supports)) for clause, mark in kept], (0.2, 0.4, 0.6))
    for flag in ("several", "safety", "change"):
        curve(flag, [(clause.share(flag), flag in mark.labels) for clause, mark in kept], (0.2, 0.35, 0.5, 0.7))


def retiring():
    files = sorted(sources.HELD_OUT.glob("relations*-dev.tsv"))
    tidy = [line.split("\t") for path in files for line in path.read_text("utf-8").splitlines()[1:]]
    natural = [row for group in corpus.groups(tuning=True) for row in group if row[0] in RELATIONS]
    for name, rows in (("tidy", tidy), ("natural", natural)):
        odds = [(label, pairs.relation_of(older, newer)) for label, older, newer in rows]
        scored = [(one["update"] + one["ended"], label in ("update", "ended")) for label, one in odds]
        curve(f"retire, {name}", scored, (0.5, 0.8, 0.9, 0.95, 0.98, 0.99))
        told = [witness.tells_of_change(newer) >= 0.5 for _, _, newer in rows]
        for side, words in ((True, "tells of a change"), (False, "tells of none")):
            own = [pair for pair, tells in zip(scored, told, strict=True) if tells == side]
            curve(f"  where the newer {words}", own, (0.5, 0.8, 0.9, 0.95, 0.98, 0.99))
        curve(f"merge, {name}", [(one["same"], label == "same") for label, one in odds], (0.5, 0.8, 0.9, 0.95))


if __name__ == "__main__":
    keeping(Path(sys.argv[1]))
    retiring()
