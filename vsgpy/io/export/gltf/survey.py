"""A first look at a scene, which visits each node once however often it is used."""

from vsgpy.io.export.gltf.document import Document
from vsgpy.io.export.shown import shown_children
from vsgpy.scene import AmbientLight, ImageBasedLight, Model, Node, VertexIndexDraw, Visitor
from vsgpy.scene.label import Labels

MOST_NODES = 4_000_000


class Survey(Visitor):
    """models: those that show, outermost first
    instance_count: over every use of every draw
    """

    def __init__(self, scene: Node, document: Document) -> None:
        self.models: list[Model] = []
        self.has_environment = self.has_fill = False
        self._left_out = document.left_out
        self._shown: dict[Node, tuple[Node, ...]] = {}
        self._counts: dict[Node, tuple[int, int]] = {}  # the nodes and the instances that each unfolds into
        self.traverse(scene)
        node_count, self.instance_count = self._counts[scene]
        if node_count > MOST_NODES:
            raise ValueError(
                f"glTF has a node for each use of a shared one, and this scene would need more than {MOST_NODES:,}; "
                "draw the copies as instances, or save a part of it"
            )

    def children_of(self, node: Node) -> tuple[Node, ...]:
        """Those that are saved."""
        if not node.children or isinstance(node, Labels):
            return ()
        if node not in self._shown:
            self._shown[node] = shown_children(node, self._left_out)
        return self._shown[node]

    def visit_node(self, node: Node) -> bool:
        if node in self._counts:
            return False
        if isinstance(node, Model):
            self.models.append(node)
        self.has_environment |= isinstance(node, ImageBasedLight)
        self.has_fill |= isinstance(node, AmbientLight) and node.fill
        return True

    def leave_node(self, node: Node) -> None:
        nodes, instances = 1, 0
        if isinstance(node, VertexIndexDraw) and node.instances is not None:
            instances = len(node.instances)
        for child in self.children_of(node):
            below = self._counts[child]
            nodes, instances = nodes + below[0], instances + below[1]
        self._counts[node] = nodes, instances
