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
    status = http_status(error)
    return f"{type(error).__name__} (HTTP {status})" if status else type(error).__name__


def cause(error: BaseException) -> str:
    """Our own errors hold no text of the user's, so they can be shown whole."""
    return str(error) if isinstance(error, MemgraphError) else describe(error)


def http_status(error: BaseException) -> int | None:
    """Each provider's client keeps it somewhere else, and LangChain wraps some of their errors."""
    response = getattr(error, "response", None)
    amazon = response.get("ResponseMetadata", {}).get("HTTPStatusCode") if isinstance(response, dict) else None
    for status in (getattr(error, "status_code", None), getattr(error, "code", None), amazon):
        if isinstance(status, int) and 100 <= status < 600:
            return status
    return http_status(error.__cause__) if error.__cause__ else None
