"""The paper's figures."""

from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from study.runs import LABELS

_BINS = 10


def draw_validity(curves: pl.DataFrame, path: Path) -> None:
    parts = curves.partition_by("predictor", as_dict=True)
    figure = Figure(figsize=(3 * len(parts), 3.2), layout="constrained")
    for axes, ((name,), own) in zip(figure.subplots(1, len(parts)), parts.items(), strict=True):
        axes.plot([0, 1], [0, 1], "--", color="grey", label="the significance")
        for label in LABELS:
            axes.plot(own["significance"], own[label], label=label)
        axes.plot(own["significance"], own["error"], color="black", linewidth=1, label="all rows")
        axes.set(title=name, xlabel="significance", ylabel="error")
    figure.axes[0].legend(fontsize="small")
    figure.savefig(path, dpi=80)


def draw_set_size(curves: pl.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(5, 3.2), layout="constrained")
    axes = figure.subplots()
    for (name,), own in curves.partition_by("predictor", as_dict=True).items():
        axes.plot(own["significance"], own["set_size"], linewidth=1, label=name)
    axes.set(xlabel="significance", ylabel="mean set size")
    axes.legend(fontsize="small")
    figure.savefig(path, dpi=80)


def draw_overlap(rows: pl.DataFrame, path: Path) -> None:
    """A dot for each pair, and a line through the means of ten bins of equal size."""
    parts = rows.partition_by("predictor", as_dict=True)
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, ((name,), part) in zip(figure.subplots(1, len(parts)), parts.items(), strict=True):
        for number, label in enumerate(LABELS):
            own = part.filter(label=label).select("overlap", "credibility").sort("overlap")
            bins = pl.int_range(pl.len()).alias("bin") * _BINS // pl.len()
            means = own.group_by(bins, maintain_order=True).mean()
            axes.scatter(own["overlap"], own["credibility"], 4, f"C{number}", alpha=0.25)
            axes.plot(means["overlap"], means["credibility"], f"C{number}o-", label=label)
        axes.set(title=name, xlabel="word overlap", ylabel="credibility")
    figure.axes[0].legend(title="true label", fontsize="small")
    figure.savefig(path, dpi=80)
