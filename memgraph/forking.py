"""A forked child inherits locks that are held and threads that are gone, so what has either starts afresh."""

import os
import weakref
from typing import Protocol


class Resettable(Protocol):
    def reset(self) -> None: ...


_registered: weakref.WeakSet[Resettable] = weakref.WeakSet()


def reset_after_fork(thing: Resettable) -> None:
    _registered.add(thing)


def _reset_all() -> None:
    for thing in list(_registered):
        thing.reset()


if hasattr(os, "register_at_fork"):  # not on Windows
    os.register_at_fork(after_in_child=_reset_all)
