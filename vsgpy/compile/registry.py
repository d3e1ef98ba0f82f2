"""Columns with one row for each distinct key, kept while anything uses it."""

from collections.abc import Hashable, Sequence
from itertools import filterfalse
from typing import Generic, TypeVar

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.memory.columns import Columns, column, distinct

Key = TypeVar("Key", bound=Hashable)


class Registry(Columns, Generic[Key]):
    """A row outlasts its last user until `forget`, so what is removed and added back in one frame is kept."""

    users: Array = column(np.int64)

    def __init__(self) -> None:
        super().__init__()
        self.ids: dict[Key, int] = {}
        self.keys: dict[int, Key] = {}
        self._released: list[Array] = []

    def acquire(self, keys: Sequence[Key]) -> tuple[Array, Array, list[Key]]:
        """Add a user for each key. Return every key's id, then the ids and keys of the rows that are new."""
        known, places = self.ids, dict[Key, int]()
        firsts = list(map(places.setdefault, keys, range(len(keys))))  # so that each key is hashed only once
        new_keys = list(filterfalse(known.__contains__, places) if known else places)
        new_ids = self.allocate(len(new_keys))
        numbers = new_ids.tolist()
        known.update(zip(new_keys, numbers, strict=True))
        self.keys.update(zip(numbers, new_keys, strict=True))
        ids = new_ids
        if len(new_keys) < len(keys):
            ids = np.empty(len(keys), np.intp)
            ids[list(places.values())] = [known[key] for key in places]
            ids = ids[firsts]
        self.retain(ids)
        return ids, new_ids, new_keys

    def retain(self, ids: Array) -> None:
        np.add.at(self.users, ids, 1)

    def release(self, ids: Array) -> None:
        if len(ids):
            np.subtract.at(self.users, ids, 1)
            self._released.append(ids)

    def unused(self) -> Array:
        """The rows that lost their last user. Read what is needed from them, then `forget` them."""
        if not self._released:
            return np.empty(0, np.intp)
        candidates = distinct(np.concatenate(self._released))
        self._released = []
        return np.compress(self.users[candidates] == 0, candidates)

    def forget(self, ids: Array) -> None:
        for number in ids.tolist():
            del self.ids[self.keys.pop(number)]
        self.free(ids)

    def keys_of(self, ids: Array) -> list[Key]:
        keys = self.keys
        return [keys[number] for number in ids.tolist()]
