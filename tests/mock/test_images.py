import numpy as np
import pytest

from tests.mock.rig import AREA, PASS, PIPELINE, SAMPLER, TRIANGLE, misuse
from vsgpy.gpu.descriptors import Attachment, FramebufferSpec
from vsgpy.gpu.types import Format, ImageUsage, Layout, Rect

PIXELS = np.arange(128, dtype=np.uint8).reshape(4, 8, 4)


def upload(rig, commands, image, pixels=PIXELS, area=AREA, old=Layout.UNDEFINED):
    commands.transition(image, old, Layout.TRANSFER_DST)
    commands.copy_buffer_to_image(rig.filled(pixels), 0, image, area)


def sample(rig, commands, image):
    commands.set_layout(PIPELINE.layout)
    commands.bind_group(1, rig.texture(image))
    rig.draw(commands, rig.filled(TRIANGLE), unused_groups=())


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize(
    ("format", "texel"),
    [
        (Format.RGBA8_SRGB, [255, 137, 0, 128]),
        (Format.BGRA8_SRGB, [0, 137, 255, 128]),
        (Format.RGBA8_UNORM, [255, 64, 0, 128]),
    ],
)
def test_a_pass_clears_in_the_image_format(rig, samples, format, texel):
    with rig.submitting() as commands:
        framebuffer, color = rig.target(commands, PASS._replace(colors=(format,), samples=samples))
        commands.begin_pass(framebuffer, (1, 0.25, 0, 0.5))
        commands.clear(Rect(2, 1, 3, 2), (1, 1, 1, 1))
        commands.clear(AREA)
        with misuse("out of range"):
            commands.clear(Rect(6, 0, 3, 1))
        commands.end_pass()
    expected = np.full((4, 8, 4), texel)
    expected[1:3, 2:5] = 255
    np.testing.assert_array_equal(rig.read_image(color, Layout.COLOR_ATTACHMENT), expected)
    assert (rig.device.passes[-1].size, rig.device.passes[-1].samples) == ((8, 4), samples)


def test_each_draw_keeps_the_texture_that_it_saw(rig):
    image, copy = rig.image(levels=4), rig.image(levels=4)
    with rig.submitting() as commands:
        upload(rig, commands, image)
        commands.generate_mipmaps(image)
        sample(rig, commands, image)
        upload(rig, commands, image, np.zeros(8, np.uint8), Rect(3, 1, 1, 2), Layout.SHADER_READ)
        commands.generate_mipmaps(image)
        sample(rig, commands, image)
        commands.transition(image, Layout.SHADER_READ, Layout.TRANSFER_SRC)
        commands.transition(copy, Layout.UNDEFINED, Layout.TRANSFER_DST)
        commands.copy_image(image, copy)
        commands.transition(copy, Layout.TRANSFER_DST, Layout.SHADER_READ)
        sample(rig, commands, copy)
    rig.device.wait_idle()
    edited = PIXELS.copy()
    edited[1:3, 3] = 0
    np.testing.assert_array_equal([p.draws[0].texture for p in rig.device.passes], [PIXELS, edited, edited])


def test_a_transition_from_undefined_discards(rig):
    image = rig.image()
    with rig.submitting() as commands:
        upload(rig, commands, image)
        upload(rig, commands, image, PIXELS[0], Rect(0, 0, 8, 1))
    pixels = rig.read_image(image, Layout.TRANSFER_DST)
    assert (pixels == PIXELS).all(axis=(1, 2)).tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("mistake", "rule"),
    [
        ("sample", "in TRANSFER_DST, not SHADER_READ"),
        ("read", "in TRANSFER_DST, not TRANSFER_SRC"),
        ("wrong old layout", "in TRANSFER_DST, not SHADER_READ"),
        ("write after mipmaps", "in SHADER_READ, not TRANSFER_DST"),
        ("write twice", "missing barrier"),
        ("skip mipmaps", "stale mipmaps"),
        ("discard", "undefined contents"),
    ],
)
def test_mistakes_after_an_upload(rig, mistake, rule):
    image = rig.image(levels=2)
    with rig.submitting() as commands:
        upload(rig, commands, image)
        match mistake:
            case "read":
                commands.copy_image_to_buffer(image, rig.buffer())
            case "wrong old layout":
                commands.transition(image, Layout.SHADER_READ, Layout.TRANSFER_SRC)
            case "write after mipmaps":
                commands.generate_mipmaps(image)
                commands.copy_buffer_to_image(rig.buffer(), 0, image, AREA)
            case "write twice":
                commands.copy_buffer_to_image(rig.buffer(), 0, image, Rect(7, 3, 1, 1))
            case "skip mipmaps":
                commands.transition(image, Layout.TRANSFER_DST, Layout.SHADER_READ)
            case "discard":
                commands.transition(image, Layout.UNDEFINED, Layout.SHADER_READ)
        sample(rig, commands, image)
    with misuse(rule):
        rig.device.wait_idle()


def test_strips_need_no_barrier_between_them(rig):
    image, staging = rig.image(), rig.filled(PIXELS)
    with rig.submitting() as commands:
        commands.transition(image, Layout.UNDEFINED, Layout.TRANSFER_DST)
        for row in (2, 0):
            commands.copy_buffer_to_image(staging, row * 32, image, Rect(0, row, 8, 2))
    np.testing.assert_array_equal(rig.read_image(image, Layout.TRANSFER_DST), PIXELS)


def test_mistakes_in_recording(rig):
    commands, image, buffer = rig.begin(), rig.image(), rig.buffer(128)
    for offset, area, rule in [
        (4, AREA, "texels at"),
        (2, AREA, "misaligned"),
        (0, Rect(1, 0, 8, 1), "outside"),
    ]:
        with misuse(rule):
            commands.copy_buffer_to_image(buffer, offset, image, area)
    with misuse("out of range"):
        commands.copy_image_to_buffer(image, rig.buffer(127))
    with misuse("a copy from"):
        commands.copy_image(image, rig.image(levels=2))
    with misuse("needs TRANSFER_SRC"):
        commands.generate_mipmaps(rig.image(ImageUsage.TRANSFER_DST | ImageUsage.SAMPLED, levels=2))
    with misuse("wrong queue"):
        rig.begin(rig.device.transfer_queue).copy_buffer_to_image(buffer, 0, image, AREA)


@pytest.mark.parametrize(
    ("samples", "depth_samples", "resolve"),
    [(1, 4, None), (1, 1, Format.RGBA8_SRGB), (4, 4, Format.BGRA8_SRGB)],
)
def test_attachments_must_suit_one_another(rig, samples, depth_samples, resolve):
    color = Attachment(rig.image(ImageUsage.COLOR_ATTACHMENT, samples=samples))
    depth = Attachment(rig.image(ImageUsage.DEPTH_ATTACHMENT, Format.DEPTH32_FLOAT, samples=depth_samples))
    with misuse("wrong attachment"):
        rig.device.create_framebuffer(
            FramebufferSpec((color,), depth, resolve and rig.image(ImageUsage.COLOR_ATTACHMENT, resolve))
        )


def test_float_images_cannot_be_filtered_even_between_levels(rig):
    image = rig.image(format=Format.RGBA32_FLOAT)
    nearest = SAMPLER._replace(filter="nearest", min_filter="nearest", mipmaps=False)
    rig.texture(image, nearest)
    for change in {"filter": "linear"}, {"min_filter": "linear"}, {"mipmaps": True}:
        with misuse("limit"):
            rig.texture(image, nearest._replace(**change))
