import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import vsgpy as vsg
from vsgpy import CameraKey, CameraPath

ORIGIN, Z = (0, 0, 0), (0, 0, 1)


def sampled(path, count=201):
    cameras = [path.at(seconds) for seconds in np.linspace(0, path.duration, count)]
    return np.array([each.eye for each in cameras]), np.array([each.rotation for each in cameras])


def largest_turn(rotations):
    cosines = (np.einsum("nij,nij->n", rotations[1:], rotations[:-1]) - 1) / 2
    return np.degrees(np.arccos(min(cosines.min(), 1)))


def random_path(seed, offset=ORIGIN, banked=False):
    """Some neighbours share a target, and some an eye."""
    random = np.random.default_rng(seed)
    eyes, targets = random.uniform(-9, 9, (2, 6, 3)) + offset
    targets[2], targets[3], eyes[5] = targets[1], targets[1] + 0.5, eyes[4]
    ups = random.normal(Z, 0.2, (6, 3)) if banked else [None] * 6
    keys = list(map(CameraKey, eyes, targets, ups, random.uniform(20, 80, 6)))
    return keys, CameraPath(keys, np.cumsum(random.uniform(1, 3, 6)), up=Z)


@pytest.mark.parametrize("seed", range(6))
def test_it_passes_through_each_key_with_no_jolt(seed):
    keys, path = random_path(seed, banked=seed % 2)
    for key, seconds in zip(keys, path.times, strict=True):
        wanted = vsg.Camera.look_at(key.eye, key.target, Z if key.up is None else key.up, key.fov_y)
        before, at, after = (
            np.concatenate([camera.eye, camera.rotation.ravel(), [camera.fov_y]])
            for camera in (path.at(seconds + step) for step in (-1e-6, 0, 1e-6))
        )
        np.testing.assert_array_equal(at, [*wanted.eye, *wanted.rotation.ravel(), wanted.fov_y])
        np.testing.assert_allclose((at - before) * 1e6, (after - at) * 1e6, atol=2e-3)


def test_it_keeps_its_speed_through_the_keys_of_a_straight_flight():
    path = CameraPath([CameraKey((x, 0, 5), (x, 0, 0)) for x in (0, 1, 3, 4)], [0, 1, 3, 4])
    np.testing.assert_allclose(sampled(path, 41)[0][10:31, 0], np.linspace(1, 3, 21))


@pytest.mark.parametrize("seed", range(4))
def test_it_stays_level_and_is_the_same_at_map_coordinates(seed):
    far = np.array([500_000.0, 6_400_000.0, 300.0])
    (eyes, rotations), (far_eyes, far_rotations) = (sampled(random_path(seed, at)[1]) for at in (ORIGIN, far))
    assert np.abs(rotations[:, 0, 2]).max() < 1e-12 and rotations[:, 1, 2].min() > 0
    assert largest_turn(rotations) < 20
    np.testing.assert_allclose(far_eyes - far, eyes, atol=1e-6)
    np.testing.assert_allclose(far_rotations, rotations, atol=1e-7)


@pytest.mark.parametrize(
    "eyes", [[(0, 0, 5), (0, 0, -5)], [(0, 0, 5), (0, 5, 0), (0, 0, -5)], [(0, 3, 4), (9, 0, 0), (0, -5, 0)]]
)
@pytest.mark.parametrize("as_cameras", [False, True])
def test_it_circles_a_shared_target_and_never_flips(eyes, as_cameras):
    path = CameraPath([CameraKey(eye, ORIGIN) for eye in eyes])
    places, rotations = sampled(CameraPath(path.keys) if as_cameras else path)
    distances = np.linalg.norm(places, axis=1)
    np.testing.assert_allclose(places / distances[:, None], rotations[:, 2], atol=1e-9)
    assert distances.min() > 4.5 and largest_turn(rotations) < 4 and np.abs(rotations[:, 0, 1]).max() < 1e-9


def test_it_turns_on_the_spot_pauses_and_walks_straight():
    ahead, aside = CameraKey((0, 2, 0), (0, 2, -5)), CameraKey((0, 2, 0), (5, 2, 0))
    path = CameraPath([ahead, aside, aside, CameraKey((3, 2, 0), (3, 2, 5))])
    eyes, rotations = sampled(path, 91)
    np.testing.assert_allclose(eyes[:61], [(0, 2, 0)] * 61, atol=1e-12)
    np.testing.assert_allclose(rotations[30:61], [path.keys[1].rotation] * 31, atol=1e-12)
    np.testing.assert_allclose(eyes[:, 1:], [(2, 0)] * 91, atol=1e-12)
    assert (np.diff(eyes[60:, 0]) > 0).all()


def test_it_does_not_dip_before_a_climb():
    places = np.array([(0, 1, 0), (9, 1, 0), (12, 9, 0), (20, 9, 0)])
    eyes, _ = sampled(CameraPath([CameraKey(place, np.add(place, (1, 0, 0))) for place in places]))
    assert eyes[:, 1].min() > 1 - 1e-12 and eyes[:, 1].max() < 9 + 1e-12


@pytest.mark.parametrize("up", [Z, (0, -1, 0), (0.6, 0.48, 0.64)])
def test_cameras_tell_their_own_vertical(up):
    eyes = (5, 1, 2), (-1, 5, -2), (-5, -1, 2)
    for keys in (
        [vsg.Camera.look_at(eye, ORIGIN, up) for eye in eyes],
        [CameraKey(eye, ORIGIN, up) for eye in eyes],
    ):
        _, rotations = sampled(CameraPath(keys), 21)
        assert np.abs(rotations[:, 0] @ up).max() < 1e-9 and (rotations[:, 1] @ up).min() > 0


def test_a_loop_is_an_even_circle_with_no_doubled_frame():
    path = CameraPath(
        [CameraKey(eye, ORIGIN) for eye in [(0, 1, 5), (5, 1, 0), (0, 1, -5), (-5, 1, 0), (0, 1, 5)]]
    )
    angles = np.radians(np.arange(24) * 15)
    circle = np.stack([5 * np.sin(angles), np.ones(24), 5 * np.cos(angles)], axis=1)
    np.testing.assert_allclose([camera.eye for camera in path.cameras(2)], circle, atol=1e-9)


def test_times_and_frames():
    keys = [CameraKey((x, 0, 5), (x, 0, 0), fov_y=60 if x == 1 else None) for x in range(5)]
    path = CameraPath(keys, [None, None, 1, 4, None])
    assert path.times.tolist() == [0, 0.5, 1, 4, 7] and [key.fov_y for key in path.keys] == [
        35,
        60,
        60,
        60,
        60,
    ]
    cameras = path.cameras(10)
    assert len(cameras) == 71 and [cameras[frame].eye[0] for frame in (0, 5, 10, 40, 70)] == [0, 1, 2, 3, 4]
    assert all(first.eye[0] < second.eye[0] for first, second in pairwise(cameras))
    assert [camera.eye[0] for camera in path.cameras(1, duration=2)] == [0, 4]
    assert (path.at(-1).eye[0], path.at(np.inf).eye[0]) == (0, 4)
    with pytest.raises(ValueError, match="more than 100,000 frames"):
        path.cameras(30, 1e9)


def test_every_kind_of_lens_is_interpolated():
    flat = [vsg.Camera.orthographic(Z, ORIGIN, (0, 1, 0), height, near=0.5, far=2) for height in (2, 4)]
    middle = CameraPath([flat[0], replace(flat[1], aspect=3)]).at(1.5)
    assert (middle.height, middle.aspect, middle.near, middle.far) == (3, 1.5, None, None)
    real = [vsg.Camera.from_opencv(np.diag([f, f, 1]), np.eye(4), (f / 1000, 0, 0, 0)) for f in (100, 200)]
    middle = CameraPath(real).at(1.5)
    assert (middle.K[0, 0], middle.distortion[0]) == pytest.approx((150, 0.15))


A, B = CameraKey(Z, ORIGIN), CameraKey((1, 0, 0), ORIGIN)


@pytest.mark.parametrize(
    ("keys", "times", "cause"),
    [
        ([A], None, "at least two keys"),
        ([A, B], [0], "2 keys, but 1 times"),
        ([A, B, A], [2, None, 2], "key 3 must come later than key 1"),
        ([A, B], [-1, 2], "the time of key 1 must"),
        ([A, B], [0, np.nan], "the time of key 2 must"),
        ([A, CameraKey(Z, Z)], None, "key 2: eye and target are the same"),
        ([A, CameraKey(Z, ORIGIN, Z)], None, "key 2: up is zero or lies along"),
        ([A, CameraKey((1, np.nan, 0), ORIGIN)], None, r"key 2: eye\[1\]"),
        ([A, CameraKey(Z, ORIGIN, fov_y=0)], None, "key 2: fov_y"),
        ([A, vsg.Camera.orthographic(Z, ORIGIN, (0, 1, 0), 2)], None, "different kinds of lens"),
    ],
)
def test_bad_keys(keys, times, cause):
    with pytest.raises(ValueError, match=cause):
        CameraPath(keys, times)


KEY = '{"eye": [0, 0, 5], "target": [0, 0, 0]}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_keys_file(tmp_path, encoding):
    model = vsg.Model()
    model.up = Z
    model.cameras = {
        "hall": vsg.Camera.look_at((0, 7, 0), ORIGIN, Z),
        "Küche": vsg.Camera.look_at((8, 0, 0), ORIGIN, Z),
    }
    keys = [
        {"eye": [0, -5, 1.5], "target": {"x": 0, "y": 0, "z": 1.5}, "fov": 60, "time": None},
        {"camera": "Küche", "time": 1},
        {"camera": 0},
    ]
    (file := tmp_path / "keys.json").write_text(
        json.dumps({"version": 1, "keys": keys}, ensure_ascii=False), encoding
    )
    path = vsg.load_camera_path(file, model)
    assert path.times.tolist() == [0, 1, 4] and path.keys[0].fov_y == 60
    assert [key.eye.tolist() for key in path.keys] == [[0, -5, 1.5], [8, 0, 0], [0, 7, 0]]
    assert path.keys[0].rotation[1].tolist() == [0, 0, 1]
    file.write_text(f'{{"up": [1, 0, 0], "keys": [{KEY}, {KEY}]}}')
    assert vsg.load_camera_path(file, model).keys[0].rotation[1].tolist() == [1, 0, 0]


def test_keys_in_map_coordinates(tmp_path):
    from vsgpy.io.geo.georeference import ON_THE_GLOBE

    model = vsg.Model()
    model.georeference, model.up = ON_THE_GLOBE, (1, 0, 0)
    ground = {"latitude": 0, "longitude": 0, "height": 0}
    keys = [{"eye": ground | {"height": height}, "target": ground} for height in (100, 50)]
    (file := tmp_path / "keys.json").write_text(json.dumps({"keys": keys}))
    np.testing.assert_allclose(vsg.load_camera_path(file, model).at(1.5).eye, (6_378_212, 0, 0), atol=1e-6)
    with pytest.raises(vsg.LoadError, match="key 1: it does not say where on the Earth"):
        vsg.load_camera_path(file)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ('{"keys":\n [ // mine', 'not JSON: line 2, column 4, at "// mine".* no comments'),
        ("[" * 100_000, "nested too deeply"),
        (f"[{KEY}]", "must be of the form"),
        ('{"version": 2, "shots": []}', "its version is 2, and this vsgpy reads only version 1"),
        ('{"keys": [], "loop": true}', '"loop" means nothing here'),
        ('{"keys": []}', "at least two keys"),
        *(
            (f'{{"keys": [{KEY}, {key}]}}', cause)
            for key, cause in [
                ("[1, 2, 3]", "key 2: it must be of the form"),
                ('{"eye": [1, 2, 3]}', 'key 2: it has no "target"'),
                (KEY.replace("target", "eye"), '"eye" is given twice'),
                (KEY.replace("}", ', "fovy": 3}'), 'key 2: "fovy" means nothing here'),
                (KEY.replace("}", ', "fov": 180}'), 'key 2: "fov" must lie between'),
                (KEY.replace("}", ', "time": "0:05"}'), 'key 2: "time" must be a number, not "0:05"'),
                (KEY.replace("}", ', "time": 0}'), "key 2 must come later"),
                (KEY.replace("5", "1,5"), 'key 2: "eye" must be three numbers'),
                *((KEY.replace("5", wrong), "must be a number") for wrong in ("NaN", "true", "9" * 5000)),
                (KEY.replace("}", ', "camera": 0}'), '"camera" takes the place'),
                ('{"camera": "hall"}', "key 2: the model has no cameras"),
            ]
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_keys_file_says_where_and_why(tmp_path, text, cause):
    (file := tmp_path / "keys.json").write_text(text)
    with pytest.raises(vsg.LoadError, match=f"keys.json: .*{cause}"):
        vsg.load_camera_path(file)
