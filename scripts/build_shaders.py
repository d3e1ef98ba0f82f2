"""Compile the GLSL to the SPIR-V that ships; with --check, fail if what ships is not from today's GLSL.

Compilers differ in their output, so the check compares hashes recorded at build time, not fresh binaries.
"""

import argparse
import hashlib
import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MANIFEST = "shaders/manifest.json"
FLAGS = ["-O", "-Werror", "--target-env=vulkan1.1", "-Ishaders"]
SHIPPED = "vsgpy/shaders"
INTERFACE = "vsgpy.glsl"
ALSO_FULL = "surface.frag", "translucent.frag"  # see shaders/constants.glsl
MESH_BUILDS = {
    "culling": ["-DCULLING"],
    "expanding": ["-DEXPANDING"],
    "clipping": ["-DEXPANDING", "-DCLIPPING"],
}


def builds(root):
    """{output: glslc arguments}, with paths relative to the root."""
    jobs = {
        f"{SHIPPED}/{source.name}.spv": [*FLAGS, f"shaders/{source.name}"]
        for source in sorted(root.glob("shaders/*"))
        if source.suffix in (".vert", ".frag", ".comp")
    }
    jobs |= {f"{SHIPPED}/full_{name}.spv": [*FLAGS, "-DFULL", f"shaders/{name}"] for name in ALSO_FULL}
    for name, defines in MESH_BUILDS.items():
        jobs[f"{SHIPPED}/{name}_mesh.vert.spv"] = [*FLAGS, *defines, "shaders/mesh.vert"]
    for source in sorted(root.glob("examples/shaders/*.vert")) + sorted(root.glob("examples/shaders/*.frag")):
        name = source.relative_to(root).as_posix()
        jobs[f"{name}.spv"] = [*FLAGS, name]
    return jobs


def fingerprints(root):
    """For each output, a hash of its bytes, its arguments, its source and every include."""
    includes = sorted(root.glob("shaders/*.glsl"))
    prints = {}
    for output, arguments in builds(root).items():
        digest = hashlib.sha256(" ".join(arguments).encode())
        for source in (root / arguments[-1], *includes):
            digest.update(source.read_text().encode())
        if (root / output).exists():
            digest.update((root / output).read_bytes())
        prints[output] = digest.hexdigest()
    prints[INTERFACE] = hashlib.sha256((root / SHIPPED / INTERFACE).read_text().encode()).hexdigest()
    return prints


def stale(root):
    recorded, current = json.loads((root / MANIFEST).read_text()), fingerprints(root)
    return sorted(
        name for name in recorded.keys() | current.keys() if recorded.get(name) != current.get(name)
    )


def build(root):
    """Nothing is replaced until everything has compiled."""
    made = {
        root / output: subprocess.run(
            ["glslc", *arguments, "-o", "-"], cwd=root, check=True, stdout=subprocess.PIPE
        ).stdout
        for output, arguments in builds(root).items()
    }
    made[root / SHIPPED / INTERFACE] = (root / "shaders" / INTERFACE).read_bytes()
    for old in (root / SHIPPED).glob("*.spv"):
        old.unlink()
    for path, data in made.items():
        path.write_bytes(data)
    (root / MANIFEST).write_text(json.dumps(fingerprints(root), indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        build(ROOT)
    elif names := stale(ROOT):
        sys.exit(f"Out of date: {', '.join(names)}\nRun: python scripts/build_shaders.py")
    else:
        print("The shipped SPIR-V matches the GLSL.")
