"""Reads each sort of training file as marked conversations or as pairs."""

import re
from functools import cache
from itertools import combinations, product

from memgraph.judges.local.labels import FLAGS, KEPT, RELATIONS, TARGETS, VETOES
from memgraph.language.sentences import sentences
from training import labelling, markup, public, sources
from training.markup import Mark, Turn

LASTING = ("fact", "preference", "event")
SENTENCE_KINDS = {
    "safety": LASTING,
    "minor": LASTING,
    "fact": ("fact", "event"),
    "event": ("fact", "event"),
    "agreement": ("agreement", "instruction"),
}
NO_FLAGS = frozenset({*FLAGS, "key", "subject", "value"})
UNLABELLED = {"taskmaster": 8, "ultrachat": 3}  # nearly nothing is to be kept in so many of their turns
_PROMPT_CHARS = 420


def sentence(label, marked):
    """A row of `gate/`, which says nothing of most flags."""
    text = re.sub(r"\[\[|\]\]", "", marked)
    if label in VETOES:
        return Turn("user", text, vetoes=(label,))
    kinds = SENTENCE_KINDS.get(label, (label,))
    known = {"safety"} if label in ("preference", "event", "safety", "instruction") else set()
    turn = Turn("user", text, is_loose=True, unknown=NO_FLAGS - known - {"leans", "minor", "slip"})
    if "[[" in marked:
        span = marked.index("[["), marked.index("]]") - 2
    else:  # any other piece of it may be filler
        span = max((piece for one in sentences(text) for piece in one.pieces), key=lambda piece: piece[1] - piece[0])
        turn.vetoes, turn.unknown = (*VETOES, *kinds), turn.unknown | {"begin"}
    turn.marks.append(Mark([kinds[0], label], *span, kinds=kinds))
    return turn


@cache
def single_sentences():
    return [
        [sentence(label, text)]
        for label, text in sources.table("gate/*.tsv")
        if sources.plain(text) not in sources.held_out_messages()
    ]


def _written(pattern, **traits):
    for path in sorted(sources.DATA.glob(pattern)):
        for lines in markup.blocks(path):
            turns = markup.parse(lines, **traits)
            if not any(sources.plain(turn.text) in sources.held_out_messages() for turn in turns):
                yield turns


@cache
def dialogues():
    return list(_written("dialogues/*.txt", is_loose=True))


@cache
def conversations(*, tuning=False, pattern="*"):
    written = _written(f"conversations/{pattern}.txt", unknown=frozenset({"subject"}))
    return [turns for turns in written if sources.is_for_tuning(turns[0].text) == tuning]


@cache
def labelled(folder, *, tuning=False):
    """The public conversations that have labels, each with its source."""
    return [(source, turns) for source, turns in labelling.labelled(folder) if _is_for_tuning(turns) == tuning]


def _is_for_tuning(turns):
    return sources.is_for_tuning("".join(turn.text for turn in turns[:5]))


@cache
def task_prompts(folder):
    """Prompts and orders without labels. A few do say something lasting, which is noise that we accept."""
    done = {entry["name"] for entry in labelling.filed_labels()}
    return [
        [Turn(role, text[:_PROMPT_CHARS]) for role, text in talk["turns"][: UNLABELLED[talk["source"]]]]
        for name, talk in public.conversations(folder).items()
        if talk["source"] in UNLABELLED and name not in done
    ]


@cache
def tidy_pairs():
    """These files call an ending an update too."""
    rows = sources.table("relations/*.tsv") + sources.table("lookalikes/*.tsv")
    return [(("update", "ended") if label == "update" else label, older, newer) for label, older, newer in rows]


@cache
def pairs():
    return [
        tuple(row) for row in sources.table("pairs/*.tsv") if sources.plain(row[2]) not in sources.held_out_messages()
    ]


@cache
def groups(*, tuning=False, pattern="*"):
    """The pairs of each block. The memory comes first in a pair, and the request second."""
    found = []
    for path in sorted(sources.DATA.glob(f"groups/{pattern}.txt")):
        for head, *lines in markup.blocks(path):
            rows = [line.split(": ", 1) for line in lines]
            if any(row[0] not in (*RELATIONS, *TARGETS) for row in rows):
                raise ValueError(f"{path}: a line under {head!r} has no label")
            is_scored = sources.plain(head) in sources.held_out_messages()
            if sources.is_for_tuning(head) == tuning and not is_scored:
                block = [(label, text, head) if label in TARGETS else (label, head, text) for label, text in rows]
                found.append([row for row in block if not sources.is_scored_pair(*row[1:])])
    return found


@cache
def statements(folder):
    """Marked words that stand alone, from the long conversations."""
    talks = [*conversations(), *(turns for _, turns in labelled(folder))]
    marked = ((turn, mark) for turns in talks for turn in turns if turn.role == "user" for mark in turn.marks)
    return [turn.text[m.start : m.end].strip() for turn, m in marked if m.labels[0] in KEPT and not m.supports]


@cache
def forgetting():
    """Each request to forget, with a memory that it means."""
    rows = [*pairs(), *(row for group in groups(pattern="forget-*") for row in group)]
    return [row for row in rows if row[0] == "target"]


@cache
def bystanders(folder):
    """What one person says of themselves in one real conversation, with no word of a change, all holds together."""
    found = []
    for _, turns in labelled(folder):
        marks = [(turn, mark) for turn in turns for mark in turn.marks if mark.labels[0] in KEPT]
        said = [turn.text[m.start : m.end].strip() for turn, m in marks if "change" not in m.labels]
        found += combinations(said[:4], 2)
    for talk in public.conversations(folder).values():
        if talk["source"] in ("xpersona-en", "xpersona-zh"):
            own = [text for role, text in talk["turns"] if role == "user" and re.search(r"\bi\b|\bmy\b|我", text)]
            found += product(talk["persona"], own)
    return [(("distinct", "same"), older, newer) for older, newer in found]
