from contextlib import closing
from dataclasses import replace

import pytest

import vsgpy as vsg
from vsgpy.batch.drawer import Drawer


@pytest.fixture
def no_cluster(monkeypatch, vulkan):
    """Batches draw in this process, which is quick, and lets a test make any step fail."""

    def run_jobs(jobs, setup, scheduler, workers):
        with closing(Drawer(replace(setup, device=setup.device or vulkan))) as drawer:
            for job in jobs:
                yield job, drawer.run(job)

    monkeypatch.setattr("vsgpy.batch.cluster.run_jobs", run_jobs)
    with vsg.Renderer(1, 1, device=vulkan):  # the device keeps its pipelines from one batch to the next
        yield
