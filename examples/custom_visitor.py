"""A Visitor that measures the world-space surface area of a scene."""

import numpy as np

import vsgpy as vsg


class SurfaceArea(vsg.Visitor):
    def __init__(self):
        self.total = 0.0
        self.matrices = [np.eye(4)]

    def visit_matrix_transform(self, node):
        self.matrices.append(self.matrices[-1] @ node.matrix)

    def leave_matrix_transform(self, node):
        self.matrices.pop()

    def visit_vertex_index_draw(self, node):
        a, b, c = (node.positions @ self.matrices[-1][:3, :3].T)[node.indices.T]
        self.total += np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


ball = vsg.sphere()
scene = vsg.Group([ball, vsg.MatrixTransform(vsg.scale(2), [ball])])
area = SurfaceArea()
scene.accept(area)
print(f"Spheres of radius 1 and 2 have an area of {area.total / np.pi:.0f} pi")
