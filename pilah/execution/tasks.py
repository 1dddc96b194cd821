"""What a worker can be asked to do, as plain records that need no heavy import to send."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pilah.evaluation.splits import Splits
from pilah.records import Array, Dataset, Setting, StudyDefinition
from pilah.spaces.steps import Candidate, Step


@dataclass(frozen=True, eq=False)
class Workload:
    """What every task of a study needs. Each worker is sent it once."""

    study: StudyDefinition
    dataset: Dataset
    splits: Splits
    stored: bool = True
    """If the study is kept in memory only, its workers write no cache to disk either."""


@dataclass(frozen=True, eq=False)
class Precomputed:
    """A costly step's output for all rows. Each worker is sent it once."""

    key: str
    rows: Array
    seconds: float


@dataclass(frozen=True, eq=False)
class FitSplit:
    """Fit a candidate on the study's split of this name. Gives a SplitResult."""

    candidate: Candidate
    split: str
    threads: int = 1
    """Above 1 only where the other workers would be idle. It never changes the result."""
    keep_steps: bool = False
    """Whether to give back the fitted steps, as a fit on all rows always does."""


@dataclass(frozen=True, eq=False)
class SplitResult:
    """What a FitSplit gives: raw scores for the validation rows, and what they cost."""

    scores: Array
    """(rows, labels, classes)"""
    fit_seconds: float
    shared: dict[str, float]
    """The seconds of each step that runs once for all splits, by key."""
    step_seconds: dict[str, float]
    """The processor time that each step takes for one row, by key."""
    resampled: dict[str, tuple[int, int]]
    steps: dict[str, Any]
    """The fitted steps by key, from the fit on all rows or one that asks for them."""
    classifiers: tuple[str, ...]
    runner: str = ""
    """Tells one worker's results from another's."""

    @property
    def row_seconds(self) -> float:
        return sum(self.step_seconds.values())

    @property
    def shared_seconds(self) -> float:
        return sum(self.shared.values())


@dataclass(frozen=True, eq=False)
class MeasureModel:
    """Fit a candidate on all rows, as if it had won. Gives ModelCosts."""

    candidate: Candidate


@dataclass(frozen=True)
class ModelCosts:
    """By step: the processor time that it takes for one row, and its bytes in the saved model."""

    step_seconds: dict[str, float]
    step_bytes: dict[str, int]


@dataclass(frozen=True, eq=False)
class FitHead:
    """Fit heads on out-of-fold scores. Gives FittedHeads, and cross-fitted Predictions."""

    params: Mapping[str, Setting]
    scores: Array
    """NaN in the folds on which a costly member was not fitted."""
    columns: tuple[tuple[str, ...], ...]
    scored: bool = True


@dataclass(frozen=True, eq=False)
class ComputePiece:
    """Run a costly step on some rows. Gives their output and its seconds."""

    step: Step
    rows: Array


@dataclass(frozen=True)
class Compile:
    """Import a module of Numba code. That compiles it into a cache, for all workers to load."""

    module: str


@dataclass(frozen=True, eq=False)
class PlannedFit:
    """The rows of an encoder's fit on the split of this `name`, as positions in the dataset."""

    name: str
    after: str | None
    """The split whose fit it continues, if it does not start from the pretrained weights."""
    new: Array
    old: Array
    """The rows that that fit has learnt already."""
    replayed: int
    """How many of those join the new rows in each pass."""
    valid: Array
    passes: float
    """For each epoch."""
    repeat: int = 0
    """How many fits on the same rows came before it, with which its weights are averaged."""

    def rows_for(self, epochs: float) -> float:
        """How many rows are trained on in so many epochs."""
        return epochs * self.passes * (len(self.new) + self.replayed)


@dataclass(frozen=True, eq=False)
class KeptFit:
    """An encoder's fit, finished or not, from which training can go on."""

    weights: bytes
    """Those that training changes, as safetensors."""
    revision: str | None
    digest: str
    """With `revision`, it identifies the pretrained weights that make up the rest."""
    rows_seen: int
    seconds: float
    scores: Array | None = None
    """The raw scores of its validation rows, once it is finished."""
    averaged: int = 1
    """Its weights are the mean of so many fits."""


@dataclass(frozen=True, eq=False)
class StartFineTuning:
    """Load an encoder for a fit. Gives its ModelCosts if they are `measured`, or else None."""

    classifier: Step
    fit: PlannedFit
    start: KeptFit | None
    threads: int
    measured: bool
    mean: bytes = b""
    """If the fit is a `repeat`: the mean weights of those before it."""


@dataclass(frozen=True)
class ContinueFineTuning:
    """Go on for a moment with the fit that this worker has started. Gives FineTuned."""

    rows: int
    """How many rows the whole fit is to be trained on, which sets the learning rate's course."""
    checkpoint: bool


@dataclass(frozen=True, eq=False)
class FineTuned:
    """How far an encoder's fit has come."""

    rows_seen: int
    row_seconds: float | None
    """The time that it now takes to train on an average row, once that has been measured."""
    rows_predicted: int
    kept: KeptFit | None
    """Given for a checkpoint, and at the end."""
    result: SplitResult | None


FineTuningTask = StartFineTuning | ContinueFineTuning
EncoderTask = ComputePiece | FineTuningTask
Task = FitSplit | MeasureModel | FitHead | Compile | EncoderTask
Shared = Workload | Precomputed


@dataclass(frozen=True)
class Failure:
    """What a task gives in place of a result."""

    reason: str
    lost: bool = False
    """The worker died, perhaps through no fault of the task."""
