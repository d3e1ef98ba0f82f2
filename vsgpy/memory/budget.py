"""The cap on what the pools of one device reserve."""

import math


class Budget:
    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit
        self.reserved_bytes = 0
        self.tight = False  # while memory is short, a new block is no larger than what goes into it

    @property
    def room(self) -> float:
        return math.inf if self.limit is None else self.limit - self.reserved_bytes

    def __str__(self) -> str:
        limit = "no memory budget" if self.limit is None else f"a memory budget of {self.limit:,} bytes"
        return f"{self.reserved_bytes:,} bytes are reserved, with {limit}"
