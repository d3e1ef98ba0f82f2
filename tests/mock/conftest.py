from dataclasses import replace

import pytest

from tests.mock.rig import Rig
from vsgpy.gpu.mock import PROFILES


@pytest.fixture
def make_rig():
    rigs = []

    def make(name="discrete", **limits):
        profile = PROFILES[name]
        info = replace(profile.info, limits=replace(profile.info.limits, **limits))
        rigs.append(Rig(replace(profile, info=info)))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.close()


@pytest.fixture
def rig(make_rig):
    return make_rig()
