"""The profiler's timeline, in Chrome's trace event format, which Perfetto opens."""

import os
from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    """One call, in seconds on the schedule's clock. `track` is a thread's name or an external time's."""

    kind: str
    name: str
    owner: str
    track: str
    start: float
    seconds: float


def write_chrome_trace(spans: Iterable[Span], path: str | os.PathLike[str]) -> None:
    import json

    from vsgpy.atomic import replacing

    ordered = sorted(spans, key=lambda span: (span.start, -span.seconds))  # a parent before its children
    origin = ordered[0].start if ordered else 0.0
    tracks: dict[str, int] = {}
    track_ends: dict[str, float] = {}
    events: list[dict[str, object]] = []
    for span in ordered:
        start = span.start
        if span.kind == "external":
            # Only its length is known, and viewers drop spans that partly overlap on a track.
            start = max(start, track_ends.get(span.track, start))
            track_ends[span.track] = start + span.seconds
        events.append(
            {
                "ph": "X",
                "name": span.name,
                "cat": span.kind,
                "pid": 1,
                "tid": tracks.setdefault(span.track, len(tracks) + 1),
                "ts": round((start - origin) * 1e6, 3),
                "dur": round(span.seconds * 1e6, 3),
                "args": {"owner": span.owner},
            }
        )
    names = [
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": number, "args": {"name": track}}
        for track, number in tracks.items()
    ]
    trace = {"traceEvents": [*names, *events], "displayTimeUnit": "ms"}
    with replacing(path) as file:
        file.write(json.dumps(trace).encode())
