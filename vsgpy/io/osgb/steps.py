"""Recursion without the call stack, since a file decides how deep its objects nest."""

from collections.abc import Generator
from typing import Any, TypeVar

T = TypeVar("T")

# A function that, in place of calling itself, yields the Steps of that call and is sent their result.
Steps = Generator[Any, Any, T]


def run(steps: Steps[T]) -> T:
    stack: list[Steps[Any]] = [steps]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as stop:
            stack.pop()
            result = stop.value
    return result  # type: ignore[no-any-return]
