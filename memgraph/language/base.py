"""What a language's module provides."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from memgraph.language.periods import DateRule


@dataclass(frozen=True, kw_only=True)
class Wording:
    """The fixed words of a memory block."""

    frame: str
    headings: Mapping[str, str]
    red_lines: str
    superseded: str
    ended: str
    corrected: str
    shared: str
    assistant: str
    lesson: str
    own_words: str  # a template
    never_store: str  # a template
    deleted: str
    not_deleted: str
    keys: Mapping[str, str]  # the local model's keys, as this language names them
    colon: str
    separator: str


@dataclass(frozen=True, kw_only=True)
class QueryCues:
    """Words that widen a search. They can add a match, and never remove one."""

    past: re.Pattern[str]
    when: re.Pattern[str]
    memory: re.Pattern[str]
    oneself: re.Pattern[str]
    chatter: re.Pattern[str]  # words of asking and chatting, which name no topic
    follow_up: str  # words that carry a conversation on without changing its subject
    asked_as: Mapping[str, str]  # the words by which people ask for a key


@dataclass(frozen=True, kw_only=True)
class Language:
    code: str
    terms: Callable[[str], set[str]]  # of normalised text, for the script of this language only
    knows: Callable[[str], bool]  # whether a text is surely in this language
    numbers: Callable[[str], set[str]]  # the numbers that are spelled out, as digits
    filler: re.Pattern[str]  # words that frame a statement without adding to it
    negation: re.Pattern[str]
    joiners: str  # words before which a clause may begin, as alternatives of a pattern
    lead_ins: str  # and words after which one may
    continuations: str  # and words that go on with the clause before them, comma or no comma
    subordinators: str  # and words that open a clause which is not whole without the next
    pronouns: re.Pattern[str]  # of the third person
    titles: str  # abbreviations that a name follows
    abbreviations: str  # those whose full stop need not end a sentence
    dates: Sequence[DateRule]  # earlier rules win where two overlap
    deadlines: Sequence[DateRule]  # read only in what is known to hold for a while
    ages: re.Pattern[str]  # what is right only on the day that it was said
    about: str  # marks a date as approximate
    as_of: str  # a template
    wording: Wording
    cues: QueryCues
    # Statements with a question that each answers. Across pairs, nothing is related.
    probes: Sequence[tuple[str, str]]
    profile_requests: Sequence[str]
    # Samples of a request not to keep a message, a conversation, a topic or anything, and of one that only points.
    opt_outs: Mapping[str, Sequence[str]]
