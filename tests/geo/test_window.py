"""The files of a window share one frame, and a click tells the truth."""

import itertools
from contextlib import contextmanager

import numpy as np
import pytest

import vsgpy as vsg
from tests.geo.places import assert_same_points, converted, corners_in, mesh, square, survey, tileset
from tests.ui.rigs import Canvas
from vsgpy.scene import Hit
from vsgpy.ui.events import Click, Drop
from vsgpy.ui.session import Session


@contextmanager
def opened(device, scene=None):
    with Canvas(device) as window, Session(window, scene) as session:
        session.run(1)
        yield session


def drop(session, *paths):
    session.handle(Drop(tuple(map(str, paths))))
    session.run(10**9, until=lambda: session.opener.progress is None)
    session.run(1)


def clicks_on_corners(session, capsys):
    """What is printed for each vertex, in UTM. The mock device has no pixels to pick."""
    capsys.readouterr()
    for corner in corners_in(session.root):
        hit = Hit(corner, (session.root, *session.root.children[:1]), None, (0, 0, 1))
        session.viewer.hit = lambda *_, roughly, hit=hit: hit
        session.handle(Click(0, 0))
    lines = capsys.readouterr().out.replace(",", "").splitlines()
    numbers = np.array([line.split()[1:6:2] for line in lines], float)
    return converted(numbers[:, [1, 0, 2]], "EPSG:32632", "EPSG:4326") if "latitude" in lines[0] else numbers


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_paths_are_placed_together(tmp_path, mock, capsys, order):
    squares = square(), square(200), square(400)
    paths = (
        survey(tmp_path / "a", squares[0]),
        tileset(tmp_path / "b", squares[1]),
        mesh(tmp_path / "c.ply", squares[2]),
    )
    with opened(mock) as session:
        drop(session, *(paths[number] for number in order))
        assert_same_points(clicks_on_corners(session, capsys), squares)
        assert session.root.up == vsg.load([paths[number] for number in order]).up


@pytest.mark.parametrize("order", ["abc", "acb", "bac", "cab", "cba", "dca", "aec"])
def test_files_that_are_dropped_one_by_one_are_too(tmp_path, mock, capsys, order):
    squares = {name: square(200 * number) for number, name in enumerate("abcde")}
    paths = {
        "a": survey(tmp_path / "a", squares["a"]),
        "b": tileset(tmp_path / "b", squares["b"]),
        "c": mesh(tmp_path / "c.ply", squares["c"]),
        "d": mesh(tmp_path / "d.ply", squares["d"] - squares["a"][0]),
        "e": survey(tmp_path / "e", squares["e"]),
    }
    with opened(mock) as session:
        for name in order:
            drop(session, paths[name])
        assert_same_points(clicks_on_corners(session, capsys), [squares[name] for name in order])


@pytest.mark.parametrize("is_survey", [True, False])
def test_a_dropped_survey_joins_the_scene_that_was_shown(tmp_path, mock, capsys, is_survey):
    scene = vsg.load(survey(tmp_path / "a", square()) if is_survey else mesh(tmp_path / "a.ply", square()))
    if is_survey:
        scene = vsg.MatrixTransform(vsg.translate((7, 0, 0)) @ vsg.rotate(-90, (1, 0, 0)), [scene])
    with opened(mock, scene) as session:
        drop(session, survey(tmp_path / "b", square(200)))
        assert session.root.children[0] is scene
        assert_same_points(clicks_on_corners(session, capsys), [square(), square(200)])


def test_a_file_that_was_scaled_is_placed_when_a_survey_follows(tmp_path, mock, capsys):
    units = {"m.ply": vsg.Unit("m", 1), "mm.ply": vsg.Unit("mm", 0.001)}

    def load(path, progress):
        model = vsg.load(path)
        model.unit = units.get(model.name, model.unit)
        return model

    with Canvas(mock) as window, Session(window, load=load) as session:
        drop(session, mesh(tmp_path / "m.ply", square(200) - square()[0]))
        drop(session, mesh(tmp_path / "mm.ply", 1000 * square(400)))
        drop(session, survey(tmp_path / "a", square()))
        assert_same_points(clicks_on_corners(session, capsys), [square(200), square(400), square()])


def test_a_file_that_cannot_be_placed_is_a_message_and_the_rest_arrive(tmp_path, mock, capsys):
    with opened(mock) as session:
        drop(session, mesh(tmp_path / "c.ply", square()), tileset(tmp_path / "b", square(200)))
        assert "c.ply: it cannot be placed" in capsys.readouterr().err
        assert_same_points(clicks_on_corners(session, capsys), [square(200)])
