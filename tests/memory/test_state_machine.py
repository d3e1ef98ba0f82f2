"""After any edits, what the mock would draw equals a plain walk of the graph."""

from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import vsgpy as vsg
from tests.memory.edits import EDITS, Editor
from tests.memory.scenes import PROFILES, UPLOADS
from tests.memory.walk import EVERYTHING, assert_draws, decoded, walked
from vsgpy.compile.draw_order import SETTLING_COUNT

SETTINGS = settings(
    max_examples=6,
    stateful_step_count=25,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],  # shrinking would take minutes
    suppress_health_check=list(HealthCheck),
)
SOME_EDITS = st.lists(st.sampled_from(EDITS), min_size=1, max_size=12)
_SIZE = 16


class Pipeline(RuleBasedStateMachine):
    """A viewer with two views and three frames in flight, a renderer on its device, and one on another."""

    def __init__(self, profile, upload):
        super().__init__()
        self.profile, self.upload = profile, upload
        self.owner = ExitStack()
        self.unchecked = []  # for each of the viewer's frames that may not have run: each view's walk

    @initialize(seed=st.integers(0, 2**32), staging_bytes=st.sampled_from([1024, 2**16]))
    def open(self, seed, staging_bytes):
        own = self.owner.enter_context
        self.editor = Editor(seed)
        self.memory = vsg.MemoryOptions(staging_bytes=staging_bytes)
        self.device, other = own(vsg.MockDevice(self.profile)), own(vsg.MockDevice(self.profile))
        self.views = [
            vsg.View(root, EVERYTHING, (left, 0, 0.5, 1))
            for root, left in zip(self.editor.roots, (0, 0.5), strict=True)
        ]
        graph = vsg.CommandGraph(own(vsg.Framebuffer(_SIZE, _SIZE, device=self.device)), self.views)
        task = vsg.RecordAndSubmitTask(graph, upload=self.upload, frames_in_flight=3)
        self.viewer = own(vsg.Viewer(task, memory=self.memory))
        self.renderers = [self._renderer(self.device), self._renderer(other)]
        self.scenes = list(self.editor.roots)

    def _renderer(self, device):
        renderer = vsg.Renderer(4, 4, device=device, upload=self.upload, memory=self.memory)
        return self.owner.enter_context(renderer)

    def _edit(self, names):
        for name in names:
            getattr(self.editor, name)()

    @rule(frames=st.lists(SOME_EDITS, min_size=1, max_size=4), wait=st.booleans())
    def run_frames(self, frames, wait):
        for edits in frames:
            self._edit(edits)
            self.viewer.frame()
            self.unchecked.append([walked(view.scene) for view in self.views])
        if wait or len(self.unchecked) > 8:  # the mock keeps only so many passes
            self._check_frames()

    @rule(edits=SOME_EDITS, which=st.integers(0, 1))
    def render(self, edits, which):
        self._edit(edits)
        assert_draws(self.renderers[which], self.scenes[which])
        if which == 0:
            self._check_frames()

    @rule(edits=SOME_EDITS)
    def compile_ahead(self, edits):
        self._edit(edits)
        self.viewer.compile()

    @rule(edits=SOME_EDITS)
    def compact(self, edits):
        self._edit(edits)
        self.viewer.resources[self.device].compact(urgent=True)

    @rule(which=st.integers(0, 3), pick=st.integers(0, 99))
    def swap_scene(self, which, pick):
        scenes = self.editor.roots * 4 + self.editor.groups + self.editor.draws[:1]
        if which < 2:
            self.views[which].scene = scenes[pick % len(scenes)]
        else:
            self.scenes[which - 2] = scenes[pick % len(scenes)]

    @rule(which=st.integers(0, 1))
    def reopen(self, which):
        self._check_frames()
        self.renderers[which].close()
        self.renderers[which] = self._renderer(self.renderers[which].device)

    def _check_frames(self):
        self.device.wait_idle()
        passes = [done for done in self.device.passes if done.size == (_SIZE, _SIZE)]
        for done, walks in zip(passes[len(passes) - len(self.unchecked) :], self.unchecked, strict=True):
            for left, walk in zip((0, _SIZE // 2), walks, strict=True):
                assert decoded(draw for draw in done.draws if draw.viewport.x == left) == walk
        self.unchecked = []

    def teardown(self):
        with self.owner:  # closing a mock raises if anything leaked
            if hasattr(self, "scenes"):
                self._empty_everything()

    def _empty_everything(self):
        for view in self.views:
            view.scene = vsg.Group()
        self.run_frames([[]], wait=True)
        for renderer in self.renderers:
            stats = assert_draws(renderer, vsg.Group())
            assert (stats.used_bytes, stats.reserved_bytes) == (0, 0)


@pytest.mark.parametrize("upload", UPLOADS)
@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize(
    "settling_count", [SETTLING_COUNT, 3]
)  # with 3, small scenes are layered as large ones are
def test_every_frame_draws_what_a_walk_of_the_graph_finds(profile, upload, settling_count, monkeypatch):
    monkeypatch.setattr("vsgpy.compile.draw_order.SETTLING_COUNT", settling_count)

    def machine():
        return Pipeline(profile, upload)

    # A derandomised run is seeded by the name, so that each case explores edits of its own.
    machine.__name__ = f"{profile}_{upload}"
    run_state_machine_as_test(machine, settings=SETTINGS)
