"""The shape of each answer: as a model that checks it, and as the words that describe it to the chat model."""

import json
from typing import Any, Literal

from pydantic import BaseModel, model_validator


class Cited(BaseModel):
    message: int = 0
    quote: str


class Item(BaseModel):
    verdict: Literal[
        "keep", "forget", "smalltalk", "request", "oneoff", "passing", "fetchable", "process", "hypothetical",
        "quoted",
    ] = "keep"  # fmt: skip
    message: int = 0
    quote: str
    context: list[Cited] = []
    text: str = ""
    kind: str = "fact"
    importance: int = 6
    reason: str = ""
    about: list[str] = []
    cues: list[str] = []
    holds: str = ""
    key: str = ""
    value: str = ""
    speaker: str = ""
    pinned: bool = False
    standing: bool = False
    asked: bool = False
    uses: list[int] = []
    repeats: list[int] = []
    replaces: list[int] = []
    data: str = ""

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        """Where no schema is enforced, models write null for what does not apply, and JSON for its text."""
        if not isinstance(given, dict):
            return given
        return {
            name: json.dumps(value) if name in ("data", "value") and not isinstance(value, str) else value
            for name, value in given.items()
            if value is not None
        }


class Findings(BaseModel):
    """What the new messages say, item by item."""

    items: list[Item]


class Relation(BaseModel):
    candidate: int
    same: list[int] = []
    corrects: list[int] = []


class Relations(BaseModel):
    """How each candidate relates to its neighbours."""

    relations: list[Relation]


class Statements(BaseModel):
    """One statement for each group."""

    statements: list[str]


SHAPES: dict[type[BaseModel], str] = {
    Findings: """\
{"items": [...]}, empty if there is nothing. An item has these fields; leave empty what does not apply:
verdict: "keep" or "forget"
message, quote: a new message's number, and the clause of it that says so, copied exactly
context: [{"message", "quote"}] for other words that it rests on
text: the fact; for "forget", the topic
kind; importance, 1-10 (9 safety, 8 identity and rules, 7 useful, 4 slight); reason, in a few words
about: names and roles of those it concerns, other than the user
cues: 4-8 everyday words, in the user's language, for requests in which it will matter
holds: "forever" (identity, close people and their ages, lasting health, ongoing medicine), a temporary state's or \
plan's last day as YYYY-MM-DD (estimate it), or "" (also for promises)
key, value: only for what the user has one of at a time: "name", "form of address", "home" (the town), "employer", \
"occupation", "email", "phone number", "birthday", "reply language"
speaker: who said it, if the text shows a group chat
pinned: true for an allergy, medicine or other safety fact still in force, or a lasting "never"; standing: \
true for a rule for every reply; asked: true if they asked you to remember it
uses, repeats, replaces: numbers of the memories that it borrows words from, says again, or makes untrue; for \
"forget", put in "replaces" the memories meant
data: JSON text, for a kind with a schema""",
    Relations: """\
{"relations": [{"candidate": 1, "same": [], "corrects": []}]}, with an entry for every candidate.
same: the neighbours that say the same in other words; for a candidate marked "forget", just those that the user \
asks to have forgotten
corrects: the neighbours that cannot be true together with it: another value, a reversal, an ending""",
    Statements: '{"statements": [""]}, one for each group, in order.',
}


def json_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """Flat and closed, with every field required: the form that every provider's strict mode takes."""
    schema = shape.model_json_schema()
    definitions = schema.pop("$defs", {})

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        node = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        kept = {name: node[name] for name in ("type", "enum") if name in node}
        if "items" in node:
            kept["items"] = plain(node["items"])
        if "properties" in node:
            fields = {name: plain(field) for name, field in node["properties"].items()}
            kept |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        return kept

    return {"title": schema["title"], "description": schema["description"], **plain(schema)}
