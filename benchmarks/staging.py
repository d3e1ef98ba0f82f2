"""Upload one huge mesh, and report how much staging memory the device was asked for.

python benchmarks/staging.py [--mib 1024] [--device NAME]
"""

import argparse
import time

import numpy as np

import vsgpy as vsg
from vsgpy.gpu.types import BufferUsage

MIB = 2**20


def huge_mesh(size: int) -> vsg.VertexIndexDraw:
    """Its one triangle uses the first, middle and last vertices, so it shows only if they all arrived."""
    count = -(-size // 12)
    corners = [0, count // 2, count - 1]
    positions = np.zeros((count, 3), np.float32)
    positions[corners] = [[-1, -1, 0], [3, -1, 0], [-1, 3, 0]]
    return vsg.VertexIndexDraw(positions, corners, material=vsg.Material((1, 0, 0), unlit=True))


def watch_staging(device: vsg.Device) -> list[int]:
    """A list that gains the memory size of each buffer made only to be copied from."""
    sizes, create = [], device.create_buffer

    def create_buffer(size, usage, shared=False):
        buffer = create(size, usage, shared)
        if usage == BufferUsage.TRANSFER_SRC:
            sizes.append(buffer.requirements.size)
        return buffer

    device.create_buffer = create_buffer
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mib", type=int, default=1024, help="the size of the mesh")
    parser.add_argument("--device", help="an index, a kind or part of a name")
    options = parser.parse_args()
    if options.mib < 1:
        parser.error("--mib must be at least 1")

    mesh = huge_mesh(options.mib * MIB)
    camera = vsg.Camera.orthographic((0, 0, 10), (0, 0, 0), (0, 1, 0), 2)
    with vsg.open_device(options.device) as device, vsg.Renderer(64, 64, device=device) as renderer:
        staging, submits = watch_staging(device), device.submit_count
        start = time.perf_counter()
        frame = renderer.render(mesh, camera)
        seconds = time.perf_counter() - start
        if not (frame.color == (255, 0, 0, 255)).all():
            raise SystemExit("the mesh did not arrive intact")
        print(f"device         {device.info.name}")
        print(f"uploaded       {frame.stats.uploaded_bytes / MIB:,.0f} MiB")
        print(f"staging        {sum(staging) / MIB:,.0f} MiB in {len(staging)} buffer(s)")
        print(f"submits        {device.submit_count - submits}")
        print(f"first picture  {seconds * 1000:,.0f} ms")


if __name__ == "__main__":
    main()
