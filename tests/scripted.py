"""The judge of every test of plumbing. It runs no model, so retraining cannot change its answers.

It keeps each of the user's sentences as said, and takes the same wording for a repeat. The tables hold the rest.
"""

import re
from itertools import groupby

from memgraph.judges.protocol import ForgetRequest, Judge, Quote, Rejection, Statement, Verdict
from memgraph.language.dates import last_day
from memgraph.language.known import language_of
from memgraph.language.sentences import bare, sentence_spans
from memgraph.language.terms import content_words, fingerprint, terms

# Every pattern is searched for in one sentence, in any case.
FORGET = r"^(?:please )?forget (?:what I (?:just )?said(?: about)?|that)?(.*)"  # with no topic, the message before
REMEMBER = r"^(?:remember that |记住，)"
ANSWERS = r"^penicillin"  # it means nothing without the question before it
REFUSED = {
    "secret": r"\[secret\]",
    "smalltalk": r"^(?:hello|hi|thanks|bye|ok|yes|go on)\b|谢谢",
    "request": r"[?？]$|^(?:please delete|remove|summarise)\b",
    "fetchable": r" INFO |^\[\.\.\.\]",  # a pasted log, and the gaps where it was abridged
}
KEYS = {
    "home": r"^(?:I live in |I moved to |我搬到)(\w+?)了?\W*$",
    "callme": r"^call me (\w+)\W*$",
    "phone": r"^my phone number is ([\d ]+)\W*$",
}
PINNED = r"allergic|过敏|^never\b"
STANDING = r"^(?:call me|keep replies|never)\b"
ENDING = r"this week"
# What is left out or spelled out before two wordings are compared.
ALIKE = {r"\bI'm\b": "I am", r"\breally love\b": "like", r", so .*": ""}


class Scripted(Judge):
    def extract(self, conversation):
        found, turns = [], conversation.turns
        for at, turn in enumerate(turns):
            if turn.new and turn.role == "user":
                findings = (_finding(words, turn, turns[:at]) for words in _sentences(turn.text))
                # A run of sentences that are refused alike, such as a pasted log, gets one decision.
                found += [next(run) for _, run in groupby(findings, lambda one: getattr(one, "veto", one))]
        return found

    def relate(self, questions):
        return [_verdict(question.subject, question.neighbours) for question in questions]


def sure_of_requests(second_opinion):
    """A deletion also needs the model's word that it was asked for. The script vouches for the requests it knows."""
    return lambda text: 1.0 if _search(FORGET, text) else second_opinion(text)


def _search(pattern, words):
    return re.search(pattern, words, re.IGNORECASE)


def _sentences(text):
    parts = (part for span in sentence_spans(text) for part in text[slice(*span)].split("; "))
    return [words for part in parts if (words := part[slice(*bare(part, (0, len(part))))])]


def _finding(words, turn, before):
    quote = Quote(turn.message_id, words)
    if request := _search(FORGET, words):
        if terms(request[1]):
            return ForgetRequest(quote=quote, topic=request[1].strip(" ."))
        return ForgetRequest(quote=quote, targets=[], refers_to=_last("user", before))
    for veto, pattern in REFUSED.items():
        if _search(pattern, words):
            return Rejection(quote, veto)
    if not terms(words):
        return Rejection(quote, "smalltalk")
    keyed, pinned, standing = _keyed(words), bool(_search(PINNED, words)), bool(_search(STANDING, words))
    context = _last("assistant", before) if _search(ANSWERS, words) else []
    text = " → ".join([*(question.text for question in context), re.sub(REMEMBER, "", words, flags=re.IGNORECASE)])
    return Statement(
        **{"text": text, **keyed},
        quote=quote,
        context=context,
        importance=9 if pinned else 7,
        reason="a safety fact" if pinned else "a lasting fact",
        pinned=pinned,
        standing=standing,
        lasting=bool(keyed) or pinned or standing,
        until=last_day(words, turn.at) if _search(ENDING, words) else None,
        asked=bool(_search(REMEMBER, words)),
    )


def _last(role, turns):
    return [Quote(turn.message_id, turn.text) for turn in turns if turn.role == role][-1:]


def _keyed(words):
    """Word of a move keeps its own wording, as it does with the local judge."""
    wording = language_of(words).wording
    for name, pattern in KEYS.items():
        if said := _search(pattern, words):
            key, value = wording.keys[name], said[1]
            return {"key": key, "value": value, "text": words if "moved" in words else f"{key}{wording.colon}{value}"}
    return {}


def _verdict(subject, neighbours):
    """A request means whatever shares a word with its topic. A key's next value corrects the last."""
    near = list(enumerate(neighbours))
    if isinstance(subject, ForgetRequest):
        return Verdict(same=[at for at, record in near if content_words(subject.topic) & content_words(record.text)])
    same = [at for at, record in near if _meaning(subject) == _meaning(record)]
    return Verdict(same, [at for at, record in near if at not in same and subject.key and subject.key == record.key])


def _meaning(note):
    text = f"{note.key} {note.value}" if note.key else note.text
    for pattern, plain in ALIKE.items():
        text = re.sub(pattern, plain, text)
    return fingerprint(text)
