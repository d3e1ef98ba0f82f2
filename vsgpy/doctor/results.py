"""What jobs find, as the worker sends it to the command."""

from dataclasses import dataclass, field
from typing import NamedTuple

from vsgpy.gpu.types import Array


class NotRun(Exception):
    """A check cannot run on this machine. The message says why."""


class Fact(NamedTuple):
    subject: str
    text: str


class Message(NamedTuple):
    """From the validation layer. Drivers send warnings the same way, about programs that break no rule."""

    text: str
    is_error: bool


class Pictures(NamedTuple):
    """drawn, expected: (h, w, channels). wrong: (h, w) bool"""

    drawn: Array
    expected: Array
    wrong: Array


class Finding(NamedTuple):
    """How far one result is from what it should be. One that is too far has `pictures`, if it is a picture."""

    name: str
    error: float
    tolerance: float = 0.0
    pictures: Pictures | None = None

    @property
    def passed(self) -> bool:
        return self.error <= self.tolerance  # which NaN is not


@dataclass
class Outcome:
    """Of one job.

    failure: the exception, crash or hang that ended the job
    """

    name: str
    facts: list[Fact] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    failure: str = ""
    why_not_run: str = ""

    @property
    def failed(self) -> bool:
        is_invalid = any(message.is_error for message in self.messages)
        return bool(self.failure) or is_invalid or not all(finding.passed for finding in self.findings)

    @property
    def verdict(self) -> str:
        return "FAILED" if self.failed else "not run" if self.why_not_run else "ok"
