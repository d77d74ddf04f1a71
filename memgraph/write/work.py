"""What travels between the write nodes, as plain values under the state key `memory_write`."""

import logging
from typing import Any

import msgspec

from memgraph.errors import ModelError
from memgraph.judges.protocol import Candidate
from memgraph.policy import Policy
from memgraph.records import EPISODE, Action, Decision, digest
from memgraph.session import State, Update
from memgraph.text.terms import fingerprint

SHOWN_CHARS = 300
logger = logging.getLogger("memgraph")


class Entry(msgspec.Struct, omit_defaults=True):
    """One candidate. It is open until it has a decision."""

    candidate: Candidate
    decision: Decision | None = None
    weak: bool = False  # below the threshold
    insisted: bool = False  # the user or a reviewer wants it kept, whatever its score
    points_at: str | None = None  # the message that a bare "forget that" means
    # Set by check_novelty:
    memory: str = ""
    repeats: list[str] = []  # claims that it restates
    joins: list[str] = []
    corrects: list[str] = []  # those of `joins` that it contradicts
    considered: list[str] = []
    conflict: bool = False
    matches: list[tuple[str, str]] = []  # the record and the claim of each version that a request to forget means
    forgets: list[str] = []  # records that go whole
    forgets_mentions: list[str] = []  # the keys of superseded versions that go alone
    forgotten: int = 0  # how many memories that is, with those of this write that it withdraws

    @property
    def claim(self) -> str:
        candidate = self.candidate
        if candidate.kind == EPISODE:
            return digest("episode", candidate.source.message_id)
        return fingerprint(candidate.text, candidate.source.speaker or "")

    @property
    def key(self) -> str:
        """The same whoever writes it and however often, so that a retry or a race adds nothing."""
        return "m-" + digest(self.candidate.source.message_id, self.claim)

    def decide(self, action: Action, reason: str, memory_id: str | None = None, text: str | None = None) -> None:
        candidate = self.candidate
        text = candidate.text if text is None else text
        if action in ("rejected", "failed") and len(text) > SHOWN_CHARS:
            text = text[:SHOWN_CHARS] + "…"
        self.decision = Decision(
            action=action,
            text=text,
            reason=reason,
            kind=None if candidate.veto or candidate.forget else candidate.kind,
            importance=None if candidate.forget else candidate.importance,
            memory_id=memory_id,
            source=msgspec.structs.replace(candidate.source, quote="") if action == "forgotten" else candidate.source,
        )

    def fail(self, error: ModelError, policy: Policy) -> None:
        if policy.on_failure == "raise":
            raise error
        logger.warning("A memory write failed and can be retried: %s", error)
        self.decide("failed", f"{error}; a later write can retry it")


class Work(msgspec.Struct, omit_defaults=True):
    entries: list[Entry] = []
    judged: list[str] = []  # message ids
    replayed: list[str] = []  # the latest messages, when all were heard before
    epoch: int = 0
    order: int = 0
    journal: list[str] = []
    dry_run: bool = False
    at: str | None = None

    def open(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.decision is None]

    def finished(self) -> set[str]:
        """The messages that need no retry."""
        failed = (entry for entry in self.entries if entry.decision and entry.decision.action == "failed")
        return set(self.judged) - {entry.candidate.source.message_id for entry in failed}

    @staticmethod
    def of(state: State) -> "Work":
        return msgspec.convert(state.get("memory_write") or {}, Work)

    def update(self) -> Update:
        plain: dict[str, Any] = msgspec.to_builtins(self)
        return {"memory_write": plain}
