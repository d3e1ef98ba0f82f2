import time

import pytest

from vsgpy.schedule import Schedule


class FakeClock:
    """Moves only when told to. It does not start at 0, as no real clock does."""

    def __init__(self):
        self.now = 100.0
        self.readings = 0

    def __call__(self):
        self.readings += 1
        return self.now

    def advance(self, seconds):
        self.now += seconds


@pytest.fixture(autouse=True)
def no_profile_from_the_environment(monkeypatch):
    monkeypatch.delenv("VSGPY_PROFILE", raising=False)


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def schedule(clock):
    """A budget of one second keeps the tests' arithmetic exact."""
    with Schedule(clock, frame_budget=1.0) as made:
        yield made


@pytest.fixture
def pooled(clock):
    """A schedule that sends every threadsafe system to the pool without measuring it first."""
    with Schedule(clock, parallel_threshold=0) as made:
        yield made


@pytest.fixture
def wait_until():
    """For another thread's progress. The limit only turns a hang into a failure."""

    def wait(condition):
        limit = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < limit
            time.sleep(0.001)

    return wait
