"""What a loaded page takes, reckoned before it goes to a device."""

from typing import NamedTuple

from vsgpy.compile.preload import Contents
from vsgpy.scene import Node

# Host memory besides the copy of the device's bytes: Python objects and rows of the draw table.
_NODE_BYTES, _INSTANCE_BYTES = 1024, 512
_SHOWN_FIELD_BYTES = 4  # for a vertex, which a colour scale may put on the device at any time


class Cost(NamedTuple):
    total: int
    on_device: int


def cost_of(page: Node) -> Cost:
    contents = Contents(page)
    vertex_sets = {draw.vertices for draw in contents.draws}
    on_device = sum(4 * vertices.count * vertices.layout.words for vertices in vertex_sets)
    fields = sum(each.fields.nbytes + _SHOWN_FIELD_BYTES * each.count for each in vertex_sets if each.fields)
    on_device += sum(4 * (draw.index_count or 0) for draw in contents.draws)
    for item in contents.maps:
        texture = item.texture
        texel_bytes = 1 if texture.compressed and not item.premultiplied else 4
        on_device += texture.size[0] * texture.size[1] * texel_bytes * (4 if texture.mipmaps else 3) // 3
    pictures = {item.texture.compressed for item in contents.maps}
    files = sum(picture.file_bytes for picture in pictures if picture)
    files += sum(map(len, {item.texture.jpeg or b"" for item in contents.maps}))
    instances = sum(len(draw.instances) for draw in contents.draws if draw.instances is not None)
    return Cost(
        on_device + files + fields + _NODE_BYTES * len(contents.nodes) + _INSTANCE_BYTES * instances,
        on_device,
    )
