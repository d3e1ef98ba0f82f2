"""The benchmark of pooled against per-object allocation."""

from vsgpy.bench.allocation import STRATEGIES, Case, Result, Strategy, cases, measure
from vsgpy.bench.report import as_json, as_table, new_figure, save_plot

__all__ = [
    "STRATEGIES",
    "Case",
    "Result",
    "Strategy",
    "as_json",
    "as_table",
    "cases",
    "measure",
    "new_figure",
    "save_plot",
]
