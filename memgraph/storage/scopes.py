"""What belongs to a whole scope: its users, and the limits that its application deletes by."""

from typing import Any

from langgraph.store.base import GetOp, PutOp, SearchOp

from memgraph.policy import Policy
from memgraph.steps import Steps
from memgraph.storage import format
from memgraph.storage.access import Access
from memgraph.storage.format import LIMITS_KEY, Limits

_LIMITS = ("ttl_days", "held_days", "idle_days", "max_memories", "eviction", "distill_at")


def list_users(access: Access, scope: str, *, erased_too: bool = False) -> Steps[list[str]]:
    """Users with at least one mention. An erased user leaves only markers."""
    prefix = format.scope_prefix(scope)
    spaces = yield from access.namespaces(prefix, 3)
    users = sorted(format.user_of(space) for space in spaces if space[:2] == prefix and len(space) == 3)
    if erased_too:
        return users
    probes = [
        SearchOp(format.namespace(scope, user, "items"), format.MENTIONS, limit=1, refresh_ttl=False) for user in users
    ]
    found = yield from access.send(probes)
    return [user for user, items in zip(users, found, strict=True) if items]


def save_limits(access: Access, scope: str, policy: Policy) -> Steps[None]:
    options = {name: value for name, value in policy.as_set().items() if name in _LIMITS}
    item = format.encode(Limits(options=options))
    yield from access.send([PutOp(format.scope_prefix(scope), LIMITS_KEY, item, index=False)])


def stored_limits(access: Access, scope: str) -> Steps[dict[str, Any] | None]:
    """The options that the application set, or None if it has stored none."""
    [found] = yield from access.send([GetOp(format.scope_prefix(scope), LIMITS_KEY, refresh_ttl=False)])
    item = found and format.decode(LIMITS_KEY, found.value)
    return item.options if isinstance(item, Limits) else None
