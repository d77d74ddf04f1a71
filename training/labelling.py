"""Numbers the sentences of public conversations for a model to label, and files its answers by hash.

python -m training.labelling sheet PUBLIC SOURCE COUNT TURNS SHEET
python -m training.labelling take PUBLIC SHEET ANSWERS
"""

import argparse
import json
import re
from pathlib import Path
from string import ascii_lowercase

from memgraph.language.sentences import sentences
from training import markup, public, sources

LABELS = sources.DATA / "labels"
ANSWER = re.compile(r"(\d+)(?:([a-z])(?:-([a-z]))?)? +([a-z ]+?) *(?:\|(.*))?")
LONG_REPLY, LONGEST_SHOWN = 200, 900  # characters


def numbered(turns):
    """Each sentence of the user's that is shown, with the place of its turn."""
    for place, (role, text) in enumerate(turns):
        if role == "user":
            yield from ((place, sentence) for sentence in sentences(text) if sentence.start < LONGEST_SHOWN)


def lettered(text, sentence):
    pieces = sentence.pieces[: len(ascii_lowercase)]
    shown = (
        f"{f'‹{letter}›' * (letter > 'a')}{text[a:b]}" for letter, (a, b) in zip(ascii_lowercase, pieces, strict=False)
    )
    return " ".join("".join(shown).split())


def sheet(chosen, most_turns):
    number = 0
    for name, conversation in chosen.items():
        turns = conversation["turns"][:most_turns]
        yield f"## {name} {len(turns)}"
        own = list(numbered(turns))
        for place, (role, text) in enumerate(turns):
            if role != "user" and len(text) < LONG_REPLY:
                yield f"A: {' '.join(text.split())}"
            for order, sentence in enumerate(sentence for at, sentence in own if at == place):
                number += 1
                yield f"{'' if order else 'U: '}{number} {lettered(text, sentence)}"


def mark_of(line, rows, known):
    """The conversation that an answer is about, and its mark: turn, start, end, labels, supports and values."""
    if not (answer := ANSWER.fullmatch(line.strip())) or not 0 < int(answer[1]) <= len(rows):
        raise ValueError("expected a line such as '12b-c fact other | my sister'")
    name, place, sentence = rows[int(answer[1]) - 1]
    labels, turns = answer[4].split(), [markup.Turn(*turn) for turn in known[name]["turns"][: place + 1]]
    markup.check_labels(labels)
    first, last = (ascii_lowercase.index(letter) for letter in (answer[2] or "a", answer[3] or answer[2] or "z"))
    if not (pieces := sentence.pieces[first : last + 1]):
        raise ValueError("that sentence has no such piece")
    start, end = pieces[0][0], pieces[-1][1]
    quotes = [quote.strip() for quote in (answer[5] or "").split("|") if quote.strip()]
    values = [markup.locate(quote[1:], turns[-1:], end)[1:] for quote in quotes if quote[0] == "="]
    supports = [markup.locate(quote, turns, start) for quote in quotes if quote[0] != "="]
    return name, [place, start, end, " ".join(labels), supports, values]


def take(known, sheet_path, answers_path):
    headings = re.findall(r"^## (\w+) (\d+)$", sheet_path.read_text("utf-8"), re.MULTILINE)
    filed = {name: {"name": name, "turns": int(count), "marks": []} for name, count in headings}
    rows = [(name, *row) for name, entry in filed.items() for row in numbered(known[name]["turns"][: entry["turns"]])]
    faults = 0
    for line in filter(str.strip, answers_path.read_text("utf-8").splitlines()):
        try:
            name, mark = mark_of(line, rows, known)
            filed[name]["marks"].append(mark)
        except ValueError as error:
            faults += 1
            print(f"{line!r}: {error}")
    print(f"{len(rows)} sentences, {sum(len(entry['marks']) for entry in filed.values())} marks, {faults} faults")
    lines = (json.dumps(entry, separators=(",", ":")) + "\n" for entry in filed.values())
    (LABELS / f"{sheet_path.stem}.jsonl").write_text("".join(lines), "utf-8")


def filed_labels():
    return [
        json.loads(line) for path in sorted(LABELS.glob("*.jsonl")) for line in path.read_text("utf-8").splitlines()
    ]


def labelled(folder):
    """The source and the marked turns of each conversation that has labels."""
    known = public.conversations(folder)
    for entry in (entry for entry in filed_labels() if entry["name"] in known):
        conversation = known[entry["name"]]
        turns = [
            markup.Turn(role, text, unknown=frozenset({"subject"}))
            for role, text in conversation["turns"][: entry["turns"]]
        ]
        for place, start, end, labels, supports, values in entry["marks"]:
            turns[place].marks.append(markup.Mark(labels.split(), start, end, [], values, supports))
        for turn in turns:  # what was not shown has no labels
            shown = [sentence.end for sentence in sentences(turn.text) if sentence.start < LONGEST_SHOWN]
            turn.text = turn.text[: max(shown, default=0)]
        yield conversation["source"], turns


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    steps = parser.add_subparsers(dest="step", required=True)
    writing, taking = steps.add_parser("sheet"), steps.add_parser("take")
    for name, kind in (("public", Path), ("source", str), ("count", int), ("turns", int), ("sheet", Path)):
        writing.add_argument(name, type=kind)
    for name in ("public", "sheet", "answers"):
        taking.add_argument(name, type=Path)
    options = parser.parse_args()
    known = public.conversations(options.public)
    if options.step == "take":
        return take(known, options.sheet, options.answers)
    done = {entry["name"] for entry in filed_labels()}
    names = [name for name in sorted(known) if known[name]["source"] == options.source and name not in done]
    chosen = {name: known[name] for name in names[: options.count]}
    return options.sheet.write_text("\n".join(sheet(chosen, options.turns)) + "\n", "utf-8")


if __name__ == "__main__":
    main()
