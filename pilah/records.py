"""The frozen records that pass between layers, and the listener protocol.

Labels always travel as class codes of shape (rows, labels), and probabilities as
(rows, labels, classes). Most studies have one label. Several come in scikit-learn's two kinds. In
a multilabel study each is a yes-or-no question, and code 1 means yes. In a multioutput study each
has classes of its own, and the last axis is as long as the label with the most needs it to be.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

from pilah.displayed import Displayed

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pandas import DataFrame

    Array: TypeAlias = NDArray[Any]
else:
    Array = Any

Setting: TypeAlias = str | bool | int | float | None
Role: TypeAlias = Literal["text", "number", "category", "label", "ignored"]
Language: TypeAlias = Literal["id", "en", "mixed"]
State: TypeAlias = Literal["complete", "pruned", "failed"]
Merges: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]

FORMAT_VERSION = 3
"""The layout of stored studies and models. Raise it only together with a migration."""

STORE = Path("mlruns")
"""Where studies, runs and models are kept, relative to the working folder."""


@dataclass(frozen=True)
class Given:
    """How a column was given for training, which is how a user's own estimator gets it."""

    dtype: str
    """NumPy's name. Strings are "object" if a gap is NaN, and "string" if it is the empty one."""
    spellings: tuple[str, ...] = ()
    """Its categories: the commonest first, or a pandas Categorical's in their order."""
    ordered: bool | None = None
    """None unless it was a pandas Categorical."""


@dataclass(frozen=True)
class Column:
    """A column that a model reads."""

    name: str
    role: Role
    unit: str | None = None
    """What training kept its numbers in, as `pilah.cells.units` names it. None if unknown."""
    between: tuple[str, str] | None = None
    """For a span of time, which no file holds: the date columns at which it starts and ends."""
    without: tuple[str, ...] = ()
    """For a text: the words that are taken out of it, because they give the label away."""
    unescape: bool = False
    """For a text: whether the escapes that `pilah.cells.escapes` knows are decoded in it."""
    value_labels: tuple[tuple[str, str], ...] = ()
    """From SPSS or Stata: each code with its label. A later file may hold either."""
    given: Given | None = None
    """If a user's own estimator may read it. Its texts and categories are then not cleaned."""


@dataclass(frozen=True)
class AskedColumns:
    """The columns that a user's own estimators may read by name."""

    selected: frozenset[str]
    """By a ColumnTransformer."""
    mentioned: frozenset[str]
    """Every string in their code."""


@dataclass(frozen=True)
class Header:
    """A column of the frame that a user's own estimator is given."""

    name: str
    given: str | int
    """Its header as the user's code knows it, which may have stray spaces."""
    fill: Setting = 0
    """What it holds unless it is among the model's columns. None stands for NaN."""


@dataclass(frozen=True)
class Schema:
    """The columns that a model reads, and the labels and classes that it predicts."""

    columns: tuple[Column, ...]
    labels: tuple[str, ...]
    classes: tuple[str, ...]
    """Each code's class, spelled as in the file. With several yes-or-no labels: no, then yes. If
    labels have classes of their own, this lists each name once, and `classes_of` has the codes."""
    merges: Merges = ()
    """Each merged class with the classes that it joins."""
    language: Language = "id"
    group: str | None = None
    order: str | None = None
    """The column along which validation rows come after training rows."""
    by_row: bool = False
    """The table has so few distinct rows that equal rows do not count as twins."""
    traces: tuple[tuple[str, str, str | None], ...] = ()
    """The header, kind and unit of each column by which rows of one origin are recognised."""
    layout: tuple[Header, ...] = ()
    """The columns of the frame that a user's own estimator is given, if the study has one."""
    label_classes: tuple[tuple[str, ...], ...] = ()
    """Each label's `classes`, if there are several labels and not all are yes or no."""
    label_merges: tuple[Merges, ...] = ()
    """Likewise, each label's `merges`, if there are any."""

    @property
    def multilabel(self) -> bool:
        """Whether there are several labels, each of which is yes or no."""
        return len(self.labels) > 1 and not self.multioutput

    @property
    def multioutput(self) -> bool:
        """Whether there are several labels, each with classes of its own."""
        return bool(self.label_classes)

    @property
    def n_classes(self) -> int:
        """The most classes that a label has, which is the length of arrays' last axis."""
        return max(map(len, self.label_classes or [self.classes]))

    def classes_of(self, label: int) -> tuple[str, ...]:
        """The class of each code of the label at this position."""
        return self.label_classes[label] if self.multioutput else self.classes

    def only(self, label: int) -> Schema:
        """The schema with no label but the one at this position."""
        return replace(
            self,
            labels=(self.labels[label],),
            classes=self.classes_of(label),
            merges=self.label_merges[label] if self.label_merges else self.merges,
            label_classes=(),
            label_merges=(),
        )

    @property
    def outcomes(self) -> tuple[str, ...]:
        """What per-class scores are given for: the classes, yes-or-no labels, or LABEL=CLASS."""
        if self.multioutput:
            pairs = zip(self.labels, self.label_classes, strict=True)
            return tuple(f"{label}={name}" for label, classes in pairs for name in classes)
        return self.labels if self.multilabel else self.classes

    @property
    def outcome_codes(self) -> tuple[list[int], list[int]]:
        """The position of each outcome's label, and the class code that the outcome stands for."""
        labels = range(len(self.labels))
        if self.multilabel:
            return list(labels), [1] * len(labels)
        codes = [range(len(self.classes_of(label))) for label in labels]
        return [i for i in labels for _ in codes[i]], [code for own in codes for code in own]

    def has_outcomes(self, codes: Array) -> Array:
        """Whether rows with these class codes have each of the outcomes, as (rows, outcomes)."""
        labels, wanted = self.outcome_codes
        return (codes[:, labels] if self.labels[1:] else codes) == wanted

    def outcome_values(self, values: Array) -> Array:
        """Probabilities of shape (rows, labels, classes) as (rows, outcomes)."""
        return values[:, *self.outcome_codes] if self.labels[1:] else values[:, 0]

    @property
    def values(self) -> tuple[str, ...] | tuple[int, ...]:
        """The classes, as whole numbers or booleans if that spells them exactly the same."""
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", name) for name in self.classes):
            return tuple(map(int, self.classes))
        if set(self.classes) == {"True", "False"}:
            return tuple(name == "True" for name in self.classes)
        return self.classes

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that a new file must have. A span of time needs both of its dates."""
        return tuple(dict.fromkeys(n for c in self.columns for n in c.between or (c.name,)))

    def names(self, *roles: Role) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.role in roles)


@dataclass(frozen=True)
class WordLists:
    """The user's own word lists. They travel inside the saved model."""

    slang: tuple[tuple[str, str], ...] = ()
    stop_words: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    keywords: tuple[tuple[str, str], ...] = ()
    """Pairs of class and keyword."""


@dataclass(frozen=True)
class Finding:
    """Something about the data that the user should know."""

    kind: str
    message: str
    doubt: bool = False
    """Whether it is a reason to distrust the scores."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Displayed):
    """The usable rows of a labelled file. It never holds an ignored column."""

    name: str
    schema: Schema
    features: DataFrame
    """The schema's columns, typed by `pilah.cells`, on a range index."""
    targets: Array
    twins: Array
    """A uint64 hash per row, equal for twins, and the same in any file that holds the row."""
    groups: Array | None = None
    """A uint64 hash of each row's `--group` value."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    fingerprint: str = ""
    traces: DataFrame | None = None
    """What the rows are recognised by, in this file and in later ones."""
    origins: Array | None = None
    """A uint64 hash per row, equal for copies of a row and for the visits of one person. No flag
    changes it. Without it, only twins share an origin."""
    order: Array | None = None
    """Each row's value in the schema's `order` column."""
    positions: Array | None = None
    """Each row's position among those that were read, of which some may have been set aside. A
    study does not store these. To tell a user where a row is, use `row_numbers`."""
    row_numbers: Array | None = None
    """Each row's number as a spreadsheet shows it, or its position in a DataFrame. Studies of
    earlier releases have none."""
    row_tables: Array | None = None
    """The file or sheet that each of those numbers refers to, if several were read."""

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Array) -> Dataset:
        from numpy import ndarray

        arrays: dict[str, Any] = {n: v for n, v in vars(self).items() if isinstance(v, ndarray)}
        return replace(
            self,
            features=self.features.iloc[rows].reset_index(drop=True),
            traces=None if self.traces is None else self.traces.iloc[rows].reset_index(drop=True),
            **{name: values[rows] for name, values in arrays.items()},
        )

    def only(self, label: int) -> Dataset:
        """The same rows with no label but the one at this position."""
        return replace(self, schema=self.schema.only(label), targets=self.targets[:, [label]])

    @property
    def counts(self) -> dict[str, int]:
        """How many rows have each of the schema's `outcomes`."""
        found = zip(self.schema.outcomes, *self.schema.outcome_codes, strict=True)
        return {name: int((self.targets[:, label] == code).sum()) for name, label, code in found}


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's answers. Thresholds can make the predicted class not the likeliest."""

    predicted: Array
    probabilities: Array | None = None

    def __len__(self) -> int:
        return len(self.predicted)

    def __getitem__(self, rows: Any) -> Predictions:
        kept = None if self.probabilities is None else self.probabilities[rows]
        return Predictions(self.predicted[rows], kept)

    def among(self, n_classes: int) -> Predictions:
        """The same, with a probability of zero for each further class, up to `n_classes`."""
        import numpy as np

        if self.probabilities is None:
            return self
        more = (0, 0), (0, 0), (0, n_classes - self.probabilities.shape[2])
        return Predictions(self.predicted, np.pad(self.probabilities, more))


@dataclass(frozen=True, repr=False)
class Interval(Displayed):
    """A score, or a difference of scores, with its 95% interval."""

    score: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class Trial(Displayed):
    """One set of hyperparameters that the search tried, with its scores or why it has none."""

    number: int
    state: State
    name: str
    """As a person would say it: "tfidf char 2-5 + linear svm"."""
    params: dict[str, Setting]
    score: float | None = None
    """The mean of the fold scores; None unless the trial is complete."""
    std: float | None = None
    fold_scores: tuple[float, ...] = ()
    metrics: dict[str, float] = field(default_factory=dict)
    """By name. "accuracy" and the like are means over the folds; "recall:CLASS" pools them."""
    fit_seconds: float = 0.0
    """Time to fit all folds, counting shared steps as if this trial ran alone."""
    refit_seconds: float = 0.0
    """The time that its final fits are expected to take, without steps that trials share."""
    refit_shared: dict[str, float] = field(default_factory=dict)
    """The expected time of each shared step, by the step's key. An ensemble whose members share
    a step counts its time once."""
    rows_per_second: float | None = None
    """Prediction speed, in processor time. It is measured on the whole model if the study bounds
    speed or size, and otherwise estimated from the folds."""
    reason: str | None = None
    """Why it failed or was pruned."""
    shortfall: str | None = None
    """Why a complete trial is no good model: it misses a floor, or predicts one class only."""
    narrow: bool = False
    """It meets a floor by so little that new rows may well miss it."""
    members: tuple[int, ...] = ()
    """The trials that a head combines."""
    weights: tuple[float, ...] = ()
    generations: tuple[tuple[float, float], ...] = ()
    """Best and mean fitness in each generation of a genetic search."""
    resampled: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Each class's training rows before and after resampling, in the first fold."""
    started: float = 0.0
    finished: float = 0.0
    run_id: str | None = None
    megabytes: float | None = None
    """The size of its saved model, which is known only if the study bounds speed or size."""
    step_seconds: dict[str, float] = field(default_factory=dict)
    """What each step takes for one row, by key. An ensemble counts a shared step once."""
    step_bytes: dict[str, int] = field(default_factory=dict)
    """Likewise, what each step takes in the saved model."""
    recipe: dict[str, Setting] = field(default_factory=dict)
    """If it has parts of the user's own: `params` by their full names, and hashes of the code."""
    retired: bool = False
    """The study's space was edited, and no longer holds it."""
    epochs: float | None = None
    """If it is a fine-tuned encoder: how often it saw each training row."""
    averaged: int = 1
    """If it is a fine-tuned encoder: of how many fits its weights are the mean."""
    partial: bool = False
    """It was scored on the first folds only, because it has a fine-tuned encoder."""
    handicap: float = 0.0
    """How much less other trials score on those folds than on all. Its rank allows for that."""

    @property
    def settings(self) -> dict[str, Setting]:
        """All that its candidate is built from."""
        return self.recipe or self.params

    @property
    def rank(self) -> tuple[bool, int, float, float, int]:
        """A sort key, best first: complete trials, then those that meet floors, then by score."""
        scores = -(self.score or 0.0) - self.handicap, -self.metrics.get("f1_macro", 0.0)
        doubt = 3 if self.retired else 2 if self.shortfall else self.narrow
        return (self.state != "complete", doubt, *scores, self.number)


@dataclass(frozen=True, repr=False)
class StudyDefinition(Displayed):
    """A study's data, metric and splits, which are fixed, and its space, which may be edited."""

    name: str
    uid: str
    """Tells this study from one of the same name in another storage."""
    data: str
    schema: Schema
    counts: dict[str, int]
    findings: tuple[Finding, ...]
    metric: str
    require: tuple[str, ...]
    folds: int
    repeats: int
    holdout: float
    split: Literal["grouped", "random"]
    space: str
    space_yaml: str
    sampler: str
    seed: int
    fingerprints: dict[str, str]
    """A hash for each thing that decides which trials are run, and what they score."""
    model: str
    """The name that its winners are registered under, unless another is given."""
    command: str
    """The command that reproduces the study, without passwords."""
    created: float
    table: tuple[str, ...] = ()
    """The settings that the space tabulates by: rows, then columns."""
    sources: tuple[str, ...] = ()
    """The absolute paths of the files and folders that it was read from."""
    libraries: dict[str, str] = field(default_factory=dict)
    """The versions of pilah, Python and the libraries that affect scores, when it was created."""
    retired: tuple[int, ...] = ()
    """The trials that its space no longer holds."""
    edited_at: int = 0
    """How many trials it had when its space was last edited."""
    read_from: tuple[str, ...] = ()
    """The paths or names of its data, unless some was a DataFrame. Within the project, relative."""
    reading: dict[str, Setting] = field(default_factory=dict)
    """The fields of the `Reading` with which that was read."""
    format: int = FORMAT_VERSION


@dataclass(frozen=True)
class HoldoutResult:
    """The score of a study's best trial on rows that the search never saw."""

    trial: int
    holdout: Interval | None
    """Its score on the holdout or the `--test` file; None if there is neither."""
    baseline: float
    """The score of always guessing the largest class: on the holdout, or else on the folds."""
    rows: int = 0
    metrics: dict[str, float] = field(default_factory=dict)
    source: Literal["holdout", "test", "validation"] = "holdout"
    withheld: str | None = None
    """Why no score on these rows can be trusted. There is then no headline score at all."""
    costs: dict[str, float] = field(default_factory=dict)
    """The saved model's "megabytes", and its "rows_per_second" if the study bounds that."""


@dataclass(frozen=True)
class SearchCall:
    """One search that added trials to a study."""

    command: str
    """As `StudyDefinition.command` spells it."""
    code: str
    """What repeats it: a command line, or Python if it was given objects."""
    before: int
    after: int
    """How many trials the study had before it, and after."""
    timed: bool


@dataclass(frozen=True)
class Look:
    """An occasion on which trials other than a study's winner were scored on its holdout."""

    when: str
    trials: tuple[int, ...]
    winner: int
    """The trial that validation had chosen by then."""


@dataclass(frozen=True, repr=False)
class Yardstick(Displayed):
    """A study's winner beside the best trial that another space gave on the same folds."""

    space: str
    name: str
    """That of the other space's best trial."""
    trials: int
    """How many of its trials completed."""
    seconds: float
    """How long it was searched for."""
    score: float
    """Its best trial's validation score."""
    own_score: float
    cost: Interval
    """`score` less `own_score`, with the 95% interval of that paired difference."""
    shortfall: str | None = None
    """As in `Trial`, for the other space's best."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a model version keeps, so that a promotion can be judged on rows it has not seen."""

    seen_twins: Array
    seen_groups: Array
    largest: Array
    """The commonest class code of each label among the rows it was fitted on."""
    holdout: Dataset | None = None
    """The holdout or `--test` rows of which the search saw no twin and no group."""
    predictions: Predictions | None = None
    """Made for those rows before the final fit."""
    seen_traces: DataFrame | None = None
    """The `Dataset.traces` of the rows that it was fitted on."""
    withheld: str | None = None
    """Why there is no holdout, if the study had one that cannot be trusted."""


@dataclass(frozen=True, repr=False)
class Version(Displayed):
    """A registered model version."""

    name: str
    version: int


class Listener(Protocol):
    """Follows a search. The search loop calls it, so every method must return promptly."""

    def study_opened(self, study: StudyDefinition, trials: tuple[Trial, ...]) -> None:
        """Called once, with every trial that earlier commands finished."""

    def trial_finished(self, trial: Trial) -> None:
        """Called once for each trial, after Optuna's storage holds it."""

    def status_changed(self, status: str) -> None:
        """Called with a few words on what is happening now."""
