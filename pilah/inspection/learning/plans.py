"""Choosing the folds and training sizes of a learning curve, so that it takes a few seconds.

Work is estimated from counts of rows, columns and classes, and never from measured time, so one
study gives the same curve on any machine. A unit is about one cell for one linear classifier.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pilah.evaluation.splits import Splits
from pilah.records import Dataset
from pilah.spaces.steps import Candidate, Step

MOST_WORK = 70_000_000
MOST_SCORED = 20_000
"""Of more validation rows than this, a sample is scored."""

_SHARES: tuple[float, ...] = (1 / 8, 1 / 4, 1 / 2)
_FEWEST_SCORED = 2_000
"""Folds are left out only while the others score this many rows, or a whole repeat's."""
_FEWEST_TRAINED = 1_000
"""Training sizes are cut only while the largest has this many rows."""

_CHARACTERS_IN_WORD, _EMBEDDING_WIDTH, _ROW_OVERHEAD = 6, 384, 10
_HEAD_WORK = {"blend": 4, "genetic": 12}
"""For one member's score for one class of one row. Other heads take one unit."""


@dataclass(frozen=True)
class CurvePlan:
    """Fit on these rising `shares` of the training rows, in so many of the first `folds`."""

    shares: tuple[float, ...]
    folds: int


class CurvePlanner:
    """Finds affordable plans for the learning curves of one study."""

    def __init__(self, dataset: Dataset, splits: Splits, folds_in_repeat: int) -> None:
        self._schema, self._splits, self._repeat = dataset.schema, splits, folds_in_repeat
        searched = dataset.features.iloc[splits.holdout.train]
        self._characters = {n: searched[n].str.len().mean() for n in self._schema.names("text")}

    def for_ensemble(self, members: Sequence[Candidate], head: str) -> CurvePlan | None:
        """A head is cross-fitted on all the folds, so there is one plan for it, or none."""
        splits, schema = self._splits, self._schema
        if len(splits.rows) > MOST_SCORED or any(member.sample for member in members):
            return None
        plan = CurvePlan(_SHARES, len(splits.folds))
        sizes = [len(split.train) for split in splits.folds + splits.inner]
        scores = len(members) * len(schema.labels) * schema.n_classes * sum(_SHARES)
        work = scores * _HEAD_WORK.get(head, 1) * sum(len(f.train) for f in splits.head_folds)
        work += sum(self._work(member, plan.shares, sizes) for member in members)
        return plan if work <= MOST_WORK else None

    def for_candidate(self, candidate: Candidate, stored: bool = True) -> CurvePlan | None:
        """Up to half the rows, in as many folds as is affordable. Without `stored` predictions
        for the last point, that is fitted too."""
        plans = (CurvePlan(_SHARES + (1.0,) * (not stored), n) for n in self._fold_counts())
        return next((plan for plan in plans if self._affords(candidate, plan)), None)

    def on_fewer_rows(self, candidate: Candidate) -> CurvePlan | None:
        """A plan whose sizes stop short of half the rows, for data on which those cost too much."""
        *_, folds = self._fold_counts()
        rows, shares = len(self._splits.folds[folds - 1].train), _SHARES
        while min(rows, candidate.sample or rows) * shares[-1] >= 2 * _FEWEST_TRAINED:
            shares = tuple(share / 2 for share in shares)
            if self._affords(candidate, plan := CurvePlan(shares, folds)):
                return plan
        return None

    def _fold_counts(self) -> Iterator[int]:
        for count in range(len(self._splits.folds), 0, -1):
            if count >= self._repeat or self._splits.fold_slices[count - 1].stop >= _FEWEST_SCORED:
                yield count

    def _affords(self, candidate: Candidate, plan: CurvePlan) -> bool:
        folds = self._splits.folds[: plan.folds]
        sizes = [min(len(fold.train), candidate.sample or len(fold.train)) for fold in folds]
        return self._work(candidate, plan.shares, sizes) <= MOST_WORK

    def _work(self, candidate: Candidate, shares: Sequence[float], sizes: Sequence[int]) -> float:
        """The work of fitting on each share of training sets of these sizes, and of predicting."""
        steps, schema = list(candidate.classifier.walk()), self._schema
        characters = sum(self._characters.get(name, 0) for name in candidate.columns)
        width = _ROW_OVERHEAD + len(candidate.columns) + sum(_terms(s, characters) for s in steps)
        scored = min(self._splits.fold_slices[: len(sizes)][-1].stop, MOST_SCORED)
        prepared = min(max(shares) * sum(sizes) + scored, len(self._splits.holdout.train))
        work = prepared * (characters / 2 + width) + scored * len(shares) * width / 2
        for rows in (share * size for share in shares for size in sizes):
            passes = sum(_passes(step, rows, schema.n_classes) for step in steps)
            work += rows * width * (0.5 + passes * len(schema.labels))
        return work


def _terms(step: Step, characters: float) -> float:
    """The cells that this step makes for a row whose texts have so many characters."""
    if step.maker == "term-counter":
        shortest, longest = map(int, step.settings["ngrams"].split("-"))
        # Character n-grams repeat within a text, and are counted once for each distinct word.
        each = 1 / _CHARACTERS_IN_WORD if step.settings["unit"] == "word" else 0.35
        return characters * each * (longest - shortest + 1)
    if step.maker == "sentence-embedder":
        return _EMBEDDING_WIDTH / 4  # Dense arithmetic is that much quicker.
    return characters / 3 if step.own or step.maker == "bag-of-concepts" else 0


def _passes(step: Step, rows: float, n_classes: int) -> float:
    """The work that fitting this step takes for each cell."""
    settings, scores = step.settings, n_classes if n_classes > 2 else 1
    if step.own:
        return 30  # Nothing is known of it.
    if step.maker == "boosted-trees":
        return settings["n_estimators"] * scores * (0.1 + settings["num_leaves"] / 250)
    if "n_estimators" in settings:
        return settings["n_estimators"] * (0.4 + 400 / rows)  # Even a tiny tree takes some time.
    if step.maker == "neural-network":
        return settings["epochs"] * settings["width"] * settings["depth"] / 120
    if step.maker in ("kernel-svm", "sparse-kernel-svm", "nearest-neighbours", "resampler"):
        return 4 + rows / 300
    if step.maker in ("c45", "correlation-subset", "aspect-model", "bag-of-concepts"):
        return 20
    return scores if step.maker in ("one-against-rest", "ordinal", "logistic-regression") else 0.1
