"""Write a body once, as a generator that yields its I/O, and run it with or without an event loop."""

import asyncio
import contextvars
import functools
import inspect
import re
import threading
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import Future
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")


class Call(NamedTuple):
    blocking: Callable[[], Any]
    awaitable: Callable[[], Awaitable[Any]]


Steps = Generator[Call, Any, T]


def call(blocking: Callable[..., T], awaitable: Callable[..., Awaitable[T]], *args: Any) -> Steps[T]:
    return cast(T, (yield Call(lambda: blocking(*args), lambda: awaitable(*args))))


def in_thread(blocking: Callable[..., T], *args: Any) -> Steps[T]:
    return call(blocking, lambda *args: asyncio.to_thread(blocking, *args), *args)


def wait_for(seconds: float, blocking: Callable[[], T]) -> T:
    """Raises TimeoutError. The call goes on in a daemon thread, so one that hangs does not hold up the exit."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(blocking())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), name="memgraph-call", daemon=True).start()
    return outcome.result(seconds)


def within(
    seconds: float | None, blocking: Callable[..., T], awaitable: Callable[..., Awaitable[T]], *args: Any
) -> Steps[T]:
    """A call that raises TimeoutError after so many seconds. None sets no deadline."""
    if seconds is None:
        return call(blocking, awaitable, *args)
    return call(lambda: wait_for(seconds, lambda: blocking(*args)), lambda: asyncio.wait_for(awaitable(*args), seconds))


def _advance(steps: Steps[T], result: Any, error: Exception | None) -> Call | StopIteration:
    try:
        return steps.send(result) if error is None else steps.throw(error)
    except StopIteration as finished:
        return finished


def run(steps: Steps[T]) -> T:
    step = _advance(steps, None, None)
    while isinstance(step, Call):
        try:
            result, failure = step.blocking(), None
        except Exception as error:
            result, failure = None, error
        step = _advance(steps, result, failure)
    return cast(T, step.value)


async def arun(steps: Steps[T]) -> T:
    # The code between calls takes locks, loads models and builds indexes, so it stays off the loop.
    step = await asyncio.to_thread(_advance, steps, None, None)
    while isinstance(step, Call):
        try:
            result, failure = await step.awaitable(), None
        except Exception as error:
            result, failure = None, error
        except asyncio.CancelledError:
            steps.close()  # others may be waiting on what it was doing
            raise
        step = await asyncio.to_thread(_advance, steps, result, failure)
    return cast(T, step.value)


def twins(body: Callable[P, Steps[T]]) -> tuple[Callable[P, T], Callable[P, Coroutine[Any, Any, T]]]:
    """The sync and the async function of one body."""

    @functools.wraps(body)
    def blocking(*args: P.args, **kwargs: P.kwargs) -> T:
        return run(body(*args, **kwargs))

    @functools.wraps(body)
    async def awaitable(*args: P.args, **kwargs: P.kwargs) -> T:
        return await arun(body(*args, **kwargs))

    signature = inspect.signature(body)
    returned = re.sub(r"^Steps\[(.*)\]$", r"\1", str(signature.return_annotation)).replace("builtins.", "")
    owner, _, name = body.__qualname__.rpartition(".")
    for twin, prefix in ((blocking, ""), (awaitable, "a")):
        twin.__name__ = prefix + name.lstrip("_")
        twin.__qualname__ = f"{owner}.{twin.__name__}"
        if isinstance(signature.return_annotation, str):  # help() then shows what the caller gets
            vars(twin)["__signature__"] = signature.replace(return_annotation=returned)
    return blocking, awaitable
