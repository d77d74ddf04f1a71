"""Write a body once, as a generator that yields its I/O, and run it with or without an event loop."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Coroutine, Generator
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")


class Call(NamedTuple):
    blocking: Callable[[], Any]
    awaitable: Callable[[], Awaitable[Any]]


Steps = Generator[Call, Any, T]


def call(blocking: Callable[..., T], awaitable: Callable[..., Awaitable[T]], *args: Any) -> Steps[T]:
    return cast(T, (yield Call(lambda: blocking(*args), lambda: awaitable(*args))))


def done(value: T) -> Steps[T]:
    """Steps with no I/O."""
    yield from ()
    return value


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

    blocking.__name__ = body.__name__.lstrip("_")
    awaitable.__name__ = "a" + blocking.__name__
    return blocking, awaitable
