"""For tests of pages that fail."""

from types import SimpleNamespace


def stopped_clock(monkeypatch):
    """A clock for the pauses between tries, which only the test moves."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr("vsgpy.paging.retries.time", clock)
    return clock


def reports(caplog):
    """What the pager logged. On a busy machine the schedule logs too."""
    return [record.getMessage() for record in caplog.records if record.name == "vsgpy.paging"]
