"""The report, as plain ASCII that can be pasted into a bug."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from vsgpy.doctor.examination import Examination
from vsgpy.doctor.privacy import anonymous
from vsgpy.doctor.results import Fact, Finding, Message, Outcome
from vsgpy.io.printable import plain

_WIDTH, _SUBJECT, _VERDICT, _NAME = 110, 14, 9, 26
_QUOTED_KINDS, _LONGEST_QUOTE = 3, 700  # of validation messages, for each job


def report(examination: Examination) -> str:
    are_errors = [message.is_error for outcome in examination.outcomes for message in outcome.messages]
    counts = f"errors: {are_errors.count(True)}, warnings: {are_errors.count(False)}"
    validation = f"on for the checks, with synchronisation; {counts}" if examination.validates else "off"
    lines = [
        "vsgpy doctor --full",
        "",
        *_facts([*examination.facts, Fact("Validation", validation)]),
        "",
        "Checks (1x and 4x are samples a pixel; then each worst error / the most that is allowed)",
        *_outcomes(examination.checks),
        "",
        "Timings (without validation; host is the time of Python's own thread)",
        *_outcomes(examination.timings),
        *_facts(fact for outcome in examination.timings for fact in outcome.facts),
        "",
        _summary(examination.outcomes),
    ]
    return "\n".join(plain(line).encode("ascii", "backslashreplace").decode() for line in lines)


def _facts(facts: Iterable[Fact]) -> Iterator[str]:
    for subject, text in facts:
        yield from _wrapped(f"{subject:<{_SUBJECT}}", text)


def _outcomes(outcomes: list[Outcome]) -> Iterator[str]:
    for reason, alike in groupby(outcomes, lambda outcome: not outcome.failed and outcome.why_not_run):
        group = list(alike)
        if reason and len(group) > 2:
            yield from _wrapped(
                f"{'not run':<{_VERDICT}}{f'the next {len(group)}':<{_NAME}}", anonymous(reason)
            )
        else:
            for outcome in group:
                yield from _outcome(outcome)


def _outcome(outcome: Outcome) -> Iterator[str]:
    names = dict.fromkeys(finding.name for finding in outcome.findings)
    errors = [_worst([each for each in outcome.findings if each.name == name]) for name in names]
    text = ", ".join(filter(None, [*errors, anonymous(outcome.why_not_run)]))
    yield from _wrapped(f"{outcome.verdict:<{_VERDICT}}{outcome.name:<{_NAME - 1}} ", text)
    for line in anonymous(outcome.failure).splitlines():
        yield from _wrapped(" " * _VERDICT, line[:_LONGEST_QUOTE])
    yield from _messages(outcome.messages)


def _messages(messages: list[Message]) -> Iterator[str]:
    """Errors come first. The messages of one kind differ only in handles and other numbers."""
    kinds: dict[str, list[Message]] = {}
    for message in sorted(messages, key=lambda message: not message.is_error):
        kinds.setdefault(re.sub(r"0x[0-9a-fA-F]+|(?<![\w-])\d+", "", message.text), []).append(message)
    for alike in list(kinds.values())[:_QUOTED_KINDS]:
        severity, quote = "error" if alike[0].is_error else "warning", anonymous(alike[0].text)
        yield from _wrapped(" " * _VERDICT, f"{len(alike)} x {severity}: {quote[:_LONGEST_QUOTE]}")
    if len(kinds) > _QUOTED_KINDS:
        yield f"{'':<{_VERDICT}}and {len(kinds) - _QUOTED_KINDS} more kinds of validation message"


def _worst(findings: list[Finding]) -> str:
    worst = max(findings, key=lambda finding: (not finding.passed, finding.error))
    text = f"{worst.name} {float(worst.error):.3g}/{worst.tolerance:g}"
    if worst.pictures:
        return f"{text} (WRONG in {worst.pictures.wrong.sum()} of {worst.pictures.wrong.size} pixels)"
    return text if worst.passed else f"{text} (WRONG)"


def _summary(outcomes: list[Outcome]) -> str:
    counts = Counter(outcome.verdict for outcome in outcomes)
    return f"{'Result':<{_SUBJECT}}{counts['FAILED']} failed, {counts['ok']} ok, {counts['not run']} not run"


def _wrapped(head: str, text: str) -> list[str]:
    indent = " " * len(head)
    lines = textwrap.wrap(text, _WIDTH, initial_indent=head, subsequent_indent=indent, break_on_hyphens=False)
    return lines or [head.rstrip()]
