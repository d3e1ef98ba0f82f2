"""Run vsgpy beside its peers, each in a process of its own; print the tables and draw the plot.

`scripts/bench` installs what this needs and runs it. docs/performance.md explains the measures.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import defaults
import large_scenes
import numpy as np
from PIL import Image
from tables import HERE, run, table, verdicts

PEERS = ("vtk", "panda3d", "pygfx", "pyrender")
EXPERTS = ("vtk-composite", "panda3d-flattened")
FIGURES = ("first_ms", "orbit_ms", "moving_ms", "orbit_host_ms", "moving_host_ms", "peak_mib")


def first_line_of(*arguments):
    """It is stopped once it has given its figures: VTK takes a quarter of an hour to free 100,000 actors."""
    print(*arguments, file=sys.stderr, flush=True)
    command = [sys.executable, "-u", *map(str, arguments)]
    with subprocess.Popen(command, cwd=HERE, stdout=subprocess.PIPE, text=True) as process:
        line = next((line for line in process.stdout if line.startswith("{")), None)
        process.kill()
    return json.loads(line or sys.exit("it gave no figures"))


def parts_row(name, count, repeats):
    """The median of each figure over several processes."""
    rows = [
        first_line_of("experts.py" if name in EXPERTS else "parts.py", name, count) for _ in range(repeats)
    ]
    if count > 1 and not 0.3 < rows[0]["coverage"] < 0.7:
        sys.exit(f"{name} did not draw the scene: {rows[0]}")
    return {key: float(np.median([row[key] for row in rows])) for key in FIGURES if key in rows[0]}


def whole_process_ms(name, model):
    """The best of three."""
    with tempfile.TemporaryDirectory() as folder:
        picture, times = Path(folder) / "picture.png", []
        command = (
            ("-m", "vsgpy", "render", model, "-o") if name == "vsgpy" else ("one_picture.py", name, model)
        )
        for _ in range(3):
            start = time.perf_counter()
            run(*command, picture)
            times.append((time.perf_counter() - start) * 1e3)
        with Image.open(picture) as image:
            if len(np.unique(image.convert("L"))) < 10:
                sys.exit(f"{name} did not draw the model")
    return min(times)


def report_defaults(model):
    """Each figure is the median of three processes."""
    workloads = [
        ("10,000 parts", 10_000, defaults.PARTS),
        *([(model.name, model, defaults.MODEL)] if model else []),
    ]
    figures, lines = ("first_ms", "orbit_ms", "orbit_host_ms"), []
    for label, workload, names in workloads:
        for name in names:
            rows = [first_line_of("defaults.py", name, workload) for _ in range(3)]
            if rows[0]["coverage"] < 0.05:
                sys.exit(f"{name} did not draw {label}: {rows[0]}")
            lines.append([label, name, *(np.median([row[key] for row in rows]) for key in figures)])
    table(["With four samples", "Renderer", *figures], lines)


def measure(model):
    rows = {("vsgpy", count): parts_row("vsgpy", count, 3) for count in (1, 1000, 10_000, 100_000)}
    rows |= {
        ("vtk", count): parts_row("vtk", count, 1 if count > 10_000 else 3)
        for count in (1, 1000, 10_000, 100_000)
    }
    rows |= {(name, 10_000): parts_row(name, 10_000, 1) for name in (*PEERS[1:], *EXPERTS)}
    process = (
        {name: whole_process_ms(name, model) for name in ("vsgpy", "vtk", "pygfx", "pyrender")}
        if model
        else {}
    )
    return rows, run("edits.py")[0], {row["format"]: row for row in run("loading.py")}, process


def goals(rows, edits, loading, process):
    """(measure, ratio, "at least" or "at most", goal)"""
    ours, large, pygfx = rows["vsgpy", 10_000], rows["vsgpy", 100_000], rows["pygfx", 10_000]
    for key, goal in ("orbit_ms", 3.5), ("moving_ms", 4), ("first_ms", 4):
        yield (
            f"`{key}`: the best peer's over ours",
            min(rows[p, 10_000][key] for p in PEERS) / ours[key],
            "at least",
            goal,
        )
    for key in "orbit_host_ms", "moving_host_ms":
        yield f"`{key}`: pygfx's over ours", pygfx[key] / ours[key], "at least", 250
    worst = max(FIGURES, key=lambda key: large[key] / ours[key])
    yield f"100,000 parts over 10,000, worst figure (`{worst}`)", large[worst] / ours[worst], "at most", 11
    yield (
        "Peak memory at 100,000: VTK's over ours",
        rows["vtk", 100_000]["peak_mib"] / large["peak_mib"],
        "at least",
        8,
    )
    for edit in "move", "add", "remove":
        ratio = edits[f"{edit}_one_host_ms"] / edits["camera_host_ms"]
        yield f"Host time to {edit} one part of 100,000, over a camera-only frame", ratio, "at most", 1.5
    ratio = edits["instances_host_ms"] / pygfx["orbit_host_ms"]
    yield "Host time of 1,000,000 instances, over pygfx's for 10,000 parts", ratio, "at most", 0.25
    for count in 1, 1000:
        ratio = rows["vsgpy", count]["orbit_ms"] / rows["vtk", count]["orbit_ms"]
        yield f"`orbit_ms` at {count:,}: ours over VTK's", ratio, "at most", 1
    for name, goal in ("glb", 1.25), ("ply", 1), ("stl", 0.6):
        fastest = min(value for key, value in loading[name].items() if key not in ("format", "mib", "vsgpy"))
        yield (
            f"Loading {name.upper()}: ours over the fastest peer's",
            loading[name]["vsgpy"] / fastest,
            "at most",
            goal,
        )
    yield (
        "Loading OBJ: ours over trimesh's",
        loading["obj"]["vsgpy"] / loading["obj"]["trimesh"],
        "at most",
        0.3,
    )
    if process:
        fastest = min(value for name, value in process.items() if name != "vsgpy")
        yield (
            "`vsgpy render`, whole process: ours over the fastest peer's",
            process["vsgpy"] / fastest,
            "at most",
            1,
        )
    yield "An empty frame's host time, in % of a 60 Hz frame", edits["empty_frame_host_ms"] * 6, "at most", 2


def report(rows, edits, loading, process):
    ordered = sorted(rows.items(), key=lambda item: item[0][1])
    table(
        ["Renderer", "Parts", *FIGURES], [[*key, *(row.get(f, "") for f in FIGURES)] for key, row in ordered]
    )
    table(list(edits), [list(edits.values())])
    table(list(loading["glb"]), [list(row.values()) for row in loading.values()])
    if process:
        table([f"{name}, ms" for name in process], [list(process.values())])
    verdicts(goals(rows, edits, loading, process))


def plot(rows, path):
    from matplotlib.figure import Figure

    names = ("vsgpy", *PEERS, *EXPERTS)[::-1]
    titles = {"first_ms": "First picture", "orbit_ms": "The camera moves", "moving_ms": "Every part moves"}
    figure = Figure(figsize=(11, 3), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, 3, sharey=True), titles.items(), strict=True):
        values = [rows[name, 10_000].get(key, np.nan) for name in names]
        bars = axes.barh(
            names, values, color=["#d9480f" if name == "vsgpy" else "#868e96" for name in names], log=True
        )
        axes.bar_label(bars, ["" if np.isnan(value) else f" {value:,.0f}" for value in values])
        axes.set(title=title, xlabel="ms, 10,000 parts", xlim=(np.nanmin(values) / 3, np.nanmax(values) * 4))
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", type=lambda path: Path(path).resolve(), help="a textured GLB, for the rows that need one"
    )
    parser.add_argument("--plot", type=Path, default=Path("performance.png"))
    options = parser.parse_args()
    results = measure(options.model)
    report(*results)
    plot(results[0], options.plot)
    report_defaults(options.model)
    large_scenes.report(large_scenes.measure(rounds=5))
