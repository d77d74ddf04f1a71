"""Scores the chat-model judge with no key, from recorded answers.

    python benchmarks/replay.py benchmarks/dialogues/test.jsonl benchmarks/dialogues/replayed

An answer is found by a hash of its prompt. Prompts that have none go to FOLDER/prompts.txt. Have a model that sees
only that file append {"id": ..., "answer": ...} lines to FOLDER/answers*.jsonl, and run again until none is missing.
"""

import hashlib
import json
import logging
from collections import defaultdict
from pathlib import Path

from common import arguments
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from memgraph import Memory
from memgraph.cli.evaluating import read_background, read_cases
from memgraph.cli.jsonfile import JsonFile
from memgraph.evaluation.playing import Player
from memgraph.evaluation.report import summarise


class Replay(BaseChatModel):
    answers: dict
    missing: list = []  # noqa: RUF012
    sizes: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "replay"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        system, question = (message.content for message in messages)
        name = hashlib.sha256((system + question).encode()).hexdigest()[:8]
        if name not in self.answers:
            self.missing.append((name, system, question))
            raise TimeoutError
        self.sizes.append(len(system) + len(question))
        return ChatResult(generations=[ChatGeneration(message=AIMessage(json.dumps(self.answers[name])))])


def write_prompts(path, prompts):
    by_system = defaultdict(dict)
    for name, system, question in sorted(prompts):
        by_system[system][name] = question
    sections = (
        f"=== SYSTEM PROMPT\n{system}\n=== INPUTS\n" + "".join(f"{name} {text}\n" for name, text in inputs.items())
        for system, inputs in by_system.items()
    )
    path.write_text("\n".join(sections), "utf-8")


def main():
    parser = arguments(__doc__, "dialogues, in the format of `memgraph eval`")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    options.folder.mkdir(parents=True, exist_ok=True)
    lines = [line for path in options.folder.glob("answers*.jsonl") for line in path.read_text("utf-8").splitlines()]
    model = Replay(answers={row["id"]: row["answer"] for row in map(json.loads, filter(str.strip, lines))})
    player = Player(Memory(model), read_background(None, str(options.data)))
    outcomes, prompts = [], []
    for case in read_cases(JsonFile(str(options.data))):
        model.missing.clear()
        outcomes.append(player.play(case))
        prompts += model.missing[:1]  # the later ones depend on its answer
    if prompts:
        write_prompts(options.folder / "prompts.txt", prompts)
        raise SystemExit(f"{len(prompts)} prompts have no answer: see {options.folder / 'prompts.txt'}.")
    report = summarise(outcomes) | {"characters a call": round(sum(model.sizes) / len(model.sizes))}
    print(json.dumps(report, ensure_ascii=False, indent=1))


if __name__ == "__main__":
    main()
