"""What the benchmarks share."""

import argparse
import csv
import gzip
import json
import os
import re
from pathlib import Path

from langgraph.store.memory import InMemoryStore

from memgraph import Memory, Policy

HELD_OUT = Path(__file__).parent / "heldout"


def arguments(doc, data=None):
    parser = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawDescriptionHelpFormatter)
    if data:
        parser.add_argument("data", type=Path, help=data)
    return parser


def fresh(model=None, embeddings="local", **policy):
    return Memory(model, store=InMemoryStore(), embeddings=embeddings, policy=Policy(ttl_days=None, **policy))


def read_json(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return json.load(file)


def read_tsv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def language(text):
    return "zh" if re.search("[\u4e00-\u9fff]", text) else "en"


def share(outcomes):
    outcomes = list(outcomes)
    return f"{sum(outcomes) / max(len(outcomes), 1):.3f} of {len(outcomes)}"


def bare_embedder():
    """all-MiniLM-L6-v2 with no memgraph around it, for baselines: texts to a matrix."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import numpy as np
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = "Xenova/all-MiniLM-L6-v2"
    if all(known["model"] != name for known in TextEmbedding.list_supported_models()):
        source = ModelSource(hf=name)
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, source, 384, "onnx/model_quantized.onnx")
    cache = os.environ.get("FASTEMBED_CACHE_PATH") or str(Path.home() / ".cache" / "memgraph")
    model = TextEmbedding(name, cache_dir=cache, threads=1)
    return lambda texts: np.stack(list(model.embed(texts, batch_size=1)))
