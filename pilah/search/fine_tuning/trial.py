"""A fine-tuned encoder's trial, on as many folds as it needs and there is time for."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pilah.ensembles.costs import with_costs
from pilah.ensembles.selection import best_encoder
from pilah.errors import PilahError
from pilah.execution.tasks import KeptFit, PlannedFit, SplitResult
from pilah.records import Trial
from pilah.search.budget import OUT_OF_TIME
from pilah.search.fine_tuning.fits import Fits, OutOfTimeError
from pilah.search.fine_tuning.plan import most_epochs
from pilah.search.objective import Objective
from pilah.search.running import predictions_from, scored
from pilah.search.study import Study
from pilah.spaces.steps import Candidate

_MODEL = "fine-tune.model"
_AMPLE_ROWS = 500
"""With so many validation rows, an encoder is fitted on no further fold."""
_MOST_AVERAGED = 4
_FEWEST_ROWS = 500
"""An encoder that cannot see so many rows in time would learn next to nothing."""
_RIVAL_SHARE = 0.7
"""Once an encoder has been fine-tuned, another must have time for this share of its epochs."""
_RERUN_GAIN = 3


def run(
    objective: Objective,
    number: int,
    candidate: Candidate,
    spare: Callable[[], float],
    required: bool,
) -> Trial:
    """Fine-tune and score the candidate, leaving enough of the `spare` seconds for its final fits.

    Unless it is `required`, because there is no other model, it is pruned if time is too short.
    """
    begun = Trial(number, "complete", candidate.name, candidate.params, started=time.time())
    study, fits = objective.study, Fits(objective, number, candidate)
    try:
        if not required and (missed := _missed_bound(study, begun, fits, spare)):
            trial = replace(begun, state="pruned", reason=missed)
        else:
            trial = _completed(study, begun, fits, _validated(study, fits, spare, required))
    except OutOfTimeError:
        trial = replace(begun, state="pruned", reason=OUT_OF_TIME)
    except (PilahError, ValueError) as error:
        trial = replace(begun, state="failed", reason=str(error))
    return replace(trial, finished=time.time())


def may_finish(study: Study, candidate: Candidate, spare: float, since: int) -> bool:
    """False if this encoder is known to be too slow, or failed from trial number `since` on."""
    model = candidate.params[_MODEL]
    alike = [trial for trial in study.trials.values() if trial.params.get(_MODEL) == model]
    recent = [trial for trial in alike if trial.number >= since]
    if seconds := [t.fit_seconds + t.refit_seconds for t in alike if t.epochs is not None]:
        return spare > min(seconds) and not any(t.reason == OUT_OF_TIME for t in recent)
    return not recent


def deserves_retry(study: Study, trial: Trial, seconds: float) -> bool:
    """Whether an encoder could not be loaded, or was cut short and now has many more `seconds`."""
    if trial.epochs is None:
        return _MODEL in trial.params and trial.state == "failed"
    most = most_epochs(study, trial.params)
    spent = sum(t.fit_seconds + t.refit_seconds for t in study.trials.values() if t.epochs)
    return trial.epochs < _RIVAL_SHARE * most and seconds > _RERUN_GAIN * spent


def remark(study: Study, since: int) -> str | None:
    """What the user should know of the encoders that were tried from trial number `since` on."""
    tried = [t for t in study.ranked() if t.number >= since and _MODEL in t.params]
    if failed := next((trial for trial in tried if trial.state == "failed"), None):
        return f"Trial {failed.number}, {failed.name}, failed. `pilah trials` says why."
    if not tried or best_encoder(study.ranked()) not in ([], tried[:1]):
        return None
    if tried[0].reason == OUT_OF_TIME:
        return "There was no time for fine-tuning. Raise --time, or give a smaller --encoder."
    most = most_epochs(study, tried[0].params)
    if (epochs := tried[0].epochs) and epochs < _RIVAL_SHARE * most:
        return f"The encoder had time for {epochs:g} of {most:g} epochs. More --time may gain more."
    return None


def _missed_bound(study: Study, trial: Trial, fits: Fits, spare: Callable[[], float]) -> str | None:
    """How the encoder is too slow or too large to win, which is known before it is trained."""
    if not study.goal.bounds:
        return None
    costs = fits.measure(spare)
    return with_costs(trial, costs.step_seconds, costs.step_bytes, study.goal.bounds).shortfall


def _validated(
    study: Study, fits: Fits, spare: Callable[[], float], required: bool
) -> dict[str, SplitResult]:
    """By split, the results of the fits that it needs, and of further ones that are of use."""
    first, *others = fits.plan.validating
    fewest = 0.0 if required else _fewest_epochs(study, fits)
    results = {first.name: fits.run(first, fits.most_epochs, spare, fewest)}
    fits.measure()
    epochs = _epochs_of(fits)
    results |= {fit.name: fits.run(fit, epochs, spare) for fit in others}

    def in_time(fit: PlannedFit) -> bool:
        assert fits.pace is not None
        # As long again is left to other trials.
        return spare() >= fits.pace.seconds([fit, fit, *fits.plan.final], epochs)

    for fit in fits.plan.further:
        if sum(len(one.scores) for one in results.values()) >= _AMPLE_ROWS or not in_time(fit):
            break
        results[fit.name] = fits.run(fit, epochs, spare)
    repeats = math.isfinite(spare()) and study.definition.schema.order is None
    while repeats and _first(fits).averaged < _MOST_AVERAGED and in_time(first):
        if (mean := fits.repeat_first(epochs, spare)) is None:
            break
        results[first.name] = mean
    return results


def _fewest_epochs(study: Study, fits: Fits) -> float:
    """The epochs below which training is not worth its time."""
    if rivals := [trial.epochs for trial in study.ranked() if trial.epochs is not None]:
        return _RIVAL_SHARE * min(max(rivals), fits.most_epochs)
    rows = sum(fit.rows_for(1) for fit in fits.plan.validating)
    return min(_FEWEST_ROWS / rows, _RIVAL_SHARE * fits.most_epochs)


def _completed(study: Study, trial: Trial, fits: Fits, results: dict[str, SplitResult]) -> Trial:
    assert fits.costs is not None
    assert fits.pace is not None
    names = (split.name for split in study.splits.folds + study.splits.inner)
    scores = np.concatenate([results[name].scores for name in names if name in results])
    predictions = predictions_from(scores, study)
    epochs = float(f"{_epochs_of(fits):.2g}")
    averaged = _first(fits).averaged
    length = f"{epochs:g} epoch{'s' * (epochs != 1)}" + f", mean of {averaged}" * (averaged > 1)
    trial = replace(trial, name=f"{trial.name} ({length})", averaged=averaged)
    trial = scored(trial, study, predictions)
    study.artifacts.save_trial(trial.number, predictions.predicted, scores)
    sizes = fits.costs.step_bytes if study.goal.bounds else {}
    return replace(
        with_costs(trial, fits.costs.step_seconds, sizes, study.goal.bounds),
        fit_seconds=sum(result.fit_seconds for result in results.values()),
        refit_seconds=fits.pace.seconds(fits.plan.final, epochs),
        epochs=epochs,
    )


def _epochs_of(fits: Fits) -> float:
    """How many its first fit had."""
    return min(_first(fits).rows_seen / fits.plan.validating[0].rows_for(1), fits.most_epochs)


def _first(fits: Fits) -> KeptFit:
    kept = fits.kept(fits.plan.validating[0])
    assert kept is not None
    return kept
