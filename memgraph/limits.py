"""Stated limits, well above real use."""

from memgraph.errors import LimitError

MESSAGE_CHARS = 2_000_000
FORGOTTEN_AT_ONCE = 12  # a request in chat that matches more is unclear
MEMORY_CHARS = 8_000
ID_CHARS = 256
KEY_CHARS = 2_000
DATA_BYTES = 100_000
BATCH_MESSAGES = 20_000
REMEMBER_ITEMS = 100_000
IMPORT_ITEMS = 2_000_000


def require(size: int, limit: int, what: str, fix: str) -> None:
    if size > limit:
        raise LimitError(f"{size:,} {what} is over the limit of {limit:,}: {fix}.")
