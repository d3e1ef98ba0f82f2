"""The profiler's table: one row of totals for each system, job and externally measured time."""

from collections.abc import Iterator

MOST_ROWS = 4096


class Timing:
    """The profiler's totals for one system, job or recorded name.

    kind: "system", "job" or "external"
    calls: how many times it ran
    total, worst: the seconds of all the calls together, and of the longest call
    deferrals: how many times a job had to wait for another frame
    """

    def __init__(self, kind: str, name: str, owner: str) -> None:
        self.kind = kind
        self.name = name
        self.owner = owner
        self.calls = 0
        self.total = 0.0
        self.worst = 0.0
        self.deferrals = 0

    @property
    def mean(self) -> float:
        """The average seconds of a call."""
        return self.total / self.calls if self.calls else 0.0

    def add(self, seconds: float) -> None:
        self.calls += 1
        self.total += seconds
        self.worst = max(self.worst, seconds)

    def __repr__(self) -> str:
        return f"<Timing of {self.kind} {self.name!r}: {self.calls} calls, {self.total:.6f} s>"


class TimingTable:
    """Names beyond `MOST_ROWS` share one row, since a program may make up job names without end."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, str, str], Timing] = {}

    def row(self, kind: str, name: str, owner: str) -> Timing:
        key = (kind, name, owner)
        if key not in self._rows:
            if len(self._rows) >= MOST_ROWS:
                key = (kind, "(others)", "(others)")
            self._rows.setdefault(key, Timing(*key))
        return self._rows[key]

    def __iter__(self) -> Iterator[Timing]:
        return iter(self._rows.values())

    def __str__(self) -> str:
        """Grouped by owner, the costliest first."""
        owners: dict[str, list[Timing]] = {}
        for row in sorted(self, key=lambda row: -row.total):
            owners.setdefault(row.owner, []).append(row)
        width = max((len(_label(row)) for row in self), default=0)
        lines = [
            f"{'':{width}} {'calls':>7} {'total ms':>10} {'mean ms':>9} {'worst ms':>9} {'deferrals':>9}"
        ]
        for owner, rows in owners.items():
            lines.append(str(owner))
            lines.extend(
                f"{_label(row):{width}} {row.calls:7} {row.total * 1e3:10.3f} {row.mean * 1e3:9.3f}"
                f" {row.worst * 1e3:9.3f} {row.deferrals:9}"
                for row in rows
            )
        return "\n".join(lines)


def _label(row: Timing) -> str:
    return f"  {row.name} (job)" if row.kind == "job" else f"  {row.name}"
