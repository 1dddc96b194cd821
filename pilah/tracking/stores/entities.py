"""MLflow's runs and model versions as plain records, and the names of pilah's tags and aliases."""

from collections.abc import Mapping
from dataclasses import dataclass, field

CHALLENGER = "challenger"
CHAMPION = "champion"

PARENT = "mlflow.parentRunId"
RUN_NAME = "mlflow.runName"
FORMAT = "pilah.format"
UID = "pilah.uid"
STUDY = "pilah.study"
TRIAL = "pilah.trial"
STATE = "pilah.state"
DIGEST = "pilah.digest"
ORDER = "pilah.order"
BEST = "pilah.best"
WITHHELD = "pilah.withheld"
LOOKED = "pilah.holdout_looked"
"""When other trials than the winner were first scored on the holdout. A version has this tag
unless its trial was the winner then."""


@dataclass(frozen=True)
class RunData:
    """All that is written to one run. Keys and values are ones that MLflow accepts."""

    name: str = ""
    status: str = "RUNNING"
    started: int = 0
    """In milliseconds since the epoch, as is `finished`."""
    finished: int = 0
    params: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """Each metric's value at step 0, 1 and so on."""


@dataclass(frozen=True)
class Run:
    """An MLflow run of a study: the study's parent run, or the child run of one trial."""

    id: str
    experiment: str
    status: str
    tags: Mapping[str, str] = field(compare=False)
    """At least those of TRIAL, DIGEST, ORDER, BEST and RUN_NAME that it has."""
    active: bool = True
    """False once it is deleted in MLflow, which keeps it until `mlflow gc`."""
    location: str = ""
    """The URI of its files."""

    @property
    def trial(self) -> int | None:
        return trial_number(self.tags)


@dataclass(frozen=True)
class ModelVersion:
    """One version of a registered model, as MLflow's registry describes it."""

    name: str
    number: int
    run_id: str
    source: str
    """Where its files are. For a copy, that is where the original's are."""
    created: int
    """In milliseconds since the epoch."""
    tags: Mapping[str, str]
    copied: bool = False
    """Whether it is a copy of another version, as "Promote model" in MLflow's pages makes."""
    description: str = ""

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


def trial_number(tags: Mapping[str, str]) -> int | None:
    """The trial of a run with these tags: None for a parent run, -1 if the tag is no number."""
    tag = tags.get(TRIAL)
    return None if tag is None else int(tag) if tag.isdecimal() else -1
