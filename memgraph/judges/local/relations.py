"""Is a statement a repeat of another, a correction of it, or something else?"""

from difflib import SequenceMatcher

from memgraph.judges.local import classifier
from memgraph.judges.local.statement import Statement, details, parse, tokens
from memgraph.judges.protocol import Candidate, Question, Verdict, source_of
from memgraph.records import Record
from memgraph.text.terms import stem

# A wrong merge or retirement costs more than a duplicate.
_SURE_SAME, _SURE_CORRECTS = 0.8, 0.8


def relate(question: Question) -> Verdict:
    candidate, neighbours = question
    if candidate.forget:
        topic = details(candidate.text)
        return Verdict([i for i, note in enumerate(neighbours) if topic and topic <= details(note.text)])
    same, corrects = [], []
    for position, neighbour in enumerate(neighbours):
        earlier, later = sorted((neighbour, candidate), key=lambda note: source_of(note).at)
        relation = compare(_parsed(earlier), _parsed(later))
        if relation == "same":
            same.append(position)
        elif relation == "update":
            corrects.append(position)
    return Verdict(same, corrects)


def _parsed(note: Candidate | Record) -> Statement:
    return parse(source_of(note).quote or note.text)


def compare(old: Statement, new: Statement) -> str:
    odds = classifier.load("relations")(features(old, new))
    if odds["same"] >= _SURE_SAME:
        return "same"
    return "update" if odds["update"] >= _SURE_CORRECTS else "distinct"


def _sets(a: frozenset[str], b: frozenset[str]) -> str:
    if a == b:
        return "equal" if a else "none"
    if not a or not b:
        return "appears" if b else "vanishes"
    return "grows" if a < b else "shrinks" if b < a else "overlaps" if a & b else "differs"


def features(old: Statement, new: Statement) -> list[str]:
    shared, lost, gained = old.details & new.details, old.details - new.details, new.details - old.details
    keys = "none"
    if old.attribute and new.attribute:
        values = _sets(frozenset(details(old.attribute.value)), frozenset(details(new.attribute.value)))
        keys = values if old.attribute.key == new.attribute.key else "other"
    structure = [
        f"about {_sets(old.about, new.about)}",
        f"numbers {_sets(old.numbers, new.numbers)}",
        f"names {_sets(old.names, new.names)}",
        f"negated {old.negated} {new.negated}",
        f"ended {old.ended} {new.ended}",
        f"changed {new.changed}",
        f"added {new.added}",
        f"past {old.past} {new.past}",
        f"keys {keys}",
        f"shared {min(len(shared), 4)}",
        f"lost {min(len(lost), 4)}",
        f"gained {min(len(gained), 4)}",
        f"kept {round(4 * len(shared) / max(len(old.details), 1))}",
        f"known {round(4 * len(shared) / max(len(new.details), 1))}",
    ]
    found = structure + [f"{a} & {b}" for i, a in enumerate(structure) for b in structure[:i]]
    before, after = [stem(t) for t in tokens(old)], [stem(t) for t in tokens(new)]
    found += [f"both {t}" for t in set(before) & set(after)]
    found += [f"old {t}" for t in set(before) - set(after)]
    found += [f"new {t}" for t in set(after) - set(before)]
    edits = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    found.append("edits " + "".join(edit[0][0] for edit in edits)[:5])
    for kind, i, j, _, _ in edits:
        if kind == "replace":
            found += [f"replaced after {before[i - 1 : i]}", f"replaced before {before[j : j + 1]}"]
    return found
