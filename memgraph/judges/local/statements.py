"""Makes a statement of a clause that is to be kept. The model cannot reword, so a memory is the user's own words."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from memgraph.judges.local import borrowing, pairs, witness
from memgraph.judges.local.clause import Clause
from memgraph.judges.local.labels import KEPT
from memgraph.judges.protocol import Quote, Statement, Turn
from memgraph.language.dates import last_day
from memgraph.language.known import is_known, language_of
from memgraph.language.terms import details

OF_THE_USER = tuple(label for label in KEPT if label != "promise")
# The worse the mistake, the more certainty a step needs.
HOLD, KEEP, PROMISE, STANDING, PIN, KEY = 0.3, 0.35, 0.7, 0.6, 0.8, 0.8
LIKELY = 0.5
_SURELY_ANOTHERS, _MAY_HAVE_A_KEY = 0.9, 0.1
_WORDS_OF_APOLOGY = 3  # as in "sorry, typo, I meant"
_ENDS, _ENDS_ON_ITS_DAY = 0.6, 0.4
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
_FORMS = {
    "email": re.compile(r"[^\s@/]+@[^\s@/]+\.\w+"),
    "phone": re.compile(r"[+(]*\d(?:[ .()/-]*\d){6,14}"),
    "name": re.compile(r"[^\d@/]{1,60}"),
    "home": re.compile(r"[^@/]{1,80}"),
}


def statement(clause: Clause, turns: Sequence[Turn]) -> Statement:
    turn = turns[-1]
    words = turn.text[clause.start : clause.end]
    label = clause.likeliest(OF_THE_USER) if turn.role == "user" else "promise"
    certainty, changed = clause.share(*OF_THE_USER), _tells_of_change(clause)
    speaker = borrowing.speaker_of(clause, turn.text)
    needed = [] if speaker else borrowing.needed_by(clause, turns)
    borrowed = needed or []
    text = borrowing.worded(borrowed, words, turn.role)

    is_close = clause.share("other") < _SURELY_ANOTHERS or clause.share("core") >= LIKELY
    is_safety = clause.share("safety") >= LIKELY and is_close and label != "promise"
    is_red_line = clause.share("redline") >= 0.6
    kind, importance, reason = _KINDS[label]
    if is_safety or is_red_line:
        importance, reason = (10, reason) if is_red_line else (9, "a safety fact")
    elif clause.share("core") >= LIKELY:
        importance = 8
    elif clause.share("minor") >= LIKELY:
        importance, reason = 4, "lasting, but slight"
    if label != "promise" and certainty < KEEP and not is_safety:
        importance, reason = min(importance, 5), "may last, but the judge is unsure"
    elif needed is None and not is_safety:
        importance, reason = min(importance, 5), "it does not make sense alone"

    until = None if label == "promise" or changed else _last_day(clause, text, turn)
    keyed = _keyed(clause, turn.text, stands_alone=not borrowed) if certainty >= KEY and not until else {}
    if "text" in keyed:
        borrowed = []  # "home: Brighton" needs none of the words that it corrects
    is_rule = clause.share("instruction", "redline") >= STANDING
    return Statement(
        **{"text": text, "standing": is_rule, **keyed},
        quote=Quote(turn.message_id, words),
        context=[loan.quote for loan in borrowed],
        speaker=speaker,
        kind=kind,
        importance=importance,
        reason=reason,
        about=tuple(dict.fromkeys(filter(None, _marked(clause, "subject", turn.text)))),
        cues=() if keyed else _possible_key(clause, words, _MAY_HAVE_A_KEY if changed else LIKELY),
        lasting=bool(keyed) or is_safety or is_rule or clause.share("core") >= 0.4,
        until=until,
        pinned=certainty >= PIN and (is_red_line or (is_safety and not changed)),
        asked=clause.share("asked") >= LIKELY and certainty >= KEEP,
        corrects_slip=clause.share("slip") >= PIN,
    )


def saved(clause: Clause, turns: Sequence[Turn]) -> Statement | None:
    """What a "save that" means, with the request as its evidence."""
    if not (meant := borrowing.sentences_meant(clause, turns)):
        return None
    quote = Quote(turns[-1].message_id, turns[-1].text[clause.start : clause.end])
    return Statement(text=meant.words, quote=quote, context=[meant.quote], importance=8, asked=True)


def value_of(clause: Clause, text: str) -> str:
    """The words that are marked as a key's value."""
    values = [span for span, _ in clause.marked("value")]
    return borrowing.words_at(text, (values[0][0], values[-1][1])) if values else ""


def _marked(clause: Clause, name: str, text: str) -> list[str]:
    return [borrowing.words_at(text, span) for span, _ in clause.marked(name)]


def _last_day(clause: Clause, text: str, turn: Turn) -> date | None:
    """Where the words name a day, less certainty will do."""
    named = last_day(text, turn.at)
    if clause.share(*_USUAL_DAYS) < (_ENDS_ON_ITS_DAY if named else _ENDS):
        return None
    usual = turn.at.date() + timedelta(_USUAL_DAYS[clause.likeliest(list(_USUAL_DAYS))])
    return named or last_day(turn.text[:400], turn.at) or usual


def _possible_key(clause: Clause, words: str, least: float) -> tuple[str, ...]:
    """A key that is doubtful, or stands beside other facts, replaces nothing. As a cue, it links two values."""
    name = _likeliest_key(clause)
    is_possible = clause.keys[name] >= least and clause.share("other") < LIKELY
    return (language_of(words).wording.keys[name],) if is_possible else ()


def _likeliest_key(clause: Clause) -> str:
    return max((name for name in clause.keys if name != "none"), key=clause.keys.__getitem__)


def _keyed(clause: Clause, text: str, *, stands_alone: bool) -> dict[str, Any]:
    name, value, words = _likeliest_key(clause), value_of(clause, text), text[clause.start : clause.end]
    if not _gives_its_key(clause, words, value):
        return {}
    wording = language_of(words).wording
    keyed: dict[str, Any] = {"key": wording.keys[name], "value": value}
    bare = f"{keyed['key']}{wording.colon}{value}"
    if _tells_of_change(clause) and pairs.relation_of(bare, words)["ended"] >= LIKELY:
        return {}  # "I left Acme" names the value that it ends
    if _says_no_more(clause, words, keyed["key"], value, stands_alone=stands_alone):
        keyed["text"] = bare
    return keyed | ({"standing": True} if name in ("callme", "language") else {})


def _gives_its_key(clause: Clause, words: str, value: str) -> bool:
    """A key's next value replaces its memory, so that must be the user's own, and hold no other fact."""
    name = _likeliest_key(clause)
    if clause.keys[name] < LIKELY or max(clause.share("other"), clause.share("several")) >= LIKELY:
        return False
    if clause.keys[name] < KEY and witness.odds_of_key(words, name) < KEY:  # the keys of its neighbours blur its own
        return False
    return bool(value) and (name not in _FORMS or bool(_FORMS[name].fullmatch(value)))


def _says_no_more(clause: Clause, words: str, key: str, value: str, *, stands_alone: bool) -> bool:
    rest = words.replace(value, " ")
    other_words = len(details(rest) - details(key))
    is_bare_slip = clause.share("slip") >= PIN and other_words <= _WORDS_OF_APOLOGY
    is_bare = is_bare_slip or (stands_alone and not _tells_of_change(clause) and other_words <= 1)
    return is_bare and is_known(rest if rest.isascii() else words)


def _tells_of_change(clause: Clause) -> bool:
    return clause.share("change") >= LIKELY
