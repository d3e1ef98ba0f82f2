"""Run vsgpy's rows of compare.py on this tree and on an earlier commit, by turns, and print their ratios.

    python against.py COMMIT [--model MODEL.glb] [--rounds N] [--edits]

With --edits it runs only edit_kinds.py. Its goals are set against 5de3419, which is 0.1.0.

Both run today's benchmark programs. Each figure is the median of its rounds; quick rows get more of them.
On a shared machine whole rounds can be slow, so the ratio of the best rounds is given too.
"""

import argparse
import compileall
import os
import subprocess
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from compare import FIGURES, first_line_of, whole_process_ms
from tables import HERE, run, table, verdicts


@contextmanager
def tree_of(commit):
    """A folder that has the package as of that commit."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, "vsgpy"], cwd=HERE.parent)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


def parts(count):
    row = first_line_of("parts.py", "vsgpy", count)
    return {f"{figure} at {count:,}": row[figure] for figure in FIGURES}


def loading():
    return {f"loading {row['format']}": row["vsgpy"] for row in run("loading.py", 1_000_000, "vsgpy")}


def measures(model, only_edits):
    """Each with its share of the rounds."""
    yield lambda: run("edit_kinds.py")[0], 1
    if only_edits:
        return
    yield from (
        (partial(parts, count), share) for count, share in ((1, 5), (1000, 3), (10_000, 2), (100_000, 1))
    )
    yield lambda: run("edits.py")[0], 1
    yield loading, 1
    if model:
        yield lambda: {"vsgpy render, whole process": whole_process_ms("vsgpy", model)}, 1


def measure_both(trees, chosen, rounds):
    """{row: a list of figures for each tree}. The earlier tree has none for what it cannot do."""
    samples = defaultdict(lambda: ([], []))
    for measure, share in chosen:
        for turn in range(rounds * share):
            for index in (1, 0) if turn % 2 else (0, 1):
                os.environ["PYTHONPATH"] = str(trees[index])
                for name, value in measure().items():
                    samples[name][index].append(value)
    return samples


def line_of(name, before, now):
    if not before:
        return [name, "", np.median(now), "", ""]
    return [
        name,
        np.median(before),
        np.median(now),
        np.median(now) / np.median(before),
        min(now) / min(before),
    ]


def edit_goals(samples):
    """(measure, ratio, "at least" or "at most", goal)"""
    now = {name: np.median(figures[1]) for name, figures in samples.items()}
    for name, base, goal in (
        ("colors frame", "matrices frame", 4),
        ("colors_in_one_call", "matrices frame", 4),
        ("positions frame", "matrices frame", 8),
        ("textures_swap", "textures_still", 3),
    ):
        yield f"`{name}` over `{base}`", now[name] / now[base], "at most", goal
    for name, goal in ("positions edit", 2), ("characters", 10), ("state_group", 10), ("blended", 5):
        yield (
            f"`{name}`: the earlier time over ours",
            np.median(samples[name][0]) / now[name],
            "at least",
            goal,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--model", type=lambda path: Path(path).resolve())
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--edits", action="store_true")
    options = parser.parse_args()
    with tree_of(options.commit) as earlier:
        trees = [earlier, HERE.parent.resolve()]
        for tree in trees:
            compileall.compile_dir(tree / "vsgpy", quiet=1)
        samples = measure_both(trees, measures(options.model, options.edits), options.rounds)
    header = ["Row", options.commit, "This tree", "Ratio", "Ratio of the best"]
    table(header, [line_of(name, *figures) for name, figures in samples.items()])
    verdicts(edit_goals(samples))
