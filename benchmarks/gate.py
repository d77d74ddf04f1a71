"""Gate accuracy: each message is written for a fresh user, and counts as kept if a memory is then listed."""

import sys
from pathlib import Path

from common import HELD_OUT, arguments, fresh, language, read_json, read_tsv, share

sys.path.insert(0, str(Path(__file__).parent.parent))
from training.public import TRAINED_PERSONAS


def kept(memory, user, text):
    memory.write(user, [("user", text)])
    return bool(memory.list(user))


def main():
    parser = arguments(__doc__)
    parser.add_argument("--cases", type=Path, default=HELD_OUT / "gate-test.tsv", help="columns: expect, text")
    parser.add_argument("--memora", type=Path, help="Memora conversations, as one JSON list")
    parser.add_argument("--model", help="score this chat model instead of the local judge")
    parser.add_argument("--misses", action="store_true", help="print what it got wrong")
    options = parser.parse_args()

    def check(label, cases):
        outcomes = [kept(fresh(options.model, None), "user", text) == keep for text, keep in cases]
        print(label, share(outcomes))
        for (text, keep), right in zip(cases, outcomes, strict=True):
            if options.misses and not right:
                print("   missed:" if keep else "   junk:  ", text)

    rows = read_tsv(options.cases)
    for code in ("en", "zh"):
        check(f"accuracy, {code}:", [(r["text"], r["expect"] == "keep") for r in rows if language(r["text"]) == code])
    if options.memora:
        turns = [
            (talk["session_type"], talk["operation"], turn)
            for talk in read_json(options.memora)
            for turn in talk["conversation"]
            if turn["speaker"] == "user_agent" and talk["persona"] not in TRAINED_PERSONAS
        ]
        liked = [t["message"] for *what, t in turns if what == ["preference", "add"] and t["share_memory"]]
        check("Memora preferences kept:", [(text, True) for text in liked])
        check("Memora chatter refused:", [(t["message"], False) for kind, _, t in turns if kind == "no_memory"])


if __name__ == "__main__":
    main()
