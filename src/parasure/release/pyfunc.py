"""A bundle behind `mlflow.pyfunc.load_model` and `mlflow models serve`."""

from collections.abc import Mapping
from typing import Any

from parasure.scoring.scorer import Scorer

DEFAULTS: dict[str, Any] = {"significance": 0.1, "fast": False, "explain": False}
COLUMNS = ("sentence1", "sentence2")


class ServedBundle:
    """A bundle with the interface of an MLflow `pyfunc` model."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._scorers = {False: Scorer.load(folder)}  # by the parameter `fast`

    def predict(self, model_input: Any, params: Mapping[str, Any] | None = None) -> Any:
        """Score a pandas table of pairs, and return one with the columns of `Scorer.score`."""
        options = DEFAULTS | dict(params or {})
        if (fast := bool(options["fast"])) not in self._scorers:
            self._scorers[fast] = Scorer.load(self._folder, fast)
        scored = self._scorers[fast].score(
            model_input, options["significance"], columns=COLUMNS, explain=options["explain"]
        )
        table = scored.to_pandas()
        # pandas turns lists into arrays and nulls into NaN, and neither is valid JSON.
        for column in scored:
            if column.dtype.is_nested() or column.has_nulls():
                values = type(table[column.name])(column.to_list(), dtype=object)
                table[column.name] = values
        return table


def _load_pyfunc(folder: str) -> ServedBundle:
    """Load the model. MLflow calls this by name, and registered models name this module."""
    return ServedBundle(folder)
