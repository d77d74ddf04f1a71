"""What passes between the recall nodes and from turn to turn, under the state key `memory_recall`."""

from datetime import datetime

import msgspec

from memgraph.errors import UsageError
from memgraph.language.dates import moment
from memgraph.language.secrets import redact
from memgraph.language.terms import clipped
from memgraph.messages import convert, latest_turn, speech
from memgraph.records import digest
from memgraph.session import Session, State, Update

QUERY_CHARS, _CONTEXT_CHARS = 2_000, 250


class Pick(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A memory chosen for the block."""

    id: str
    owner: str = ""  # a shared id; empty for the user's own
    text: str = ""  # for a node of the user's to read
    score: float = 0.0
    parts: dict[str, float] = {}
    past: str | None = None  # the first mention of a superseded version, if that is what was chosen
    packed: bool = False

    @property
    def name(self) -> tuple[str, str, str | None]:
        return self.owner, self.id, self.past


class Shown(msgspec.Struct, array_like=True):
    """A memory that a thread's model has been shown."""

    id: str
    owner: str
    version: str  # its first mention; empty for a consolidated memory
    words: str  # a hash of what it said
    status: str
    made_of: tuple[str, ...] = ()  # the parts of a consolidated memory, which take its place if it dissolves


class Thread(msgspec.Struct, omit_defaults=True):
    """What one `Memory` has put before one thread's model."""

    whose: str = ""  # a hash of the scope and the user
    opening: str = ""  # follows the system prompt
    notes: list[tuple[str, str]] = []  # each goes before the message that it names
    rebuilt_after: str = ""  # the last message whose request started otherwise
    shown: list[Shown] = []
    tokens: int = 0
    block: str | None = None  # all that is current, where that is not the opening
    entries: list[int] = []  # the positions in `shown` of the block's entries
    topics: list[list[int]] = []  # hashed terms of the last few searches
    language: str = ""
    reminder: str = ""  # a hash of the red lines
    turns_since_reminder: int = 0
    answered: str = ""  # the last request to forget whose outcome the model was told
    notice: str = ""


class Recall(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    # Set by the caller:
    user: str
    query: str
    context: str = ""  # what was said just before the query
    opening: bool = False  # whether a conversation starts here
    now: datetime
    budget: int
    # Set by filter_ttl:
    expired: list[str] = []
    # Set by rank:
    picks: list[Pick] = []
    topic: list[int] | None = None  # if it searched
    language: str = ""
    # Set by pack_budget, in a direct call:
    reminder: str = ""
    tokens: int = 0
    pinned_overflow: int = 0
    # Kept from turn to turn, for each Memory:
    threads: dict[str, Thread] = {}
    fault: str = ""  # why the store could not be read

    @staticmethod
    def of(session: Session, state: State) -> "Recall":
        """In a graph, what a caller would set comes from the conversation."""
        plain = state.get("memory_recall") or {}
        if isinstance(plain, dict) and not {"query", "user", "now", "budget"} <= plain.keys():
            # Format 1 kept last turn's picks here. Its threads go on with a block that is built afresh.
            is_between_turns = "threads" in plain or "topics" in plain or "user" in plain
            own = {"threads": plain.get("threads", {})} if is_between_turns and "picks" not in plain else plain
            plain = _asked(session, state) | ({} if "topics" in plain or "unchanged" in plain else own)
        try:
            return msgspec.convert(plain, Recall)
        except msgspec.ValidationError as error:
            raise UsageError(f"A node gave memory_recall the wrong shape: {error}. See docs/nodes.md.") from None

    def thread(self, session: Session) -> Thread:
        """A thread that passes to another user or scope starts again."""
        whose = _whose(session)
        known = self.threads.get(session.setup.label)
        return known if known and known.whose == whose else Thread(whose)

    def update(self) -> Update:
        return {"memory_recall": msgspec.to_builtins(self)}


def private(text: str) -> str:
    return redact(clipped(text, QUERY_CHARS))


def _whose(session: Session) -> str:
    return digest(session.repository.scope, session.user)


def _asked(session: Session, state: State) -> dict[str, object]:
    said = [one for one in speech(convert((state.get("messages") or [])[-40:]), None) if one.text or one.role == "user"]
    turn = latest_turn(said)
    before = said[: said.index(turn[0])][-2:] if turn else []
    thread = ((state.get("memory_recall") or {}).get("threads") or {}).get(session.setup.label) or {}
    return {
        "user": session.user,
        "query": private("\n".join(one.text for one in turn)),
        "context": " ".join(private(one.text)[-_CONTEXT_CHARS:] for one in before),
        "opening": thread.get("whose") != _whose(session),
        "now": moment(turn[-1].at if turn else None),
        "budget": session.policy.tokens(None),
    }
