"""Choose which of a conversation's messages are judged now. Each counts once, unless it is edited or said anew."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from memgraph import limits
from memgraph.language.dates import moment
from memgraph.language.secrets import REMOVED
from memgraph.messages import Said, around, latest_turn, replies_by_message
from memgraph.records import digest
from memgraph.session import Session, State
from memgraph.steps import Steps
from memgraph.storage import deletion, markers, neighbours
from memgraph.storage.markers import Heard
from memgraph.storage.view import View
from memgraph.write.waiting import Conversation
from memgraph.write.work import Progress

TURNS_BEFORE = 6
_REPLAYED = 40


@dataclass(frozen=True)
class Intake:
    said: list[Said]  # the due messages with the turns around them
    due: dict[str, Heard]  # by id, each with the marker that it will leave
    withheld: set[str]  # earlier messages that no judge may see
    retries: set[str]
    is_deferred: bool  # only what cannot wait is judged
    answered: Collection[str] = ()  # due messages of which only the new replies are
    is_private: bool = False  # the user has asked that this conversation not be remembered


def take_in(session: Session, state: State, progress: Progress) -> Steps[Intake]:
    conversation = Conversation.of(state, session.setup.label, session.thread_id)
    waiting = conversation.pending
    everything = not session.in_graph or bool(state.get("memory_flush"))
    # A graph invents new ids for resent history, so there only this turn and what is known to wait count.
    wanted = {one.id for one in (conversation.said if everything else latest_turn(conversation.said))} | waiting.keys()
    users = (one for one in conversation.said if one.role == "user" and one.text and not one.is_context)
    chosen = {one.id: one for one in users if one.id in wanted}
    limits.require(len(chosen), limits.BATCH_MESSAGES, "user messages in one write", "write them in parts")
    said = around(conversation.said, chosen, TURNS_BEFORE + 3)
    # There, with a flush, history is known by its words as well.
    by_words = {name for name, one in chosen.items() if everything and session.in_graph and name not in waiting}
    names = [*(one.id for one in said if one.role == "user"), *(chosen[name].chain for name in by_words)]
    # With no thread, a conversation is known to be private by its latest messages.
    signs = [markers.of_thread(session.thread_id)] if session.thread_id else _names_of(said)
    heard = yield from markers.heard(session.repository, [*names, *signs])
    view = yield from session.repository.view()
    sorting = _Sorting(session, view, conversation.said, heard, progress)

    due, renamed = {}, {}
    for name, one in chosen.items():
        one = replace(one, at=one.at or waiting.get(name) or session.at or moment(None))
        if view.erased_at and name in waiting and moment(waiting[name]) <= view.erased_at:
            progress.judged[name] = Heard(withheld=True)  # it was still waiting when its user was erased
        elif found := sorting.as_new(one, by_words=name in by_words):
            renamed[name], due[found[0].id] = found
    if not due:
        progress.replayed = list(chosen)[-_REPLAYED:]
    progress.pending = {name: waiting.get(name) or moment(renamed[name].at).isoformat() for name in renamed}
    return Intake(
        said=[renamed.get(one.id, one) if one.role == "user" else one for one in said],
        due=due,
        withheld={name for name, marker in (heard | progress.judged).items() if marker.withheld and name not in due},
        retries=set() if everything else set(waiting),
        is_deferred=not everything and session.policy.timing == "conversation_end",
        answered=progress.answered,
        is_private=any(heard[name].private for name in signs if name in heard),
    )


def _names_of(said: Sequence[Said]) -> list[str]:
    return [name for one in said if one.role == "user" for name in (one.id, one.chain)]


class _Sorting:
    """Tells a new message from one that was heard before."""

    def __init__(
        self, session: Session, view: View, said: Sequence[Said], heard: Mapping[str, Heard], progress: Progress
    ) -> None:
        self._session, self._view, self._heard, self._progress = session, view, heard, progress
        self._is_lone = sum(one.role == "user" for one in said) == 1
        self._replies = replies_by_message(said)
        self._latest = {one.id for one in latest_turn(said)}
        replies = [one.text for one in said if one.role == "assistant" and one.text] if self._is_lone else []
        self._reply = digest(view.salt, *replies)[:8] if replies else ""

    def as_new(self, said: Said, *, by_words: bool) -> tuple[Said, Heard] | None:
        """The message under the id by which it is judged, and its marker. None if it has been heard."""
        marker = Heard(at=moment(said.at), words=words_of(self._view.salt, said), reply=self._reply)
        known = self._heard.get(said.id)
        if said.own_id and known:
            is_new = is_edit(self._view, known, said)
            self._progress.edited += [said.id] if is_new else []
        elif known := known or (self._heard.get(said.chain) if by_words else None):
            is_new = self._is_said_anew(said, known)
            marker = Heard(at=marker.at, reply=marker.reply, repeat=known.repeat + 1)
        if known and not is_new:
            if not self._has_new_replies(said):
                return None
            marker = known
        if said.own_id and said.own_id != said.chain:
            self._progress.named.append(said.id)
        judged = said if said.own_id else replace(said, own_id=_id_of_repeat(said, marker.repeat))
        if judged.id != said.chain and (self._session.in_graph or not said.own_id):
            self._progress.chains[judged.id] = said.chain
        if marker is known:
            self._progress.answered.append(judged.id)
        return judged, marker

    def _has_new_replies(self, said: Said) -> bool:
        """A request to forget is shown to the judge again only in its own turn."""
        known = self._heard.get(said.id)
        if known is None or (known.request and said.id not in self._latest):
            return False
        return awaits_replies(known, self._replies.get(said.id, 0))

    def _is_said_anew(self, said: Said, known: Heard) -> bool:
        """Words with no id count again if they come by themselves, later, and no longer have their effect."""
        is_resent = not self._is_lone or (bool(self._reply) and self._reply == known.reply)
        if is_resent or known.idle or (known.at and moment(said.at) <= known.at):
            return False
        if known.request:
            return any(not known.at or v.record.said_at > known.at for v in neighbours.latest(self._view, 1))
        left = self._view.mentions(deletion.left_by(self._view, [_id_of_repeat(said, known.repeat)]))
        versions = {key: self._view.current(mention.memory) for key, mention in left.items()}
        standing = [
            version and key in version.mentions and not version.record.has_expired(moment(said.at))
            for key, version in versions.items()
        ]
        return not standing or not all(standing) or (known.withheld and not known.repeat)


def words_of(salt: str, said: Said) -> str:
    """Nothing for a copy that lost a secret, since the original would look like an edit of it."""
    return "" if REMOVED in said.text else digest(salt, said.id, said.text)[:8]


def awaits_replies(known: Heard, replies: int) -> bool:
    """Whether it was judged before some of its replies came."""
    return known.replies is not None and known.replies < replies


def is_edit(view: View, known: Heard, said: Said) -> bool:
    return bool(known.words and words_of("", said)) and all(
        known.words != words_of(salt, said) for salt in (*view.salts, view.salt)
    )


def _id_of_repeat(said: Said, repeat: int) -> str:
    return digest(said.chain, repeat) if repeat else said.chain
