"""A user's functions, called for frames, picks and keys."""

import math

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import RED
from tests.ui.user import NOTHING, SQUARE, cart


def test_frames_come_until_on_frame_returns_false_or_is_taken_away(user_of):
    frames = []
    user = user_of(cart(), on_frame=lambda tick: frames.append(tick.frame) or len(frames) < 5)
    user.wait()
    assert frames == [0, 1, 2, 3, 4] and user.session.on_frame is None
    user.session.on_frame = frames.append
    assert [user.session.step() for _ in range(3)] == [0, 0, 0] and len(frames) == 8
    user.session.on_frame = None
    assert user.session.step() > 0 and len(frames) == 8
    user.session.close()
    assert user.session.step() == math.inf


def test_the_camera_does_not_follow_what_on_frame_moves(user_of):
    scene = vsg.MatrixTransform(np.eye(4), [cart()])
    user = user_of(
        scene, camera=None, on_frame=lambda tick: setattr(scene, "matrix", vsg.translate((tick.frame, 0, 0)))
    )
    first = user.picture
    for _ in range(2):
        user.session.step()
    assert user.count(RED) and not np.array_equal(user.picture, first)


def test_on_pick_gets_a_hit_in_the_callers_scene(user_of):
    scene, picks = cart(), []
    user = user_of(scene, on_pick=picks.append)
    user.click(155, 190)
    user.click(*NOTHING)
    user.click("Tree")
    hit, miss = picks
    assert [node.name for node in hit.path] == ["cart", "axle", "right wheel", ""] and miss is None
    np.testing.assert_allclose(hit.point, (-2.9, 0.2, 0), atol=0.02)


def test_on_key_keeps_a_key_only_by_returning_true(user_of):
    keys = []
    user = user_of(cart(), on_key=lambda event: keys.append(event) or {"h": True, "t": "yes"}.get(event.key))
    user.input.press_key("h", shift=True)
    user.press("t")
    assert keys == [vsg.KeyPress("h", True), vsg.KeyPress("t")] and not user.input.held_keys
    assert user.session.tree.is_on and not user.session.help.is_on


def test_an_error_is_shown_and_the_viewer_lives_on(user_of, capsys):
    user = user_of(cart(), on_pick=lambda hit: 1 / 0, on_key=lambda event: {}["%s"])
    user.click(100, 200)
    assert "on_pick raised ZeroDivisionError: division by zero" in user.texts()
    assert "Traceback" in capsys.readouterr().err
    errors = []
    user.session.on_error = errors.append
    user.press("delete")
    assert [type(error) for error in errors] == [KeyError] and not capsys.readouterr().err
    assert user.count(RED) == SQUARE and user.selection.hidden


def test_a_failing_on_frame_is_shown_once_and_dropped_if_it_keeps_failing(user_of, capsys):
    frames = []

    def on_frame(tick):
        frames.append(tick.frame)
        if tick.frame % 2 or tick.frame > 10:
            raise ValueError(tick.frame)

    user = user_of(cart(), on_frame=on_frame)
    user.wait()
    assert frames == list(range(14)) and capsys.readouterr().err.count("Traceback") == 1
    assert "no longer called" in user.session.overlay.message


@pytest.mark.parametrize("ending", [KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("name", ["on_frame", "on_pick", "on_key"])
def test_interrupts_pass(user_of, name, ending):
    def end(_):
        raise ending

    user = user_of(cart())
    setattr(user.session, name, end)
    user.input.press_key("j")
    with pytest.raises(ending):
        user.click(100, 200)


@pytest.mark.parametrize("name", ["on_frame", "on_pick", "on_key"])
def test_a_callback_may_close_the_viewer_and_must_be_a_function(user_of, name):
    with pytest.raises(TypeError, match=f"{name} must be a function"):
        user_of(cart(), **{name: 3})
    user = user_of(cart())
    setattr(user.session, name, lambda _: user.session.close())
    user.input.press_key("j")
    user.click(100, 200, wait=False)
    user.click(150, 200, wait=False)
    assert user.session.step() == math.inf
