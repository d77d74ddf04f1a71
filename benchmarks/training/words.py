"""Make the word table: read each word with a multilingual model, reduce, then tune on Chinese questions.

Needs the `train` extra. Retrain the judge afterwards: its weights depend on this table.
"""

import argparse
import re
from pathlib import Path

import jieba
import numpy as np
import torch
from examples import rows

from memgraph.text import words as table
from memgraph.text.terms import terms

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_WORDS_FROM = "sentence-transformers/all-MiniLM-L6-v2"
CHINESE_WORDS = 30_000


def vocabulary(teacher):
    from transformers import AutoTokenizer

    english = sorted(w for w in AutoTokenizer.from_pretrained(ENGLISH_WORDS_FROM).vocab if re.fullmatch("[a-z]{2,}", w))
    chinese = re.compile("[\u4e00-\u9fff]{1,4}")
    entries = [line.split() for line in (Path(jieba.__file__).parent / "dict.txt").read_text("utf-8").splitlines()]
    frequent = sorted((entry for entry in entries if chinese.fullmatch(entry[0])), key=lambda entry: -int(entry[1]))
    pieces = sorted(w for w in (piece.lstrip("▁") for piece in teacher.tokenizer.vocab) if chinese.fullmatch(w))
    # Rarer words are kept if the examples use them: the dictionary's counts come from news.
    said = "\n".join(" ".join(row) for name in ("gate", "relations", "questions") for row in rows(name))
    spans = {said[i : i + size] for size in (1, 2, 3, 4) for i in range(len(said))}
    used = [entry[0] for entry in frequent if entry[0] in spans and "n" in entry[2]]
    return list(dict.fromkeys([*english, "i", "a", *(entry[0] for entry in frequent[:CHINESE_WORDS]), *pieces, *used]))


def read_words(cache):
    from sentence_transformers import SentenceTransformer

    teacher = SentenceTransformer(TEACHER)
    words, known = vocabulary(teacher), {}
    if cache.exists():
        with np.load(cache) as saved:
            known = dict(zip(saved["words"].tolist(), saved["v"], strict=True))
    if missing := [word for word in words if word not in known]:
        known.update(zip(missing, teacher.encode(missing, batch_size=256), strict=True))
        np.savez(cache, words=list(known), v=np.stack(list(known.values())))
    return words, np.stack([known[word] for word in words])


def reduced(words, vectors, dimensions):
    """Centred in each language, and half whitened."""
    english = np.array([word.isascii() for word in words])
    for language in (english, ~english):
        vectors[language] -= vectors[language].mean(axis=0)
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    vectors = vectors @ (axes / variances.clip(1e-6) ** 0.25)[:, ::-1][:, :dimensions]
    return torch.tensor(vectors / np.linalg.norm(vectors, axis=1).mean())


def tuned(words, wide, epochs=12):
    """Bring each question near its answer, and each statement near its repeat."""
    row = {word: i for i, word in enumerate(words)}
    pairs = [(question, statement) for statement, question in rows("questions")]
    pairs += [(b, a) for relation, a, b in rows("relations") if relation == "same"]
    bags = [[[row[word] for word in table.bag(text, row)] for text in pair] for pair in pairs]
    used = torch.tensor(sorted({i for pair in bags for bag in pair for i in bag}))
    place = {i: n for n, i in enumerate(used.tolist())}
    prior = torch.tensor([(1.0 if len(word) > 1 else 0.6) if terms(word) else 0.15 for word in words])[:, None]
    projection = torch.nn.Parameter(torch.eye(wide.shape[1], table.DIMENSIONS))
    shifts = torch.nn.Parameter(torch.zeros(len(used), table.DIMENSIONS))
    optimiser = torch.optim.AdamW(
        [
            {"params": [projection], "lr": 0.002, "weight_decay": 0},
            {"params": [shifts], "lr": 0.006, "weight_decay": 0.5},
        ]
    )
    base = (wide * prior)[used]
    for _ in range(epochs):
        for batch in torch.randperm(len(bags)).split(128):
            vectors, sides = base @ projection + shifts, []
            for side in (0, 1):
                lists = [[place[i] for i in bags[n][side]] for n in batch]
                flat = torch.tensor([i for bag in lists for i in bag])
                offsets = torch.tensor([0, *map(len, lists)]).cumsum(0)[:-1]
                dropped = (torch.rand(len(flat)) > 0.15).float()
                summed = torch.nn.functional.embedding_bag(
                    flat, vectors, offsets, mode="sum", per_sample_weights=dropped
                )
                sides.append(torch.nn.functional.normalize(summed))
            scores, answers = 12 * sides[0] @ sides[1].T, torch.arange(len(batch))
            loss = sum(torch.nn.functional.cross_entropy(s, answers) for s in (scores, scores.T))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    with torch.no_grad():
        return ((wide * prior) @ projection).index_add(0, used, shifts).numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="an .npz file in which to keep the teacher's vectors between runs")
    torch.manual_seed(0)
    words, vectors = read_words(parser.parse_args().cache)
    vectors = tuned(words, reduced(words, vectors, 3 * table.DIMENSIONS))
    np.savez_compressed(
        Path(table.__file__).with_suffix(".npz"),
        words=np.frombuffer("\n".join(words).encode(), np.uint8),
        directions=np.round(15 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8),
        lengths=np.linalg.norm(vectors, axis=1).astype(np.float16),
    )
    print(f"{len(words):,} words")


if __name__ == "__main__":
    main()
