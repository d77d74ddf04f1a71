"""What the checker learns from. It is told of opt-outs, their topics and secrets, and of nothing else."""

from dataclasses import replace

from memgraph.judges.local.labels import LABELS, OPT_OUTS, TARGETS
from training import codes, corpus, deletions, encoding, requests, rounds, variation
from training.framing import Framer
from training.markup import Turn
from training.variation import REPLIES, is_chinese

_ANYTHING_ELSE = tuple(label for label in LABELS if label not in OPT_OUTS)


def narrowed(turns):
    """Words of its own message that a request points to become its topic."""
    found = []
    for place, turn in enumerate(turns):
        marks = [
            replace(mark, labels=mark.labels[:1], kinds=())
            for mark in turn.marks
            if mark.labels[0] in (*OPT_OUTS, "secret")
        ]
        asking = [mark for mark in marks if mark.labels[0] in ("forget", "exclude")]
        for mark in asking:
            mark.values = mark.values or [tuple(span) for at, *span in mark.supports if at == place]
            mark.supports = [] if mark.values else mark.supports
        is_marked = all(mark.values or mark.supports for mark in asking)
        topics = [span for mark in asking for span in mark.values] if is_marked else None
        topics = topics if turn.topics is None else turn.topics
        found.append(replace(turn, marks=marks, topics=topics, vetoes=_ANYTHING_ELSE, unknown=turn.unknown | {"begin"}))
    return found


def _in_conversation(user, message, chance):
    """After none, one or two of its user's memories, so that only its own words can say whether it points back."""
    said = chance.sample(user.memories, chance.choice([0, 1, 1, 2]))
    if message.points_back:
        said = [text for text in said[1:] if text not in message.meant] + message.meant
    elif said and message.meant and chance.random() < 0.4:
        said[-1] = chance.choice(message.meant)
    reply = [Turn("assistant", chance.choice(REPLIES[is_chinese(message.text)]))] * (chance.random() < 0.5)
    before = [turn for text in said for turn in (Turn("user", text), *reply)]
    meant = [(len(before) - 1 - len(reply), 0, len(said[-1]))] if message.points_back else []
    marks = [replace(mark, supports=meant if mark.labels[0] == "forget" else []) for mark in message.marks]
    return [*before, Turn("user", message.text, marks, topics=message.topics)]


def _with_another_topic(message, topics, chance):
    """So that the words around a topic say where it is."""
    start, end = message.topics[0]
    turn = Turn("user", message.text, [replace(mark, values=message.topics) for mark in message.marks])
    alike = (one for one in chance.sample(topics, 200) if _is_like(one, message.text[start:end]))
    return variation.edited([turn], 0, start, end, next(alike, message.text[start:end]))


def _is_like(topic, other):
    return is_chinese(topic) == is_chinese(other) and (topic.split()[0] == other.split()[0] or is_chinese(topic))


def _pairs(user, message, everyone, chance):
    """A request is read whole, and by its topic alone. It spares the memory most like it, and one other."""
    spared = [text for text in user.memories if text not in message.meant]
    shared = set(encoding.ids(" ".join([message.text, *message.meant])))
    spared.sort(key=lambda text: -len(shared & set(encoding.ids(text))) - 2 * chance.random())
    if not message.topics:  # it names nothing, even where it points at something
        return [("spared", chance.choice(user.memories), message.text)]
    views = [message.text, *(message.text[slice(*span)] for span in message.topics if len(message.topics) == 1)]
    rows = []
    for view in views:
        others = [*spared[:1], chance.choice(chance.choice([spared[1:] or everyone] * 3 + [everyone]))]
        rows += [("target", text, view) for text in message.meant] + [("spared", text, view) for text in others]
    return rows


def _has_marks(turns):
    return any(turn.marks for turn in turns)


def _alone(conversations):
    """A request that points back is also read without what it points to."""
    said = [turn for turns in conversations for turn in turns if any(m.labels[0] == "forget" for m in turn.marks)]
    pointing = [turn for turn in said if any(mark.supports for mark in turn.marks if mark.labels[0] == "forget")]
    return [
        [replace(turn, marks=[replace(mark, supports=[]) for mark in turn.marks], unknown=turn.unknown | {"leans"})]
        for turn in pointing
    ]


def _mistaken(given):
    """Text with no opt-out and no secret, which the judge would most readily take for one."""
    talks = [*corpus.conversations(), *corpus.dialogues(), *corpus.single_sentences()]
    talks += [turns for _, turns in corpus.labelled(given.public)] + corpus.task_prompts(given.public)
    said = [[replace(turn, topics=None)] for turns in talks for turn in narrowed(turns) if turn.role == "user"]
    short = [turns for turns in said if not _has_marks(turns) and len(turns[0].text.encode()) < 240]
    return rounds.hardest(given, list(filter(None, map(encoding.conversation, short))), 0.04)


def _conversations(given):
    chance, framer, users = given.chance, Framer(given.chance), deletions.users()
    said = [(user, message) for user in users for message in user.messages]
    talks = [_in_conversation(user, message, chance) for user, message in said]
    named = [one for _, one in said if deletions.is_request(one) and len(one.topics) == len(one.marks) == 1]
    topics = [one.text[slice(*one.topics[0])] for one in named]
    talks += [_with_another_topic(one, topics, chance) for one in given.share(named, 0.3)]
    talks += [[Turn("user", text)] for user in given.share(users, 0.2) for text in user.memories]

    older = corpus.conversations() + corpus.dialogues()
    talks += given.share([turns for turns in older if _has_marks(narrowed(turns))], 0.45)
    talks += given.share(rounds.named("edits"), 0.7) + given.share(rounds.named("codes"), 0.35)
    talks += given.share(older, 0.02)
    talks += framer.dialogues(100) + framer.requests(corpus.forgetting(), 1_200) + framer.templated(1)
    talks += requests.swapped([request for _, _, request in corpus.forgetting()], chance, 600)
    talks += requests.taken_back(corpus.conversations(), chance) + variation.after_a_fact(older, chance, 500)
    talks += codes.messages(chance, 1) + codes.written()
    shapes = list(map(narrowed, rounds.reshaped(talks, chance)))
    alone = map(encoding.conversation, given.share(_alone(shapes), 0.5))
    return variation.encoded(shapes, chance) + list(alone)


def _comparisons(given):
    chance, users = given.chance, deletions.users()
    everyone = [text for user in users for text in user.memories]
    asked = [(user, one) for user in users for one in user.messages if deletions.is_request(one)]
    rows = [row for user, message in asked for row in _pairs(user, message, everyone, chance)]
    older = [
        row for row in (*corpus.pairs(), *(row for group in corpus.groups() for row in group)) if row[0] in TARGETS
    ]
    older = given.share(older, 0.2) + requests.literal(everyone, chance, 1_000)
    return [encoding.pair(*row) for row in rows] + rounds.as_pairs(older, chance)


def epochs(given, count):
    mistaken = _mistaken(given)
    return [_conversations(given) + _comparisons(given) + given.share(mistaken, 0.7) for _ in range(count)]
