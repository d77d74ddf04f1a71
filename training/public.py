"""Reads the public conversations, which are not in the project, and splits them between training and scoring."""

import gzip
import hashlib
import json
import zlib
from collections import Counter
from functools import cache

FOLDERS = ("assistant", "requests", "service", "chat")
TRAINABLE = {"simulated", "ultrachat", "arena-hard", "oasst", "self-instruct", "taskmaster", "crosswoz", "lccc"}
SCORED_PERSONAS = 50  # of XPersona: the first in each language
TRAINED_PERSONAS = ("business_executive", "creative_designer")  # of Memora


def name_of(conversation):
    return hashlib.sha256(json.dumps(conversation["turns"], ensure_ascii=False).encode()).hexdigest()[:12]


def is_scored(conversation):
    """A third of the conversations is kept for scoring."""
    return zlib.crc32(conversation["turns"][0][1].encode()) % 3 == 0


def _read(folder, name):
    return json.loads(gzip.decompress((folder / name / f"{name}.json.gz").read_bytes()))


def _trainable(folder):
    seen = Counter()
    for conversation in (conversation for name in FOLDERS for conversation in _read(folder, name)):
        if conversation["source"] == "xpersona":
            seen[conversation["language"]] += 1
            if seen[conversation["language"]] > SCORED_PERSONAS:
                yield conversation | {"source": f"xpersona-{conversation['language']}"}
        elif conversation["source"] in TRAINABLE and not is_scored(conversation):
            yield conversation
    for talk in _read(folder, "memora"):
        if talk["persona"] in TRAINED_PERSONAS:
            roles = {"user_agent": "user", "ai_agent": "assistant"}
            yield {"source": "memora", "turns": [[roles[t["speaker"]], t["message"]] for t in talk["conversation"]]}


@cache
def conversations(folder):
    """Those that may be trained on, by name."""
    return {name_of(conversation): conversation for conversation in _trainable(folder)}
