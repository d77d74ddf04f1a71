"""Messages that wait in a thread's state: deferred, in the background, or due for a retry.

A copy of each goes under `memory_waiting`, since the history may be trimmed before they are judged.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from memgraph import limits
from memgraph.judges.local.skimming import JUDGED_CHARS, abridged
from memgraph.language.dates import moment
from memgraph.language.secrets import redact
from memgraph.language.terms import clipped
from memgraph.messages import Said, around, convert, latest_turn, speech
from memgraph.session import Session, State, Update

_CONTEXT_TURNS = 2


@dataclass(frozen=True)
class Conversation:
    said: list[Said]
    pending: dict[str, str]  # message id -> when it was said

    @staticmethod
    def of(state: State, label: str, thread_id: str | None) -> "Conversation":
        said = speech(convert(state.get("messages") or []), thread_id)
        said = _without(said, set(state.get("memory_private") or ()))
        own = (state.get("memory_waiting") or {}).get(label)
        if own is None:
            return Conversation(said, dict(state.get("memory_pending") or {}))
        present = {one.id for one in said}
        copies = (Said(**fields) for fields in own.get("said", ()))
        return Conversation([*(one for one in copies if one.id not in present), *said], dict(own.get("pending", {})))

    def with_latest_turn(self) -> dict[str, str]:
        now = moment(None).isoformat()
        return {one.id: now for one in latest_turn(self.said) if one.text and not one.is_context} | self.pending


def _without(said: list[Said], private: Collection[str]) -> list[Said]:
    """Without these user messages and the replies to them."""
    kept, is_private = [], False
    for one in said:
        is_private = one.id in private if one.role == "user" else is_private
        kept += [] if is_private else [one]
    return kept


def to_read(one: Said) -> str:
    """As much of it as a judge gets. Nothing is spent on the middle of a reply, or of what will be refused."""
    is_skimmed = one.role == "user" and len(one.text) <= limits.MESSAGE_CHARS
    return abridged(one.text) if is_skimmed else clipped(one.text, JUDGED_CHARS)


def kept_private(session: Session, state: State) -> Update:
    """A private run names the messages that it sees, so that no later run stores them. What was waiting still waits."""
    if not session.is_private:
        return {}
    conversation = Conversation.of(state, session.setup.label, session.thread_id)
    spoken = (one.id for one in conversation.said if one.role == "user")
    return {"memory_private": [name for name in spoken if name not in conversation.pending]}


def waiting(label: str, said: Sequence[Said], pending: Mapping[str, str]) -> dict[str, object]:
    """One memory's entry in `memory_waiting`."""
    copies = (
        replace(one, text=redact(to_read(one)), at=one.at and str(one.at), is_context=False)
        for one in around(said, pending, _CONTEXT_TURNS)
    )
    return {label: {"pending": dict(pending), "said": list(map(asdict, copies))} if pending else {}}


def still_waiting(session: Session, state: State, pending: Mapping[str, str]) -> Update:
    label = session.setup.label
    said = Conversation.of(state, label, session.thread_id).said if pending else []
    entries = {**(state.get("memory_waiting") or {}), **waiting(label, said, pending)}
    everyones = {name: at for entry in entries.values() for name, at in entry.get("pending", {}).items()}
    return {"memory_pending": everyones, "memory_waiting": entries}
