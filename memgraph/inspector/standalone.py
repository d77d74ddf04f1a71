"""The inspector as a server of its own, for the person at this machine."""

import os
import socket
from contextlib import suppress

from memgraph.errors import UsageError
from memgraph.inspector import extra
from memgraph.memory import Memory

_LOOPBACK = "127.0.0.1"


def serve(memory: Memory, *, port: int) -> None:
    """Serve the inspector on loopback until Ctrl-C. `memory` needs a store. Port 0 picks a free port."""
    if not extra.is_installed():
        raise UsageError(extra.NOT_INSTALLED)
    import uvicorn

    from memgraph.inspector.access import on_this_machine
    from memgraph.inspector.app import Inspector

    with _listen(port) as listener, suppress(KeyboardInterrupt):
        memory.users()  # a missing or unreachable store is reported now, not on the first page
        app = Inspector(memory, on_this_machine)
        # No access log: a URL holds the user's id and the words searched for.
        config = uvicorn.Config(app, log_level="warning", access_log=False, lifespan="off", ws="none")
        print(f"The inspector is at http://{_LOOPBACK}:{listener.getsockname()[1]}/ (Ctrl-C stops it)", flush=True)
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    if not isinstance(port, int) or not 0 <= port <= 65_535:
        raise UsageError(f"A port is a number from 1 to 65535, or 0 for any free one, not {port!r}.")
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise UsageError(f"Cannot listen on port {port} ({cause}): choose another port, or 0 for a free one.") from None
