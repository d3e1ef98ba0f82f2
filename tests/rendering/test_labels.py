import copy
import pickle

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import vsgpy as vsg
from tests.fonts import install_fonts, write_font
from vsgpy.scene.fonts import default_font
from vsgpy.scene.typeface import Typeface

RED, GREEN, BLUE = np.eye(3)
CAMERA = vsg.Camera.look_at((0, 0, 5), (0, 0, 0))
WIDTH, HEIGHT = 200, 100


@pytest.fixture
def picture(vulkan):
    with vsg.Renderer(WIDTH, HEIGHT, device=vulkan, background=(0.5, 0.5, 0.5)) as renderer:
        yield lambda scene, camera=CAMERA: renderer.render(scene, camera).color[..., :3].astype(int)


def where(pixels, color):
    return (np.abs(pixels - 255 * np.asarray(color)) < 60).all(axis=2)


def box_of(mask):
    """Left, top, right and bottom, from the middle of the picture."""
    left, top, right, bottom = Image.fromarray(mask).getbbox()
    return left - WIDTH // 2, top - HEIGHT // 2, right - WIDTH // 2, bottom - HEIGHT // 2


def test_a_label_looks_the_same_from_any_side_and_distance_and_on_a_map(picture):
    first = picture(vsg.Label("Größe 12 µm"))
    assert where(first, (1, 1, 1)).sum() > 50 and where(first, (0, 0, 0)).sum() > 200
    place = np.array([2_683_123.456, 1_247_654.321, 432.1])
    for camera in (
        vsg.Camera.look_at(place + np.array([300, 100, -500]), place),
        vsg.Camera.orthographic(place + 1, place, (0, 0, 1), 0.01),
    ):
        assert np.abs(picture(vsg.Label("Größe 12 µm", place), camera) - first).max() <= 2
    assert np.ptp(picture(vsg.Label("behind", (0, 0, 6)))) == 0


@pytest.mark.parametrize("text", ["Ωмега %s <b>", "abc שלום 12 (עולם)", "مرحبا بالعالم", "e\u0301a\u0308"])
def test_the_letters_are_those_that_pillow_draws(picture, text):
    drawn = picture(vsg.Label(text, size=20, background=(0, 0, 0)))
    left, top, right, bottom = box_of(where(drawn, (0, 0, 0)))
    inside = drawn[HEIGHT // 2 + top : HEIGHT // 2 + bottom, WIDTH // 2 + left : WIDTH // 2 + right, 0]
    engine = ImageFont.Layout.BASIC if "%" in text else None
    reference = Image.new("L", (600, 100))
    ImageDraw.Draw(reference).text(
        (0, 0), text, 255, ImageFont.truetype(default_font(), 40, layout_engine=engine)
    )
    found = Image.fromarray((255 * (inside / 255) ** 2.2).astype(np.uint8))
    wanted, found = (each.crop(each.getbbox()) for each in (reference.reduce(2), found))
    assert np.abs(np.subtract(wanted.size, found.size)).max() <= 1
    assert np.corrcoef(np.ravel(wanted), np.ravel(found.resize(wanted.size)))[0, 1] > 0.85


def test_anchor_offset_size_and_lines(picture, tmp_path):
    font = write_font(tmp_path / "squares.ttf", "ab")

    def letters(text, **options):
        return box_of(where(picture(vsg.Label(text, font=font, color=RED, size=20, **options)), RED))

    # A square is 16 wide in a step of 20, and its top is 2 below that of a line 22 high. The padding is 5 and 2.
    assert letters("ab", anchor="top-left") == (7, 4, 43, 20)
    assert letters("ab", anchor="top-left", offset=(10, -30)) == (17, -26, 53, -10)
    assert letters("ab", anchor="bottom-right") == (-43, -22, -7, -6)
    assert letters("a\r\nbab") == (-28, -20, 28, 18)


def test_the_default_outline_stands_out_from_the_letters(picture):
    assert where(picture(vsg.Label("Dark", color=(0, 0, 0.3))), (1, 1, 1)).sum() > 100
    assert not where(picture(vsg.Label("Bare", outline=None)), (0, 0, 0)).any()
    assert where(picture(vsg.Label("Red", outline=RED)), RED).sum() > 100


def test_a_label_is_on_top_unless_told_otherwise(picture):
    label, wall = vsg.Label("Hello", background=BLUE), vsg.box((9, 9, 1), (0, 0, 1))
    scene, alone = vsg.Group([label, wall]), picture(label)
    assert (where(picture(scene), BLUE) == where(alone, BLUE)).all()
    label.on_top = False
    assert not where(picture(scene), BLUE).any()
    label.position = 0, 0, 2
    shown = np.ptp(alone, axis=2) > 0
    assert np.abs(picture(scene) - alone)[shown].max() <= 2


def test_a_label_stays_out_of_depth(vulkan):
    with vsg.Renderer(WIDTH, HEIGHT, device=vulkan) as renderer:
        assert not renderer.render(vsg.Label("x", background=RED), CAMERA, ("depth",)).depth.any()


def test_edits_show_in_the_next_frame_and_leave_copies_alone(picture):
    label, text = vsg.Label("", background=GREEN), "a longer\ntext"
    scene = vsg.Group([label])
    assert np.ptp(picture(scene)) == 0
    label.text = "one"
    before, copies = (
        picture(scene),
        [copy.copy(label), copy.deepcopy(label), pickle.loads(pickle.dumps(label))],
    )
    label.text, label.position, label.color, label.background = text, (1, 0, 0), RED, None
    assert (picture(scene) == picture(vsg.Label(text, (1, 0, 0), color=RED))).all()
    for each in copies:
        assert (picture(each) == before).all()
        each.text = ""
        assert np.ptp(picture(each)) == 0


def test_many_labels_are_one_draw_and_look_as_single_ones_do(picture, mock):
    texts, places = ["first", "", "third"], [(-2, 0, 0), (0, 0, 0), (2, 1, 0)]
    labels = vsg.Labels([], [])
    labels.update(texts=texts, positions=places, color=np.eye(3))
    singles = [vsg.Label(*each, color=color) for *each, color in zip(texts, places, np.eye(3), strict=True)]
    assert np.abs(picture(labels) - picture(vsg.Group(singles))).max() <= 2

    many = vsg.Labels([f"P{n}" for n in range(10_000)], np.random.default_rng(0).random((10_000, 3)))
    assert max(many.children[0].material.texture.size) <= 256
    with vsg.Renderer(8, 8, device=mock) as renderer:
        assert renderer.render(many, CAMERA).stats.triangles == many.children[0].primitive_count > 190_000


def test_what_no_font_draws_is_written_as_an_escape(picture):
    assert (picture(vsg.Label("a\tb\0\x1b\ud800")) == picture(vsg.Label(r"a   b\x00\x1b\ud800"))).all()


def test_system_fonts_stand_in_and_are_ordered_as_the_line_reads(picture, tmp_path, monkeypatch):
    with install_fonts(tmp_path, monkeypatch) as folder:
        write_font(folder / "squares.ttf", "温度\u0710\u0712")
        label = vsg.Label("温度", size=20, color=RED)
        assert where(picture(label), RED).sum() == 2 * 16 * 16
        bar = vsg.color_bar(vsg.ColorScale("温度", range=(0, 1)))
        assert (bar[:24, :, :3] == (255, 205, 110)).all(axis=2).sum() >= 2 * 10 * 10
        face = Typeface(None, 20)
        assert [run.text.strip() for run in face.runs("a 温 שלום \u0710\u0712")] == [
            "a",
            "温",
            "\u0710\u0712",
            "שלום",
        ]
        assert [run.text.strip() for run in face.runs("\u0710 a 温")] == ["a", "温", "\u0710"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"texts": ["x" * 10_001]}, ValueError, "limit of 10,000"),
        ({"texts": ["x" * 10_000] * 101}, ValueError, "limit of 1,000,000"),
        ({"texts": ["ש" * 9000]}, ValueError, "16,384 pixels"),
        ({"texts": "text"}, TypeError, "use Label"),
        ({"texts": [1]}, TypeError, "must be a str"),
        ({"texts": ["a", "b"]}, ValueError, "positions has 1 rows, but there are 2 texts"),
        ({"positions": [(0, np.nan, 0)]}, ValueError, "not a finite number"),
        ({"color": (255, 0, 0)}, ValueError, "color must lie in 0..1"),
        ({"outline": "black"}, ValueError, "outline must be"),
        ({"size": 0}, ValueError, "size must lie in 4..256"),
        ({"anchor": "middle"}, ValueError, "anchor must be one of"),
        ({"offset": (1, 2, 3)}, ValueError, "offset must be 2 numbers"),
        ({"font": "missing.ttf"}, FileNotFoundError, "missing.ttf"),
        ({"font": __file__}, ValueError, "not a scalable font"),
        ({"colour": RED}, TypeError, "no option named 'colour'"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(options, error, message):
    label = vsg.Label("kept")
    with pytest.raises(error, match=message):
        label.update(**{"background": RED, **options})
    assert (label.text, label.background, label.children[0].primitive_count) == ("kept", None, 16)
