"""Takes the words that a judge marks as secret or excluded out of all else that it found."""

from collections.abc import Sequence

from msgspec.structs import replace

from memgraph.judges.protocol import Conversation, Finding, ForgetRequest, Quote, Rejection, Turn
from memgraph.language.secrets import REMOVED, without
from memgraph.language.terms import map_text
from memgraph.storage import deletion
from memgraph.storage.view import View


def marked(findings: Sequence[Finding]) -> list[str]:
    refused = (found for found in findings if isinstance(found, Rejection) and found.veto in ("secret", "excluded"))
    return [found.quote.text for found in refused if found.quote.text.strip() not in ("", REMOVED)]


def exposed(findings: Sequence[Finding], conversation: Conversation, view: View) -> list[str]:
    """The keys of what earlier turns left that holds a secret which is only now known to be one."""
    secrets = marked([found for found in findings if isinstance(found, Rejection) and found.veto == "secret"])
    earlier = {turn.message_id for turn in conversation.turns if not turn.new}
    mentions = view.mentions(deletion.left_by(view, earlier if secrets else ()))
    words = {key: f"{mention.text} {mention.source.quote}" for key, mention in mentions.items()}
    return [key for key, text in words.items() if without(text, secrets) != text]


def from_turns(turns: Sequence[Turn], secrets: Sequence[str]) -> list[Turn]:
    return [replace(turn, text=without(turn.text, secrets)) for turn in turns]


def from_finding(finding: Finding, secrets: Sequence[str]) -> Finding:
    def safe(text: str) -> str:
        return without(text, secrets)

    def quoted(quote: Quote) -> Quote:
        return Quote(quote.message_id, safe(quote.text))

    if isinstance(finding, Rejection):
        return replace(finding, quote=quoted(finding.quote))
    if isinstance(finding, ForgetRequest):
        refers_to = list(map(quoted, finding.refers_to))
        return replace(finding, quote=quoted(finding.quote), topic=safe(finding.topic), refers_to=refers_to)
    is_keyed = all(safe(part or "") == (part or "") for part in (finding.key, finding.value))
    return replace(
        finding,
        text=safe(finding.text),
        quote=quoted(finding.quote),
        context=list(map(quoted, finding.context)),
        own_words=finding.own_words if safe(finding.own_words) == finding.own_words else "",
        reason=safe(finding.reason),
        key=finding.key if is_keyed else None,
        value=finding.value if is_keyed else None,
        data=map_text(finding.data, safe, integers=True),
        about=tuple(name for name in finding.about if safe(name) == name),
        cues=tuple(cue for cue in finding.cues if safe(cue) == cue),
    )
