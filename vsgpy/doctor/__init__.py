"""`vsgpy doctor --full`: pictures whose right pixels are known, timings, and a report of both.

`examination` lists the jobs, and `worker` runs them in a process that may crash or hang without harm. The jobs are
in `machine`, `checks` and `timings`. A check draws `cards`, and `comparison` holds its picture against what rays
through the same cards see, lit by the formulas of `shading`.
"""
