"""A trial while it runs, and the record that it ends as."""

import time
from dataclasses import dataclass, field, replace

import numpy as np

from pilah.evaluation.aim import Scores
from pilah.records import Predictions, State, Trial
from pilah.search.lab import Lab
from pilah.search.tasks import SplitResult
from pilah.spaces.steps import Candidate

OUT_OF_TIME = "It would not have finished within --time."

_SHARED_AGAIN = 0.4


def scored(trial: Trial, scores: Scores) -> Trial:
    return replace(
        trial,
        score=float(np.mean(scores.folds)),
        std=float(np.std(scores.folds)),
        fold_scores=scores.folds,
        metrics=scores.metrics,
        shortfall=scores.shortfall,
        narrow=scores.narrow,
    )


@dataclass(eq=False)
class Attempt:
    lab: Lab
    number: int
    candidate: Candidate
    bars: tuple[float, ...]
    """Fixed at dispatch, so that the order in which other trials finish changes nothing."""
    started: float = field(default_factory=time.time)
    results: dict[int, SplitResult] = field(default_factory=dict)
    """By position among the plan's folds and then its inner folds."""
    fold_scores: list[float] = field(default_factory=list)
    released: int = 0
    """How many of its splits have been queued."""

    def __post_init__(self) -> None:
        self.splits = self.lab.plan.folds + self.lab.plan.inner

    def take(self, position: int, result: SplitResult) -> str | None:
        """Keep a split's result. Returns the reason if the folds so far, in order, prune it."""
        self.results[position] = result
        lab = self.lab
        lab.shared_seconds |= result.shared
        while (fold := len(self.fold_scores)) < len(self.bars):
            rows = lab.scored_folds[fold]
            parts = [
                self.results.get(i)
                for i, part in enumerate(lab.plan.fold_slices)
                if rows.start <= part.start < rows.stop
            ]
            if None in parts:
                break
            predicted = np.concatenate([part.scores for part in parts if part]).argmax(axis=2)
            self.fold_scores.append(lab.aim.metric(lab.truth[rows], Predictions(predicted)))
            if (mean := np.mean(self.fold_scores)) < self.bars[fold]:
                return f"{mean:.3f} after fold {fold + 1}, where {self.bars[fold]:.3f} was needed."
        return None

    @property
    def split_seconds(self) -> float:
        """The time that one split takes, judging by those that are done."""
        return self._seconds(len(self.splits[0].train), len(self.splits[0].valid))

    @property
    def refit_seconds(self) -> float:
        holdout, test = self.lab.plan.holdout, self.lab.inputs.test
        seconds = self._seconds(len(self.lab.dataset), 0 if test is None else len(test))
        if len(holdout.valid):
            seconds += self._seconds(len(holdout.train), len(holdout.valid))
        return seconds

    @property
    def refit_shared(self) -> dict[str, float]:
        # After several folds, most workers have the shared steps cached. After one, only one does.
        share = 1.0 if len(self.splits) == 1 else _SHARED_AGAIN
        known, steps = self.lab.shared_seconds, self.candidate.classifier.walk()
        return {s.key: share * known[s.key] for s in steps if s.key in known and not s.costly}

    def ended(self, state: State, reason: str | None = None) -> Trial:
        results = list(self.results.values())
        shared = max((result.shared_seconds for result in results), default=0.0)
        return Trial(
            self.number,
            state,
            self.candidate.name,
            self.candidate.params,
            fold_scores=tuple(self.fold_scores),
            fit_seconds=shared + sum(result.fit_seconds for result in results),
            reason=reason,
            started=self.started,
            finished=time.time(),
        )

    def completed(self) -> Trial:
        """Score the trial and store its predictions, which must precede telling Optuna."""
        lab = self.lab
        scores = np.concatenate([self.results[i].scores for i in range(len(self.splits))])
        predictions = Predictions(scores[: len(lab.truth)].argmax(axis=2))
        if lab.aim.needs_probabilities:
            from pilah.search.heads import Votes, cross_fit

            truth = lab.dataset.targets[lab.plan.entries[0]]
            votes = Votes(scores[None], np.zeros((1, len(scores)), bool), truth)
            predictions = cross_fit({}, votes, lab.plan, lab.aim, lab.study.seed)
        try:
            judged = lab.score(predictions)
        except ValueError as error:
            return self.ended("failed", str(error))
        lab.folder.save_trial(self.number, predictions.predicted, scores)
        row_seconds = float(np.mean([result.row_seconds for result in self.results.values()]))
        return replace(
            scored(self.ended("complete"), judged),
            refit_seconds=self.refit_seconds,
            refit_shared=self.refit_shared,
            rows_per_second=1 / max(row_seconds, 1e-9),
            resampled=self.results[0].resampled,
        )

    def _seconds(self, train: int, valid: int) -> float:
        results = self.results.values()
        growth = (train / len(self.splits[0].train)) ** self.candidate.growth
        fitting = growth * np.mean([result.fit_seconds for result in results])
        shared_row = max(r.shared_seconds for r in results) / len(self.lab.dataset)
        return float(fitting + valid * (np.mean([r.row_seconds for r in results]) - shared_row))
