"""Some of a conversation's user messages, cut out to be judged apart from the turn's own write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

from memgraph.messages import Said, excerpt, replies_by_message, speech
from memgraph.nodes import Nodes
from memgraph.session import Session, Update
from memgraph.steps import Steps
from memgraph.storage import markers
from memgraph.write.intake import awaits_replies, is_edit


@dataclass(frozen=True)
class Batch:
    nodes: Nodes
    session: Session
    messages: Sequence[BaseMessage]
    pending: Mapping[str, str]  # message id -> when it was said
    is_private: bool = False  # the user has asked that its thread not be remembered

    @staticmethod
    def cut(nodes: Nodes, session: Session, said: Sequence[Said], wanted: Mapping[str, str]) -> Steps["Batch"]:
        """The wanted messages that were not heard yet, with the turns around them."""
        chosen = {one.id: one for one in said if one.role == "user" and one.text and one.id in wanted}
        thread = markers.of_thread(session.thread_id)
        heard = yield from markers.heard(session.repository, [*chosen, thread])
        view, replies = (yield from session.repository.view()), replies_by_message(said)
        due = {
            name: wanted[name]
            for name, one in chosen.items()
            if name not in heard or is_edit(view, heard[name], one) or awaits_replies(heard[name], replies[name])
        }
        return Batch(nodes, session, excerpt(said, due), due, thread in heard)

    def then(self, later: "Batch") -> "Batch":
        pending = {**later.pending, **self.pending}
        merged = {one.id: one for one in speech([*self.messages, *later.messages], None)}
        return Batch(later.nodes, later.session, excerpt(list(merged.values()), pending), pending)

    def state(self) -> Update:
        """The write graph's input."""
        return {"messages": list(self.messages), "memory_pending": dict(self.pending), "memory_flush": True}

    def write(self) -> Steps[Update]:
        return self.nodes.write(self.session.afresh(), self.state())
