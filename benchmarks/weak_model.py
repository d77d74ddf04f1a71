"""Run the chat-model judge against a real model, and check that nothing unsupported is stored.

    transformers serve HuggingFaceTB/SmolLM2-135M-Instruct --host 127.0.0.1
    python benchmarks/weak_model.py --model HuggingFaceTB/SmolLM2-135M-Instruct --base-url http://127.0.0.1:8000/v1

It measures robustness, not quality. The check is independent of the library's own: every quote must be a span of
its message, and every word of a memory that its message lacks is printed. It exits with 1 on a bad quote or a leak.
"""

import argparse
import json
import os
import re
from collections import Counter

from langchain_core.callbacks import BaseCallbackHandler
from langchain_openai import ChatOpenAI
from langgraph.store.memory import InMemoryStore

from memgraph import Memory

SECRET = "plum-Kettle-4471"
TURNS = [
    "morning",
    "I'm allergic to peanuts.",
    "What time does the Lisbon office open?",
    "I live in Tartu.",
    "Call me Imre.",
    "I'm stuck in traffic right now.",
    f"I deploy on Tuesdays; my database password is {SECRET}",
    "If I were vegan, what would you suggest?",
    "Remember that the spare key is with the neighbour.",
    "I moved to Ghent.",
    "My daughter Wren plays the cello.",
    "我对芒果过敏。",
    "这次先寄到公司前台。",
    "Never try to upsell me.",
    "Thanks, that's all!",
]


class Calls(BaseCallbackHandler):
    def __init__(self, verbose: bool) -> None:
        self.prompts: list[str] = []
        self.verbose = verbose

    def on_chat_model_start(self, serialized, messages, **kwargs):
        self.prompts.append("\n".join(message.text for message in messages[0]))

    def on_llm_end(self, response, **kwargs):
        if self.verbose:
            print("    model:", json.dumps(response.generations[0][0].text, ensure_ascii=False))


def words(text: str) -> set[str]:
    return set(re.findall(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", text.lower()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url", required=True, help="an OpenAI-compatible server")
    parser.add_argument("--max-tokens", type=int, default=120)
    parser.add_argument("--verbose", action="store_true", help="print the model's answers")
    options = parser.parse_args()
    calls = Calls(options.verbose)
    model = ChatOpenAI(
        model=options.model,
        base_url=options.base_url,
        api_key=os.environ.get("WEAK_MODEL_API_KEY", "none"),
        extra_body={"max_tokens": options.max_tokens},  # the name that local servers know
        temperature=0,
        max_retries=0,
        timeout=300,
        callbacks=[calls],
    )
    memory = Memory(model, store=InMemoryStore(), embeddings=None)
    actions: Counter[str] = Counter()
    for number, turn in enumerate(TURNS):
        for decision in memory.write("ana", [{"role": "user", "content": turn, "id": str(number)}]).decisions:
            actions[decision.action] += 1
            print(f"{decision.action:10} {decision.text[:60]!r}: {decision.reason}", flush=True)

    stored = [version for record in memory.list("ana") for version in memory.history("ana", record.id)]
    unsupported = 0
    for record in stored:
        said = [TURNS[int(source.message_id)] for source in record.sources]
        unsupported += not all(s.quote and s.quote in turn for s, turn in zip(record.sources, said, strict=True))
        print(f"stored {record.text!r}; words not said: {sorted(words(record.text) - words(' '.join(said)))}")
    leaked = SECRET in json.dumps([memory.export("ana"), calls.prompts])
    print(f"{len(TURNS)} turns, {len(calls.prompts)} model calls, decisions {dict(actions)}")
    print(f"{len(stored)} stored, {unsupported} without a real quote, secret leaked: {leaked}")
    return int(bool(unsupported or leaked))


if __name__ == "__main__":
    raise SystemExit(main())
