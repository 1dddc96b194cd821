"""A space as records: what may be tried, knowing nothing of how it is searched."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from pilah.spaces.settings import Distribution

Settings: TypeAlias = Mapping[str, Distribution]
"""What to try for each setting, by its full name: "svm.C"."""

FIELDS = ("all", "text", "joined", "each-text", "table", "numbers", "categories")


class Defaults(BaseModel):
    """What a space prefers where no flag says otherwise."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    metric: str = "f1_macro"
    require: tuple[str, ...] = ()
    folds: Annotated[int, Field(ge=1, le=100)] = 5
    one_split_above: Annotated[int, Field(ge=0)] | None = None
    """With more rows than this, use one split in place of `folds`."""
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    holdout: Annotated[float, Field(ge=0, le=0.9)] = 0.2
    split: Literal["grouped", "random"] = "grouped"
    sampler: Literal["tpe", "grid", "random"] = "tpe"
    time: str | float = "60s"


class Limits(BaseModel):
    """The datasets that a pipeline suits."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    min_rows: int = 0
    max_rows: float = float("inf")
    min_characters: int = 0
    max_characters: float = float("inf")
    min_texts: int = 0
    max_texts: float = float("inf")
    min_table_columns: int = 0
    max_classes: float = float("inf")


@dataclass(frozen=True)
class Pipeline:
    """A family of candidates: one option from each slot, and one value for each of its settings."""

    name: str | None
    limits: Limits
    fields: tuple[str, ...]
    sample: Distribution
    text: Settings
    slots: Mapping[str, Mapping[str, Settings]]


@dataclass(frozen=True)
class Ensemble:
    head: str
    members: Literal["shortlist", "subsets", "fields", "best"]
    settings: Settings


@dataclass(frozen=True)
class Space:
    name: str
    yaml: str
    description: str
    defaults: Defaults
    table: tuple[str, ...]
    start: tuple[Pipeline, ...]
    """Every candidate of these is tried, in order, before any is sampled."""
    pipelines: tuple[Pipeline, ...]
    ensembles: tuple[Ensemble, ...]
    fingerprint: str
    """Unchanged by comments and layout, and changed by edits to a user's own components."""
