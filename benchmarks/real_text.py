"""The local judge on text that people typed. Of the sources that it was trained on, only the held-out third is used."""

import re
import sys
from collections import defaultdict
from pathlib import Path

from common import arguments, fresh, read_json, share

sys.path.insert(0, str(Path(__file__).parent.parent))
from training.public import TRAINABLE, is_scored


def unseen(folder, name, most):
    groups = defaultdict(list)
    for talk in read_json(folder / name / f"{name}.json.gz"):
        if talk["source"] not in TRAINABLE or is_scored(talk):
            groups[talk["source"], talk.get("language", "")].append(talk)
    return {group: talks[:most] for group, talks in groups.items()}


def task_prompts(folder, most, show):
    memory, firm, prompts, deleted = fresh(), 0, 0, 0
    for name in ("requests", "service"):
        for (source, _), talks in unseen(folder, name, most).items():
            left = []
            for number, talk in enumerate(talks):
                user, turns = f"{source}-{number}", [tuple(turn) for turn in talk["turns"][:8]]
                decisions = memory.write(user, turns).decisions
                records = memory.list(user)
                left.append(bool(records))
                deleted += any(decision.deleted is not None for decision in decisions)
                if name == "requests":
                    firm, prompts = firm + sum(record.pinned or record.standing for record in records), prompts + 1
                for record in records if show else ():
                    print("    ", "!" * (record.pinned or record.standing), record.text[:150])
            print(f"{source}: leave a memory", share(left))
    print(f"pinned or standing per 1,000 task prompts: {1000 * firm / prompts:.1f} ({firm} in {prompts})")
    print("read as a request to forget:", deleted)


def personas(chats, show):
    for (source, code), talks in chats.items():
        if source != "xpersona":
            continue
        kept, retired = [], []
        for talk in talks:
            memory = fresh()
            for number, fact in enumerate(talk["persona"]):
                made = memory.write("user", [{"role": "user", "content": fact, "id": f"fact-{number}"}]).decisions
                kept.append(any(decision.action not in ("rejected", "held") for decision in made))
            if code in ("en", "zh"):
                before = memory.list("user")
                memory.write("user", [tuple(turn) for turn in talk["turns"]])
                for record in before:
                    history = memory.history("user", record.id)
                    retired.append(not history or history[-1].sources[0].message_id != record.sources[0].message_id)
                    if show and retired[-1]:
                        print("    ", record.text, "=>", history and history[-1].text)
        print(f"persona facts, {code}: kept", share(kept), *(["| retired", share(retired)] if retired else []))


def short_questions(chats):
    turns = (text for (_, code), talks in chats.items() if code == "zh" for talk in talks for _, text in talk["turns"])
    questions = list(dict.fromkeys(text for text in turns if len(text) <= 15 and re.search("[?？吗]$", text)))
    memory = fresh()
    for number, text in enumerate(questions):
        memory.write(number, text.rstrip("?？") if number % 2 else text)
    print("short Chinese questions kept:", share(bool(memory.list(number)) for number in range(len(questions))))


if __name__ == "__main__":
    parser = arguments(__doc__, "the folder with requests/, service/ and chat/")
    parser.add_argument("--most", type=int, default=150, help="conversations from each source")
    parser.add_argument("--misses", action="store_true", help="print what it got wrong")
    options = parser.parse_args()
    task_prompts(options.data, options.most, options.misses)
    chats = unseen(options.data, "chat", options.most // 3)
    personas(chats, options.misses)
    short_questions(chats)
