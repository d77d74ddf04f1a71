"""Which notes a request to forget covers."""

import re
from collections.abc import Sequence

from memgraph.judges.local.attributes import keys_meant
from memgraph.judges.local.statement import Statement, details, parse
from memgraph.judges.protocol import Candidate, source_of
from memgraph.records import Record
from memgraph.text.sentences import sentences
from memgraph.text.terms import is_chinese, normal

# Details that go by several names, or whose name is a common word: how one is asked for, and how it is told.
_DETAILS = {
    r"my (?:(?:tele|cell ?)?phone |mobile |cell )?number|我的?(?:手机号|电话号?)码?": (
        r"\b(?:(?:tele|cell ?)?phone|mobile|cell) (?:number|no\b)|\bmy number\b|^number:|手机号|电话号码"
        r"|(?:phone|mobile|\bcell|(?:call|reach|text) me|手机|电话)\D{0,12}\d[\d ()-]{6}"
    ),
    r"my (?:birthday|birth ?date|date of birth)|我的?(?:生日|出生日期)": (
        r"birthday|birth ?date|date of birth|\bborn (?:on |in \d)|生日|出生日期|[\d年月日号]出?生|出?生于\d"
    ),
    r"my name": r"\bmy (?:\w+ )?name\b|^name\b",
    r"my address": r"(?<!mail )(?<!ip )(?<!form of )\baddress\b(?! me\b)|\bi live at\b",
    r"my age": r"\bmy age\b|^age\b|\b(?:i'm|i am) \d+ years old",
}
_ABOUT_IT = re.compile(r"(?<=\w) (?:details|info|information)$")
_SHARED = re.compile(r"\band i\b|[和跟与]我")


def meant(topic: str, notes: Sequence[Candidate | Record]) -> list[int]:
    topic = _ABOUT_IT.sub("", normal(topic))
    wanted = parse(topic)
    return [position for position, note in enumerate(notes) if _is_meant(topic, wanted, note)]


def _is_meant(topic: str, wanted: Statement, note: Candidate | Record) -> bool:
    words = source_of(note).quote or note.text
    said = [parse(sentence) for sentence in sentences(words)]
    relevant = [statement for statement in said if statement.details & wanted.details] or said
    if wanted.first_person and all(_is_anothers(wanted, statement) for statement in relevant):
        return False
    if note.key in keys_meant(topic):
        return True
    if told := next((told for asked, told in _DETAILS.items() if re.fullmatch(asked, topic)), None):
        return any(re.search(told, normal(text)) for text in (note.text, words))
    known = details(f"{note.text} {note.key or ''}").union(*(statement.details for statement in said))
    return bool(wanted.details) and wanted.details <= known


def _is_anothers(wanted: Statement, said: Statement) -> bool:
    """My dog is not my sister's dog, and my allergy is not my son's."""
    if wanted.text in said.text or _SHARED.search(said.text):
        return False
    if said.subject - wanted.about:
        return True
    owns = r"(?:家的?|的)(\w{1,4})" if is_chinese(said.text) else r"'s? ((?:\w+ ?){1,2})"
    owned = (thing for owner in said.about - wanted.about for thing in re.findall(owner + owns, said.text))
    return any(details(thing) & wanted.details for thing in owned)
