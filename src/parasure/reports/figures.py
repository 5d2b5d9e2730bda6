"""The evaluation's plots as PNG files, for MLflow and the report. Each fits a phone's screen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_VIEWS = {"redraws": "averaged over redraws", "test": "on the test split"}
_BINS = 10
_FEWEST_IN_A_BIN = 5
# The Okabe-Ito palette, which people with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#56b4e9", "#e69f00", "#d55e00", "#009e73", "#cc79a7")


@contextmanager
def plot(target: Path | IO[bytes], **labels: str) -> Iterator[Axes]:
    """Yield axes in the project's style, then add a legend and save the figure as a PNG."""
    figure = Figure(figsize=(5, 3.9), layout="constrained")
    axes = figure.subplots()
    axes.set(**labels)
    axes.set_prop_cycle(color=COLOURS)
    axes.spines[["top", "right"]].set_visible(False)
    yield axes
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
    if isinstance(target, Path):
        target.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(target, dpi=150, format="png")


def draw_validity(
    curves: pl.DataFrame, labels: Sequence[str], path: Path, view: str = "redraws"
) -> None:
    """Plot each label's error against the significance. `view` is `redraws` or `test`."""
    significance = curves["significance"]
    with plot(path, title=f"Error, {_VIEWS[view]}", xlabel="significance", ylabel="error") as axes:
        for label in labels:
            axes.plot(significance, curves[f"{view}_{label}"], linewidth=1.2, label=label)
        axes.plot(significance, curves[f"{view}_error"], color="black", label="all rows")
        axes.plot(significance, significance, "--", color="grey", label="the significance")


def draw_set_size(curves: pl.DataFrame, path: Path) -> None:
    """Plot the mean size of the prediction sets against the significance."""
    with plot(path, title="Mean set size", xlabel="significance", ylabel="labels") as axes:
        for (view, title), colour in zip(_VIEWS.items(), COLOURS[::2], strict=False):
            axes.plot(curves["significance"], curves[f"{view}_set_size"], color=colour, label=title)
        axes.axhline(1, linestyle=":", color="grey")


def draw_confusion(predictions: pl.DataFrame, labels: Sequence[str], path: Path) -> None:
    """Plot the confusion matrix, shaded by the share of the true class so that rare ones show."""
    cells = predictions.group_by("actual", "prediction").len().rows()
    counts = np.zeros((len(labels), len(labels)), dtype=int)
    ticks = range(len(labels))
    for actual, prediction, count in cells:
        counts[labels.index(actual), labels.index(prediction)] = count
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    with plot(path, title="Confusion matrix", xlabel="prediction", ylabel="true label") as axes:
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(ticks, labels, rotation=25, ha="right", rotation_mode="anchor")
        axes.set_yticks(ticks, labels)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)


def reliability(predictions: pl.DataFrame, labels: Sequence[str]) -> pl.DataFrame:
    """Bin the predictions by probability, with each bin's mean probability and accuracy."""
    stated = pl.max_horizontal(f"prob_{label}" for label in labels)
    return (
        predictions.group_by(bin=_bin_of(stated))
        .agg(
            stated=stated.mean(),
            right=(pl.col("prediction") == pl.col("actual")).mean(),
            n=pl.len(),
        )
        .sort("bin")
    )


def draw_reliability(predictions: pl.DataFrame, labels: Sequence[str], path: Path) -> None:
    """Plot the accuracy against the probability that the model states."""
    bins = reliability(predictions, labels)
    names = {"xlabel": "the prediction's probability", "ylabel": "share that is right"}
    with plot(path, title="Reliability", **names) as axes:
        axes.plot([0, 1], [0, 1], "--", color="grey", label="as stated")
        sizes = 12 + 400 * bins["n"].to_numpy() / predictions.height
        axes.scatter(bins["stated"], bins["right"], sizes, alpha=0.8, label="sized by their rows")


def draw_credibility(predictions: pl.DataFrame, labels: Sequence[str], path: Path) -> None:
    """Plot credibility against word overlap. `predictions` needs the column `overlap`."""
    names = {"xlabel": "share of words in both sentences", "ylabel": "credibility"}
    size = np.clip(5000 / predictions.height, 4, 30)
    with plot(path, title="Credibility against overlap", **names) as axes:
        for label, colour in zip(labels, COLOURS, strict=False):
            rows = predictions.filter(actual=label)
            axes.scatter(rows["overlap"], rows["credibility"], size, colour, alpha=0.35, lw=0)
            means = (
                rows.group_by(bin=_bin_of(pl.col("overlap")))
                .agg(pl.mean("overlap", "credibility"), pl.len())
                .filter(pl.col("len") >= _FEWEST_IN_A_BIN)
                .sort("bin")
            )
            axes.plot(means["overlap"], means["credibility"], ".-", color=colour, label=label)
        axes.set(xlim=(-0.02, 1.02), ylim=(0, 1.02))


def _bin_of(share: pl.Expr) -> pl.Expr:
    return (share * _BINS).floor().clip(0, _BINS - 1)
