"""The shape of each answer: as a model that checks it, and as the words that describe it to the chat model."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, WithJsonSchema, field_validator, model_validator

# Models do not agree on what a 5 is, so they choose a name. Only trivia is under the default threshold.
LEVELS = {"trivia": 4, "detail": 6, "useful": 7, "core": 8, "vital": 9}


def _one_of(*names: str) -> WithJsonSchema:
    """What a model is offered. An answer outside it is still read."""
    return WithJsonSchema({"type": "string", "enum": list(names)})


class Cited(BaseModel):
    message: int = 0
    quote: str


class Item(BaseModel):
    verdict: Literal[
        "keep", "forget", "private", "never_store", "excluded", "secret", "smalltalk", "request", "oneoff", "passing",
        "fetchable", "process", "hypothetical", "quoted",
    ] = "keep"  # fmt: skip
    message: int = 0
    quote: str = ""
    context: list[Cited] = []
    text: str = ""
    kind: str = "fact"
    importance: Annotated[int, _one_of(*LEVELS)] = LEVELS["detail"]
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
    change: Annotated[str, _one_of("none", "changed", "slip")] = "none"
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
            if value is not None and value != ""
        }

    @field_validator("about", "cues", "uses", "repeats", "replaces", "context", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        return given if isinstance(given, list) else [given]

    @field_validator("verdict", "change", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> str:
        return "_".join(str(given).lower().split())

    @field_validator("holds", "key", "reason", "speaker", "kind", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> str:
        return given if isinstance(given, str) else ""

    @field_validator("importance", mode="before")
    @classmethod
    def _from_level(cls, given: Any) -> int:
        """A number, from a model that ignores the levels, counts as the nearest of them."""
        name = str(given).strip().lower()
        if not name.replace(".", "", 1).isdecimal():
            return LEVELS.get(name, LEVELS["detail"])
        return min(LEVELS.values(), key=lambda level: (abs(level - float(name)), -level))


class Findings(BaseModel):
    """What the new messages say, item by item."""

    items: list[Item]


class Relation(BaseModel):
    candidate: int
    # Asked in neutral words and first, since a weak model agrees with whatever it is asked to confirm.
    user_is: Annotated[str, _one_of("stating", "asking", "forgetful", "editing", "other")] = "asking"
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
verdict: "keep", "forget", "private", "never_store", "excluded" or "secret"
message, quote: a new message's number, and the clause of it that says so, copied exactly
context: [{"message", "quote"}] for other words that it rests on
text: the fact; for "forget" and "never_store", the subject in a few words
kind; reason, in a few words
importance: "vital" (safety), "core" (identity, close people, rules), "useful" (will shape many answers), "detail" \
(anything else specific to their life), or "trivia" (they would never ask about it)
about: names and roles of those it concerns, other than the user
cues: 4-8 everyday words, in the user's language, for requests in which it will matter
holds: "forever" (identity, their home, who their close people and pets are, lasting health, ongoing medicine, \
rules); the last day, as YYYY-MM-DD, of a temporary state (estimate it) or a dated plan; otherwise "", as for habits, \
finished events, plans with no date, open items and promises
key, value: only for what the user has one of at a time: "name", "form of address", "home" (the town), "employer", \
"occupation", "email", "phone number", "birthday", "reply language"
speaker: who said it, if the text shows a group chat
pinned: true for an allergy, medicine or other safety fact still in force, of the user or of someone in their home or \
care, and for a lasting "never" addressed to the assistant; standing: true for a rule for how to reply; asked: true if \
they asked you to remember it
change: "changed" if it tells that something has changed or ended, "slip" if it corrects what was never true, or "none"
uses, repeats, replaces: numbers of the memories that it borrows words from, says again, or makes untrue; for \
"forget", put in "replaces" the memories meant
data: JSON text, for a kind with a schema""",
    Relations: """\
{"relations": [{"candidate": 1, "user_is": "", "same": [], "corrects": []}]}, with an entry for every candidate.
user_is: "stating" for a "text"; otherwise "forgetful" (talking of their own or someone's memory), "editing" (a text, \
a list, a device or a plan), "asking" (you, not to keep something), or "other"
same: the neighbours that already say all that it says; for a "forget" or a "private", just those that the user \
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
