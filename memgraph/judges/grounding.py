"""Check a model's words against the user's."""

import re

from memgraph.judges.local.statement import details, is_negated, names, numbers
from memgraph.text.terms import is_chinese, terms

_SUPPORTED_SHARE = 0.75


def find_quote(quote: str, message: str) -> str | None:
    """The span of the message that the quote copies, apart from case, spacing and apostrophes."""
    words = quote.strip(' "“”.。').split()
    pattern = r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in words)
    match = re.search(rf"(?<![a-z]){pattern}(?![a-z])", message, re.IGNORECASE) if words else None
    return match[0] if match else None


def is_faithful(text: str, quote: str, message: str, context: str) -> bool:
    """Whether `text` stays in the user's language and adds no name, number, negation or much else."""
    # The assistant's words count only for a short answer to its question.
    asked = context if len(details(quote)) <= 3 and re.search(r"[?？]", context) else ""
    said = f"{message} {asked}"
    content = details(text)
    return (
        bool(content)
        and is_chinese(text) == is_chinese(quote if details(quote) else said)
        and len(content & details(said)) >= _SUPPORTED_SHARE * len(content)
        and names(text) <= terms(said) | names(said)
        and numbers(text) <= numbers(said)
        and (bool(asked) or is_negated(text) == is_negated(quote))
    )


def shares_content(text: str, quote: str) -> bool:
    """Whether `text` is at least about the quote. A translation is, if the quote says something."""
    if is_chinese(text) != is_chinese(quote):
        return len(details(quote)) >= 2
    content = details(text)
    return (
        len(details(quote)) > 0
        and len(content & details(quote)) * 3 >= len(content) > 0
        and len(quote.split()) + is_chinese(quote) > 1
    )
