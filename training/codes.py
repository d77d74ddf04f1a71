"""Messages that hold secrets and harmless codes."""

import re
from functools import cache

from training import markup, sources
from training.variation import is_chinese


def messages(chance, times):
    """Every name of a code in many sentences, so that the name alone decides whether its value is a secret."""
    frames = [frame for [frame] in sources.table("code-frames.txt")]
    found = []
    for kind, name, value in sources.table("code-names.tsv") * times:
        frame = chance.choice([frame for frame in frames if is_chinese(frame) == is_chinese(name)])
        before, after = (part.format(name=name) for part in frame.split("{value}"))
        turn = markup.Turn("user", before + value + after)
        if kind == "secret":
            turn.marks.append(markup.Mark(["secret"], len(before), len(before) + len(value)))
        else:  # a harmless code may or may not be worth keeping
            turn.vetoes = (*turn.vetoes, "fact")
        found.append([turn])
    return found


@cache
def written():
    """The messages of `codes/`, with their secrets marked."""
    found = []
    for [line] in (row for row in sources.table("codes/*.txt") if row[0].strip()):
        turn = markup.Turn("user")
        for place, piece in enumerate(re.split("<<|>>", line.replace("⏎", "\n"))):
            turn.marks += [markup.Mark(["secret"], len(turn.text), len(turn.text + piece))] * (place % 2)
            turn.text += piece
        found += [[turn]] * (sources.plain(turn.text) not in sources.held_out_messages())
    return found
