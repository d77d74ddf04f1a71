"""Check a model's words against the user's, and fall back on the user's wherever they differ."""

import re

from memgraph.judges.local import gate
from memgraph.judges.local.statement import details, is_negated, names, numbers, parse, without_lead_in
from memgraph.text.sentences import clauses, sentences
from memgraph.text.terms import is_chinese, terms

# What a rewording may add without adding a claim.
_CONNECTIVES = terms("named called name owns wishes asks currently assistant 名叫 拥有 希望 要求 助手")
_YES = re.compile(
    r"\W*(?:(?:yes|yeah|yep|yup|sure|always|please do|ok|okay|definitely|absolutely|correct|exactly|agreed|deal"
    r"|sounds good|that's right|i (?:do|am))\b|是|对|好|嗯|可以|行|要|没错|没问题|一直)",
    re.IGNORECASE,
)
_NO = re.compile(r"\W*(?:(?:no|nope|never|please don'?t|don'?t)\b|不|别)", re.IGNORECASE)
_ANSWER_CHARS, _AROUND = 80, 400


def find_quote(quote: str, message: str) -> str | None:
    """The span of the message that the quote copies, apart from case, spacing and apostrophes."""
    match = locate(quote, message)
    return match[0] if match else None


def locate(quote: str, message: str) -> re.Match[str] | None:
    words = quote.strip(' "“”.。!！').split()
    if not words:
        return None
    pattern = r"\s*".join(re.sub("['’]", "['’]", re.escape(word)) for word in words)
    edge = r"(?:(?<![a-z])|(?![a-z]))"  # not the middle of a word
    return re.search(edge + pattern + edge, message, re.IGNORECASE)


def supported(text: str, quote: re.Match[str], context: str) -> str | None:
    """`text` if the user said that; else their own words, if those say something; else None."""
    words = _whole_clauses(quote)
    if is_faithful(text, words, quote.string):
        return text
    if answer := _as_answer(text, quote.string, context):
        return answer
    content, said = details(text), details(words)
    overlaps = len(content & said) * 2 >= len(content) > 0 and (len(words.split()) > 1 or is_chinese(words))
    # With little in common the text may be a free rewording or an invention, so the words must last by themselves.
    return without_lead_in(words) if said and (overlaps or gate.read(words).lasting >= 0.5) else None


def is_faithful(text: str, words: str, message: str) -> bool:
    """Whether `text` restates `words`: same language, people and negation, and nothing that the message lacks."""
    content = details(text) - _CONNECTIVES
    return (
        bool(content & details(words))
        and is_chinese(text) == is_chinese(words)
        and content <= terms(message)
        and names(text) - {"user"} <= terms(message) | names(message)
        and numbers(text) <= numbers(message)
        and is_negated(text) == is_negated(words)
        and parse(words).about <= parse(text).about
    )


def _whole_clauses(quote: re.Match[str]) -> str:
    """A quote can leave out the "not" or the "my sister" that stands just before it."""
    offset = max(quote.start() - _AROUND, 0)
    around = quote.string[offset : quote.end() + _AROUND]
    touched, position = [], 0
    for sentence in sentences(around):
        position = around.index(sentence, position)
        for start, end in clauses(sentence):
            if position + start < quote.end() - offset and position + end > quote.start() - offset:
                touched += [position + start, position + end]
        position += len(sentence)
    return around[touched[0] : touched[-1]] if touched else quote[0]


def _as_answer(text: str, message: str, context: str) -> str | None:
    """The assistant's words count only where the user answers its question, as in "yes, always"."""
    questions = [sentence for sentence in sentences(context) if sentence.endswith(("?", "？", "吗"))]
    if not questions or len(message) > _ANSWER_CHARS:
        return None
    question, content = questions[-1], details(text) - _CONNECTIVES
    refuses, both = bool(_NO.match(message)), f"{question} {message}"
    answers = refuses or _YES.match(message) or content & details(message) - details(question)
    answers = answers or ({"or", "还是"} & set(re.findall(r"\bor\b|还是", question)) and content & details(message))
    if not answers or message.endswith(("?", "？")) or len(content & details(both)) * 2 < max(len(content), 1):
        return None
    exact = (
        content <= terms(both)
        and numbers(text) <= numbers(both)
        and is_chinese(text) == is_chinese(both)
        and is_negated(text) == (refuses or is_negated(question))
    )
    return text if exact else both
