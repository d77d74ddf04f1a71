"""No scoring text is trained on, and the weights stay small."""

import json
import re
from pathlib import Path

from memgraph.judges.local.labels import FLAGS, KEYS, LABELS
from memgraph.judges.local.vocabulary import WEIGHTS
from training import codes, corpus, deletions, labelling, sources

ROOT = Path(__file__).parent.parent
DIALOGUES = [*corpus.dialogues(), *corpus.conversations()]
MESSAGES = {sources.plain(turn.text) for turns in DIALOGUES for turn in turns if turn.role == "user"}
MESSAGES |= {sources.plain(turn.text) for [turn] in corpus.single_sentences() + codes.written()}
MESSAGES |= {sources.plain(message.text) for user in deletions.users() for message in user.messages}


def test_no_scored_message_is_in_the_training_data():
    assert MESSAGES & sources.held_out_messages() == set()


def test_no_scored_pair_is_in_the_training_data():
    rows = [row for folder in ("relations", "lookalikes", "pairs") for row in sources.table(f"{folder}/*.tsv")]
    rows += [row for group in corpus.groups() for row in group]
    assert {frozenset(map(sources.plain, row[1:])) for row in rows} & sources.held_out_pairs() == set()


def test_no_scored_dialogue_shares_a_whole_sentence_with_the_training_data():
    lines = (ROOT / "benchmarks" / "dialogues" / "test.jsonl").read_text("utf-8").splitlines()
    turns = (turn for line in lines for thread in json.loads(line)["threads"] for turn in thread["turns"])
    said = {sources.plain(text) for role, text in turns if role == "user" and len(text.encode()) > 24}
    assert said and said & MESSAGES == set()


def test_labels_on_public_text_hold_none_of_it():
    entries = labelling.filed_labels()
    words = {word for entry in entries for mark in entry["marks"] for word in mark[3].split()}
    assert all(
        entry.keys() == {"name", "turns", "marks"} and re.fullmatch("[0-9a-f]{12}", entry["name"]) for entry in entries
    )
    assert words and words <= {*LABELS, *FLAGS, *KEYS, "secret"}


def test_the_weights_stay_under_50_mb():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 50_000_000
