"""The evaluation's plots as PNG files, for MLflow and the report."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay

_VIEWS = {"test": "On the test split", "redraws": "Averaged over redraws"}


def draw_validity(curves: pl.DataFrame, labels: Sequence[str], path: Path) -> None:
    figure = Figure(figsize=(12, 4), layout="constrained")
    *error_axes, size_axes = figure.subplots(1, 3)
    significance = curves["significance"]
    for axes, (view, title) in zip(error_axes, _VIEWS.items(), strict=True):
        axes.plot(significance, significance, "--", color="grey", label="the guarantee")
        for label in labels:
            axes.plot(significance, curves[f"{view}_{label}"], linewidth=1, label=label)
        axes.plot(significance, curves[f"{view}_error"], color="black", label="all rows")
        axes.set(title=title, xlabel="significance", ylabel="error")
        size_axes.plot(significance, curves[f"{view}_set_size"], label=title.lower())
    size_axes.set(title="Mean set size", xlabel="significance", ylabel="labels")
    error_axes[1].legend(fontsize="small")
    size_axes.legend(fontsize="small")
    _save(figure, path)


def draw_confusion(predictions: pl.DataFrame, labels: Sequence[str], path: Path) -> None:
    figure = Figure(figsize=(5.5, 5), layout="constrained")
    ConfusionMatrixDisplay.from_predictions(
        predictions["actual"].to_list(),
        predictions["prediction"].to_list(),
        labels=list(labels),
        ax=figure.subplots(),
        cmap="Blues",
        colorbar=False,
        xticks_rotation=30,
    )
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
