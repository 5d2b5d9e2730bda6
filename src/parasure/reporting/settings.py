"""Where runs are recorded."""

from pydantic import Field

from parasure.common.settings import Settings


class TrackingSettings(Settings):
    experiment: str = Field(min_length=1)
