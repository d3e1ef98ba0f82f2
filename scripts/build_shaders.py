"""Compile the GLSL to the SPIR-V that ships; with --check, fail if what ships is not from today's GLSL.

Compilers differ in their output, so the check compares hashes recorded at build time, not fresh binaries.
"""

import argparse
import hashlib
import json
import subprocess
import sys
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MANIFEST = "shaders/manifest.json"
FLAGS = ["-O", "-Werror", "--target-env=vulkan1.1", "-Ishaders"]

# A variant's file name has the values of its defines, in this order.
VARIANTS = {
    "surface.vert": ("NORMALS", "COLORS", "MAPS", "GLOWS", "DEFORMS"),
    "surface.frag": ("NORMALS", "COLORS", "MAPS", "GLOWS"),
    "measure.vert": ("NORMALS", "MAPS", "DEFORMS"),
    "measure.frag": ("DEPTHS", "NORMALS", "IDS", "MAPS"),
}


def is_needed(defines):
    if defines["MAPS"] == "2":  # the normal map's scale rides with the emissive colour
        return defines["GLOWS"] == "1"
    return "IDS" not in defines or "1" in (defines["DEPTHS"], defines["NORMALS"], defines["IDS"])


def builds(root):
    """{output: glslc arguments}, with paths relative to the root."""
    jobs = {}
    for source, names in VARIANTS.items():
        for values in product(*("012" if name == "MAPS" and "GLOWS" in names else "01" for name in names)):
            defines = dict(zip(names, values, strict=True))
            if is_needed(defines):
                stem, stage = source.split(".")
                output = f"vsgpy/compile/spirv/{stem}{''.join(values)}.{stage}.spv"
                jobs[output] = [
                    *FLAGS,
                    *(f"-D{name}={value}" for name, value in defines.items()),
                    f"shaders/{source}",
                ]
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
    return prints


def stale(root):
    recorded, current = json.loads((root / MANIFEST).read_text()), fingerprints(root)
    return sorted(
        name for name in recorded.keys() | current.keys() if recorded.get(name) != current.get(name)
    )


def build(root):
    for old in root.glob("vsgpy/compile/spirv/*.spv"):
        old.unlink()
    for output, arguments in builds(root).items():
        (root / output).parent.mkdir(exist_ok=True)
        subprocess.run(["glslc", *arguments, "-o", output], cwd=root, check=True)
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
