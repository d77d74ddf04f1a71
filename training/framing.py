"""Fills frames and templates with sentences and words, to teach rare kinds of message on many topics."""

import re
from string import Template

from training import corpus, markup, sources
from training.variation import is_chinese

# The single sentences carry no labels but their own.
UNLABELLED = corpus.NO_FLAGS - {"asked", "leans"}


class Framer:
    def __init__(self, chance):
        self._chance, self._frames, self._words = chance, sources.table("frames.tsv"), sources.table("fillers.tsv")
        rows = [(label, text) for label, text in sources.table("gate/*.tsv") if not re.search(r"\[\[|[|?？]", text)]
        rows = [(label, text.rstrip(".。!")) for label, text in rows if len(text.encode()) < 70]
        self._facts = [text for label, text in rows if label in (*corpus.LASTING, "safety")]
        self._notes = self._facts + [text for label, text in rows if label in ("fetchable", "minor")]

    def _frame(self, kind, text):
        return self._chance.choice([f for k, f in self._frames if k == kind and is_chinese(f) == is_chinese(text)])

    def _topic(self, fact):
        """A word of the fact: its longest in English, and its last few characters in Chinese."""
        return fact[-self._chance.randint(2, 3) :] if is_chinese(fact) else max(re.findall(r"[\w'-]+", fact), key=len)

    def _request(self, fact):
        kind = self._chance.choice(["topic", "topic", "restated"])
        return self._frame(kind, fact).format(f"<<{self._topic(fact) if kind == 'topic' else fact}>>")

    def _dialogue(self, *lines):
        return markup.parse([f"U: {line}" for line in lines], unknown=UNLABELLED)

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

    def material(self, count):
        """Sentences that would be kept, given as the text for a task."""
        found = []
        for fact in self._chance.sample(self._facts, count):
            stop = "。" if is_chinese(fact) else ". "
            more = [other for other in self._chance.sample(self._facts, 3) if is_chinese(other) == is_chinese(fact)]
            text = stop.join([fact, *more[1:]]) + stop.strip()
            found.append(self._dialogue(self._frame("task", fact).format(f"[[quoted|{text}]]")))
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
            filled = template.substitute(self._fillers(is_chinese(template.template)))
            unknown = UNLABELLED if "${fact}" in template.template else frozenset()
            found.append(markup.parse(filled.split("\n"), unknown=unknown, is_loose=True))
        return found

    def templated_pairs(self, times):
        found = []
        for label, *texts in sources.table("pair-templates.tsv") * times:
            fillers = self._fillers(is_chinese(texts[0]))
            found.append((label, *(Template(text).substitute(fillers) for text in texts)))
        return found

    def requests(self, pairs, count):
        """Requests to forget, some after the memory that they mean. They name a topic, and point at nothing."""
        rows = [row for row in pairs if row[0] == "target" and not re.search(r"[|\[\]{]", "".join(row))]
        lines = ((f"[[fact|{fact}]]", f"[[forget|{request}]]") for _, fact, request in self._chance.sample(rows, count))
        found = [self._dialogue(*said[self._chance.random() < 0.7 :]) for said in lines]
        for turn in (turn for turns in found for turn in turns):
            turn.unknown |= {"begin"}
        return found

    def pairs(self, count):
        found = []
        for fact in self._chance.sample(self._facts, count):
            request = self._request(fact)
            others = (other for other in self._chance.sample(self._facts, 60) if self._topic(fact) not in other)
            alike = max(others, key=lambda other: len(set(other[:8]) & set(fact[:8])))
            found += [("target", fact, request), ("spared", alike, request)]
        return found
