"""Sorting systems into groups that may run in parallel.

Nothing here compares systems in pairs. Levels come from one pass that remembers, for each slot, the
highest level that read it and the highest that wrote it. Conflicts are counted with integers as bit
sets, so that a pair that clashes on several slots counts once.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Sequence
from functools import cached_property

from .errors import PlanError
from .system import System


class Plan:
    """The order in which systems run, as `plan` returns it.

    The groups run one after another, with a barrier between them. The systems of one group may run in parallel.

    groups: the names of the systems in each group
    levels: {a system's name: the index of its group}
    """

    def __init__(self, systems: Iterable[System], groups: Iterable[Iterable[str]]) -> None:
        self.systems = tuple(systems)
        self.groups = [list(group) for group in groups]
        self.levels = _levels_of(self.groups)

    @property
    def max_parallel(self) -> int:
        """The size of the largest group."""
        return max(map(len, self.groups), default=0)

    @cached_property
    def conflict_edges(self) -> int:
        """How many pairs of systems share a slot that at least one of the two writes. `after` is not counted."""
        readers: dict[Hashable, int] = defaultdict(int)
        writers: dict[Hashable, int] = defaultdict(int)
        edges = 0
        for index, system in enumerate(self.systems):
            rivals = 0
            for slot in system.reads:
                rivals |= writers[slot]
            for slot in system.writes:
                rivals |= writers[slot] | readers[slot]
            edges += rivals.bit_count()
            for slot in system.reads:
                readers[slot] |= 1 << index
            for slot in system.writes:
                writers[slot] |= 1 << index
        return edges

    def is_valid(self) -> bool:
        """Return whether `groups` holds each system once, and after every system that it must follow."""
        placed = sorted(name for group in self.groups for name in group)
        if placed != sorted(system.name for system in self.systems):
            return False
        levels = _levels_of(self.groups)
        frontier = _Frontier()
        for system in self.systems:
            if system.name in frontier.levels or any(name not in frontier.levels for name in system.after):
                return False
            if levels[system.name] < frontier.lowest_level(system):
                return False
            frontier.place(system, levels[system.name])
        return True

    def explain(self, name: str) -> str:
        """Return a sentence that says why a system is in its group: which systems it has to wait for."""
        if name not in self.levels:
            raise PlanError(f"there is no system named {name!r}")
        level = self.levels[name]
        index = next(index for index, system in enumerate(self.systems) if system.name == name)
        reasons = [
            reason
            for earlier in self.systems[:index]
            if self.levels[earlier.name] == level - 1
            for reason in _reasons_to_follow(self.systems[index], earlier)
        ]
        if not reasons:
            return f"{name} is in G{level}: no earlier system holds it back"
        return f"{name} is in G{level}, behind G{level - 1}: " + "; ".join(reasons)

    def __str__(self) -> str:
        return "\n".join(f"G{level}: {', '.join(group)}" for level, group in enumerate(self.groups))

    def __repr__(self) -> str:
        return f"<Plan of {len(self.systems)} systems in {len(self.groups)} groups>"


def plan(systems: Iterable[System]) -> Plan:
    """Sort systems into groups that may run in parallel, and return the Plan. Raises PlanError.

    In declaration order, each system goes into the first group after all the systems that it must follow.
    """
    declared = tuple(systems)
    check_declarations(declared)
    frontier = _Frontier()
    groups: list[list[str]] = []
    for system in declared:
        level = frontier.lowest_level(system)
        frontier.place(system, level)
        if level == len(groups):
            groups.append([])
        groups[level].append(system.name)
    return Plan(declared, groups)


def check_declarations(systems: Sequence[System]) -> None:
    """Raise unless `systems` can be planned."""
    declared = {system.name for system in systems if isinstance(system, System)}
    earlier: set[str] = set()
    for system in systems:
        check_declaration(system, earlier, declared)
        earlier.add(system.name)


def check_declaration(system: System, earlier: Container[str], declared: Container[str] = ()) -> None:
    """Raise unless `system` may follow the systems named in `earlier`."""
    if not isinstance(system, System):
        raise TypeError(f"expected a System, not {system!r}")
    if system.name in earlier:
        raise PlanError(f"two systems are named {system.name!r}")
    for name in system.after:
        if name == system.name:
            raise PlanError(f"system {name!r} is after itself")
        if name not in earlier:
            problem = "is declared later" if name in declared else "is unknown"
            raise PlanError(f"system {system.name!r} is after {name!r}, which {problem}")


class _Frontier:
    """The levels of the systems placed so far, and the highest at which each slot was read and written."""

    def __init__(self) -> None:
        self.levels: dict[str, int] = {}
        self._read: dict[Hashable, int] = {}
        self._written: dict[Hashable, int] = {}

    def lowest_level(self, system: System) -> int:
        return 1 + max(
            [
                *(self._written.get(slot, -1) for slot in system.reads + system.writes),
                *(self._read.get(slot, -1) for slot in system.writes),
                *(self.levels[name] for name in system.after),
            ],
            default=-1,
        )

    def place(self, system: System, level: int) -> None:
        self.levels[system.name] = level
        for slot in system.reads:
            self._read[slot] = max(level, self._read.get(slot, -1))
        for slot in system.writes:
            self._written[slot] = level  # a writer is always above the slot's earlier writers


def _levels_of(groups: list[list[str]]) -> dict[str, int]:
    return {name: level for level, group in enumerate(groups) for name in group}


def _reasons_to_follow(system: System, earlier: System) -> list[str]:
    reasons = []
    for slot in dict.fromkeys(system.writes + system.reads):
        writes = slot in system.writes
        if slot in earlier.writes:
            reasons.append(f"it {'writes' if writes else 'reads'} {slot!r}, which {earlier.name} writes")
        elif writes and slot in earlier.reads:
            reasons.append(f"it writes {slot!r}, which {earlier.name} reads")
    if earlier.name in system.after:
        reasons.append(f"it is declared after {earlier.name}")
    return reasons
