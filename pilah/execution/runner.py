"""A worker's side of a study: it holds the data and the step cache, and only computes."""

import uuid
import warnings
from collections import defaultdict
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from joblib import parallel_config

from pilah.ensembles.fitting import FittedHeads, OutOfFoldScores, cross_fit, fit_heads
from pilah.errors import PilahError
from pilah.evaluation.evaluator import Evaluator, StepOutput, step_of
from pilah.evaluation.goal import Goal
from pilah.execution.tasks import (
    Compile,
    ComputePiece,
    Failure,
    FineTuningTask,
    FitHead,
    FitSplit,
    MeasureModel,
    ModelCosts,
    Precomputed,
    Shared,
    SplitResult,
    StartFineTuning,
    Task,
)
from pilah.models.checks.profile import Profile, profile_of
from pilah.models.compaction import as_saved
from pilah.models.features.columns import blank_rows
from pilah.models.own import OwnStep
from pilah.records import Array, Predictions
from pilah.text.stems.stemming import saving_stems

_LONGEST_REASON = 600


class TaskRunner:
    """Runs tasks inside a worker. Every executor makes one for each of its workers."""

    def take(self, shared: Shared) -> None:
        """Take a study's Workload, which comes first, or a costly step's output."""
        if isinstance(shared, Precomputed):
            self._evaluator.given[shared.key] = shared.rows, shared.seconds
            return
        self._study, self._dataset, self._splits = shared.study, shared.dataset, shared.splits
        self._stored, self._name = shared.stored, uuid.uuid4().hex
        self._profile: Profile | None = None
        self._session: Any = None
        self._storable: set[frozenset[type]] = set()
        self._evaluator: Evaluator = Evaluator(shared.dataset, shared.study.seed)

    def run(self, task: Task) -> Any:
        """The task's result, or a Failure. Libraries' warnings are not the user's business."""
        try:
            with warnings.catch_warnings(action="ignore"), saving_stems(self._stored):
                if isinstance(task, FitSplit):
                    return self._fit_split(task)
                if isinstance(task, Compile):
                    return import_module(task.module).__name__
                if isinstance(task, FineTuningTask):
                    return self._fine_tune(task)
                if isinstance(task, MeasureModel):
                    return self._measure(task)
                return self._fit_head(task) if isinstance(task, FitHead) else self._compute(task)
        except PilahError as error:
            return Failure(str(error))
        except Exception as error:
            return Failure(f"{type(error).__name__}: {error}"[:_LONGEST_REASON])

    def _fit_split(self, task: FitSplit) -> SplitResult:
        split, schema = self._splits.named[task.split], self._dataset.schema
        outputs = self._classify(task)
        if split is self._splits.folds[0]:
            _check_own_classes(outputs[0], self._storable)
        costs = {key: cost for output in outputs for key, cost in output.costs.items()}
        seconds: dict[str, float] = defaultdict(float)
        for key, cost in costs.items():
            seconds[step_of(key)] += cost.row_seconds
        resampled = {}
        for label, output in enumerate(outputs):
            if output.y is not None:
                prefix = f"{schema.labels[label]}=" if schema.labels[1:] else ""
                taken = self._evaluator.sampled(task.candidate, split).train
                before = self._dataset.targets[taken, label]
                for code, name in enumerate(schema.classes_of(label)):
                    counts = int((before == code).sum()), int((output.y == code).sum())
                    resampled[prefix + name] = counts
        steps = {key: step for output in outputs for key, step in output.steps.items()}
        if split is self._splits.everything:
            steps = {key: as_saved(step) for key, step in steps.items()}
        elif not task.keep_steps:
            steps = {}
        return SplitResult(
            scores=np.stack([output.valid for output in outputs], axis=1),
            fit_seconds=sum(cost.fit_seconds for cost in costs.values() if not cost.shared),
            shared={key: cost.fit_seconds for key, cost in costs.items() if cost.shared},
            step_seconds=dict(seconds),
            resampled=resampled,
            steps=steps,
            classifiers=tuple(output.key for output in outputs),
            runner=self._name,
        )

    def _classify(self, task: FitSplit) -> list[StepOutput]:
        split, schema = self._splits.named[task.split], self._dataset.schema
        candidate, final = task.candidate, split.name in ("holdout", "all")
        if candidate.sample is not None and final:
            # The final fits take the same share of their rows as the folds did.
            growth = len(split.train) / len(self._splits.folds[0].train)
            candidate = replace(candidate, sample=round(candidate.sample * growth))
        with parallel_config(backend="threading", n_jobs=task.threads):
            labels = range(len(schema.labels))
            return [self._evaluator.classify(candidate, split, label, final) for label in labels]

    def _fine_tune(self, task: FineTuningTask) -> Any:
        from pilah.execution.fine_tuning import FineTuningSession

        session, self._session = self._session, None
        if isinstance(task, StartFineTuning):
            del session  # Its memory is needed.
            source = self._evaluator.shared_output(task.classifier.inputs[0])
            self._session = FineTuningSession(task, self._dataset, source, self._study.seed)
            return self._session.costs
        if session is None:
            return Failure("Its worker was lost.", lost=True)
        progress = session.advance(task)
        self._session = None if progress.result else session
        return progress

    def _measure(self, task: MeasureModel) -> ModelCosts:
        from pilah.execution.measuring import measure

        outputs = self._classify(FitSplit(task.candidate, self._splits.everything.name))
        self._profile = self._profile or profile_of(self._dataset, self._dataset.targets, {})
        return measure(task.candidate, outputs, self._dataset, self._profile)

    def _fit_head(self, task: FitHead) -> tuple[FittedHeads, Predictions | None]:
        study, splits, rows = self._study, self._splits, self._splits.predicted_rows
        goal = Goal.of(study.metric, study.require, study.schema).for_groups(splits.group_ids)
        blank = np.array([blank_rows(self._dataset.features, names) for names in task.columns])
        oof = OutOfFoldScores(task.scores, blank[:, rows], self._dataset.targets[rows])
        scored = cross_fit(task.params, oof, splits, goal, study.seed) if task.scored else None
        return fit_heads(task.params, oof[splits.head_rows], goal, study.seed), scored

    def _compute(self, task: ComputePiece) -> tuple[Array, float]:
        output = Evaluator(self._dataset[task.rows], self._study.seed).shared_output(task.step)
        return output.train, sum(cost.fit_seconds for cost in output.costs.values())


def _check_own_classes(output: StepOutput, storable: set[frozenset[type]]) -> None:
    """A user's estimator is checked again once fitted, here, where it may safely crash.

    That can take longer than the fit, so `storable` gathers the combinations of classes that have
    passed, and other settings of those are not checked.
    """
    for step in output.steps.values():
        own = step.estimator.estimator if isinstance(step.estimator, OwnStep) else None
        if own or not type(step.estimator).__module__.startswith(("pilah.", "sklearn.")):
            from pilah.models.persistence.custom import check_storable

            estimator = own or step.estimator
            parts = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
            classes = frozenset(type(one) for one in (estimator, *parts) if hasattr(one, "fit"))
            if classes not in storable:
                check_storable(estimator)
                storable.add(classes)
