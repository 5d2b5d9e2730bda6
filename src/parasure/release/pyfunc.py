"""A bundle behind `mlflow.pyfunc.load_model` and `mlflow models serve`."""

from collections.abc import Mapping
from typing import Any

from parasure.scoring.scorer import Scorer

DEFAULTS: dict[str, Any] = {"significance": 0.1, "fast": False, "explain": False}
COLUMNS = ("sentence1", "sentence2")


class ServedBundle:
    def __init__(self, folder: str) -> None:
        self._folder, self._scorers = folder, {False: Scorer.load(folder)}

    def predict(self, model_input: Any, params: Mapping[str, Any] | None = None) -> Any:
        """From and to a pandas table, with the columns of `Scorer.score`."""
        asked = DEFAULTS | dict(params or {})
        if (fast := bool(asked["fast"])) not in self._scorers:
            self._scorers[fast] = Scorer.load(self._folder, fast)
        scored = self._scorers[fast].score(
            model_input, asked["significance"], columns=COLUMNS, explain=asked["explain"]
        )
        table = scored.to_pandas()
        # pandas would give arrays for lists, and for a null NaN, which is not JSON.
        for column in scored:
            if column.dtype.is_nested() or column.has_nulls():
                values = type(table[column.name])(column.to_list(), dtype=object)
                table[column.name] = values
        return table


def _load_pyfunc(folder: str) -> ServedBundle:
    """MLflow calls it by this name. Registered models name this module, so neither may change."""
    return ServedBundle(folder)
