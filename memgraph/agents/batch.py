"""Some of a conversation's user messages, cut out to be judged apart from the turn's own write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from memgraph.messages import identify, is_user, text_of
from memgraph.session import Session, Update
from memgraph.steps import Steps
from memgraph.write.graph import NODES


@dataclass(frozen=True)
class Batch:
    session: Session
    messages: Sequence[BaseMessage]
    pending: Mapping[str, str]  # message id -> when it was said

    @staticmethod
    def cut(session: Session, messages: Sequence[BaseMessage], wanted: Mapping[str, str]) -> Steps["Batch"]:
        """The wanted messages that were not heard yet, as text, each after what it may refer to."""
        ids = identify(messages, session.thread_id)
        users = [i for i, message in enumerate(messages) if is_user(message)]
        chosen = [i for i in users if ids[i] in wanted and text_of(messages[i]).strip()]
        previous = dict(zip(users[1:], users, strict=False))
        nearby = sorted({*chosen, *(previous[i] for i in chosen if i in previous)})
        heard = yield from session.repository.already_heard([ids[i] for i in nearby])
        due = [i for i in chosen if ids[i] not in heard]
        # "Scratch that" needs the message before it. One that is already heard is not judged again.
        referred = [previous[i] for i in due if i in previous and ids[previous[i]] in heard]
        excerpt: list[BaseMessage] = []
        for i in sorted({*due, *referred}):
            if i and messages[i - 1].type == "ai":
                excerpt.append(AIMessage(text_of(messages[i - 1]), id=f"before-{ids[i]}"))
            dated = {"at": at} if (at := messages[i].additional_kwargs.get("at")) else {}
            excerpt.append(
                HumanMessage(text_of(messages[i]), id=ids[i], name=messages[i].name, additional_kwargs=dated)
            )
        return Batch(session, excerpt, {ids[i]: wanted[ids[i]] for i in due})

    def then(self, later: "Batch") -> "Batch":
        merged = {message.id: message for message in (*self.messages, *later.messages)}
        return Batch(later.session, list(merged.values()), {**later.pending, **self.pending})

    def state(self) -> Update:
        """The write graph's input."""
        return {"messages": list(self.messages), "memory_pending": dict(self.pending), "memory_flush": True}

    def write(self) -> Steps[Update]:
        # A repository checks the store once, and this batch may have waited.
        session = replace(self.session, repository=self.session.repository_of(self.session.user))
        return session.run(NODES, self.state())
