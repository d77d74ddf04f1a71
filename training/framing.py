"""Fills frames and templates with sentences and words, to teach rare kinds of message on many topics."""

import re
from string import Template

from memgraph.judges.local.labels import MARKS
from training import markup, sources
from training.examples import LASTING, UNKNOWN, Pair


def is_chinese(text):
    return bool(re.search("[\u4e00-\u9fff]", text))


def _without_flags(turns):
    """The single sentences carry no labels but their own."""
    for turn in turns:
        asked = turn.switches[:, -2].clone()
        turn.switches[:, len(MARKS) - 2 :], turn.keys[:] = UNKNOWN, UNKNOWN
        turn.switches[:, -2] = asked
    return turns


class Framer:
    def __init__(self, builder, chance):
        self._builder, self._chance, self._frames = builder, chance, sources.table("frames.tsv")
        self._words = sources.table("fillers.tsv")
        rows = [(label, text) for label, text in sources.table("gate/*.tsv") if not re.search(r"\[\[|[|?？]", text)]
        rows = [(label, text.rstrip(".。!")) for label, text in rows if len(text.encode()) < 70]
        self._facts = [text for label, text in rows if label in (*LASTING, "safety")]
        self._notes = self._facts + [text for label, text in rows if label in ("fetchable", "minor")]

    def _frame(self, kind, text):
        return self._chance.choice([f for k, f in self._frames if k == kind and is_chinese(f) == is_chinese(text)])

    def _topic(self, fact):
        """A word of the fact: its longest in English, and its last few characters in Chinese."""
        return fact[-self._chance.randint(2, 3) :] if is_chinese(fact) else max(re.findall(r"[\w'-]+", fact), key=len)

    def _request(self, fact):
        kind = self._chance.choice(["topic", "topic", "restated"])
        return self._frame(kind, fact).format(self._topic(fact) if kind == "topic" else fact)

    def _dialogue(self, *lines):
        return _without_flags(self._builder.dialogue(markup.parse([f"U: {line}" for line in lines])))

    def dialogues(self, count):
        found = []
        for _ in range(count):
            note, fact, other = self._chance.choice(self._notes), *self._chance.sample(self._facts, 2)
            found.append(self._dialogue(self._frame("asked", note).format(f"[[fact asked|{note}]]")))
            found.append(self._dialogue(f"[[forget|{self._request(other)}]]"))
            parts = self._frame("offrecord", fact).split("|")
            parts = [part.format(f"[[fact|{fact}]]") if "{}" in part else f"[[offrecord|{part}]]" for part in parts]
            back = f"[[forget|{self._frame('back', other)}|{other}]]"
            taken_back = [[f"[[fact|{fact}]]", f"[[fact|{other}]]", back], [f"[[fact|{other}]]. {back}"]]
            found.append(self._dialogue(*self._chance.choice([["".join(parts)], ["".join(parts)], *taken_back])))
        return found

    def _fillers(self, chinese):
        chance = self._chance
        fillers = chance.sample(self._words, len(self._words))
        fact, other = [text for text in chance.sample(self._facts, 80) if is_chinese(text) == chinese][:2]
        stem = "".join(chance.choices("abcdehikmnorstwLQXZ", k=chance.randint(3, 7)))
        digits = chance.randint(10, 10 ** chance.randint(2, 9))
        return {slot: word for slot, word in fillers if is_chinese(word) == chinese} | {
            "fact": fact,
            "other": other,
            "topic": self._topic(fact),
            "code": "".join(chance.choices("0123456789", k=chance.choice([3, 4, 4, 4, 5, 6, 6]))),
            "serial": f"{stem[:3].upper()}{chance.choice(['-', '', '-B-'])}{digits}",
            "handle": f"{chance.choice(['Red', 'moon', 'Pixel', 'lazy'])}{stem}{chance.randint(1, 99)}",
            "password": f"{stem}{chance.randint(1, 99_999)}{chance.choice(['', '', '!', '#x'])}",
        }

    def templated(self, times):
        found = []
        for lines in list(markup.blocks(sources.DATA / "templates.txt")) * times:
            template = Template("\n".join(lines))
            parsed = markup.parse(template.substitute(self._fillers(is_chinese(template.template))).split("\n"))
            turns = self._builder.dialogue(parsed)
            found.append(_without_flags(turns) if "${fact}" in template.template else turns)
        return found

    def templated_pairs(self, times):
        found = []
        for label, *texts in sources.table("pair-templates.tsv") * times:
            fillers = self._fillers(is_chinese(texts[0]))
            found.append(Pair((label,), *(self._builder.ids(Template(text).substitute(fillers)) for text in texts)))
        return found

    def requests(self, count):
        """The requests of `pairs/`, after the memory that they mean. They name a topic, and point at nothing."""
        rows = [row for row in sources.table("pairs/forget*.tsv") if row[0] == "target" and "|" not in "".join(row)]
        chosen = self._chance.sample(rows, count)
        return [self._dialogue(f"[[fact|{fact}]]", f"[[forget|{request}]]") for _, fact, request in chosen]

    def pairs(self, count):
        found = []
        for fact in self._chance.sample(self._facts, count):
            request = self._request(fact)
            others = (other for other in self._chance.sample(self._facts, 60) if self._topic(fact) not in other)
            alike = max(others, key=lambda other: len(set(other[:8]) & set(fact[:8])))
            for label, memory in (("target", fact), ("spared", alike)):
                found.append(Pair((label,), self._builder.ids(memory), self._builder.ids(request)))
        return found
