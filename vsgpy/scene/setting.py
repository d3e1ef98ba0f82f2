"""An attribute that is checked when set, and whose change reaches the next frame."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, overload

from vsgpy.scene.changes import announce

T = TypeVar("T")


class Setting(Generic[T]):
    """`check(value, name)` returns the value to keep, or raises. It is kept under `_name`."""

    def __init__(self, check: Callable[[Any, str], T]) -> None:
        self._check = check

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self._storage = name, f"_{name}"

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else getattr(instance, self._storage)

    def __set__(self, instance: object, value: Any) -> None:
        setattr(instance, self._storage, self._check(value, self._name))
        announce(instance, "setting")


def number_in(low: float, high: float) -> Callable[[Any, str], float]:
    def check(value: Any, name: str) -> float:
        if not low <= float(value) <= high:
            raise ValueError(f"{name} must lie in {low:g}..{high:g}, not {value}")
        return float(value)

    return check


def one_of(*choices: T) -> Callable[[Any, str], T]:
    def check(value: Any, name: str) -> T:
        if value not in choices:
            raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
        return choices[choices.index(value)]

    return check


def optional(kind: type[T]) -> Callable[[Any, str], T | None]:
    def check(value: Any, name: str) -> T | None:
        if value is not None and not isinstance(value, kind):
            raise TypeError(f"{name} must be a {kind.__name__} or None, not {type(value).__name__}")
        return value

    return check
