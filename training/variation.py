"""Says the same things in other shapes, so that a sentence counts the same wherever it stands."""

import re
import string
from dataclasses import replace

from memgraph.judges.local.labels import KEPT, KEYS, OPT_OUTS, TURNS_BEFORE
from memgraph.language.secrets import REMOVED
from training import encoding, sources
from training.markup import Turn

SPEAKERS = "Ana Bo Chidi Dmitri Elif Farah Gus Hana Ivo Jun Kemi Luca Noor Omar Pia Raj sam tess 小王 阿杰 李娜 老周"
JOINTS = {
    False: [", and ", " and ", ", ", " and ", ", but ", "; ", " - ", ", also "],
    True: ["，", "，", " ", ",", "，另外"],
}
REPLIES = {False: ["Noted.", "OK.", "I see.", "Got it."], True: ["好的。", "明白了。", "收到。"]}
_LONG_REPLY, _REPLY_CHARS = 200, 90


def is_chinese(text):
    return bool(re.search("[\u4e00-\u9fff]", text))


def edited(turns, place, start, end, words):
    """The conversation with these characters of one turn replaced."""

    def moved(span):
        shift = len(words) - (end - start)
        return span[0] + shift * (span[0] >= end), span[1] + shift * (span[1] >= end and span[1] > start)

    def remarked(mark, is_own):
        mark = replace(mark, supports=[(at, *(moved(span) if at == place else span)) for at, *span in mark.supports])
        if is_own:
            mark.start, mark.end = moved((mark.start, mark.end))
            mark.subjects, mark.values = list(map(moved, mark.subjects)), list(map(moved, mark.values))
        return mark

    copies = [replace(turn, marks=[remarked(m, at == place) for m in turn.marks]) for at, turn in enumerate(turns)]
    copies[place].text = turns[place].text[:start] + words + turns[place].text[end:]
    return copies


def secrets_of(turns):
    return [(at, n) for at, turn in enumerate(turns) for n, mark in enumerate(turn.marks) if mark.labels[0] == "secret"]


def redacted(turns):
    """As the judge gets it, once its secrets have been removed."""
    for place, number in secrets_of(turns):
        mark = turns[place].marks[number]
        turns = edited(turns, place, mark.start, mark.end, REMOVED)
    return [replace(turn, marks=[mark for mark in turn.marks if mark.labels[0] != "secret"]) for turn in turns]


def with_other_codes(turns, chance):
    """Other digits and letters in each code, so that only the words around it can tell a secret."""

    def scrambled(code):
        alphabets = [string.digits, *([string.ascii_uppercase] if code[0].isupper() else [])]
        return "".join(chance.choice(next((a for a in alphabets if c in a), c)) for c in code[0])

    codes = r"(?!(?:19|20)\d\d\b)[A-Za-z]*\d{3,}[A-Za-z\d]*"
    return [replace(turn, text=re.sub(codes, scrambled, turn.text)) for turn in turns]


def restyled(turn, chance):
    """In lower case, or without its last mark, or with spaces for Chinese commas. None moves an offset."""
    if turn.role != "user" or len(turn.text.lower()) != len(turn.text):
        return turn
    text = turn.text.lower() if chance.random() < 0.7 else turn.text
    text = text.replace("，", chance.choice("， ,"))
    return replace(turn, text=text.rstrip("?？.。") or text)


def without_replies(turns):
    """As a direct write may get it, unless a later turn needs a reply in order to be understood."""
    marks = [mark for turn in turns for mark in turn.marks]
    is_needed = any(turns[at].role != "user" for mark in marks for at, *_ in mark.supports)
    is_needed |= any(turn.role != "user" and re.search("[?？]$", turn.text) for turn in turns)
    places = {old: new for new, old in enumerate(at for at, turn in enumerate(turns) if turn.role == "user")}
    if is_needed or not places or any(mark.labels[0] in ("quoted", "agreement") for mark in marks):
        return turns

    def moved(mark):
        return replace(mark, supports=[(places[at], *span) for at, *span in mark.supports])

    return [replace(turns[old], marks=list(map(moved, turns[old].marks))) for old in places]


def apart(turns):
    """Each of the user's messages by itself, unless one needs another turn in order to be understood."""
    marks = [(place, mark) for place, turn in enumerate(turns) for mark in turn.marks]
    is_needed = any(at != place for place, mark in marks for at, *_ in mark.supports)
    is_needed |= any(mark.labels[0] in ("quoted", "agreement", "promise") for _, mark in marks)
    if is_needed or any(turn.role != "user" and re.search("[?？]$", turn.text) for turn in turns):
        return [turns]

    def moved(mark):
        return replace(mark, supports=[(0, *span) for _, *span in mark.supports])

    return [[replace(turn, marks=list(map(moved, turn.marks)))] for turn in turns if turn.role == "user"]


def marked_alone(turns):
    """Each message that holds a statement, without the turns before it."""

    def alone(mark, place):
        return replace(mark, supports=[(0, *span) for at, *span in mark.supports if at == place])

    return [
        [replace(turn, marks=[alone(mark, place) for mark in turn.marks], unknown=turn.unknown | {"leans"})]
        for place, turn in enumerate(turns)
        if turn.role == "user" and turn.marks
    ]


def with_short_replies(turns):
    """Long replies are dear to read, and teach little."""
    needed = {at for turn in turns for mark in turn.marks for at, *_ in mark.supports}
    return [
        replace(turn, text=turn.text[:_REPLY_CHARS])
        if turn.role != "user" and len(turn.text) > _LONG_REPLY and not turn.marks and at not in needed
        else turn
        for at, turn in enumerate(turns)
    ]


def is_plain(turns):
    """One message, which means the same beside any other."""
    [turn, *rest] = turns
    is_framed = any(mark.labels[0] == "quoted" for mark in turn.marks) or turn.vetoes == ("quoted",)
    return not rest and turn.role == "user" and not is_framed and not re.search(r"[:：\n]", turn.text)


def joined(first, second, joint):
    """Two messages as one."""
    lead = first.text + joint
    [second] = edited([second], 0, 0, 0, lead)
    return replace(
        second,
        marks=[*first.marks, *second.marks],
        vetoes=tuple({*first.vetoes, *second.vetoes}),
        unknown=first.unknown | second.unknown,
        is_loose=first.is_loose or second.is_loose,
    )


def compounds(messages, chance, count):
    """Two short messages as the clauses of one sentence."""
    short = [turn for [turn] in messages if len(turn.text.encode()) < 75 and "begin" not in turn.unknown]
    found = []
    for chinese in (False, True):
        own = [turn for turn in short if is_chinese(turn.text) == chinese and not re.search(r"[.。?？!]..", turn.text)]
        marked = [turn for turn in own if turn.marks and encoding.OWN_SUBJECT.match(turn.text)]
        for _ in range(count // 2):
            first, second = chance.choice(marked), chance.choice(chance.choice([own, marked]))
            first = replace(first, text=first.text.rstrip(".。!！"))
            first.marks = [replace(mark, end=min(mark.end, len(first.text))) for mark in first.marks]
            if not re.match(r"I\b", second.text):
                second = replace(second, text=second.text[0].lower()[0] + second.text[1:])
            found.append([joined(first, second, chance.choice(JOINTS[chinese]))])
    return found


def behind_headers(messages, chance, count):
    """After the metadata, code or log that an application or a user puts in front."""
    headers = [header.replace("⏎", "\n") for [header] in sources.table("headers.txt")]
    chosen = chance.sample([turn for [turn] in messages if turn.marks], count)
    found = [[joined(Turn("user", chance.choice(headers)), turn, chance.choice(["\n", "\n\n"]))] for turn in chosen]
    return [with_other_codes(turns, chance) for turns in found]


def after_a_fact(conversations, chance, count):
    """A plea means the same when the user has just said something else, which it could be taken to point at."""
    facts = [
        turns[0]
        for turns in conversations
        if is_plain(turns) and [m.labels[0] for m in turns[0].marks] in (["fact"], ["preference"])
    ]
    pleas = [turn for turn, *rest in conversations if not rest and any(m.labels[0] in OPT_OUTS[1:] for m in turn.marks)]
    found = []
    for plea in chance.choices(pleas, k=count):
        fact = next(turn for turn in chance.sample(facts, 60) if is_chinese(turn.text) == is_chinese(plea.text))
        reply = Turn("assistant", chance.choice(REPLIES[is_chinese(plea.text)]))
        before = [fact, *[reply] * (chance.random() < 0.7)]
        marks = [replace(m, supports=[(len(before), *span) for _, *span in m.supports]) for m in plea.marks]
        found.append([*before, replace(plea, marks=marks)])
    return found


def group_chats(messages, chance, count):
    """Lines that each start with their speaker's name, which is the support of their marks."""
    facts = [
        t for [t] in messages if len(t.text) < 70 and all(m.labels[0] in KEPT[:3] and not m.supports for m in t.marks)
    ]
    found = []
    for _ in range(count):
        chinese, chat = chance.random() < 0.3, None
        lines = [turn for turn in chance.sample(facts, 30) if is_chinese(turn.text) == chinese]
        names = [name for name in SPEAKERS.split() if is_chinese(name) == chinese]
        for turn, name in zip(lines[: chance.choice([1, 1, 2, 3, 4])], chance.sample(names, 4), strict=False):
            [line] = edited([turn], 0, 0, 0, f"{name}{'：' if chinese else ': '}")
            line.marks = [replace(mark, supports=[(0, 0, len(name))]) for mark in line.marks]
            chat = joined(chat, line, "\n") if chat else line
        found += [[chat]] if chat else []
    return found


def in_replies(messages, chance, count):
    """What the assistant says of itself or of the world is no memory."""
    return [[Turn("assistant", turn.text)] for [turn] in chance.sample(messages, count)]


def varied(turns, chance):
    """A conversation as written, or in one of its other shapes. Keys and secrets are rare, and come twice."""
    if chance.random() < 0.15:
        turns = without_replies(turns)
    found = [[restyled(turn, chance) for turn in turns] if chance.random() < 0.2 else turns]
    if chance.random() < 0.8:  # harmless ones too, or any code that is new would seem a secret
        found = [with_other_codes(found[0], chance)]
    if secrets_of(turns):
        found += [redacted(turns)] if chance.random() < 0.4 else []
    elif any(set(mark.labels) & set(KEYS) for turn in turns for mark in turn.marks) and chance.random() < 0.2:
        found.append([restyled(turn, chance) for turn in turns])
    return found


def encoded(conversations, chance):
    """Some plain messages become the sentences of a paragraph, and some conversations follow an unrelated one."""
    found, paragraphs = [], {False: [], True: []}
    for turns in chance.sample(conversations, len(conversations)):
        if not (parts := encoding.conversation(turns)):
            continue
        if is_plain(turns) and chance.random() < 0.35:
            paragraph = paragraphs[is_chinese(turns[0].text)]
            paragraph += parts[0]
            if len(paragraph) < chance.randint(2, 12):
                continue
            parts, paragraph[:] = [list(paragraph)], []
        found.append((parts, _colours_what_follows(turns) or turns[0].role != "user"))
    chained, is_open = [], False
    for parts, stands_apart in found:
        fits = is_open and len(chained[-1]) <= TURNS_BEFORE and sum(len(p.ids) for t in chained[-1] for p in t) < 70
        if fits and not stands_apart and chance.random() < 0.3:
            chained[-1] = chained[-1] + parts
        else:
            chained.append(parts)
        is_open = not stands_apart
    return chained


def _colours_what_follows(turns):
    return any(mark.labels[0] == "quoted" for turn in turns for mark in turn.marks) or turns[0].vetoes == ("quoted",)


def compound_pairs(pairs, chance, count):
    """Beside another fact in its sentence, a fact that changes is only a part."""
    short = [row for row in pairs if len(row[1].encode()) < 60 and row[0] not in ("target", "spared")]
    found = []
    for label, older, newer in chance.sample(short, count):
        chinese = is_chinese(older)
        other = next(text for _, text, _ in chance.sample(short, 60) if is_chinese(text) == chinese)
        first, second = chance.sample([older, other], 2)
        both = first.rstrip(".。") + chance.choice(JOINTS[chinese][:3]) + second
        label = {"distinct": "distinct", "same": ("distinct", "same")}.get(label, "partly")
        found.append((label, both, newer))
    return found
