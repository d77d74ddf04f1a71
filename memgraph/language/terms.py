"""Turn text into the terms, numbers and names that search and comparison work on."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from memgraph.language.known import LANGUAGES
from memgraph.language.words import is_common
from memgraph.language.zh import is_han, segment
from memgraph.records import digest

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_DIGITS = re.compile(r"\d+(?:,\d{3})*")
_CAPITALISED = re.compile(r"(?<![^\W\u3400-\u9fff])[A-ZÀ-ÞА-Я][^\W\d_\u3400-\u9fff]+")


def storable(text: str) -> str:
    """Replace what SQL stores refuse: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def clipped(text: str, most: int) -> str:
    """A very long message is pasted material; what is said of it stands at its ends."""
    return text if len(text) <= most else f"{text[: most * 2 // 3]} [...] {text[-most // 3 :]}"


def map_text(value: Any, change: Callable[[str], str], *, integers: bool = False) -> Any:
    """JSON data with every string changed. With `integers`, so is one whose digits would be."""
    if isinstance(value, dict):
        return {map_text(key, change): map_text(inner, change, integers=integers) for key, inner in value.items()}
    if isinstance(value, list):
        return [map_text(inner, change, integers=integers) for inner in value]
    if integers and isinstance(value, int) and change(str(value)) != str(value):
        return change(str(value))
    return change(value) if isinstance(value, str) else value


def normal(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def terms(text: str) -> set[str]:
    """Stemmed words, Chinese characters and Chinese bigrams, without function words."""
    text = normal(text)
    found: set[str] = set()
    for language in LANGUAGES:
        found |= language.terms(text)
    return found


def details(text: str) -> set[str]:
    """The words, or Chinese characters, that carry content."""
    text = normal(text)
    for language in LANGUAGES:
        text = language.filler.sub(" ", text)
    return {term for term in terms(text) if len(term) == 1 or not is_han(term)}


def content_words(text: str) -> set[str]:
    """Its details, with Chinese in whole words, since unrelated sentences share many characters."""
    found = details(text)
    words = {word for word in segment(normal(text)) if not found.isdisjoint(word)}
    return words | {term for term in found if not is_han(term)}


def digits(text: str) -> set[str]:
    return {number.replace(",", "").lstrip("0") or "0" for number in _DIGITS.findall(normal(text))}


def numbers(text: str) -> set[str]:
    """In digits or in words."""
    return digits(text).union(*(language.numbers(normal(text)) for language in LANGUAGES))


def is_negated(text: str) -> bool:
    return any(language.negation.search(normal(text)) for language in LANGUAGES)


def has_a_pronoun(text: str) -> bool:
    return any(language.pronouns.search(text) for language in LANGUAGES)


def names(text: str) -> list[str]:
    """Capitalised words. One that opens a sentence counts only if it is no common word."""
    found = []
    for word in _CAPITALISED.finditer(text):
        opens = text[: word.start()].rstrip(" \"“'(")[-1:] in ("", *".!?:;\n→")
        if not (opens and is_common(word[0].lower())):
            found.append(word[0])
    return found


def fingerprint(text: str, *context: object) -> str:
    """The same for texts that differ only in case, spacing and sentence punctuation."""
    return digest(" ".join(re.sub(r"[.,!;。、]+(?!\d)|'", " ", normal(text)).split()), *context)


def locate(quote: str, text: str) -> re.Match[str] | None:
    """Where the text holds the quote, apart from case, spacing and apostrophes."""
    words = quote.strip(' "“”.。!！').split()
    if not words:
        return None
    pattern = r"\s*".join(re.sub("['’]", "['’]", re.escape(word)) for word in words)
    edge = r"(?:(?<![a-z])|(?![a-z]))"  # not the middle of a word
    return re.search(edge + pattern + edge, text, re.IGNORECASE)
