"""The checks pass, between them they run every pass, and each fails when what it checks is broken."""

import importlib
import pkgutil
from contextlib import closing
from operator import methodcaller

import numpy as np
import pytest

import vsgpy as vsg
from tests.doctor import faults
from vsgpy.doctor.cards import pixel_centers
from vsgpy.doctor.checks import CHECKS, window
from vsgpy.doctor.comparison import compare
from vsgpy.doctor.results import NotRun, Outcome
from vsgpy.doctor.rig import Job, Rig
from vsgpy.doctor.worker import Worker
from vsgpy.gpu.vulkan.commands import VulkanCommandBuffer
from vsgpy.record import framebuffer, lighting
from vsgpy.record import passes as built_in
from vsgpy.record.outputs import OUTPUTS
from vsgpy.record.passes import eye_dome, glass, highlight, occlusion, translucent
from vsgpy.record.passes.back_to_front import BackToFrontPass
from vsgpy.record.passes.background import BackgroundPass
from vsgpy.record.passes.depth_prepass import DepthPrepass
from vsgpy.record.passes.hud import HudPass
from vsgpy.record.passes.measure import MeasurePass
from vsgpy.record.passes.opaque import OpaquePass
from vsgpy.record.passes.phase import PhasePass
from vsgpy.record.passes.shadow_maps import ShadowMapsPass
from vsgpy.transfer import moves

HEADLESS = [job for job in CHECKS if job.run is not window]


@pytest.fixture(scope="module")
def run():
    """It gives a job's findings, or None if that cannot run on this device."""
    rig = Rig(None)

    def run(job):
        rig.samples = job.samples
        try:
            return list(job.run(rig))
        except NotRun:
            assert rig.device.info.kind != "software"
            return None

    with rig.device, rig.renderer():  # which keeps the pipelines from one job to the next
        yield run


@pytest.fixture(scope="module")
def watched(run):
    """It gives a job's findings and passes. Each job runs once."""
    seen = {}

    def watched(job):
        if job not in seen:
            with faults.passes_recorded() as passes:
                seen[job] = run(job), [(type(each), each.name) for each in passes]
        return seen[job]

    return watched


@pytest.fixture(scope="module")
def run_with_a_display(display):
    def run(job):
        with pytest.MonkeyPatch.context() as patch, closing(Worker(None, 200)) as worker:
            patch.setenv("DISPLAY", display)
            patch.setenv("PYGLFW_LIBRARY_VARIANT", "x11")
            worker.run(Job("window", job, 4), outcome := Outcome("window"), validates=True)
        return outcome

    return run


@pytest.fixture(scope="module")
def in_a_window(run_with_a_display):
    return run_with_a_display(faults.window_and_its_passes)


@pytest.mark.parametrize("job", HEADLESS, ids=lambda job: job.name)
def test_it_passes(watched, job):
    findings = watched(job)[0]
    assert findings != [] and [finding[:3] for finding in findings or () if not finding.passed] == []


def test_the_window_passes_and_fails_with_nothing_drawn(in_a_window):
    assert (in_a_window.failure, in_a_window.why_not_run, in_a_window.messages) == ("", "", [])
    assert [finding.passed for finding in in_a_window.findings] == [True, False]


def test_a_window_that_cannot_open_fails_unless_the_device_has_no_screen(run_with_a_display):
    assert "the swapchain was refused" in run_with_a_display(faults.window_with_no_swapchain).failure
    assert run_with_a_display(faults.window_on_an_unconnected_device).verdict == "not run"


def descendants(kind):
    return {each for child in kind.__subclasses__() for each in (child, *descendants(child))}


def test_every_pass_is_run(watched, in_a_window):
    for module in pkgutil.iter_modules(built_in.__path__, f"{built_in.__name__}."):
        importlib.import_module(module.name)
    kinds = {kind for kind in descendants(vsg.Pass) if kind.__module__.startswith(built_in.__name__)}
    ran = {each for job in HEADLESS for each in watched(job)[1]}
    missing = {kind.__name__ for kind in kinds - dict(ran).keys()} - {fact.text for fact in in_a_window.facts}
    lacks_prepass = any(watched(job)[0] is None for job in HEADLESS if "prepass" in job.name)
    assert len(kinds) > 20 and missing == ({"DepthPrepass"} if lacks_prepass else set())
    one_class_with_two_uses = {
        "shadow catcher",
        "transmissive",
        "sorted",
        "overlay",
        "occlusion",
        "blur occlusion",
    }
    assert one_class_with_two_uses <= {name for _, name in ran}


@pytest.mark.parametrize("samples", [1, 4])
def test_every_output_is_checked(watched, samples):
    findings = [finding for job in HEADLESS if job.samples == samples for finding in watched(job)[0] or ()]
    assert {finding.name for finding in findings} >= OUTPUTS.keys()


def wrapped(owner, name, change):
    """`change` is called in place of the function, with that as its first argument."""

    def apply(patch):
        original = getattr(owner, name)
        patch.setattr(owner, name, lambda *arguments, **options: change(original, *arguments, **options))

    return apply


def idle(owner, name="record"):
    return wrapped(owner, name, lambda *arguments, **options: None)


def forced(kind, name, value):
    def build(original, made, *arguments, **options):
        original(made, *arguments, **options)
        setattr(made, name, value)

    return wrapped(kind, "__init__", build)


def fixed(kind, name, value):
    return lambda patch: patch.setattr(kind, name, property(lambda _: value, lambda _, new: None))


def shifted(kind, pixels):
    def set_viewport(original, commands, area, scissor=None):
        original(commands, area._replace(x=area.x + pixels), scissor or area)

    def record(original, *arguments):
        with pytest.MonkeyPatch.context() as patch:
            wrapped(VulkanCommandBuffer, "set_viewport", set_viewport)(patch)
            original(*arguments)

    return wrapped(kind, "record", record)


def only_once_if_sampled(record, task, **options):
    target = task.command_graphs[0].target
    if not (target.drawn and target._texture):
        record(task, **options)


def with_a_lost_end(write, task, image, level, blocks, area):
    write(
        task,
        image,
        level,
        np.where(np.arange(len(blocks))[:, None, None] < 0.85 * len(blocks), blocks, 0),
        area,
    )


def from_the_wrong_places(_, name, source, destination, regions):
    regions["source"] = np.roll(regions["source"], 1)
    return methodcaller(name, source, destination, regions)


BREAKAGES = {
    "every_output": shifted(OpaquePass, 1),
    "smooth_edges": wrapped(
        framebuffer, "checked_pass_spec", lambda check, device, color, _: check(device, color, 1)
    ),
    "far_from_the_origin": wrapped(vsg, "translate", lambda translate, offset: translate(np.float32(offset))),
    "instances": wrapped(vsg.VertexIndexDraw, "set_instances", lambda set, draw, m, c: set(draw, m, c[::-1])),
    "skins_and_morphs": wrapped(vsg, "Skin", lambda skin, root, joints: skin(root, joints[::-1])),
    "clip_planes": forced(vsg.ClipPlane, "cap", False),
    "depth_prepass": shifted(DepthPrepass, 2),
    "picking": wrapped(vsg.Viewer, "hit", lambda hit, viewer, view, x, y: hit(viewer, view, x + 1, y)),
    "filters": fixed(vsg.Texture, "wrap", ("repeat", "repeat")),
    "mipmaps": fixed(vsg.Texture, "mipmaps", False),
    "cut_outs": forced(vsg.Material, "alpha_cutoff", 0),
    "background_picture": idle(BackgroundPass),
    "color_scale": wrapped(
        vsg, "ColorScale", lambda scale, name, ends, map: scale(name, np.add(ends, 0.2), map)
    ),
    "studio": forced(vsg.Material, "roughness", 0.55),
    "lamps": forced(vsg.SpotLight, "outer_angle", 24),
    "many_lights": wrapped(lighting, "light_table", lambda table, packed, ranges: table(packed, ranges / 3)),
    "maps_and_clearcoat": forced(vsg.Material, "clearcoat", 0.3),
    "environment": forced(vsg.EnvironmentLight, "rotation", 10),
    "shadows": idle(ShadowMapsPass),
    "shadow_catcher": idle(PhasePass),
    "ambient_occlusion": idle(occlusion._Occluders),
    "blending": wrapped(
        translucent._Blend, "record", lambda record, self, to: self._round or record(self, to)
    ),
    "own_shader": idle(BackToFrontPass),
    "glass": idle(glass.FarGlassPass),
    "frosted_glass": forced(vsg.Material, "transmission", 0),
    "points": forced(vsg.Material, "round_points", False),
    "lines": forced(vsg.Material, "line_width", None),
    "eye_dome_lighting": idle(eye_dome.EyeDomePass),
    "no_depth_test": idle(BackToFrontPass),
    "highlight": shifted(highlight._Silhouette, 2),
    "head_up_display": shifted(HudPass, 2),
    "own_pass": idle(MeasurePass),
    "worlds": idle(vsg.Worlds, "set_colors"),
    "distorting_lens": wrapped(
        vsg.Camera, "from_opencv", lambda lens, K, pose, k, _: lens(K, pose, np.divide(k, 9))
    ),
    "fisheye_lens": wrapped(vsg.Camera, "from_opencv", lambda lens, K, pose, k, _: lens(K, pose, k)),
    "tiles": wrapped(
        vsg.Camera, "cropped", lambda crop, camera, size, x, y: crop(camera, size, x + (x > 0), y)
    ),
    "render_to_texture": wrapped(vsg.RecordAndSubmitTask, "record_and_submit", only_once_if_sampled),
    "edits": idle(vsg.Texture, "update"),
    "large_uploads": wrapped(vsg.TransferTask, "_write_blocks", with_a_lost_end),
    "compaction": wrapped(moves, "methodcaller", from_the_wrong_places),
    "large_mesh": wrapped(
        VulkanCommandBuffer,
        "draw_indirect",
        lambda draw, commands, buffer, at, count, indexed: draw(
            commands, buffer, at, -(-count // 2), indexed
        ),
    ),
}


@pytest.mark.parametrize("job", {job.run: job for job in HEADLESS[::-1]}.values(), ids=lambda job: job.name)
def test_it_fails_when_its_subject_is_broken(run, monkeypatch, job):
    BREAKAGES[job.run.__name__](monkeypatch)
    if (findings := run(job)) is not None:
        failed = {finding.name for finding in findings if not finding.passed}
        assert failed == OUTPUTS.keys() if "every output" in job.name else failed


def edge_at(places, x=20.0):
    return (places[:, 0] + 0.3 * places[:, 1] > x) * 1.0


@pytest.mark.parametrize(("shift", "passes"), [(0, True), (0.3, True), (-0.3, True), (0.5, False)])
def test_an_edge_may_move_by_the_slack_and_no_more(shift, passes):
    drawn = edge_at(pixel_centers((30, 20)), 20 + shift).reshape(20, 30)
    assert compare("edge", drawn, edge_at, 0, slack=0.25).passed == passes


@pytest.mark.parametrize("value", [0.02, np.nan, np.inf])
def test_one_wrong_pixel_fails(value):
    drawn = edge_at(pixel_centers((30, 20))).reshape(20, 30)
    drawn[4, 3] = value
    finding = compare("edge", drawn, edge_at, 0.01, slack=0.75)
    assert not finding.passed and np.argwhere(finding.pictures.wrong).tolist() == [[4, 3]]
