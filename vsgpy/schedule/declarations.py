"""The ordered list of a schedule's systems. A change either succeeds whole or changes nothing."""

import threading
from collections.abc import Iterable

from .errors import PlanError
from .planning import Plan, check_declaration, check_declarations, plan
from .routine import Cancellations
from .runner import Runner
from .system import System


class Group:
    """The runners of one level. Only those of a group that could use the pool are worth timing."""

    def __init__(self, runners: list[Runner]) -> None:
        self.runners = runners
        self.may_use_pool = len(runners) > 1 and any(runner.system.threadsafe for runner in runners)


class Declarations:
    """Changes are checked at once, but planned only when the plan is next needed."""

    def __init__(self, cancellations: Cancellations) -> None:
        self.version = 0
        self._cancellations = cancellations
        self._runners: dict[str, Runner] = {}
        self._planned: tuple[Plan, list[Group]] | None = None
        self._lock = threading.RLock()  # systems on the pool may declare at the same time

    def runners(self) -> list[Runner]:
        with self._lock:
            return list(self._runners.values())

    def find(self, name: str) -> Runner:
        try:
            return self._runners[name]
        except KeyError:
            raise PlanError(f"there is no system named {name!r}") from None

    def planned(self) -> tuple[Plan, list[Group]]:
        with self._lock:
            if self._planned is None:
                made = plan(runner.system for runner in self._runners.values())
                groups = [Group([self._runners[name] for name in names]) for names in made.groups]
                self._planned = made, groups
            return self._planned

    def insert(self, runner: Runner, before: str | None) -> None:
        with self._lock:
            if before is None:
                check_declaration(runner.system, self._runners)
                self._runners[runner.system.name] = runner
                self._changed()
            else:
                runners = self.runners()
                runners.insert(runners.index(self.find(before)), runner)
                self._install(runners)

    def remove(self, name: str) -> None:
        with self._lock:
            leaving = self.find(name)
            for runner in self._runners.values():
                if name in runner.system.after:
                    raise PlanError(f"cannot remove {name!r}: system {runner.system.name!r} is after it")
            self._install([runner for runner in self._runners.values() if runner is not leaving])

    def replace(self, systems: Iterable[System]) -> None:
        with self._lock:
            known = {id(runner.system): runner for runner in self._runners.values()}
            self._install([known.get(id(system)) or Runner(system) for system in systems])

    def _install(self, runners: list[Runner]) -> None:
        check_declarations([runner.system for runner in runners])
        former = self.runners()
        if runners == former:
            return
        self._runners = {runner.system.name: runner for runner in runners}
        self._changed()
        for runner in former:
            if self._runners.get(runner.system.name) is not runner:
                runner.removed = True
                self._cancellations.add(runner.routine)

    def _changed(self) -> None:
        self._planned = None
        self.version += 1
