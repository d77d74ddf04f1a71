"""Chinese recall: MADial against BM25 alone and vectors alone, and direct questions behind the default gate."""

import json
import math
import re
from collections import Counter
from pathlib import Path

import numpy as np
from common import HELD_OUT, arguments, bare_embedder, fresh, read_tsv, share


def madial(folder):
    def lines(name):
        text = (folder / f"MADial-Bench-zh-{name}.json").read_text("utf-8")
        return [json.loads(line) for line in text.splitlines() if line.strip()]

    events = {int(name): event for line in lines("memory") for name, event in line.items()}
    talks = [
        (" ".join(re.sub(r"^<\w+>:?", "", turn).strip() for turn in talk["dialogue"][1 : talk["test-turn"][0]]), talk)
        for talk in lines("dialogue")
    ]
    return events, [(query, talk["user-id"], set(talk["relevant-id"])) for query, talk in talks]


def bigrams(text):
    return [run[i : i + 2] for run in re.findall(r"\w+", text.lower()) for i in range(max(len(run) - 1, 1))]


def bm25(texts):
    documents = [Counter(bigrams(text)) for text in texts]
    holders = Counter(term for document in documents for term in document)
    mean = np.mean([document.total() for document in documents])

    def weight(term, document):
        rarity = math.log(1 + (len(texts) - holders[term] + 0.5) / (holders[term] + 0.5))
        return rarity * document[term] * 2.5 / (document[term] + 1.5 * (0.25 + 0.75 * document.total() / mean))

    return lambda query: np.array([sum(weight(t, d) for t in set(bigrams(query)) & d.keys()) for d in documents])


def score_madial(folder, embeddings, embed):
    events, talks = madial(folder)
    ids, texts = np.array(list(events)), [event["event"] for event in events.values()]
    owners = np.array([event["user-id"] for event in events.values()])
    memory, keywords, vectors = fresh(embeddings=embeddings), bm25(texts), embed(texts)
    for name, event in events.items():
        memory.remember(event["user-id"], [{"text": event["event"], "source": str(name)}])

    def top(scores, user):
        return ids[np.argsort(-np.where(owners == user, scores, -np.inf))[:5]].tolist()

    def recalled(query, user):
        return [int(record.sources[0].message_id) for record in memory.recall(user, query).memories[:5]]

    for label, search in {
        "memgraph": recalled,
        "BM25 alone": lambda query, user: top(keywords(query), user),
        "vectors alone": lambda query, user: top(vectors @ embed([query])[0], user),
    }.items():
        print(f"MADial recall@5, {label}:", share(len(gold & {*search(q, u)}) / len(gold) for q, u, gold in talks))


def score_questions(path, embeddings, misses):
    rows, memory = read_tsv(path), fresh(embeddings=embeddings)
    for i, row in enumerate(rows):
        memory.write(row["user"], [{"role": "user", "content": row["statement"], "id": str(i)}])
    hits = []
    for i, row in enumerate(rows):
        found = memory.recall(row["user"], row["question"]).memories[:3]
        hits.append(any(source.message_id == str(i) for record in found for source in record.sources))
        if misses and not hits[-1]:
            print("  ", row["statement"], row["question"], [record.text for record in found])
    print("direct questions, top 3:", share(hits))


def main():
    parser = arguments(__doc__, "the folder of MADial-Bench's Chinese files")
    parser.add_argument("--questions", type=Path, default=HELD_OUT / "questions-zh-test.tsv")
    parser.add_argument("--sentence-transformer", help="measure this model instead; needs langchain-huggingface")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    embeddings, embed = "local", None
    if options.sentence_transformer:
        from langchain_huggingface import HuggingFaceEmbeddings

        embeddings = HuggingFaceEmbeddings(
            model_name=options.sentence_transformer, encode_kwargs={"normalize_embeddings": True}
        )

        def embed(texts):
            return np.array(embeddings.embed_documents(texts))

    score_madial(options.data, embeddings, embed or bare_embedder())
    score_questions(options.questions, embeddings, options.misses)


if __name__ == "__main__":
    main()
