"""Which notes a request to forget covers."""

from memgraph.judges.local.attributes import keys_meant
from memgraph.judges.local.statement import details, parse
from memgraph.judges.protocol import Candidate, source_of
from memgraph.records import Record


def meant(topic: str, notes: "list[Candidate | Record]") -> list[int]:
    return [i for i, note in enumerate(notes) if _is_meant(topic, note)]


def _is_meant(topic: str, note: Candidate | Record) -> bool:
    """Whether a request to forget the topic covers the note."""
    wanted, said = parse(topic), parse(source_of(note).quote or note.text)
    # "that I'm allergic to nuts" is not about my son's allergy.
    if wanted.first_person and not wanted.about and said.subject:
        return False
    known = details(f"{note.text} {note.key or ''}") | said.details
    return (bool(wanted.details) and wanted.details <= known) or note.key in keys_meant(topic)
