"""Saving as glTF and GLB, feature by feature. The validator sees every file that is saved here."""

import io
import json
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

import vsgpy as vsg
from tests.files import write
from tests.io.inspection import draws_of
from tests.io.ktx2_writer import basisu_square, ktx2
from tests.io.writers import textured_obj
from tests.khronos import validation_errors
from tests.osgb.writers import OldFile
from vsgpy.errors import HostCopyError
from vsgpy.io.geo.georeference import MapReference
from vsgpy.io.geo.map_frame import MapFrame
from vsgpy.paging.cost import cost_of
from vsgpy.scene import (
    LOD,
    Animation,
    Channel,
    Deformation,
    IfcElement,
    Level,
    Skin,
    Unit,
    UvMapping,
    Vertices,
    Volume,
)
from vsgpy.scene.variants import Look, VariantSet

TRIANGLE = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], np.float64)
ON_THE_MAP = np.array([512345.678, 5412345.123, 345.891])
NOISE = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder, paths = tmp_path_factory.mktemp("gltf"), []

    def saved(scene, suffix=".glb", **options):
        vsg.save(scene, path := folder / f"scene {len(paths)}{suffix}", **options)
        paths.append(path)
        return path

    yield saved
    assert validation_errors(*paths) == []


@pytest.fixture(scope="module")
def draws_alike():
    with vsg.Renderer(64, 64) as renderer:

        def check(first, second, cameras=None, most=1):
            cameras = cameras or [vsg.Camera.framing(vsg.summarize(first).bounds)] * 2
            pairs = zip((first, second), cameras, strict=True)
            before, after = (renderer.render(*pair).color.astype(int) for pair in pairs)
            assert (before != before[0, 0]).any()
            assert np.abs(before - after).max() <= most

        yield check


def json_of(path):
    data = path.read_bytes()
    return json.loads(
        data[20 : 20 + struct.unpack_from("<I", data, 12)[0]] if path.suffix == ".glb" else data
    )


def placed_vertices(scene, matrix=None):
    matrix = np.eye(4) if matrix is None else matrix
    if isinstance(scene, vsg.VertexIndexDraw):
        matrices = matrix[None] if scene.instances is None else matrix @ scene.instances
        positions = scene.deformation.posed_positions() if scene.deformation else scene.positions
        return np.concatenate([positions @ each[:3, :3].T + each[:3, 3] for each in matrices])
    matrix = matrix @ getattr(scene, "matrix", np.eye(4))
    return np.concatenate([np.empty((0, 3)), *(placed_vertices(child, matrix) for child in scene.children)])


def assert_within(distance, first, second):
    np.testing.assert_allclose(placed_vertices(second), placed_vertices(first), rtol=0, atol=distance)


def test_names_and_the_hierarchy_stay_and_a_second_save_adds_no_node(save):
    names = "a/b\\c", "two\nlines", 'Größe "車"', "\udcff"
    wheel = vsg.box(name="tyre")
    car = vsg.MatrixTransform(
        vsg.translate((1, 2, 3)), [vsg.MatrixTransform(None, [wheel], name=n) for n in names]
    )
    document = json_of(path := save(vsg.Model([car], name="garage")))
    assert [document["nodes"][n]["name"] for n in document["nodes"][0]["children"]] == list(names)
    assert ([mesh["name"] for mesh in document["meshes"]], document["scenes"][0]["name"]) == (
        ["tyre"],
        "garage",
    )
    assert len(json_of(save(vsg.load(path)))["nodes"]) == len(document["nodes"]) == 5


def test_a_draw_under_two_materials_has_its_arrays_in_the_file_once(save):
    ball, colors = vsg.sphere(), [(1, 0, 0, 1), (0, 0, 1, 1)]
    ball.material = None
    path = save(vsg.Group([vsg.StateGroup([ball], material=vsg.Material(color)) for color in colors]))
    assert len(json_of(path)["accessors"]) == len(json_of(save(ball))["accessors"])
    assert [draw.material.color for draw in draws_of(vsg.load(path))] == colors


def test_a_few_instances_show_in_trimesh_and_come_back_as_instances(save):
    draw = vsg.box(instances=vsg.translate(np.arange(15).reshape(5, 3)), name="crates")
    path = save(draw)
    assert len(trimesh.load_mesh(path, process=False).faces) == 60
    (loaded,) = draws_of(vsg.load(path))
    np.testing.assert_allclose(loaded.instances, draw.instances)


def test_many_instances_use_the_extension_and_keep_colours_shear_and_millimetres(save):
    rng = np.random.default_rng(1)
    matrices = vsg.translate(ON_THE_MAP + rng.uniform(0, 3e4, (3000, 3)) * (1, 1, 0)) @ vsg.rotate(
        np.arange(3000), (1, 2, 3)
    )
    matrices[7, 0, 1] += 0.5
    draw = vsg.VertexIndexDraw(TRIANGLE, instances=matrices, instance_colors=rng.random((3000, 3)))
    document, loaded = json_of(path := save(draw)), vsg.load(path)
    assert document["extensionsRequired"] == ["EXT_mesh_gpu_instancing"]
    assert len(document["nodes"]) < 40
    before, after = (placed_vertices(each).reshape(-1, 9) for each in (draw, loaded))
    old, new = np.argsort(before[:, 0]), np.argsort(after[:, 0])
    np.testing.assert_allclose(after[new], before[old], rtol=0, atol=2e-4)
    colors = [
        np.rint([np.multiply(each.material.color, 255)]) if each.instances is None else each.instance_colors
        for each in draws_of(loaded)
    ]
    np.testing.assert_array_equal(np.concatenate(colors)[new], draw.instance_colors[old])


def test_millimetres_survive_at_map_coordinates(save):
    far = vsg.VertexIndexDraw(TRIANGLE * 20.001 + ON_THE_MAP)
    rounded = (vsg.rotate(33, (0, 0, 1)) @ vsg.scale(2)).astype(np.float32)  # so it has a little shear
    mover, joint = vsg.MatrixTransform(None, [vsg.box()]), vsg.MatrixTransform(vsg.translate(ON_THE_MAP))
    skin = Skin(joint, [joint], [vsg.translate(-ON_THE_MAP)])
    bent = vsg.VertexIndexDraw(
        TRIANGLE + ON_THE_MAP, deformation=Deformation(skin=skin, joints=[[0]] * 3, weights=[[1]] * 3)
    )
    scene = vsg.Model([far, vsg.MatrixTransform(rounded, [far]), mover, joint, bent])
    keys = [0, 1], [ON_THE_MAP, ON_THE_MAP + 10.001]
    scene.animations = [Animation("drive", [Channel(each, "translation", *keys) for each in (mover, joint)])]
    loaded = vsg.load(save(scene))
    assert_within(2e-4, scene, loaded)
    for model in scene, loaded:
        model.animations[0].apply(0.7)
    assert_within(2e-4, scene, loaded)


def test_a_z_up_model_in_millimetres_stands_upright_in_metres_and_looks_the_same(save, draws_alike):
    lamp = vsg.SpotLight((1, 0.5, 0.2), 3e7, (900, -2000, 2500), (-1, 2, -1), 10, 25, 6000)
    tower = vsg.Model([vsg.box((1000, 500, 3000), (0, 0, 1500)), lamp, vsg.AmbientLight(intensity=0.1)])
    tower.up, tower.unit = (0, 0, 1), Unit.of(0.001)
    tower.cameras["door"] = vsg.Camera.look_at((3000, -5000, 2000), (0, 0, 1500), (0, 0, 1), near=100)
    with pytest.warns(vsg.SaveWarning, match="ambient lights"):
        path = save(tower)
    np.testing.assert_allclose(trimesh.load_scene(path).bounds, [(-0.5, 0, -0.25), (0.5, 3, 0.25)], atol=1e-9)
    loaded = vsg.load(path)
    assert loaded.up == (0, 1, 0)
    assert loaded.cameras["door"].near == pytest.approx(0.1)
    draws_alike(tower, loaded, [model.cameras["door"] for model in (tower, loaded)])


def test_a_group_round_a_model_has_its_unit(save):
    part = vsg.Model([vsg.box(1000)])
    part.unit = Unit.of(0.001)
    assert vsg.summarize(vsg.load(save(vsg.Group([part])))).bounds[1] == pytest.approx([0.5] * 3)


def test_the_georeference_leads_from_the_file_back_to_the_map(save):
    frame = MapFrame("EPSG:32632", tuple(ON_THE_MAP))
    site = vsg.Model([vsg.VertexIndexDraw(TRIANGLE + 5)])
    site.up, site.georeference = (0, 0, 1), MapReference(frame, frame)
    found = json_of(path := save(site))["scenes"][0]["extras"]["vsgpy"]["georeference"]
    on_map = placed_vertices(vsg.load(path), np.reshape(found["matrix"], (4, 4)).T)
    assert found["system"] == "EPSG:32632"
    np.testing.assert_allclose(on_map, TRIANGLE + 5 + ON_THE_MAP, rtol=0, atol=1e-6)


def test_built_lights_come_back_as_bright_as_they_were(save, draws_alike):
    sun, bulb = (
        vsg.DirectionalLight(intensity=0.3, direction=(0, -1, 0)),
        vsg.PointLight((0, 1, 0), 0.5, (1, 1, 2)),
    )
    beam = vsg.SpotLight(position=(0, 0, 4), inner_angle=3, outer_angle=3, intensity=2)
    scene = vsg.Group([vsg.sphere(), sun, vsg.MatrixTransform(vsg.rotate(40, (0, 1, 0)), [bulb, beam])])
    draws_alike(scene, vsg.load(save(vsg.load(save(scene)))), most=3)


def test_the_lights_of_a_loaded_file_get_their_own_units_back(save, draws_alike):
    document = json_of(
        path := save(vsg.Group([vsg.box(), vsg.PointLight(intensity=5e4, position=(1, 2, 3))]), ".gltf")
    )
    del document["scenes"][0]["extras"]  # as if another program had written it
    path.write_text(json.dumps(document))
    model = vsg.load(path)
    assert model.facts["light_scale"] < 0.01
    (light,) = json_of(again := save(model))["extensions"]["KHR_lights_punctual"]["lights"]
    assert light["intensity"] == pytest.approx(5e4)
    draws_alike(model, vsg.load(again))


def test_cameras_see_the_same_and_keep_their_own_nodes(save, draws_alike):
    inner = vsg.Model([vsg.box()])
    inner.cameras = {
        "fitted": vsg.Camera.look_at((2, 2, 3), (0, 0, 0)),
        "plan": vsg.Camera.orthographic((0.1, 0.2, 0.2), (0, 0, 0), (0, 1, 0), 3, near=-4),
        "calibrated": vsg.Camera.from_opencv(
            [[50, 0, 31.5], [0, 50, 31.5], [0, 0, 1]], vsg.translate((1, 1, 4))
        ),
    }
    with pytest.warns(vsg.SaveWarning, match="calibrated"):
        loaded = vsg.load(path := save(vsg.MatrixTransform(vsg.translate((5, 0, 0)) @ vsg.scale(2), [inner])))
    for name, camera in inner.cameras.items():
        draws_alike(inner, loaded, [camera, loaded.cameras[name]])
    assert len(json_of(save(loaded))["nodes"]) == len(json_of(path)["nodes"])


def test_variants_stay_and_the_chosen_one_becomes_the_default(save):
    draw, variants = vsg.box(), VariantSet(["red", "plain"])
    variants.add(draw, {None: Look(vsg.Material((0, 0, 1))), "red": Look(vsg.Material((1, 0, 0)))})
    model = vsg.Model([draw])
    model.variant_sets, model.variant = [variants], "red"
    loaded = vsg.load(save(model))
    for name, color in (None, (1, 0, 0, 1)), ("plain", (0, 0, 1, 1)), ("red", (1, 0, 0, 1)):
        loaded.variant = name
        assert draws_of(loaded)[0].material.color == color


def test_fields_come_back_exactly(save):
    fields = {
        "GPS time": np.array([3.1e8 + 1e-6, np.nan, -np.inf]),
        "gps-time": np.array([0.1, np.nan, 2], np.float32),
        "id": np.array([2**63 + 1, 0, 5], np.uint64),
        "wide": np.array([2**31 - 1, -(2**31), 5], np.int32),
        "温度": np.array([np.inf, 1.5, 0], np.float16),
        "class": np.array([2, 6, 255], np.uint8),
    }
    path = save(vsg.VertexIndexDraw(TRIANGLE, fields=fields))
    loaded = draws_of(vsg.load(path))[0].fields
    assert list(loaded) == list(fields)
    for name, values in fields.items():
        np.testing.assert_array_equal(loaded[name], values, strict=True)
    (mesh,) = trimesh.load_scene(path).geometry.values()
    assert mesh.vertex_attributes["_CLASS"].ravel().tolist() == [2, 6, 255]


@pytest.mark.parametrize("topology", ["triangles", "points"])
@pytest.mark.parametrize("field", ["heat", "height"])
def test_a_colour_scale_is_baked(save, draws_alike, topology, field):
    draw = vsg.VertexIndexDraw(
        np.vstack([TRIANGLE, TRIANGLE + 1]),
        colors=NOISE[0, :6],
        topology=topology,
        fields={"heat": [0, 3, 9, 1, 2, np.nan]},
    )
    scene = vsg.Group([draw, vsg.MatrixTransform(vsg.translate((2, 1, 0)), [draw])])
    scene.color_scale = field
    draws_alike(scene, vsg.load(save(scene)), most=2)


def test_a_sheared_uv_mapping_and_anisotropy_without_tangents_look_the_same(save, draws_alike):
    mappings = {"texture": UvMapping(0, [(1, 0.7, 0.1), (0, 2, 0)])}
    material = vsg.Material(
        texture=vsg.Texture(NOISE), uv_mappings=mappings, metallic=1, anisotropy_strength=0.8
    )
    ball = vsg.sphere(material=material)
    draws_alike(ball, vsg.load(save(ball)), most=2)


def jpeg_texture(**options):
    Image.fromarray(NOISE).save(file := io.BytesIO(), "JPEG", **options)
    return vsg.Texture(np.asarray(Image.open(file)), jpeg=file.getvalue(), name="../a b\n")


def textured(*textures):
    return vsg.Group([vsg.plane(material=vsg.Material(texture=each)) for each in textures])


@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
def test_a_jpeg_is_copied_until_its_pixels_change(save, suffix):
    texture = jpeg_texture()
    loaded = draws_of(model := vsg.load(save(textured(texture), suffix)))[0].material.texture
    assert loaded.jpeg == texture.jpeg
    loaded.update(0, 0, [[[1.0, 0, 0]]])
    again = draws_of(vsg.load(save(model, suffix)))[0].material.texture
    assert again.jpeg is None
    np.testing.assert_array_equal(again.pixels, loaded.pixels)


def test_the_jpegs_of_a_survey_and_an_obj_are_copied(save, tmp_path):
    jpeg, tile = jpeg_texture().jpeg, OldFile()
    for path in (
        write(tmp_path / "a.osgb", tile.file(tile.tile(tile.embedded(jpeg)))),
        textured_obj(tmp_path, jpeg),
    ):
        assert jpeg in save(vsg.load(path)).read_bytes()


def test_a_kept_jpeg_counts_in_a_pages_cost_and_goes_with_the_host_copy():
    texture = jpeg_texture()
    kept, bare = (cost_of(textured(each)) for each in (texture, vsg.Texture(texture.pixels)))
    assert (kept.total - len(texture.jpeg), kept.on_device) == bare
    texture.drop_host_copy()
    assert texture.jpeg is None


def test_a_jpeg_that_browsers_would_turn_becomes_a_png_and_equal_pictures_are_one_image(save):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = jpeg_texture(exif=exif)
    document = json_of(save(textured(turned, vsg.Texture(turned.pixels, wrap="clamp"))))
    assert ([image["mimeType"] for image in document["images"]], len(document["textures"])) == (
        ["image/png"],
        2,
    )


def test_a_jpeg_quality_applies_only_to_opaque_colours(save):
    shapes = (40, 40, 3), (41, 41, 3), (40, 40, 4), (2, 256, 3)
    color, bumps, clear, palette = (vsg.Texture(np.full(shape, 0.5)) for shape in shapes)
    scene = vsg.Group(
        [vsg.plane(material=vsg.Material(texture=color, normal_texture=bumps)), textured(clear, palette)]
    )
    images = json_of(save(scene, jpeg_quality=80))["images"]
    assert [image["mimeType"] for image in images] == ["image/jpeg", *["image/png"] * 3]


def test_ktx2_is_copied(save, tmp_path):
    encoded = ktx2([np.full((2, 2, 4), 255, np.uint8)])
    loaded = vsg.load(save(vsg.load(write(tmp_path / "square.glb", basisu_square(encoded).glb()))))
    assert draws_of(loaded)[0].material.texture.compressed.data == encoded


def test_one_warning_lists_what_gltf_cannot_say(save):
    switch = vsg.Switch([vsg.box(name="shown"), vsg.box(name="hidden")])
    switch.set_enabled(switch.children[1], False)
    lod = LOD([Level(vsg.box(name="coarse"), 10), Level(vsg.box(name="fine"), 0, 10)], Volume((0, 0, 0), 1))
    line = vsg.VertexIndexDraw(
        TRIANGLE[:2], topology="lines", material=vsg.Material(line_width=4), name="line"
    )
    line.clip_planes = [vsg.ClipPlane((0, 0, 0), (1, 0, 0))]
    sky = vsg.EnvironmentLight(np.ones((2, 4, 3)))
    scene = vsg.Group([switch, lod, line, vsg.Label("note", (0, 0, 0)), sky, vsg.ground_under(switch)])
    with pytest.warns(vsg.SaveWarning) as caught:
        path = save(scene)
    assert len(caught) == 1
    for word in (
        "Switch hides",
        "levels of detail",
        "width of lines",
        "clip planes",
        "labels",
        "environment",
        "shadow catch",
    ):
        assert word in str(caught[0].message)
    assert [draw.name for draw in draws_of(vsg.load(path))] == ["shown", "fine", "line"]


@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
def test_scenes_with_nothing_to_draw_are_valid(save, suffix):
    hollow = [
        vsg.VertexIndexDraw(np.empty((0, 3))),
        vsg.VertexIndexDraw(TRIANGLE, np.empty((0, 3), int)),
        vsg.VertexIndexDraw(TRIANGLE, instances=np.empty((0, 4, 4))),
    ]
    for scene in vsg.Group(), vsg.Model(hollow):
        assert vsg.summarize(vsg.load(path := save(scene, suffix))).triangles == 0
        assert trimesh.load_scene(path).is_empty


def test_zero_normals_and_singular_matrices_are_mended(save):
    vertices = Vertices(
        TRIANGLE[:, ::-1], [(0, 0, 0), (-1e30, 0, 0), (-1e-30, 0, 0)], tangents=np.zeros((3, 4))
    )
    draw, squashed = vsg.VertexIndexDraw(vertices), np.ones((4, 4))
    squashed[3, :3] = 0
    scene = vsg.Group([vsg.MatrixTransform(matrix, [draw]) for matrix in (vsg.scale(0), squashed)])
    assert_within(1e-9, scene, loaded := vsg.load(save(scene)))
    np.testing.assert_array_equal(draws_of(loaded)[0].normals, [(-1, 0, 0)] * 3)


@pytest.mark.parametrize("count", [2**16 - 1, 2**16])
def test_no_index_is_the_one_that_restarts_a_strip(save, count):
    draw = vsg.VertexIndexDraw(np.zeros((count, 3), np.float32), [(0, 1, count - 1)])
    assert draws_of(vsg.load(save(draw)))[0].indices.tolist() == [[0, 1, count - 1]]


def test_a_deep_chain_needs_no_recursion(save):
    node = vsg.box()
    for _ in range(3000):
        node = vsg.MatrixTransform(vsg.translate((1, 0, 0)), [node])
    assert vsg.summarize(vsg.load(save(node))).bounds[0, 0] == 2999.5


def refusal(scene, folder, kind=ValueError):
    (path := folder / "old.glb").write_bytes(b"old")
    with pytest.raises(kind) as caught:
        vsg.save(scene, path)
    assert [(each.name, each.read_bytes()) for each in folder.iterdir()] == [("old.glb", b"old")]
    return str(caught.value)


def test_a_graph_that_unfolds_beyond_reason_is_refused(tmp_path):
    node = vsg.box()
    for _ in range(60):
        node = vsg.Group([node, node])
    assert "4,000,000" in refusal(node, tmp_path)


def test_a_glb_past_four_gib_is_refused(tmp_path):
    vertices = Vertices(np.zeros((2**20, 3), np.float32))
    vertices.fields.reset(dict.fromkeys(map(str, range(1024)), np.zeros(2**20, np.uint8)), 2**20)
    assert ".gltf" in refusal(vsg.VertexIndexDraw(vertices, topology="points"), tmp_path)


def test_a_dropped_host_copy_is_a_clear_error(tmp_path, mock):
    scenes = (
        vsg.VertexIndexDraw(TRIANGLE, keep_host_copy=False),
        textured(vsg.Texture(NOISE, keep_host_copy=False)),
    )
    for scene in scenes:
        with vsg.Renderer(8, 8, device=mock) as renderer:
            renderer.render(scene, vsg.Camera.look_at((0, 1, 3), (0, 0, 0)))
        assert "keep_host_copy" in refusal(scene, tmp_path, HostCopyError)


@pytest.mark.parametrize("options", [{}, {"box": [-9, -9, 9, 9]}])
def test_ifc_elements_keep_their_guids_and_classes(save, options):
    door = IfcElement(None, [vsg.box()], name="door", guid="2jTRqchjf7oB0yhQ6462T0", ifc_class="IfcDoor")
    found = vsg.load(save(vsg.Group([door]), **options)).find(door.guid)
    assert (found.name, found.ifc_class) == ("door", "IfcDoor")


def test_the_uris_of_other_scripts_have_no_escapes(tmp_path):
    vsg.save(textured(vsg.Texture(NOISE, name="木 é")), path := tmp_path / "Größe.gltf")
    document = json.loads(path.read_bytes())
    assert all((tmp_path / entry["uri"]).is_file() for entry in document["buffers"] + document["images"])
    assert not validation_errors(path)
