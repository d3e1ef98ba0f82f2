"""The scene tree: its rows, and its panel."""

import random
from unittest.mock import patch

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import GREEN, RED
from tests.ui.user import SQUARE, cart, placed, square
from vsgpy.ui.tools.outline import Outline, Search


def rows_of(user):
    return [text for text, (x, _) in user.read() if x > 330]


def tick(user, name):
    user.click(339, dict(user.read())[name][1])


def unfold(user, name):
    user.click(*dict(user.read())[name] - (17, 0))


def with_tree(user):
    user.press("t")
    return user


def test_the_rows_are_those_of_a_plain_walk_under_random_edits():
    chance, nodes = random.Random(3), [vsg.Group() for _ in range(12)]
    outline, opened = Outline(nodes[0]), set()

    def walk(path):
        for child in dict.fromkeys(path[-1].children):
            yield (*path, child)
            if (*path, child) in opened:
                yield from walk((*path, child))

    longest = 0
    for _ in range(600):
        parent, child = (nodes[number] for number in sorted(chance.sample(range(12), 2)))
        if (action := chance.random()) < 0.25:
            parent.add(child)
        elif action < 0.4 and parent.count(child):
            parent.remove(child)
            if action < 0.3:
                parent.add(child)
        elif len(outline):
            place = outline[chance.randrange(len(outline))]
            outline.set_open(place, not place.is_open)
            opened ^= {place.part().path}
        outline.update()
        expected = list(walk((nodes[0],)))
        assert [outline[row].part().path for row in range(len(outline))] == expected
        if expected:
            row = chance.randrange(len(expected))
            assert outline.reveal(outline[row]) == row
        longest = max(longest, len(expected))
    assert longest > 30


def test_a_chain_of_100_000_and_a_graph_with_2_to_the_100_paths():
    for depth, uses in (100_000, 1), (100, 2):
        node = vsg.Group(name="Needle")
        for _ in range(depth):
            node = vsg.Group([node] if uses == 1 else [vsg.Group([node]), vsg.Group([node])])
        outline = Outline(node)
        search = Search(outline.top)
        search.update("nEEd")
        assert len(search) == 1 and search[0].depth == uses * depth - 1
        assert outline[outline.reveal(search[0])].node.name == "Needle"
        assert len(outline) == (depth if uses == 1 else 3 * depth)


def test_it_is_closed_at_first_and_selects_both_ways(user_of):
    user = user_of(cart())
    assert "cart" not in user.texts()
    user.click("Tree")
    assert rows_of(user) == ["cart", "axle", "seat", "MatrixTransform"]
    user.click(150, 200)
    assert rows_of(user)[:4] == ["cart", "axle", "left wheel", "right wheel"]
    user.click("left wheel")
    assert user.count(RED) == SQUARE and user.picture[200, 150, :3].tolist() == [255, 0, 0]
    user.click("right wheel", shift=True)
    assert user.count(RED) == 0
    unfold(user, "axle")
    assert "left wheel" not in rows_of(user) and len(user.selection.parts) == 2


def test_its_boxes_hide_and_show(user_of):
    user = with_tree(user_of(cart()))
    unfold(user, "axle")
    for name, wheels in ("left wheel", 1), ("axle", 0), ("right wheel", 1), ("left wheel", 2):
        tick(user, name)
        assert user.count(RED) == wheels * SQUARE, name
    user.click(200, 200)
    user.press("i")
    tick(user, "left wheel")
    assert (user.count(RED), user.count(GREEN) > 0) == (SQUARE, False)  # the seat is lit again
    tick(user, "cart")
    assert user.count(RED) == 0


def test_it_follows_edits_and_so_does_a_search(user_of):
    scene = cart()
    user = with_tree(user_of(scene))
    scene.add(vsg.Group(name="spare wheel"))
    user.wait()
    assert rows_of(user)[-1] == "spare wheel"
    user.click(450, 24, wait=False)
    user.press(*"whe")
    assert rows_of(user) == ["3 found", "spare wheel", "left wheel", "right wheel"]
    assert not (user.session.root.wireframe or user.session.help.is_on)
    scene.remove(scene.children[-1])
    user.wait()
    user.click("right wheel")
    assert rows_of(user) == ["2 found", "left wheel", "right wheel"] and user.count(RED) == SQUARE
    user.click(450, 24, wait=False)
    user.press("end", *["backspace"] * 3)
    assert rows_of(user)[:4] == ["cart", "axle", "left wheel", "right wheel"]
    assert not user.input.press_key("escape") and user.input.press_key("escape")


def test_of_100_000_rows_a_frame_looks_only_at_those_in_sight(user_of):
    nodes = [vsg.Node(f"node {number}") for number in range(100_000)]
    nodes[70_000], nodes[1] = placed(square(RED), -3, "wanted"), square(GREEN)
    user = with_tree(user_of(vsg.Group(nodes)))
    user.click(150, 200)
    assert {"node 69999", "wanted", "node 70001"} <= set(rows_of(user))
    user.input.move(450, 200)
    user.input.scroll(-1)
    user.wait()
    assert rows_of(user)[0] > "node 69993"
    looks = []
    with patch.object(vsg.Node, "children", property(lambda node: looks.append(node) or ())):
        user.session.viewer.frame()
    assert 0 < len(looks) < 50


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("100%s %n %d", "100%s %n %d"),
        ("a##b###c", "a##b###c"),
        ("two\nlines\0", r"two\nlines\x00"),
        ("Ось 車輪 عجلة", "Ось 車輪 عجلة"),
        ("caf\udce9", r"caf\udce9"),
        ("a" + "m" * 10**6 + "z", None),
    ],
    ids=range(6),
)
def test_names_stay_text(user_of, name, shown):
    user = with_tree(user_of(vsg.Group([placed(square(RED), -3, name), square(GREEN)])))
    user.click(150, 200)
    texts = user.texts()
    if shown is None:
        assert sum(text[:3] == "amm" and text[-3:] == "mmz" and len(text) < 40 for text in texts) == 2
    else:
        assert texts.count(shown) == 2
        with_all = user.picture
        user.session.root.children[0].children[0].name = name[:-1]
        user.session.viewer.frame()
        assert (user.picture[60:80, 330:] != with_all[60:80, 330:]).any()  # even its end is drawn


def test_a_double_click_frames_a_row_and_the_left_edge_widens_the_panel(user_of):
    user = with_tree(user_of(cart()))
    row = dict(user.read())["axle"]
    for _ in range(2):
        user.click(*row, wait=False)
    user.wait()
    np.testing.assert_allclose(user.session.view.camera.eye[:2], (-3.5, 0))
    before = dict(user.read())["MatrixTransform"][0]
    user.input.move(321, 60)
    user.input.press("left")
    user.wait()
    user.input.move(221, 60)
    user.wait()
    user.input.release("left")
    user.wait()
    assert dict(user.read())["MatrixTransform"][0] == before - 100
