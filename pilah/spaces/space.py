"""A space as records: what may be tried, knowing nothing of how it is searched."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from pilah.records import AskedColumns
from pilah.spaces.own.parts import OwnParts
from pilah.spaces.settings import Distribution

Distributions: TypeAlias = Mapping[str, Distribution]
"""What to try for each setting, by its full name: "svm.C"."""

FIELDS = ("all", "text", "joined", "each-text", "table", "numbers", "categories")


class Defaults(BaseModel):
    """A space's `defaults:` block: the search options that apply unless a flag overrides them."""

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
    """A pipeline's `when:` block: the sizes and shapes of dataset on which it is tried."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    min_rows: int = 0
    max_rows: float = float("inf")
    min_characters: int = 0
    max_characters: float = float("inf")
    min_texts: int = 0
    max_texts: float = float("inf")
    min_table_columns: int = 0
    max_classes: float = float("inf")
    min_aspects: int = 0
    """How many labels must have two or more classes in common with another, not all yes or no."""
    min_seconds: float = 0
    """The least `--time`. A search without a time limit meets it."""


@dataclass(frozen=True)
class PipelineSpec:
    """One item of a space's `pipelines:` or `start:`, which describes a family of candidates.

    A slot is a place in the pipeline, such as "scaler" or "classifier". `slots` maps each to the
    components that may fill it, and each component to the distributions of its hyperparameters.
    `fields` says which columns may be read, and `sample` how many training rows. A whole pipeline
    of the user's own has the one slot "estimator".
    """

    name: str | None
    limits: Limits
    fields: tuple[str, ...]
    sample: Distribution
    text: Distributions
    slots: Mapping[str, Mapping[str, Distributions]]


@dataclass(frozen=True)
class EnsembleSpec:
    """One item of a space's `ensembles:`, which describes a way to combine finished trials.

    `head` names the model that combines the members' predictions, `settings` holds its
    hyperparameters, and `members` names the rule that chooses the trials.
    """

    head: str
    members: Literal["shortlist", "subsets", "fields", "best"]
    settings: Distributions


@dataclass(frozen=True)
class Space:
    """A parsed search space: the pipelines and ensembles that a study may try.

    `yaml` is the text it was parsed from. `table` names the settings for the rows and columns of
    its table of results.
    """

    name: str
    yaml: str
    description: str
    defaults: Defaults
    table: tuple[str, ...]
    start: tuple[PipelineSpec, ...]
    """Every candidate of these is tried, in order, before any is sampled."""
    pipelines: tuple[PipelineSpec, ...]
    ensembles: tuple[EnsembleSpec, ...]
    fingerprint: str
    """Unchanged by comments and layout, and changed by edits to a user's own components."""
    own: OwnParts
    own_columns: AskedColumns | None = None
    """The columns that the user's estimators ask for by name. None if none reads raw columns."""
    against: str | None = None
    """The built-in space that is searched on the same folds, to measure the winner by."""
