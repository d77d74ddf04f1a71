"""Prunes the base model's 250,000 word pieces, and packs the vectors of the rest at four bits."""

import gzip
import json
import re

import numpy as np
from tokenizers import Tokenizer

# The commonest pieces of each script, and how many of them stay.
QUOTAS = {
    "[\u3400-\u9fff]": 20_000,
    "[\u3040-\u30ff]": 3_000,
    "[\uac00-\ud7af]": 3_800,
    "[\u0400-\u04ff]": 2_500,
    "[\u0370-\u03ff\u0590-\u06ff\u0900-\u097f\u0e00-\u0e7f]": 1_500,
    "^[\u0020-\u024f▁]+$": 26_000,
}
SPECIAL = 4
CLIP = 2.7  # standard deviations: the least error for sixteen levels


def prune(tokenizer_file, english_words):
    """The smaller tokenizer's description, and the rows of the base model's table that it keeps."""
    description = json.loads(tokenizer_file.read_text("utf-8"))
    pieces = description["model"]["vocab"][:-1]  # the last is <mask>
    by_frequency = sorted(range(SPECIAL, len(pieces)), key=lambda row: -pieces[row][1])
    kept = set(range(SPECIAL)) | {row for row in by_frequency if len(pieces[row][0]) == 1}
    for script, quota in QUOTAS.items():
        kept.update([row for row in by_frequency if re.search(script, pieces[row][0])][:quota])
    kept.update(row for row in by_frequency if pieces[row][0].lstrip("▁").lower() in english_words)
    rows = sorted(kept)
    description["model"]["vocab"] = [pieces[row] for row in rows]
    description["added_tokens"] = []  # "<s>" in a message is text
    description.update(truncation=None, padding=None, post_processor=None)
    return description, rows


def save(folder, description, vectors):
    packed = gzip.compress(json.dumps(description, ensure_ascii=False).encode(), mtime=0)
    (folder / "tokenizer.json.gz").write_bytes(packed)
    centre = vectors.mean(0)
    step = (vectors - centre).std(1) * CLIP / 8
    levels = np.clip(np.floor((vectors - centre) / step[:, None]) + 8, 0, 15).astype(np.uint8)
    nibbles = levels[:, ::2] << 4 | levels[:, 1::2]
    np.savez_compressed(folder / "words.npz", nibbles=nibbles, steps=step.astype(np.float16), centre=centre)
    return Tokenizer.from_str(json.dumps(description))
