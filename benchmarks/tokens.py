"""The token estimate against o200k_base, on blocks rendered from the benchmark data in both languages."""

import random

import chinese
import locomo
import longmemeval
import tiktoken
from common import HELD_OUT, arguments, fresh, language, read_json, read_tsv


def corpora(data):
    samples, questions = read_json(data / "locomo/locomo.json.gz"), read_json(data / "longmemeval/longmemeval.json.gz")
    yield "LoCoMo", [m.content for s in samples for _, _, part in locomo.parts(s["conversation"]) for m in part]
    turns = [turn for question in questions[:20] for _, _, part in longmemeval.threads(question) for turn in part]
    yield "LongMemEval", [turn["content"][:400] for turn in turns if turn["role"] == "user" and turn["content"].strip()]
    events, talks = chinese.madial(data / "madial")
    yield "MADial", [event["event"] for event in events.values()] + [talk[0][:80] for talk in talks]
    held_out = [row["text"] for row in read_tsv(HELD_OUT / "gate-test.tsv")]
    for code in ("en", "zh"):
        yield f"held-out {code}", [text for text in held_out if language(text) == code]


def blocks(texts, count=300):
    memory, chance = fresh(embeddings=None), random.Random(0)
    for user in range(count):
        thread = chance.choice([None, "t7", "support-42", longmemeval.opaque(user)])
        chosen = chance.sample(texts, chance.choice([1, 2, 5, 10, 20]))
        memory.remember(user, [{"text": text, "source": {"thread_id": thread}} for text in chosen])
        yield memory.recall(user)


def main():
    data = arguments(__doc__, "the folder that holds locomo/, longmemeval/ and madial/").parse_args().data
    encoding = tiktoken.get_encoding("o200k_base")
    for name, texts in corpora(data):
        ratios = [result.tokens / len(encoding.encode_ordinary(result.block)) for result in blocks(texts)]
        print(f"{name}: least {min(ratios):.2f}, mean {sum(ratios) / len(ratios):.2f}, most {max(ratios):.2f}")


if __name__ == "__main__":
    main()
