"""The study's `params.yaml`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from parasure.common.params import Settings, read_params, validate
from parasure.training.settings import Recipe


class Study(Settings):
    setup: str
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]]
    folds: list[int]
    smoothed: bool
    rows: int | None = Field(ge=20)
    hub: str | None
    setups: dict[str, dict[str, Any]]
    splits: list[Literal["official", "paper", "groups"]] = Field(default_factory=list)
    baselines: list[str] = Field(default_factory=list)
    baseline_recipes: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @classmethod
    def read(cls) -> Self:
        return validate(read_params(), cls)

    def recipe(self, seed: int) -> Recipe:
        return validate({**self.setups[self.setup], "seed": seed}, Recipe, f"setups.{self.setup}")

    def baseline(self, name: str) -> Recipe:
        return validate(self.baseline_recipes[name], Recipe, f"baseline_recipes.{name}")

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.setup not in self.setups:
            raise ValueError(f"setup is {self.setup!r}. Set it to one of {', '.join(self.setups)}")
        if len(self.folds) == 1 or self.folds != list(range(len(self.folds))):
            raise ValueError("folds must count from 0, as in [0, 1, 2], or be []")
        if unknown := set(self.baselines) - set(self.baseline_recipes):
            raise ValueError(f"baselines has {min(unknown)!r}. Give it a recipe, or remove it")
        if not self.seeds and not self.folds:
            raise ValueError("seeds and folds are both empty. Give a seed")
        return self
