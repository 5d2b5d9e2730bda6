"""The parameters of calibration."""

from pydantic import Field

from parasure.common.settings import Settings
from parasure.conformal.measures import Measure
from parasure.conformal.predictors import AnyPredictor, is_cross


class CalibrationSettings(Settings):
    predictor: AnyPredictor
    measure: Measure
    smoothed: bool = False
    folds: int = Field(default=10, ge=2)
    keep_rows: bool = False

    @property
    def fold_models(self) -> int:
        return self.folds if is_cross(self.predictor) else 0
