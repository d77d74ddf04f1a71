"""Turns one item of a chat model's answer into a finding that the conversation supports."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple

import msgspec

from memgraph.errors import ModelError, UsageError
from memgraph.judges.chat import answers, evidence
from memgraph.judges.protocol import Conversation, Covers, Finding, ForgetRequest, Quote, Rejection, Statement, Turn
from memgraph.language.clauses import nearest_words, whole_clause
from memgraph.language.known import language_of
from memgraph.language.terms import details, locate, storable
from memgraph.policy import Policy
from memgraph.records import Record

_MOST_LABELS, _LABEL_CHARS = 8, 60
_SHORT_ANSWER = 2  # content words
_ONE_SENTENCE_CHARS = 80
_COVERS: dict[str, Covers] = {"forget": "memories", "private": "conversation", "never_store": "topic"}


class _Cited(NamedTuple):
    turn: Turn
    quote: Quote


class CheckedItem:
    """`fault` says what another call could mend. `finding` does the best that it can without one."""

    def __init__(
        self, item: answers.Item, conversation: Conversation, items: Sequence[answers.Item], policy: Policy
    ) -> None:
        self.item, self._turns, self._related, self._policy = item, conversation.turns, conversation.related, policy
        self._siblings = [o.text for o in items if o is not item and o.verdict == "keep" and o.message == item.message]
        self._text = storable(item.text or item.quote).strip()
        self._kind = next((kind for kind in policy.kinds if kind.casefold() == item.kind.strip().casefold()), "fact")
        self._memories = self._numbered([*item.uses, *item.repeats, *item.replaces])
        self._shown = " ".join(
            [
                *(f"{turn.speaker or ''} {turn.at.date()} {turn.text}" for turn in self._turns),
                *(f"{r.sources[-1].speaker or ''} {r.said_at.date()} {r.text}" for r in self._related),
            ]
        )
        self._cited = self._citations()
        self._data, self._data_fault, self._data_fits = self._checked_data()

    @property
    def fault(self) -> str:
        if not self._cited and self.item.verdict in ("keep", *_COVERS):
            return "the quote is in no new message: copy it exactly, in its own language"
        return self._data_fault

    def finding(self) -> Finding:
        item, cited = self.item, self._cited or self._translated()
        if item.verdict == "secret":
            return self._secret()
        if item.verdict == "excluded" and not cited:
            return Rejection(Quote(self._named_turn().message_id, ""), "excluded")
        if not cited:
            return self._unsupported()
        (turn, quote), context = cited[0], [other.quote for other in cited[1:]]
        if item.verdict == "keep":
            return self._statement(turn, quote, context)
        if item.verdict == "forget" or item.verdict == "private" or item.verdict == "never_store":
            named = self._numbered([*item.replaces, *item.repeats]) if item.verdict != "private" else []
            return ForgetRequest(
                quote=quote,
                topic=storable(item.text or quote.text),
                targets=[record.id for record in named],
                refers_to=context,
                covers=_COVERS[item.verdict],
            )
        return Rejection(quote, item.verdict)

    def _secret(self) -> Rejection:
        """It may stand in an earlier turn. If it is misquoted, all of its message is taken for it."""
        found, turn = self._find(self.item.message, self.item.quote or self.item.text), self._named_turn()
        owner = found.turn if found and found.turn.new else turn
        return Rejection(Quote(owner.message_id, found.quote.text if found else turn.text), "secret")

    def _citations(self) -> list[_Cited]:
        """The words of a new turn that say it, then those that it rests on. Nothing if it has no such words."""
        item = self.item
        own = self._find(item.message, item.quote or item.text)
        if own is None:
            return []
        found = [own, *filter(None, (self._find(other.message, other.quote) for other in item.context))]
        new = [cited for cited in found if cited.turn.new]
        if item.asked and not new and (asking := self._named_turn()).role == "user":  # "save that"
            new = [_Cited(asking, Quote(asking.message_id, asking.text))]
        # Models often quote the proposal first, and the user's "yes" as its context.
        if not (item.kind == "agreement" and own in new and not item.replaces):
            new.sort(key=lambda cited: cited.turn.role != "user")
        return list(dict.fromkeys([new[0], *found])) if new else []

    def _translated(self) -> list[_Cited]:
        """A short message is its own quote, where the model put that into another language."""
        turn = self._named_turn()
        is_statement = len(details(turn.text)) > _SHORT_ANSWER and not _is_question(turn.text)
        if is_statement and len(turn.text) <= _ONE_SENTENCE_CHARS and _differ_in_language(turn.text, self._text):
            return [_Cited(turn, Quote(turn.message_id, turn.text))]
        return []

    def _statement(self, turn: Turn, quote: Quote, context: list[Quote]) -> Finding:
        item, text, about = self.item, self._text, _labels(self.item.about)
        cited = " ".join([quote.text, *(other.text for other in context), *(r.text for r in self._memories)])
        if locate(text, turn.text) or evidence.is_supported(text, about, cited, f"{self._shown} {item.holds}"):
            own_words = evidence.own_words(text, quote.text, turn.text, cited=cited, siblings=self._siblings)
        elif text := self._as_said(turn, quote, context):
            own_words = ""
        else:
            return self._unsupported()
        borrowed = details(f"{text} {' '.join(about)}") - details(cited) - details(turn.text)
        borrowed_names = borrowed & details(" ".join(about)) & details(text)
        value, speaker = storable(item.value).strip(), storable(item.speaker).strip()
        is_keyed = item.key.strip() and value and details(value) <= details(f"{text} {cited}")
        reason = storable(item.reason)[:200] or "the model judged it lasting"
        is_plain_fact = not self._data_fits and "fact" in self._policy.kinds
        until = _day(item.holds)
        is_over = until is not None and until < turn.at.date()  # then it tells of the past, and that stays true
        return Statement(
            quote=quote,
            context=[*context, *self._lenders(borrowed, turn)],
            text=text,
            own_words=own_words,
            kind="fact" if is_plain_fact else self._kind,
            data=None if is_plain_fact else self._data,
            importance=item.importance,
            reason=f"{reason}; {self._data_fault}, so it is a plain fact" if is_plain_fact else reason,
            about=tuple(name for name in about if details(name) & details(f"{self._shown} {text}")),
            cues=_labels(item.cues),
            lasting=item.holds.strip().lower() == "forever" or (bool(item.standing or is_keyed) and not until),
            until=None if is_over else until,
            key=storable(item.key).strip().lower()[:80] if is_keyed else None,
            value=value if is_keyed else None,
            speaker=speaker if speaker and turn.text.count(speaker) and not turn.speaker else None,
            pinned=item.pinned and not is_over,
            standing=item.standing and not is_over,
            asked=item.asked,
            uses=[r.id for r in self._related if r in self._memories or details(r.text) & borrowed_names],
            repeats=[record.id for record in self._numbered(set(item.repeats) - set(item.replaces))],
            replaces=[record.id for record in self._numbered(item.replaces)],
            may_change=item.change != "none" and not item.replaces,
            corrects_slip=item.change == "slip",
        )

    def _as_said(self, turn: Turn, quote: Quote, context: Sequence[Quote]) -> str:
        """What is kept in place of a rewording that failed the check. Nothing if the quote states nothing."""
        clause = whole_clause(quote.text, turn.text)
        is_lone_word = len(clause.split()) == 1 and len(details(clause)) <= 1
        is_beside_the_point = not (details(clause) & details(self._text) or _differ_in_language(clause, self._text))
        is_slight = len(details(clause)) <= 1 or _is_question(clause + turn.text.partition(clause)[2][:1])
        if not context and (is_lone_word or (is_beside_the_point and is_slight)):
            return ""
        return " → ".join([*(other.text for other in context), clause])

    def _checked_data(self) -> tuple[dict[str, Any] | None, str, bool]:
        """The typed data without what nobody said, what was wrong with it, and whether the rest fits its schema."""
        schema, data = self._policy.kinds.get(self._kind, ""), _json_object(self.item.data)
        if isinstance(schema, str) or self.item.verdict != "keep":
            return None, "", True
        unsaid = evidence.unsaid_fields(data or {}, schema.model_json_schema(), self._shown)
        fault = f"the data has an id or a number that nobody said, in {', '.join(unsaid)}" if unsaid else ""
        said = data and {name: value for name, value in data.items() if name not in unsaid}
        try:
            self._policy.shape(self._kind, said)
        except UsageError as error:
            return said, fault or str(error), False
        return said, fault, True

    def _lenders(self, borrowed: set[str], own: Turn) -> list[Quote]:
        """Names taken from a message that the model did not cite still need their evidence."""
        quotes = []
        for name in self.item.about:
            for turn in reversed(self._turns) if details(name) & borrowed else ():
                if turn is not own and (found := locate(name, turn.text)):
                    quotes.append(Quote(turn.message_id, found[0]))
                    break
        return quotes

    def _find(self, number: int, words: str) -> _Cited | None:
        named = self._turns[number - 1 : number] if number > 0 else []
        for turn in (*named, *reversed(self._turns)):
            if found := locate(words, turn.text):
                return _Cited(turn, Quote(turn.message_id, found[0]))
        for turn in (*named, *(turn for turn in self._turns if turn.new)):
            if nearest := nearest_words(words, turn.text):
                return _Cited(turn, Quote(turn.message_id, nearest))
        return None

    def _numbered(self, numbers: Iterable[int]) -> list[Record]:
        if any(not 1 <= number <= len(self._related) for number in numbers):
            raise ModelError(f"the model named a memory beyond the {len(self._related)} that it was shown")
        return [self._related[number - 1] for number in sorted(set(numbers))]

    def _named_turn(self) -> Turn:
        """The new turn that the item names, or else the first."""
        named = self._turns[self.item.message - 1 : self.item.message]
        return next(turn for turn in (*named, *self._turns) if turn.new)

    def _unsupported(self) -> Rejection:
        return Rejection(Quote(self._named_turn().message_id, self._text), "unsupported")


def _is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？"))


def _differ_in_language(first: str, second: str) -> bool:
    return language_of(first) is not language_of(second)


def _labels(given: Sequence[str]) -> tuple[str, ...]:
    cleaned = (storable(label).strip()[:_LABEL_CHARS] for label in given)
    return tuple(dict.fromkeys(filter(None, cleaned)))[:_MOST_LABELS]


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        return None


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(storable(text).replace("\\u0000", " "), type=dict[str, Any])
    except msgspec.DecodeError:
        return None
