"""Find what lasts in a message: read each sentence, then trim it to the clauses that carry the fact."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import cast

from msgspec.structs import replace

from memgraph.judges import signals
from memgraph.judges.local.attributes import attribute
from memgraph.judges.local.gate import Reading, read
from memgraph.judges.local.statement import details, is_negated, without_lead_in
from memgraph.judges.protocol import Candidate, Utterance, Veto
from memgraph.text.secrets import REMOVED
from memgraph.text.sentences import Span, clauses, sentences
from memgraph.text.terms import is_chinese

_KEEP, _HOLD, _SURE, _TRIM, _PIN = 0.5, 0.4, 0.85, 0.15, 0.6
_LABELS = {
    "redline": ("preference", 10, "a red line"),
    "safety": ("fact", 9, "a safety fact"),
    "instruction": ("preference", 8, "a standing instruction"),
    "agreement": ("agreement", 8, "an agreement"),
    "preference": ("preference", 7, "a lasting preference"),
    "fact": ("fact", 7, "a lasting fact"),
    "event": ("fact", 7, "a life event"),
    "minor": ("preference", 4, "lasting, but slight"),
}
# These colour a whole sentence: no clause of it speaks for the user.
_FRAMES = ("hypothetical", "quoted")
_TEXT_TO_WORK_ON = re.compile(
    r"(?:\b(?:translate|proofread|rewrite|rephrase|paraphrase|summari[sz]e|the following|(?:edit|fix|check|correct"
    r"|improve|polish|review|shorten) (?:this|these|my|the))\b|翻译|润色|改写|校对|总结一?下|以下|下面这)"
    r"[^\n:：.。]{0,80}[.。?？]?(?:[:：](?!\d)|\n)",
    re.IGNORECASE,
)
_ASKS_OF_MEMORY = re.compile(r"\b(?:did i|have i|do you (?:remember|recall))\b|是不是|记不记得|还记得", re.IGNORECASE)
_PROHIBITION = re.compile(
    r"(?:please,? |you (?:must|should|may) )?(?:never|do(?:n['’]?t| not) ever|under no circumstances)\b"
    r"(?! (?:mind|been|had|seen|heard|liked|cared|\w+[^e]ed)\b)"
    r"|请?你?(?:禁止|严禁|不许|不准|(?:永远|绝对)(?:不要|别|不能))",
    re.IGNORECASE,
)
_ALLERGY = re.compile(r"allerg|anaphyla|过敏|過敏", re.IGNORECASE)
_NEW_CLAUSE = re.compile(r"and (?:always|never|please|don['’]?t)\b|但是?|不过|而且|另外", re.IGNORECASE)
_PASTED_CHARS = 1_500
_PERSONAL = re.compile(r"\b(?:i|im|my|me|we|our)\b|我", re.IGNORECASE)
_OWN_SUBJECT = re.compile(r"(?:(?:and|but) )?(?:i|im|my|we|our|call me)\b|(?:另外|还有|而且)?我", re.IGNORECASE)
_REFERS_BACK = re.compile(
    r"\b(?:it|its|he|she|they|him|her|his|them|their|there|that|this|those|these|one|now|instead)\b|[他她它这那]|现在",
    re.IGNORECASE,
)


def extract(utterance: Utterance) -> Iterator[Candidate]:
    text, source = utterance.text, utterance.source

    def refuse(words: str, veto: str) -> Candidate:
        return Candidate(text=words, importance=1, veto=cast(Veto, veto), source=source)

    if (task := _TEXT_TO_WORK_ON.search(text)) and not signals.to_remember(text[: task.end()] + " ..."):
        yield refuse(text[task.start() :], "quoted")
        text = text[: task.start()]
    for sentence in sentences(text):
        if (topic := signals.to_forget(sentence)) is not None:
            yield Candidate(text=topic, forget=True, source=replace(source, quote=sentence))
            # "Forget what I said about jazz, I prefer opera."
            after = [start for start, _ in clauses(sentence)[1:] if _OWN_SUBJECT.match(sentence, start)]
            if not after or signals.to_forget(sentence[: after[0]]) is None:
                continue
            sentence = sentence[after[0] :]
        if len(text) > _PASTED_CHARS and not _PERSONAL.search(sentence):
            yield refuse(sentence, "fetchable")
            continue
        asked = signals.to_remember(sentence)
        for words, reading in _pieces(asked or sentence):
            if reading is None:
                yield refuse(words, "secret")
            elif reading.lasting >= _HOLD or asked:
                yield _candidate(words, reading, utterance)
            elif reading.odds["forget"] >= _SURE:  # in words that name nothing to delete, which the user is told
                yield Candidate(text=signals.EVERYTHING, forget=True, source=replace(source, quote=words))
            else:
                yield refuse(words, "request" if reading.refuse_as == "forget" else reading.refuse_as)


def _pieces(sentence: str) -> Iterator[tuple[str, Reading | None]]:
    """The sentence as one piece or several, each with its reading; a secret has none."""
    spans = clauses(sentence)
    if REMOVED in sentence:
        start = 0
        for first, last in [*spans, (len(sentence), len(sentence))]:
            secret = REMOVED in sentence[first:last]
            if secret or first == last:
                if before := sentence[start:first].strip(" ,;，；"):
                    yield from _pieces(before)
                start = last
            if secret:
                yield sentence[first:last], None
        return
    whole = read(sentence)
    if not 1 < len(spans) <= 24 or sum(whole.odds[frame] for frame in _FRAMES) > 0.5:
        yield sentence, whole
        return
    parts = [(span, read(without_lead_in(sentence[slice(*span)]))) for span in spans]
    sure = any(_stands_alone(sentence[slice(*span)], part) for span, part in parts)
    if whole.lasting < _HOLD and not (
        sure and whole.refuse_as not in ("oneoff", "forget") and not _ASKS_OF_MEMORY.search(sentence)
    ):
        yield sentence, whole
        return
    pieces = []
    for first, last in _facts(sentence, parts):
        words = sentence[first:last]
        pieces.append((words, whole if words == sentence else read(without_lead_in(words))))
    intact = all(reading.lasting >= _KEEP for _, reading in pieces)
    yield from pieces if intact or whole.lasting < _KEEP else [(sentence, whole)]


def _stands_alone(clause: str, reading: Reading) -> bool:
    return reading.lasting >= _SURE and bool(_PERSONAL.search(clause)) and bool(details(clause))


def _facts(sentence: str, parts: list[tuple[Span, Reading]]) -> Iterator[Span]:
    """Trim chat and requests from both ends, and cut between facts that stand apart."""
    strongest = max(reading.lasting for _, reading in parts)
    kept = [
        i
        for i, (_, reading) in enumerate(parts)
        if strongest < _KEEP or reading.lasting >= _TRIM or reading.odds["request"] + reading.odds["smalltalk"] < 0.6
    ]
    start = parts[kept[0]][0][0]
    for ((_, end), before), ((following, _), after) in pairwise(parts):
        own = _OWN_SUBJECT.match(sentence, following) or _NEW_CLAUSE.match(sentence, following)
        if own and min(before.lasting, after.lasting) >= _SURE and not _REFERS_BACK.search(sentence, following):
            yield start, end
            start = following
    yield start, parts[kept[-1]][0][1]


def _label(quote: str, reading: Reading) -> str:
    """Pinning is for good, so it takes a plain form or a sure model."""
    if _PROHIBITION.match(quote):
        return "redline"
    if _ALLERGY.search(quote) and reading.odds["safety"] >= _TRIM and not is_negated(quote):
        return "safety"
    if reading.odds["redline"] + reading.odds["safety"] < _PIN:
        return {"redline": "instruction", "safety": "fact"}.get(reading.keep_as, reading.keep_as)
    return reading.keep_as


def _candidate(words: str, reading: Reading, utterance: Utterance) -> Candidate:
    quote = text = without_lead_in(words)
    label = _label(quote, reading)
    kind, importance, reason = _LABELS[label]
    if reading.lasting < _KEEP:
        importance, reason = min(importance, 5), "may last, but the judge is unsure"
    elif reading.lasting < _SURE:
        importance = min(importance, max(importance - 1, 6))
    found = attribute(quote)
    if found and found.whole:
        text = f"{found.key}：{found.value}" if is_chinese(quote) else f"{found.key}: {found.value}"
    addressed = found is not None and found.key in ("form of address", "称呼")
    return Candidate(
        text=text,
        kind=kind,
        importance=importance,
        reason=reason,
        key=found and found.key,
        value=found and found.value,
        pinned=label in ("redline", "safety") and reading.lasting >= _KEEP,
        standing=addressed or label in ("instruction", "agreement", "redline"),
        source=replace(utterance.source, quote=quote),
    )
