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
