"""A worker's side of fine-tuning an encoder: one fit, which advances a few seconds at a time."""

import os
import time
from collections.abc import Sequence

import numpy as np
import torch

from pilah.errors import InputError
from pilah.evaluation.evaluator import StepOutput
from pilah.execution.tasks import (
    ContinueFineTuning,
    FineTuned,
    KeptFit,
    ModelCosts,
    SplitResult,
    StartFineTuning,
)
from pilah.models.encoders.network import Tokens, tokenized, vectors
from pilah.models.encoders.pretrained import Pretrained
from pilah.models.encoders.training import FineTuner, batches
from pilah.models.head import raw_scores
from pilah.models.model import FittedStep
from pilah.models.predictors.classifiers import LinearModel
from pilah.records import Array, Dataset

_PIECE_SECONDS = 1.5
_PREDICTED_AT_ONCE, _SAMPLED_ROWS, _TIMED_ROWS = 128, 500, 6
_CONTINUING_PEAK = 0.5
"""A fit that continues another takes this share of the usual learning rate."""
_STEP_TOKENS = 100
"""A step takes as long as it would for so many more tokens, to update the weights."""
_MEASURED_STEPS, _MEMORY = 4, 0.98


class _Speedometer:
    """Estimates the time to train on an average row, from recent batches of any length."""

    def __init__(self, texts: Sequence[Tokens], batch_size: int) -> None:
        self._row_tokens = np.mean([len(text) for text in texts]) + _STEP_TOKENS / batch_size
        self._steps, self._tokens, self._seconds = 0, 0.0, 0.0

    def add(self, batch: Sequence[Tokens], seconds: float) -> None:
        self._steps += 1
        if self._steps > 1:  # The first step also sets up the optimiser.
            self._tokens = _MEMORY * self._tokens + sum(map(len, batch)) + _STEP_TOKENS
            self._seconds = _MEMORY * self._seconds + seconds

    @property
    def row_seconds(self) -> float | None:
        measured = self._steps >= _MEASURED_STEPS
        return float(self._row_tokens * self._seconds / self._tokens) if measured else None


class FineTuningSession:
    """Holds the encoder and its optimiser between the tasks of one fit.

    `source` is the output of the step that gives each row's text.
    """

    def __init__(
        self, task: StartFineTuning, dataset: Dataset, source: StepOutput, seed: int
    ) -> None:
        self._fit, self._source, self._dataset = task.fit, source, dataset
        self._key, settings = task.classifier.key, task.classifier.settings
        self._threads = min(task.threads, os.cpu_count() or 1)
        start = task.start
        encoder = Pretrained.load(
            settings["model"], start.revision if start else None, settings["max_tokens"]
        )
        self._digest = encoder.digest()
        self.costs = _costs(encoder, source.train, self._key) if task.measured else None
        self._classes = [np.unique(codes) for codes in dataset.targets.T]
        sizes = [len(classes) for classes in self._classes]
        self._tuner = FineTuner(encoder, sizes, settings["learning_rate"], settings["frozen"])
        self._seen, self._seconds = (start.rows_seen, start.seconds) if start else (0, 0.0)
        if start is not None:
            if start.digest != self._digest:
                raise InputError(f"The encoder {encoder.name} has changed since it was fine-tuned.")
            self._tuner.restore(start.weights)
        fit, self._mean, seed = task.fit, task.mean, seed + task.fit.repeat
        self._batches = batches(
            encoder, source.train, fit.new, fit.old, fit.replayed, settings["batch_size"], seed
        )
        sample = np.random.default_rng(seed).choice(source.train, _SAMPLED_ROWS)
        self._speed = _Speedometer(tokenized(encoder.tokenizer, sample), settings["batch_size"])
        skipped = 0
        while skipped < self._seen:
            skipped += len(next(self._batches)[0])
        self._trained = start is not None and start.scores is not None
        self._vectors: list[Array] = []

    def advance(self, task: ContinueFineTuning) -> FineTuned:
        """Train for a moment, or once that is over, predict. The last call gives the result."""
        threads = torch.get_num_threads()
        torch.set_num_threads(self._threads)
        try:
            started = time.perf_counter()
            while time.perf_counter() - started < _PIECE_SECONDS:
                self._trained = self._trained or self._seen >= task.rows
                if not self._trained:
                    self._train(task.rows)
                elif self._mean:
                    self._tuner.restore(self._mean, self._fit.repeat / (self._fit.repeat + 1))
                    self._mean = b""
                elif len(rows := self._fit.valid[self._n_predicted :][:_PREDICTED_AT_ONCE]):
                    self._vectors.append(self._tuner.vectors(self._source.train[rows]))
                else:
                    result = self._result()
                    return self._progress(self._kept(result.scores), result)
            # Weights that have been averaged would be averaged again when training went on.
            checkpoint = task.checkpoint and not (self._trained and self._fit.repeat)
            return self._progress(self._kept(None) if checkpoint else None)
        finally:
            torch.set_num_threads(threads)

    @property
    def _n_predicted(self) -> int:
        return sum(map(len, self._vectors))

    def _train(self, total: int) -> None:
        started = time.perf_counter()
        rows, tokens = next(self._batches)
        labels = zip(self._classes, self._dataset.targets[rows].T, strict=True)
        targets = np.column_stack([np.searchsorted(classes, codes) for classes, codes in labels])
        progress = min((self._seen + len(rows) / 2) / total, 1.0)
        self._tuner.step(tokens, targets, progress, _CONTINUING_PEAK if len(self._fit.old) else 1.0)
        self._seen += len(rows)
        self._speed.add(tokens, seconds := time.perf_counter() - started)
        self._seconds += seconds

    def _progress(self, kept: KeptFit | None, result: SplitResult | None = None) -> FineTuned:
        speed = self._speed.row_seconds
        return FineTuned(self._seen, speed, self._n_predicted, kept, result)

    def _kept(self, scores: Array | None) -> KeptFit:
        weights, revision = self._tuner.trained_weights(), self._tuner.encoder.revision
        return KeptFit(weights, revision, self._digest, self._seen, self._seconds, scores)

    def _result(self) -> SplitResult:
        """The scores of the validation rows, and from a fit that has none, the model's steps."""
        fitted = zip(self._classes, self._tuner.classifiers(), strict=True)
        classifiers = {
            f"{self._key}/classifier/{label}": LinearModel(classes, *parameters)
            for label, (classes, parameters) in enumerate(fitted)
        }
        width, steps = self._dataset.schema.n_classes, {}
        scores = np.empty((0, len(classifiers), width), np.float32)
        if self._vectors:
            X = np.concatenate(self._vectors)
            scores = np.stack([raw_scores(one, X, width) for one in classifiers.values()], axis=1)
        else:
            encoder = FittedStep(self._key, self._tuner.encoder.stored(), (self._source.key,))
            last = (FittedStep(key, one, (self._key,)) for key, one in classifiers.items())
            steps = self._source.steps | {step.key: step for step in (encoder, *last)}
        return SplitResult(scores, self._seconds, {}, {}, {}, steps, tuple(classifiers))


def _costs(encoder: Pretrained, texts: Array, key: str) -> ModelCosts:
    """What the saved encoder will take: in bytes, and on one thread for a typical text."""
    lengths = np.array([len(text) for text in texts]).clip(max=2_000)
    typical = texts[np.argsort(np.abs(lengths - lengths.mean()))[:_TIMED_ROWS]]
    tokens = tokenized(encoder.tokenizer, typical)
    vectors(encoder.network, tokens[:1])  # The first call reads the weights from the disk.
    started = time.perf_counter(), time.process_time()
    vectors(encoder.network, tokens)
    seconds = time.process_time() - started[1] or time.perf_counter() - started[0]
    size = 2 * encoder.network.num_parameters() + len(encoder.tokenizer.to_str())
    return ModelCosts({key: seconds / len(typical)}, {key: size})
