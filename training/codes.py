"""Sets every name of a code in many sentences, so that the name alone decides whether its value is a secret."""

from training import markup, sources
from training.variation import is_chinese


def messages(chance, times):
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
