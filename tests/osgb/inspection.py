"""Looking into what the OSGB reader returns, with no pager."""

from vsgpy.scene import Level, VertexIndexDraw


def nodes_of(root, kind):
    """In the file's order, without loading any page."""
    found, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, kind):
            found.append(node)
        waiting += reversed(node.children)
    return found


def only_draw(root):
    [draw] = nodes_of(root, VertexIndexDraw)
    return draw


def pages_of(root):
    return [level.source for level in nodes_of(root, Level) if level.source]


def color_at(draw, u, v):
    """At OSG's texture coordinate (u, v) of a draw of the unit square, whose first corner has (0, 0)."""
    corners = draw.uvs
    s, t = corners[0] + u * (corners[1] - corners[0]) + v * (corners[3] - corners[0])
    pixels = draw.material.texture.pixels
    return pixels[int(t * pixels.shape[0]), int(s * pixels.shape[1])].astype(int)
