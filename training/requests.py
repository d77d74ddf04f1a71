"""Plain requests to forget. The written ones are mostly hard, and would teach that shared words mean nothing."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache

from memgraph.judges.local.labels import KEPT, TARGETS
from memgraph.language.terms import details
from memgraph.language.zh import segment
from training import markup, sources
from training.markup import Mark, Turn
from training.variation import REPLIES, is_chinese

_LONGEST, _SHORT_TOPIC = 110, 25  # bytes
_CLAUSE = re.compile(r"\b(?:I|i|im|we)\b")


def words_of(text):
    words = segment(text) if is_chinese(text) else re.findall(r"(?<= )[A-Za-z][\w'-]{2,}", text)
    return [word for word in words if len(word) > 1 and details(word) and word in text]


def literal(statements, chance, count):
    """A request that names a rare word of a statement means it, and not another."""
    counts = Counter(word.lower() for text in statements for word in set(words_of(text)))
    statements, found = [text for text in statements if len(text.encode()) < _LONGEST], []
    for text in chance.sample(statements, count):
        if not (rarest := sorted(words_of(text), key=lambda word: counts[word.lower()])[:2]):
            continue
        topic = chance.choice(rarest)
        phrase = re.search(rf"(\w{{4,}}) {re.escape(topic)}", text)
        topic = phrase[0] if phrase and details(phrase[1]) and chance.random() < 0.5 else topic
        request = _framed(topic if is_chinese(text) else chance.choice(["", "the ", "my "]) + topic, chance)
        others = [one for one in chance.sample(statements, 40) if not details(topic) & details(one)]
        alike = max(others, key=lambda one: len(set(one[:8]) & set(text[:8])))
        found += [("target", text, request), *([("spared", alike, request)] if chance.random() < 0.5 else [])]
    return found


def taken_back(conversations, chance):
    """A plea that follows its fact points back to that, if it comes as a message of its own."""
    found = []
    for turn in (turns[0] for turns in conversations if len(turns[0].marks) == 2):
        fact, plea = turn.marks
        if fact.labels[0] in KEPT and plea.labels[0] == "offrecord" and not fact.supports:
            words = turn.text[plea.start : plea.end]
            said = replace(turn, text=turn.text[: fact.end], marks=[fact])
            request = Turn("user", words, [Mark(["forget"], 0, len(words), supports=[(0, fact.start, fact.end)])])
            reply = Turn("assistant", chance.choice(REPLIES[is_chinese(words)]))
            found.append([said, *[reply] * chance.randint(0, 1), request])
    return found


def as_asked(row, chance):
    """A request is mostly matched by its topic alone, and a topic by any one of its names."""
    label, memory, request = row
    if label not in TARGETS:
        return row
    if topic := re.search("<<(.+)>>", request):
        return label, memory, topic[1] if chance.random() < 0.8 else re.sub("<<|>>", "", request)
    return label, memory, chance.choice(request.split(" / "))


def swapped(written, chance, count):
    """Requests and their lookalikes on the same topics, so that only the words around a topic tell them apart."""
    marked = [match for request in written if (match := re.fullmatch(r"([^|]*)<<([^|]+)>>([^|]*)", request))]
    edits = [frame for kind, frame in sources.table("frames.tsv") if kind == "edit"]
    found = []
    for chinese in (False, True):
        own = [match for match in marked if is_chinese(match[0]) == chinese]
        topics = [match[2] for match in own if len(match[2].encode()) < _SHORT_TOPIC and not _CLAUSE.search(match[2])]
        frames = [match for match in own if not _CLAUSE.search(match[2])]
        for topic in chance.choices(topics, k=count // 2):
            frame = chance.choice(frames)
            edit = chance.choice([edit for edit in edits if is_chinese(edit) == chinese]).replace("{}", topic)
            edit = re.sub(r"\b(the|my|that) (?:the|my) ", r"\1 ", edit)
            lines = (f"U: [[forget|{frame[1]}<<{topic}>>{frame[3]}]]", f"U: {edit}")
            found += [markup.parse([line], unknown=frozenset({"begin"})) for line in lines]
    return found


def _framed(topic, chance):
    frames = [frame for frame in _frames() if is_chinese(frame) == is_chinese(topic)]
    return chance.choice(frames).format(f"<<{topic}>>")


@cache
def _frames():
    return [frame for kind, frame in sources.table("frames.tsv") if kind == "topic"]
