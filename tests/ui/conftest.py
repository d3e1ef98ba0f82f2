from contextlib import ExitStack

import pytest

from tests.ui.user import User


@pytest.fixture
def user_of(vulkan):
    """Opens a viewer on a scene, with real pixels."""
    with ExitStack() as owner:
        yield lambda scene, **options: User(owner, vulkan, scene, **options)
