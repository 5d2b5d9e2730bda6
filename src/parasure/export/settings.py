"""The parameters of calibration."""

from pydantic import Field

from parasure.common.params import Settings
from parasure.conformal.measures import Measure
from parasure.conformal.predictors import AnyPredictor, is_cross


class CalibrationSettings(Settings):
    """How a bundle's p-values are computed."""

    predictor: AnyPredictor = "mondrian"
    """`mondrian`, `inductive`, or `mondrian_cross` and `cross`, which train fold models."""
    measure: Measure = "softmax"
    """The nonconformity measure: `softmax` or `logit`."""
    smoothed: bool = False
    """Whether p-values are smoothed."""
    folds: int = Field(default=10, ge=2)
    """The number of fold models of a cross-conformal predictor."""
    keep_rows: bool = False
    """Put the held-out rows' text into the bundle, so that `adapt` needs nothing else."""

    @property
    def fold_models(self) -> int:
        """Return the number of fold models, which is 0 unless the predictor is cross-conformal."""
        return self.folds if is_cross(self.predictor) else 0
