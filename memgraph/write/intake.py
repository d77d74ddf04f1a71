"""Choose which of a conversation's messages are judged now."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage

from memgraph import limits
from memgraph.errors import LimitError
from memgraph.judges import signals
from memgraph.judges.protocol import Candidate, Utterance
from memgraph.messages import convert, current_turn, identify, is_user, text_of
from memgraph.records import Source
from memgraph.session import Session, State
from memgraph.steps import Steps
from memgraph.text.dates import moment
from memgraph.text.secrets import redact
from memgraph.text.sentences import sentences
from memgraph.text.terms import storable
from memgraph.write.work import Entry

_CONTEXT_CHARS = 2_000


@dataclass
class Intake:
    due: list[Utterance] = field(default_factory=list)
    refused: list[Entry] = field(default_factory=list)
    pending: dict[str, str] = field(default_factory=dict)
    previous: dict[str, str] = field(default_factory=dict)

    def refuse(self, source: Source, reason: str) -> None:
        self.refused.append(Entry(Candidate(text="", importance=1, veto="unsupported", source=source)))
        self.refused[-1].decide("rejected", reason)


def take_in(session: Session, state: State, at: str | None) -> Steps[Intake]:
    messages = convert(state.get("messages") or [])
    ids = identify(messages, session.thread_id)
    waiting: dict[str, str] = state.get("memory_pending") or {}
    everything = not session.in_graph or bool(state.get("memory_flush"))
    # A graph invents new ids for resent history, so there only this turn and what is known to wait count.
    turn = range(len(messages)) if everything else current_turn(messages)
    users = [i for i, message in enumerate(messages) if is_user(message)]
    chosen = list({ids[i]: i for i in users if i in turn or ids[i] in waiting}.values())
    now, intake = moment(at), Intake()
    intake.previous = {ids[i]: ids[before] for before, i in zip(users, users[1:], strict=False) if i in turn}

    def source(i: int) -> Source:
        said = messages[i].additional_kwargs.get("at") or waiting.get(ids[i]) or now
        name = messages[i].name
        return Source(ids[i], moment(said), session.thread_id, speaker=storable(name) if name else None)

    try:
        limits.require(len(chosen), limits.BATCH_MESSAGES, "user messages in one write", "write them in parts")
    except LimitError as error:
        if not session.in_graph:
            raise
        intake.refuse(source(chosen[-1]), str(error))
        return intake
    heard = yield from session.repository.already_heard([ids[i] for i in chosen])
    for i in chosen:
        if ids[i] in heard:
            continue
        text = text_of(messages[i]).strip()
        if len(text) > limits.MESSAGE_CHARS:
            reason = f"the message is over the limit of {limits.MESSAGE_CHARS:,} characters: send it in parts"
            intake.refuse(source(i), reason)
        elif text:
            intake.due.append(Utterance(redact(text), source(i), _context(messages, i)))
    intake.pending = {u.source.message_id: u.source.at.isoformat() for u in intake.due}
    if session.policy.timing == "conversation_end" and not everything:
        intake.due = _urgent(intake.due)
    return intake


def _context(messages: Sequence[BaseMessage], position: int) -> str:
    before = messages[position - 1] if position else None
    if before is None or before.type != "ai":
        return ""
    return redact(text_of(before)[-2 * _CONTEXT_CHARS :])[-_CONTEXT_CHARS:]


def _urgent(utterances: list[Utterance]) -> list[Utterance]:
    """Explicit signals do not wait. A request to forget brings the rest along, as it may mean one of them."""
    said = [sentences(utterance.text) for utterance in utterances]
    if any(signals.to_forget(sentence) is not None for message in said for sentence in message):
        return utterances
    return [u for u, message in zip(utterances, said, strict=True) if any(map(signals.to_remember, message))]
