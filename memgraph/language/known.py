"""The languages that have a module."""

from memgraph.language import en, zh
from memgraph.language.base import Language

DEFAULT = en.LANGUAGE
LANGUAGES = (DEFAULT, zh.LANGUAGE)
BY_CODE = {language.code: language for language in LANGUAGES}


def language_of(text: str) -> Language:
    """The default also stands for every language that has no module."""
    return next((language for language in LANGUAGES[1:] if language.knows(text)), DEFAULT)


def is_known(text: str) -> bool:
    return language_of(text).knows(text)


def is_built_in(key: str) -> bool:
    """Whether it is one of memgraph's keys, and not an application's."""
    return len(names_of_key(key)) > 1


def names_of_key(key: str) -> list[str]:
    """The key, as each language names it."""
    key = key.casefold()
    for language in LANGUAGES:
        for name, worded in language.wording.keys.items():
            if worded == key:
                return [other.wording.keys[name] for other in LANGUAGES]
    return [key]
