"""What a user's Command is given."""

from dataclasses import dataclass

from vsgpy.compile import Context
from vsgpy.gpu.protocol import CommandBuffer
from vsgpy.gpu.types import Array
from vsgpy.scene import Camera


@dataclass(frozen=True)
class Recording:
    """What the `record` method of an object in a `Commands` node is given.

    `commands` is inside the view's render pass, with the viewport set and the view's uniforms bound.

    `commands.handle` is the raw VkCommandBuffer. Whatever a command binds or sets is put back afterwards.
    """

    commands: CommandBuffer
    context: Context
    camera: Camera
    projection: Array  # (4, 4), view space to clip space
    matrix: Array  # (4, 4), the Commands node's space to the world
