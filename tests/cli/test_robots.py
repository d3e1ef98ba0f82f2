import json

import numpy as np
from PIL import Image

from tests.cli.running import run
from tests.files import write
from tests.io.robot_writers import colored, dae, joint, link, mesh, robot_file


def test_a_robot_whose_package_is_elsewhere(tmp_path):
    write(tmp_path / "checkout/a.dae", dae())
    arm = link("arm", mesh("package://pkg/a.dae"), colored("1 0 0 1"))
    path = robot_file(tmp_path / "robot", link("base"), arm, joint("elbow", "base", "arm", "revolute"))
    package = "--package", f"pkg={tmp_path / 'checkout'}"
    assert "--package" in run("info", path, status=1).stderr
    assert "NAME=FOLDER" in run("info", "--help").stdout and run("info", path, "--package", "pkg", status=2)
    figures = json.loads(run("info", path, "--json", *package).stdout)
    assert (figures["triangles"], figures["up"], figures["joints"]) == (2, [0, 0, 1], ["elbow"])
    run("render", path, "-o", tmp_path / "a.png", "--size", "16x16", *package)
    with Image.open(tmp_path / "a.png") as picture:
        red, green, _ = np.asarray(picture)[8, 8, :3]
    assert red > 150 > green
