"""What the proof asked before a memory is retired lets through, with a scripted chat model that says "replaces"."""

import json
from collections import defaultdict

from common import HELD_OUT, arguments, fresh, share
from langchain_core.language_models.fake_chat_models import FakeListChatModel


def item(quote, text, **fields):
    return json.dumps({"items": [{"quote": quote, "text": text, "value": text, **fields}]})


def is_retired(pair, *, confirms):
    first = item(pair["first"], pair["first"], holds=pair["holds"], pinned=pair["pinned"], key=pair["key"])
    second = item(pair["quote"], pair["text"], key=pair["newkey"], change="changed", replaces=[1])
    again = json.dumps({"relations": [{"candidate": 1, "corrects": [1] if confirms else []}]})
    memory = fresh(FakeListChatModel(responses=[first, second, again]))
    memory.write("user", pair["first"], at="2026-01-01")
    return "superseded" in [d.action for d in memory.write("user", pair["message"], at="2026-02-01").decisions]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    lines = (HELD_OUT / f"changes-{parser.parse_args().split}.jsonl").read_text("utf-8").splitlines()
    retired = defaultdict(list)
    for pair in map(json.loads, lines):
        if pair["outdates"]:
            retired["real changes applied"].append(is_retired(pair, confirms=True))
        else:
            retired["true facts retired, by a model wrong once"].append(is_retired(pair, confirms=False))
            retired["true facts retired, by a model wrong twice"].append(is_retired(pair, confirms=True))
    for name, outcomes in sorted(retired.items()):
        print(f"{name}:", share(outcomes))
