"""Choose which of a conversation's messages are judged now."""

from dataclasses import dataclass, field

from memgraph import limits
from memgraph.errors import LimitError
from memgraph.judges import opt_out, signals
from memgraph.judges.protocol import Candidate, Utterance
from memgraph.messages import convert, current_turn, identify, is_user, text_of
from memgraph.records import Source
from memgraph.session import Session, State
from memgraph.steps import Steps
from memgraph.text.dates import moment
from memgraph.text.secrets import redact
from memgraph.text.terms import storable
from memgraph.write.work import Entry

_CONTEXT_CHARS, _ECHOED_CHARS = 2_000, 20_000
_REPLAYED = 40


@dataclass
class Intake:
    due: list[Utterance] = field(default_factory=list)
    refused: list[Entry] = field(default_factory=list)
    pending: dict[str, str] = field(default_factory=dict)
    previous: dict[str, str] = field(default_factory=dict)
    replayed: list[str] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)
    retries: set[str] = field(default_factory=set)
    # Messages that no judge sees: those to be left out, and those that only take back the one before.
    unjudged: dict[str, str] = field(default_factory=dict)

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
    before = dict(zip(users[1:], users, strict=False))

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
    if len(heard) == len(chosen):
        intake.replayed = [ids[i] for i in chosen[-_REPLAYED:]]
    erased_at = (yield from session.repository.view()).erased_at
    for i in chosen:
        if ids[i] in heard:
            continue
        if erased_at and ids[i] in waiting and moment(waiting[ids[i]]) <= erased_at:
            intake.erased.append(ids[i])  # it was still waiting when its user was erased
            continue
        text = text_of(messages[i]).strip()
        if len(text) > limits.MESSAGE_CHARS:
            reason = f"the message is over the limit of {limits.MESSAGE_CHARS:,} characters: send it in parts"
            intake.refuse(source(i), reason)
        elif text:
            asked = text_of(messages[i - 1])[-2 * _CONTEXT_CHARS :] if i and messages[i - 1].type == "ai" else ""
            # The assistant may have read back a secret from the user's message before this one.
            earlier = text_of(messages[before[i]])[:_ECHOED_CHARS] if asked and i in before else ""
            context = redact(asked, after=earlier)[-_CONTEXT_CHARS:]
            intake.due.append(Utterance(redact(text, after=asked), source(i), context))
            if scope := opt_out.scope(signals.own_words(text)):
                intake.unjudged[ids[i]] = scope
            if i in before:
                intake.previous[ids[i]] = ids[before[i]]
                if opt_out.scope(signals.own_words(text_of(messages[before[i]]))) == "next":
                    intake.unjudged[ids[i]] = "this"
    intake.pending = {u.source.message_id: u.source.at.isoformat() for u in intake.due}
    if not everything:
        if session.policy.timing == "conversation_end":
            intake.due = _urgent(intake.due)
        else:
            intake.retries = set(waiting)
    return intake


def _urgent(utterances: list[Utterance]) -> list[Utterance]:
    """Explicit signals do not wait. A request to forget brings the rest along, as it may mean one of them."""
    asked = [list(signals.requests(utterance.text)) for utterance in utterances]
    if any(request.forget for requests in asked for request in requests):
        return utterances
    return [utterance for utterance, requests in zip(utterances, asked, strict=True) if requests]
