"""Every rule that an application can change."""

from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Annotated, Any, ClassVar, Literal, Self

from langchain_core.documents import BaseDocumentCompressor
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)

from memgraph.errors import UsageError
from memgraph.records import EPISODE

Days = Annotated[float, Field(gt=0, le=365_000, strict=True)]
Seconds = Annotated[float, Field(gt=0, le=86_400, strict=True)]
Count = Annotated[int, Field(ge=1, strict=True)]
Text = Annotated[str, Field(pattern=r"\S")]

KINDS = {
    "preference": "a lasting like, dislike or standing instruction",
    "fact": "a fact, detail, event or plan from the life or work of the user or the people around them",
    "agreement": "what both sides settled, or the assistant promised or did for this user",
}
DEFAULT_TTL_DAYS = 180.0


class Policy(BaseModel):
    """What to keep, for how long, and how much of it to recall. Frozen and validated."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True)

    # Writing
    threshold: int = Field(6, ge=1, le=10, strict=True)
    novelty_weight: float = Field(0.0, ge=0, le=1, strict=True)
    distill_at: int = Field(3, ge=2, strict=True)
    kinds: Mapping[Text, str | type[BaseModel]] = Field(KINDS, min_length=1)
    prompts: Mapping[Literal["extract", "relate", "distill"], Text] = {}
    timing: Literal["turn_end", "conversation_end"] = "turn_end"
    on_conflict: Literal["supersede", "keep_both"] = "supersede"
    on_failure: Literal["report", "raise"] = "report"
    keep_episodes: bool = False
    review: bool = False

    # Hygiene
    ttl_days: Days | Mapping[str, Days | None] | None = DEFAULT_TTL_DAYS
    held_days: Days = 14.0
    idle_days: Days | None = None
    max_memories: Count | None = 10_000
    eviction: Literal["value", "fifo"] = "value"

    # Recall
    budget: StrictInt | StrictFloat = 3_800
    context_window: Count = 128_000
    max_entries: Count = 20
    recall: Literal["on_new_topic", "every_turn"] = "on_new_topic"
    relevance_floor: float = Field(1.0, ge=0)
    reranker: BaseDocumentCompressor | None = None
    tokenizer: str | Callable[[str], int] | None = None

    # Deadlines, in seconds
    judge_timeout: Seconds = 30.0
    embedder_timeout: Seconds = 5.0
    store_timeout: Seconds = 10.0

    # An application's limits are stored with its scope, for the command line to go by.
    is_the_applications: ClassVar[bool] = True

    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**options)
        except ValidationError as error:
            raise UsageError(f"Policy: {explain(error)}.") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self.as_set()), ()

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self.__copy__()  # nothing in it changes

    def as_set(self) -> dict[str, Any]:
        """The options that the program gave."""
        return {name: self._thaw(getattr(self, name)) for name in self.model_fields_set}

    @property
    def sets_ttl(self) -> bool:
        """A `ttl_days` that a program sets counts from the last mention, and spares only what is pinned."""
        return "ttl_days" in self.model_fields_set

    @property
    def plain_kind(self) -> str:
        """The kind for what memgraph words itself."""
        plain = [kind for kind, about in self.kinds.items() if isinstance(about, str)]
        return "fact" if "fact" in plain else next(iter(plain or self.kinds))

    @field_validator("kinds", "prompts", "ttl_days")
    @classmethod
    def _freeze(cls, value: Any) -> Any:
        return MappingProxyType(dict(value)) if isinstance(value, Mapping) else value

    @field_serializer("kinds", "prompts", "ttl_days")
    def _thaw(self, value: Any) -> Any:
        return dict(value) if isinstance(value, Mapping) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.tokens(self.budget)
        if EPISODE in self.kinds:
            raise UsageError(f"{EPISODE!r} cannot be one of the kinds: set keep_episodes=True instead")
        if isinstance(self.ttl_days, Mapping):
            for kind in self.ttl_days:
                self.require_kind(kind)
        return self

    def require_kind(self, kind: str) -> None:
        if kind not in self.kinds and kind != EPISODE:
            raise UsageError(
                f"{kind!r} is not a kind: use one of {', '.join(self.kinds)}, or add it to Policy(kinds=...)"
            )

    def shape(self, kind: str, data: object) -> dict[str, Any] | None:
        """`data` validated against the kind's schema, or None for a kind that has none."""
        self.require_kind(kind)
        schema = self.kinds.get(kind, "")
        if isinstance(schema, str):
            return None
        try:
            return schema.model_validate(data).model_dump(mode="json")
        except ValidationError as error:
            raise UsageError(f"the data does not fit {schema.__name__} ({explain(error)})") from None

    def ttl(self, kind: str) -> float | None:
        if isinstance(self.ttl_days, Mapping):
            return self.ttl_days.get(kind, DEFAULT_TTL_DAYS)
        return self.ttl_days

    def tokens(self, budget: float | None) -> int:
        """A budget, given as tokens or as a share of the context window, in tokens."""
        if budget is None:
            budget = self.budget
        if isinstance(budget, float) and 0 < budget < 1:
            return int(budget * self.context_window)
        if isinstance(budget, bool) or not isinstance(budget, int) or budget < 0:
            raise UsageError(f"budget {budget!r} is neither a whole number of tokens (500) nor a share below 1 (0.03)")
        return budget


def explain(error: ValidationError) -> str:
    """Each field's first problem, without the input, which may be private."""
    problems: dict[str, str] = {}
    for problem in error.errors():
        field = f"{problem['loc'][0]}: " if problem["loc"] else ""
        message = "there is no such field" if problem["type"] == "extra_forbidden" else problem["msg"]
        problems.setdefault(field, field + message.removeprefix("Value error, "))
    return "; ".join(problems.values())
