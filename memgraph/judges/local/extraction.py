"""Turns the marked spans of a turn into findings. The model cannot reword, so a memory is made of excerpts."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any, cast

import numpy as np

from memgraph.judges.local.labels import KEPT, LABELS, VETOES
from memgraph.judges.local.reading import Place, Window, read
from memgraph.judges.local.spans import Span, spans, trimmed
from memgraph.judges.protocol import Finding, ForgetRequest, Quote, Rejection, Statement, Turn, Veto
from memgraph.language.dates import last_day
from memgraph.language.known import is_known, language_of
from memgraph.language.terms import details, terms

# The worse the mistake, the more certainty a step needs.
HOLD, KEEP, PROMISE, STANDING, PIN, KEY, FORGET = 0.4, 0.52, 0.7, 0.85, 0.85, 0.8, 0.85
POINT = 0.6  # that "forget that" means these words
_MAY_BE_KEYED, _KEYED_SPAN = 0.15, 0.65
_OF_THE_USER = [label for label in KEPT if label != "promise"]
_KINDS = {
    "redline": ("preference", 8, "a red line"),
    "instruction": ("preference", 8, "a standing instruction"),
    "agreement": ("agreement", 8, "an agreement"),
    "promise": ("agreement", 7, "what the assistant promised or did"),
    "preference": ("preference", 7, "a lasting preference"),
    "fact": ("fact", 7, "a lasting fact"),
    "event": ("fact", 7, "a life event"),
}
_USUAL_DAYS = {"days": 10, "weeks": 45, "months": 270}
_LONGEST_QUESTION, _SHORTEST_REJECTED = 140, 24
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？\n]")


def extract(turns: Sequence[Turn]) -> list[Finding]:
    """The findings of the last turn, in the order said."""
    turn = turns[-1]
    windows = read((turn.role, turn.text), [(earlier.role, earlier.text) for earlier in turns[:-1]])
    if turn.role == "assistant":
        promises = spans(turn.text, windows, ["promise"], split=True)
        return [_Excerpt(span, turns).statement() for span in promises if _is_promise(span, turn)]
    kept = [span for span in spans(turn.text, windows, _OF_THE_USER, split=True) if span.certainty >= HOLD]
    excerpts = [excerpt for span in kept if (excerpt := _Excerpt(span, turns)).says_something()]
    requests = [_Excerpt(span, turns) for span in spans(turn.text, windows, ["forget"])]
    found: list[tuple[int, Finding]] = [(excerpt.span.start, excerpt.statement()) for excerpt in excerpts]
    found += [(excerpt.span.start, excerpt.request()) for excerpt in requests]
    found += _rejections(turn, windows, [excerpt.span for excerpt in (*excerpts, *requests)])
    return [finding for _, finding in sorted(found, key=lambda pair: pair[0])]


def _is_promise(span: Span, turn: Turn) -> bool:
    return span.certainty >= PROMISE and len(details(turn.text[span.start : span.end])) >= 2


def _rejections(turn: Turn, windows: Sequence[Window], taken: Sequence[Span]) -> Iterator[tuple[int, Finding]]:
    """What is left of the message, if that is more than a few words around what was taken."""
    start = 0
    for end, following in [*sorted((span.start, span.end) for span in taken), (len(turn.text), 0)]:
        rows = [row for w in windows for (at, _), row in zip(w.spans, w.labels, strict=True) if start <= at < end]
        words = turn.text[start:end].lstrip(" .,;!。，；！\n").strip()
        if not taken or (rows and len(words.encode()) >= _SHORTEST_REJECTED):
            odds = np.sum(rows, axis=0) if rows else np.zeros(len(LABELS))
            veto = max(VETOES, key=lambda name: odds[LABELS.index(name)]) if rows else "smalltalk"
            yield start, Rejection(Quote(turn.message_id, words or turn.text), cast(Veto, veto))
        start = following


class _Excerpt:
    def __init__(self, span: Span, turns: Sequence[Turn]) -> None:
        self.span, self._turns, self._turn = span, turns, turns[-1]
        text, start, end = self._turn.text, span.start, span.end
        opens_sentence = text[:start].rstrip(" ")[-1:] in ("", *".!?。！？\n")
        end += opens_sentence and text[end : end + 1] in (*".。!！",)
        self._words = text[start:end].strip()
        self._is_sentence = opens_sentence and text[span.end : span.end + 1] in ("", *".。!！\n")
        self._speaker: str | None = None
        self._supports = self._gather(span.supports())

    def says_something(self) -> bool:
        """A stray word or two, cut from a longer message with nothing to complete them, is noise."""
        content = terms(self._words)
        is_whole = self._is_sentence or self.span.flag("asked") >= 0.5
        if self._supports or is_whole or len(self._words) * 2 > len(self._turn.text):
            return bool(content or self._supports or self.span.certainty >= PIN)
        return len(content) > 2 or (bool(content) and self.span.certainty >= PIN)

    def request(self) -> ForgetRequest:
        quote = Quote(self._turn.message_id, self._words)
        if self.span.share("forget", "offrecord") < FORGET:
            return ForgetRequest(quote=quote, targets=[])
        *earlier, turn = self._turns
        said = " ".join([*(other.text for other in earlier if other.role == "user"), turn.text[: self.span.start]])
        # A request that repeats words of what it means is matched by them. Any other points at one thing at most.
        pointed = [] if details(said) & details(self._words) else self._gather(self.span.supports(POINT))
        refers_to = [words for other, words in pointed if other.role == "user"][-1:]
        return ForgetRequest(quote=quote, topic=self._words, refers_to=refers_to)

    def statement(self) -> Statement:
        span = self.span
        label = span.likeliest(_OF_THE_USER if self._turn.role == "user" else ["promise"])
        kind, importance, reason = _KINDS[label]
        is_sure, changed = span.certainty >= PIN, span.flag("change") >= 0.5
        is_close = span.flag("other") < 0.5 or span.flag("core") >= 0.5
        is_safety = span.flag("safety") >= 0.6 and is_close and label != "promise"
        is_red_line = label == "redline" and span.share("redline") >= 0.6
        if is_safety or is_red_line:
            importance, reason = (10, reason) if is_red_line else (9, "a safety fact")
        elif span.flag("core") >= 0.5:
            importance = 8
        elif span.flag("minor") >= 0.5:
            importance, reason = 4, "lasting, but slight"
        if span.certainty < KEEP and not is_safety:
            importance, reason = min(importance, 5), "may last, but the judge is unsure"
        until = None if label == "promise" or changed else self._last_day()
        keyed = self._keyed() if not until else {}
        return Statement(
            **{"text": self._text(), "standing": span.share("instruction", "redline") >= STANDING, **keyed},
            quote=Quote(self._turn.message_id, self._words),
            context=[quote for _, quote in self._supports],
            speaker=self._speaker,
            kind=kind,
            importance=importance,
            reason=reason,
            about=tuple(dict.fromkeys(trimmed(self._turn.text[a:b]) for a, b in span.marked("subject"))),
            lasting=bool(keyed) or is_safety or span.flag("core") >= 0.4,
            until=until,
            pinned=is_sure and (is_red_line or (is_safety and not changed)),
            asked=span.flag("asked") >= 0.5 and span.certainty >= KEEP,
        )

    def _text(self) -> str:
        colon = language_of(self._words).wording.colon
        lead = ""
        for turn, quote in self._supports:
            lead += quote.text + (" → " if turn.role != self._turn.role and turn.role == "assistant" else colon)
        return lead + self._words

    def _last_day(self) -> date | None:
        odds = {name: self.span.flag(name) for name in _USUAL_DAYS}
        if sum(odds.values()) < 0.6:
            return None
        usual = self._turn.at.date() + timedelta(_USUAL_DAYS[max(odds, key=odds.__getitem__)])
        return last_day(self._text(), self._turn.at) or last_day(self._turn.text[:400], self._turn.at) or usual

    def _keyed(self) -> dict[str, Any]:
        span, text = self.span, self._turn.text
        if span.certainty < _KEYED_SPAN or span.flag("other") >= 0.5:
            return {}
        if _MAY_BE_KEYED <= span.key()[1] < KEY and not self._supports and self._words != text:
            # The rest of a message blurs a clause's key, so the clause is read again alone.
            text = self._words
            span = next(iter(spans(text, read(("user", text), []), _OF_THE_USER)), None) or span
        (name, certainty), values = span.key(), span.marked("value")
        if certainty < KEY or not values:
            return {}
        value = trimmed(text[values[0][0] : values[-1][1]])
        wording = language_of(self._words).wording
        keyed: dict[str, Any] = {"key": wording.keys[name], "value": value}
        rest = self._words.replace(value, " ")
        says_no_more = len(details(rest) - details(keyed["key"])) <= 1 and self.span.flag("change") < 0.5
        if says_no_more and is_known(rest if rest.isascii() else self._words) and not self._supports:
            keyed["text"] = f"{keyed['key']}{wording.colon}{value}"
        return keyed | ({"standing": True} if name in ("callme", "language") else {})

    def _gather(self, places: Sequence[Place]) -> list[tuple[Turn, Quote]]:
        """At most one quote from each turn."""
        found = []
        backs = sorted({place.back for place in places}, reverse=True)
        replies = [back for back in backs if self._turns[-1 - back].role != self._turn.role == "user"]
        for back in (back for back in backs if back not in replies[:-1]):  # an answer is to one question
            turn = self._turns[-1 - back]
            own = [place for place in places if place.back == back]
            start, end = own[0].start, own[-1].end
            if end - start > 2 * _LONGEST_QUESTION or (turn.role == "user" and end - start > 60):
                start, end = max(((p.start, p.end) for p in own), key=lambda span: span[1] - span[0])
            if turn.role != self._turn.role == "user":
                start, end = _whole_sentences(turn.text, start, end)
            words = trimmed(turn.text[start:end])
            if not back and not start and turn.text[end : self.span.start].strip() in (":", "：") and _is_name(words):
                self._speaker = words
            elif words and words.lower() not in self._words.lower() and (terms(words) or not back):
                found.append((turn, Quote(turn.message_id, words)))
        return found


def _is_name(words: str) -> bool:
    return " " not in words and len(words.encode()) <= (16 if words.isascii() else 9)


def _whole_sentences(text: str, start: int, end: int) -> tuple[int, int]:
    """Part of a question can mislead, so all of it goes with its answer if it is short."""
    first = max((found.end() for found in _SENTENCE_END.finditer(text, max(start - 300, 0), start + 1)), default=0)
    following = _SENTENCE_END.search(text, max(end - 1, start))
    last = following.end() if following else len(text)
    return (min(first, start), last) if last - first <= _LONGEST_QUESTION else (start, end)
