"""Which rows of a table were worked out from which objects, so that an edit finds the rows that it outdates."""

from collections.abc import Collection


class Readers:
    """Give `rows` to a ChangeLog as what it watches."""

    def __init__(self) -> None:
        self.rows: dict[object, set[int]] = {}  # by the object that they read
        self._subjects: dict[int, tuple[object, ...]] = {}

    def of(self, subject: object) -> Collection[int]:
        return self.rows.get(subject, ())

    def watch(self, row: int, subjects: tuple[object, ...]) -> None:
        """The row now reads these distinct objects, and no others."""
        if (old := self._subjects.get(row)) != subjects:
            if old is not None:
                self.unwatch(row)
            self._subjects[row] = subjects
            for subject in subjects:
                self.rows.setdefault(subject, set()).add(row)

    def unwatch(self, row: int) -> None:
        for subject in self._subjects.pop(row):
            self.rows[subject].remove(row)
            if not self.rows[subject]:
                del self.rows[subject]
