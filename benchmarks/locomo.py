"""LoCoMo turn recall@10: the share of gold turns among the first 10 distinct source messages."""

import re
from datetime import datetime, timedelta

from common import arguments, bare_embedder, fresh, read_json, share
from langchain_core.messages import HumanMessage


def parts(conversation):
    for name, turns in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            at = datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
            texts = [f"{turn['text']} {turn.get('blip_caption') or ''}".strip() for turn in turns]
            yield (
                name,
                at,
                [HumanMessage(x, name=t["speaker"], id=t["dia_id"]) for x, t in zip(texts, turns, strict=True)],
            )


def questions(sample):
    for question in sample["qa"]:
        gold = set(re.findall(r"D\d+:\d+", " ".join(question["evidence"])))
        if gold and question["category"] <= 4:
            yield question["question"], gold


def written(samples, *, threads=True, names=True, **options):
    memory = fresh(keep_episodes=True, max_memories=None, **options)
    for sample in samples:
        for thread, at, messages in parts(sample["conversation"]):
            for message in messages if not names else ():
                message.name = None
            memory.write(sample["sample_id"], messages, at=at, thread_id=thread if threads else None)
    return memory


def recall_at_10(memory, samples):
    for sample in samples:
        at = max(at for _, at, _ in parts(sample["conversation"])) + timedelta(days=1)
        for question, gold in questions(sample):
            found = memory.recall(sample["sample_id"], question, at=at).memories
            first = list(dict.fromkeys(source.message_id for record in found for source in record.sources))[:10]
            yield len(gold.intersection(first)) / len(gold)


def cosine_top_10(samples):
    embed = bare_embedder()
    for sample in samples:
        messages = [message for _, _, part in parts(sample["conversation"]) for message in part]
        vectors = embed([f"{message.name}: {message.content}" for message in messages])
        for question, gold in questions(sample):
            first = (vectors @ embed([question])[0]).argsort()[-10:]
            yield len(gold & {messages[i].id for i in first}) / len(gold)


def main():
    parser = arguments(__doc__, "LoCoMo conversations, in the official format")
    parser.add_argument("--ablation", action="store_true")
    options = parser.parse_args()
    samples = read_json(options.data)
    print("memgraph:", share(recall_at_10(written(samples), samples)))
    if options.ablation:
        for label, change in {
            "no relevance floor": {"relevance_floor": 0},
            "no vectors": {"embeddings": None},
            "no threads": {"threads": False},
            "no speaker names": {"names": False},
        }.items():
            print(f"{label}:", share(recall_at_10(written(samples, **change), samples)))
        print("cosine top-k:", share(cosine_top_10(samples)))


if __name__ == "__main__":
    main()
