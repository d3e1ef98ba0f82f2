import pytest

import vsgpy as vsg


@pytest.fixture
def renderer(vulkan):
    with vsg.Renderer(64, 64, background=(0, 0, 0, 1), device=vulkan) as renderer:
        yield renderer
