"""What passes between the write nodes, as plain values under the state key `memory_write`."""

import time
from typing import Any

import msgspec
from msgspec.structs import replace

from memgraph.errors import UsageError
from memgraph.judges.consulting import Usage
from memgraph.judges.protocol import Covers, Quote, Statement
from memgraph.language.dates import moment
from memgraph.language.terms import fingerprint
from memgraph.messages import convert, latest_turn, speech
from memgraph.records import EPISODE, Decision, Note, Source, digest, note_fields
from memgraph.session import Session, State, Update
from memgraph.storage.markers import Heard
from memgraph.write import format_1


class Relation(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """How a candidate stands to the stored memories. Left empty, the candidate is new."""

    repeats: list[str] = []  # ids of memories that say the same
    replaces: list[str] = []  # ids of memories that it makes untrue
    may_replace: list[str] = []
    compared: list[str] = []  # ids of memories that need no further verdict
    close: int = 0  # how many memories are near it
    conflict: bool = False
    claims: list[str] = []  # the wordings that it restates
    memory: str = ""  # the record that it goes to
    said: str = ""  # for one that may replace: the words around its quote, and those that they point to
    is_news: bool = False  # its judge saw the related memories, and found that it changes no other
    corrects_slip: bool = False


class Candidate(Note, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Something said that is to be stored."""

    source: Source
    held: bool = False  # below the threshold
    asked: bool = False  # the user or a reviewer wants it kept, whatever its score
    relation: Relation = msgspec.field(default_factory=Relation)
    place: int = 0  # its order among candidates, requests and decisions

    @property
    def claim(self) -> str:
        """The same for candidates that say the same, word for word."""
        if self.kind == EPISODE:
            return digest("episode", self.source.message_id)
        return fingerprint(self.text, self.source.speaker or "")

    @property
    def memory(self) -> str:
        """The id of the record that it goes to."""
        return self.relation.memory or next(iter(self.relation.repeats + self.relation.replaces), digest(self.claim))

    @property
    def heard_with(self) -> str:
        return self.source.heard_with

    def statement(self) -> Statement:
        """As a judge takes it."""
        source = self.source
        context = [Quote(other.message_id, other.quote) for other in source.context if other.quote]
        quote = Quote(source.message_id, source.quote or self.text)
        return Statement(**note_fields(self), quote=quote, context=context, corrects_slip=self.relation.corrects_slip)

    def without_context(self) -> dict[str, Any]:
        """The changes that cut it back to its own quote."""
        source = replace(self.source, context=self.source.context[:1] if self.source.role != "user" else ())
        return {"text": self.source.quote, "value": None, "about": (), "cues": (), "own_words": "", "source": source}


class Request(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A request to forget. It deletes only what `check_novelty` puts in `memories` and `mentions`."""

    source: Source
    topic: str = ""
    targets: list[str] = []  # ids of memories that the judge named
    compared: list[str] = []
    refers_to: list[Quote] = []
    covers: Covers = "memories"
    said: str = ""  # its message, as far as that surrounds the quote
    before: list[Quote] = []  # the exchange before that
    conversation: list[str] = []  # the ids of the messages that it covers, where they have no thread
    by_tool: bool = False  # the agent's model made it
    memories: list[str] = []  # records that go whole
    mentions: list[str] = []  # superseded versions that go alone
    spared: int = 0  # how many that the judge named are not shown to be meant
    count: int = 0  # how many memories that is, with the candidates of this write that it withdraws
    place: int = 0


class Settled(msgspec.Struct):
    decision: Decision
    place: int = 0


class Progress(msgspec.Struct, omit_defaults=True):
    """Bookkeeping, which a node of the user's passes on untouched."""

    judged: dict[str, Heard] = {}  # by message id
    chains: dict[str, str] = {}  # the other name under which a judged message is marked
    named: list[str] = []  # judged messages that came with an id
    edited: list[str] = []
    answered: list[str] = []  # messages that were heard before, of which only new replies are judged
    private: bool = False  # the user asked that this conversation not be remembered
    failed: list[str] = []
    withheld: list[str] = []  # messages that a later one asked to forget
    exposed: list[str] = []  # stored mentions that hold what has turned out to be a secret
    pending: dict[str, str] = {}
    replayed: list[str] = []  # the latest messages, when all were heard before
    epoch: int | None = None
    order: int = msgspec.field(default_factory=time.time_ns)
    journal: list[str] | None = None  # as check_novelty saw it
    usage: Usage = msgspec.field(default_factory=Usage)
    reviewed: bool = False
    fault: str = ""  # why the store could not be used


class Work(msgspec.Struct, forbid_unknown_fields=True):
    candidates: list[Candidate] = []
    requests: list[Request] = []
    settled: list[Settled] = []
    progress: Progress = msgspec.field(default_factory=Progress)

    def next_place(self) -> int:
        return len(self.candidates) + len(self.requests) + len(self.settled)

    def settle(self, entry: Candidate | Request, decision: Decision) -> None:
        """It goes no further."""
        self.candidates = [candidate for candidate in self.candidates if candidate is not entry]
        self.requests = [request for request in self.requests if request is not entry]
        self.settled.append(Settled(decision, entry.place))

    def revise(self, candidate: Candidate, **changes: Any) -> Candidate:
        revised = replace(candidate, **changes)
        self.candidates = [revised if other is candidate else other for other in self.candidates]
        return revised

    def update(self) -> Update:
        return {"memory_write": msgspec.to_builtins(self, enc_hook=str)}  # a message's text is a subclass of str

    @staticmethod
    def of(session: Session, state: State) -> "Work":
        plain = state.get("memory_write") or {}
        if isinstance(plain, dict):
            plain = _with_sources(format_1.upgraded(plain), session, state)
        try:
            work = msgspec.convert(plain, Work)
        except msgspec.ValidationError as error:
            raise UsageError(f"A node gave memory_write the wrong shape: {error}. See docs/nodes.md.") from None
        for position, candidate in enumerate(work.candidates):
            if not (1 <= candidate.importance <= 10 and candidate.text.strip() and candidate.source.at.tzinfo):
                needs = "some `text`, an `importance` from 1 to 10, and a time zone in `source.at`"
                raise UsageError(f"memory_write.candidates[{position}] needs {needs}. See docs/nodes.md.")
            session.policy.require_kind(candidate.kind)
            if type(candidate.text) is not str:  # a message's `text` is a subclass, which cannot be stored
                work.revise(candidate, text="".join(candidate.text))
        return work


def _with_sources(plain: dict[str, Any], session: Session, state: State) -> dict[str, Any]:
    """A candidate that names no source comes from the latest user message."""
    candidates = plain.get("candidates")
    if not isinstance(candidates, list) or all(not isinstance(c, dict) or "source" in c for c in candidates):
        return plain
    for said in latest_turn(speech(convert(state.get("messages") or []), session.thread_id))[-1:]:
        source = Source(said.id, moment(said.at or session.at), session.thread_id, speaker=said.speaker).to_dict()
        candidates = [{"source": source, **c} if isinstance(c, dict) else c for c in candidates]
    return {**plain, "candidates": candidates}
