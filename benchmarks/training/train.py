"""Train the local judge's two models on the model-labelled examples beside this file.

python benchmarks/training/train.py [gate] [relations]
"""

import random
import re
import sys
import warnings
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from memgraph.judges.local import classifier, gate, relations, statement

HERE = Path(__file__).parent
WEIGHTS = Path(classifier.__file__).parent


def rows(folder):
    for path in sorted((HERE / folder).glob("*.tsv")):
        yield from (line.split("\t") for line in path.read_text("utf-8").splitlines())


def gate_examples():
    """A line with a [[span]] also teaches that the span alone lasts, and that the rest does not."""
    for label, text in rows("gate"):
        yield gate.features(re.sub(r"\[\[|\]\]", "", text)), label
        if "[[" in text:
            before, span, after = re.split(r"\[\[|\]\]", text)[:3]
            yield gate.features(span), label
            for rest in (before.strip(" ,，"), after.lstrip(" ,，;-")):
                if len(rest.encode()) > 20:
                    yield gate.features(rest), "request" if rest is not before else "smalltalk"


def relation_examples():
    for relation, first, second in rows("relations"):
        yield relations.features(statement.parse(first), statement.parse(second)), relation


def train(name, examples, size, **options):
    features, labels = zip(*examples, strict=True)
    active = [classifier.buckets(found, size) for found in features]
    matrix = csr_matrix(
        (
            np.concatenate([np.full(len(row), len(row) ** -0.5, np.float32) for row in active]),
            np.concatenate(active),
            np.cumsum([0, *map(len, active)]),
        ),
        shape=(len(active), size),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = MLPClassifier(random_state=0, **options).fit(matrix, labels)
    first, output = model.coefs_
    first = first * (matrix.getnnz(axis=0) > 0)[:, None]
    scale = np.abs(first).max() / 127
    np.savez_compressed(
        WEIGHTS / f"{name}.npz",
        labels=model.classes_,
        rows=np.round(first / scale).astype(np.int8),
        scale=scale,
        bias=model.intercepts_[0],
        output=output,
        output_bias=model.intercepts_[1],
    )
    print(f"{name}: {len(labels):,} examples")


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["gate", "relations"]
    if "gate" in wanted:
        train(
            "gate",
            gate_examples(),
            2**16,
            hidden_layer_sizes=24,
            max_iter=8,
            learning_rate_init=0.01,
            alpha=0.001,
        )
    if "relations" in wanted:
        train(
            "relations",
            relation_examples(),
            2**14,
            hidden_layer_sizes=24,
            max_iter=12,
            learning_rate_init=0.01,
            alpha=0.01,
        )
