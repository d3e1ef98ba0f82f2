"""An attribute that is checked when set, and whose change reaches the next frame."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, overload

from vsgpy.scene.changes import announce

T = TypeVar("T")


class Setting(Generic[T]):
    """`check(value, name)` returns the value to keep, or raises. It is kept under `_name`.

    news: what a change is announced as. A setting that takes less work than most has news of its own
    """

    def __init__(self, check: Callable[[Any, str], T], news: str = "setting") -> None:
        self._check, self._news = check, news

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
        announce(instance, self._news)


class RareSetting(Setting[T]):
    """One that most objects leave alone, and so do not pay for. Those that differ are kept in the dict `_rare`."""

    def __init__(self, check: Callable[[Any, str], T], default: T) -> None:
        super().__init__(check)
        self._default = default

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: Any, owner: type) -> Any:
        return self if instance is None else instance._rare.get(self._name, self._default)

    def __set__(self, instance: Any, value: Any) -> None:
        # A new dict, since copies of the object share the old one.
        rare = instance._rare | {self._name: self._check(value, self._name)}
        if rare[self._name] == self._default:
            del rare[self._name]
        instance._rare = rare
        announce(instance, "setting")


ALL_DEFAULTS: dict[str, Any] = {}  # the `_rare` of every object that has set none. Never write to it


def number_in(low: float, high: float) -> Callable[[Any, str], float]:
    def check(value: Any, name: str) -> float:
        try:
            is_inside = low <= float(value) <= high
        except (TypeError, ValueError) as error:
            raise type(error)(f"{name} must be a number, not {value!r}") from None
        if not is_inside:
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


def or_none(check: Callable[[Any, str], T]) -> Callable[[Any, str], T | None]:
    return lambda value, name: None if value is None else check(value, name)
