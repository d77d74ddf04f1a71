"""Turns the training files into conversations and pairs with a target for each token."""

import random
import re
from dataclasses import dataclass, field, replace

import torch

from memgraph.judges.local.labels import FLAGS, KEPT, KEYS, LABELS, MARKS, ROLES, VETOES
from training import markup, sources

LONGEST = 110
UNKNOWN = -1
SWITCHES = (*MARKS, *FLAGS)
LASTING = ("fact", "preference", "event")
SENTENCE_LABELS = {"safety": LASTING, "minor": LASTING, "fact": ("fact", "event"), "event": ("fact", "event")}
SPEAKERS = "Ana Bo Chidi Dmitri Elif Farah Gus Hana Ivo Jun Kemi Luca Noor Omar Pia Raj sam tess 小王 阿杰 李娜 老周"


@dataclass
class Turn:
    ids: tuple
    role: int
    allowed: torch.Tensor  # for each token, the labels that would be right
    switches: torch.Tensor
    keys: torch.Tensor
    pointers: list = field(default_factory=list)  # a span's tokens, and its supports as (turns back, tokens)


@dataclass
class Pair:
    label: tuple
    older: tuple
    newer: tuple


def one_of(names):
    return torch.tensor([label in names for label in LABELS])


class Builder:
    def __init__(self, vocabulary):
        self._vocabulary = vocabulary

    def ids(self, text):
        return self._vocabulary.tokens(text).ids[:LONGEST]

    def within(self, text, start, end):
        """Positions count the start token."""
        spans = self._vocabulary.tokens(text).spans[:LONGEST]
        return [i for i, (first, last) in enumerate(spans, 1) if last > start and first < end and last - first]

    def blank(self, text, role="user", allowed=VETOES):
        ids = self.ids(text)
        size = len(ids) + 2
        switches = torch.full((size, len(SWITCHES)), UNKNOWN, dtype=torch.int8)
        switches[:, SWITCHES.index("secret")] = 0
        keys = torch.full((size,), UNKNOWN, dtype=torch.int8)
        return Turn(ids, ROLES.index(role), one_of(allowed).repeat(size, 1), switches, keys)

    def sentence(self, label, marked):
        """A row of `gate/`, which says nothing of most flags."""
        text = re.sub(r"\[\[|\]\]", "", marked)
        if label in VETOES:
            return self.blank(text, allowed=[label])
        start, end = (marked.index("[["), marked.index("]]") - 2) if "[[" in marked else (0, len(text))
        turn, inside = self.blank(text), self.within(text, start, end)
        turn.allowed[inside] = one_of(SENTENCE_LABELS.get(label, [label]))
        if label == "agreement":
            turn.allowed[inside] |= one_of(["instruction"])
        if "[[" not in marked and re.search(r"[,，;.。:：]\s*\w", text):  # some clause of it may be filler
            turn.allowed[inside[:3]] |= one_of(VETOES)
        if label in (*LASTING, "safety", "minor"):
            turn.switches[inside, SWITCHES.index("minor")] = int(label == "minor")
        if label in ("preference", "event", "safety", "instruction", "minor"):
            turn.switches[inside, SWITCHES.index("safety")] = int(label == "safety")
        return turn

    def dialogue(self, parsed):
        turns = []
        for place, said in enumerate(parsed):
            turn = self.blank(said.text, said.role, [veto for veto in VETOES if veto != "quoted"])
            if any(mark.labels[0] == "quoted" for mark in said.marks) or not said.marks:
                turn.allowed |= one_of(["quoted"])
            for mark in said.marks:
                if inside := self.within(said.text, mark.start, mark.end):
                    self._mark(turn, said.text, mark, inside)
                    supports = [(place - at, self.within(parsed[at].text, *span)) for at, *span in mark.supports]
                    if mark.labels[0] in (*KEPT, "forget"):
                        turn.pointers.append((inside, supports))
            turns.append(turn)
        return turns

    def _mark(self, turn, text, mark, inside):
        kind = mark.labels[0]
        if kind == "secret":
            turn.switches[inside, SWITCHES.index("secret")] = 1
            return
        turn.allowed[inside] = one_of([kind])
        if kind == "quoted":
            return
        turn.switches[inside] = torch.tensor([name in mark.labels for name in SWITCHES], dtype=torch.int8)
        turn.switches[inside[0], SWITCHES.index("begin")] = 1
        for name, spans in (("subject", mark.subjects), ("value", mark.values)):
            for span in spans:
                turn.switches[self.within(text, *span), SWITCHES.index(name)] = 1
        turn.keys[inside] = next((KEYS.index(name) for name in mark.labels if name in KEYS), 0)


def sentences(builder):
    return [[builder.sentence(label, text)] for label, text in sources.table("gate/*.tsv")]


def parsed_dialogues():
    for path in sorted(sources.DATA.glob("dialogues/*.txt")):
        for lines in markup.blocks(path):
            parsed = markup.parse(lines)
            if not any(sources.plain(turn.text) in sources.held_out_messages() for turn in parsed):
                yield parsed


def spoken_by(turn, name):
    """The turn as a group chat shows it, with the speaker's name as the support of each span."""
    prefix = f"{name}: "

    def moved(spans):
        return [(start + len(prefix), end + len(prefix)) for start, end in spans]

    marks = [
        markup.Mark(m.labels, *moved([(m.start, m.end)])[0], moved(m.subjects), moved(m.values), [(0, 0, len(name))])
        for m in turn.marks
    ]
    return markup.Turn(turn.role, prefix + turn.text, marks)


def restyled(turn):
    """The same turn in lower case, or without its last mark. Neither moves an offset."""
    text = turn.text.lower() if len(turn.text.lower()) == len(turn.text) else turn.text
    return markup.Turn(turn.role, text.rstrip("?？.。") or text, turn.marks) if turn.role == "user" else turn


def without_replies(parsed):
    """As a direct write may get it, unless a later turn needs a reply in order to be understood."""
    needed = any(parsed[at].role != "user" for turn in parsed for mark in turn.marks for at, *_ in mark.supports)
    if needed or any(turn.role != "user" and re.search("[?？]", turn.text) for turn in parsed):
        return parsed
    places = {old: new for new, old in enumerate(at for at, turn in enumerate(parsed) if turn.role == "user")}
    if not places or any(mark.labels[0] in ("quoted", "agreement") for turn in parsed for mark in turn.marks):
        return parsed

    def moved(mark):
        return replace(mark, supports=[(places[at], *span) for at, *span in mark.supports])

    return [replace(parsed[old], marks=list(map(moved, parsed[old].marks))) for old in places]


def dialogues(builder, chance):
    found = []
    for parsed in parsed_dialogues():
        found.append(builder.dialogue(without_replies(parsed) if chance.random() < 0.15 else parsed))
        if any(set(mark.labels) & set(KEYS) for turn in parsed for mark in turn.marks) and chance.random() < 0.5:
            found.append(builder.dialogue([restyled(turn) for turn in parsed]))  # keys are rare
        first = parsed[0]
        plain_facts = first.marks and all(m.labels[0] in LASTING and not m.supports for m in first.marks)
        if first.role == "user" and plain_facts and len(first.text) < 70 and chance.random() < 0.15:
            found.append(builder.dialogue([spoken_by(first, chance.choice(SPEAKERS.split()))]))
        if any(restyled(turn).text != turn.text for turn in parsed) and chance.random() < 0.15:
            found.append(builder.dialogue([restyled(turn) for turn in parsed]))
    return found


def rambles(builder, chance, count):
    """Several sentences as one message, in which only some are to be kept."""
    rows = [row for row in sources.table("gate/*.tsv") if row[0] in (*LASTING, "request", "smalltalk", "fetchable")]
    rows = [(label, text) for label, text in rows if "[[" not in text and re.fullmatch(r"[^,，.。]+[.?。？]", text)]
    scripts = [[row for row in rows if row[1].isascii() == plain] for plain in (True, True, True, False)]
    found = []
    for _ in range(count):
        said = markup.Turn("user")
        for label, text in chance.sample(chance.choice(scripts), chance.randint(2, 5)):
            if label in LASTING:
                said.marks.append(markup.Mark([label], len(said.text), len(said.text) + len(text) - 1))
            said.text += text + " " * text.isascii()
        [turn] = builder.dialogue([said])
        turn.switches[:, SWITCHES.index("subject") :], turn.keys[:] = UNKNOWN, UNKNOWN
        found.append([turn])
    return found


def chained(conversations, chance):
    """Some conversations run on into an unrelated one, as people change the subject."""
    conversations, found = chance.sample(conversations, len(conversations)), []
    frames = one_of(["quoted", "offrecord", "forget"])
    for turns in conversations:
        last = found[-1] if found else []
        colours_what_follows = any((turn.allowed & ~frames).sum(1).min() == 0 for turn in last)
        fits = last and sum(len(turn.ids) for turn in (*last, *turns)) < 90 and turns[0].role == ROLES.index("user")
        if fits and not colours_what_follows and chance.random() < 0.3:
            found[-1] = last + turns
        else:
            found.append(turns)
    return found


def public_negatives(builder, folder, chance):
    """Task prompts, orders and questions. A few do say something lasting, which is noise that we accept."""
    found = []
    for conversation in sources.public(folder):
        turns = conversation["turns"]
        if conversation["source"] == "lccc":
            questions = [text for _, text in turns if re.search("[?？吗]$", text) and len(text) < 20]
            found += [[builder.blank(text.rstrip("?？") if chance.random() < 0.5 else text)] for text in questions]
        elif conversation["source"] != "crosswoz" or chance.random() < 0.4:
            start = chance.choice([0, 0, 2]) if len(turns) > 4 else 0
            found.append([builder.blank(text[:320], role) for role, text in turns[start : start + 4]])
    for turns in found:
        for turn in turns:
            turn.switches[:] = UNKNOWN if len(turn.ids) > 60 else turn.switches
    return found


def assistant_sentences(builder, chance, count):
    """What the assistant says of itself or of the world is no memory."""
    rows = [text for label, text in sources.table("gate/*.tsv") if label in (*LASTING, "fetchable", "instruction")]
    return [[builder.blank(re.sub(r"\[\[|\]\]", "", text), "assistant")] for text in chance.sample(rows, count)]


def pairs(builder, pattern, *, coarse=False):
    """`coarse` files call an ending an update too."""
    found = []
    for label, older, newer in sources.table(pattern):
        allowed = ("update", "ended") if coarse and label == "update" else (label,)
        found.append(Pair(allowed, builder.ids(older), builder.ids(newer)))
    return found


def strangers(known, chance, count, label):
    """Statements from different rows, most of which have nothing to do with each other."""
    drawn = ((chance.choice(known), chance.choice(known)) for _ in range(count))
    return [Pair((label,), first.older, second.newer) for first, second in drawn if first.older != second.older]


def seeded():
    return random.Random(0)
