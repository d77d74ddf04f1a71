"""Every error that memgraph raises.

MemgraphError
├── UsageError        the call is wrong; the message names the fix
│   ├── LimitError    input past a stated limit
│   └── NotFoundError no such memory
├── ModelError        the chat model or the embedder failed
└── FormatError       stored data is from a newer memgraph
"""


class MemgraphError(Exception):
    """The base of every memgraph error."""


class UsageError(MemgraphError, ValueError):
    """The call or the configuration is wrong."""


class LimitError(UsageError):
    """Input is past a stated limit. Nothing was written."""


class NotFoundError(UsageError, LookupError):
    """The user has no memory with that id."""


class ModelError(MemgraphError):
    """The chat model or the embedder gave no usable answer."""


class FormatError(MemgraphError):
    """The data was written by a newer memgraph, and is left untouched."""


def describe(error: BaseException) -> str:
    """Name a foreign error without its message, which may echo the user's text."""
    status = getattr(error, "status_code", None)
    return f"{type(error).__name__} (HTTP {status})" if status else type(error).__name__
