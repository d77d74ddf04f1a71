"""Sorts the memories that a judge says a request to forget means: shown to be meant, doubtful, or not meant."""

from collections.abc import Sequence

from memgraph.judges.protocol import ForgetRequest, Quote
from memgraph.language.known import is_known
from memgraph.language.terms import details
from memgraph.records import Record
from memgraph.storage import deletion, neighbours
from memgraph.storage.fold import Version
from memgraph.storage.view import View
from memgraph.write import proof
from memgraph.write.proof import Proof
from memgraph.write.work import Request

_SAMPLE = 5  # of a private conversation's memories, to ask the judge about


class Targets:
    """`meant` will be deleted. `doubted` are for the judge to confirm, if it can be asked again."""

    def __init__(self, request: Request, view: View, unstored: Sequence[Version], *, can_ask_again: bool) -> None:
        self._request, self._view, self._can_ask_again = request, view, can_ask_again
        self.meant: list[Version] = []
        self.doubted: list[Version] = []
        self.may_mean_more = False
        if request.covers == "conversation":
            said = self._said_in_conversation()
            if can_ask_again:
                self.doubted = said[-_SAMPLE:]
            else:
                self.confirm(said)
        elif self._asking() is not Proof.MISSING:
            named = self._named(unstored)
            for version in named:
                found = self._proof(version, named)
                if found is not Proof.MISSING:
                    (self.doubted if found is Proof.DOUBTFUL and can_ask_again else self.meant).append(version)
            self.may_mean_more = bool(request.topic and (request.targets or not named))

    def question(self) -> ForgetRequest:
        request = self._request
        quote = Quote(request.source.message_id, request.said or request.source.quote)
        return ForgetRequest(quote=quote, topic=request.topic, refers_to=request.before, covers=request.covers)

    def confirm(self, versions: Sequence[Version]) -> None:
        """Take the judge's second answer, as far as the evidence goes."""
        if self._request.covers == "conversation":
            said = self._said_in_conversation() if versions else []
            is_shown = proof.of_asking(self._request) is not Proof.MISSING
            self.meant, self._request.spared = (said, 0) if is_shown else ([], len(said))
        else:
            everything = [*self.meant, *versions]
            self.meant += [version for version in versions if self._proof(version, everything) is not Proof.MISSING]

    def _asking(self, record: Record | None = None) -> Proof:
        """The judge decides where the agent's model asks too, and in a language that the local model reads poorly."""
        request = self._request
        found = proof.of_asking(request, record)
        is_the_judges = self._can_ask_again and (request.by_tool or not is_known(request.said or request.source.quote))
        return Proof.DOUBTFUL if found is Proof.MISSING and is_the_judges else found

    def _proof(self, version: Version, among: Sequence[Version]) -> Proof:
        """The weaker of two: that the user asked, and that they meant this."""
        means = proof.to_delete(self._request, version.record, [other.record for other in among])
        return min(means, self._asking(version.record))

    def _named(self, unstored: Sequence[Version]) -> list[Version]:
        """By their ids, or else by the words that "that" points to."""
        named = [version for name in self._request.targets if (version := self._view.current(name))]
        for quote in self._request.refers_to if not named else ():
            said = neighbours.from_message(self._view, quote.message_id)
            said += [version for version in unstored if version.record.sources[0].message_id == quote.message_id]
            words = details(quote.text)
            named += [v for v in said if not words or words & details(v.record.sources[-1].quote or v.record.text)]
        return named

    def _said_in_conversation(self) -> list[Version]:
        view, request = self._view, self._request
        keys = deletion.said_in(view, request.source.thread_id, request.conversation)
        names = dict.fromkeys(view.resolve(mention.memory) for mention in view.mentions(keys).values())
        return [v for name in names for v in view.versions(name) if not set(keys).isdisjoint(v.mentions)]
