"""What a study, a trial and a holdout result become in MLflow: params, metrics and tags."""

import math
import re
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath

from pilah.errors import without_passwords
from pilah.evaluation.bounds import bound_named
from pilah.fingerprints import digest
from pilah.records import HoldoutResult, StudyDefinition, Trial
from pilah.tracking.stores.entities import (
    DIGEST,
    FORMAT,
    ORDER,
    PARENT,
    STATE,
    STUDY,
    TRIAL,
    UID,
    WITHHELD,
    RunData,
)

_STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
SHORTFALL = "pilah.shortfall"
DOUBT = "pilah.doubt"
WINNER_MARK = "★ winner "
"""What the name of the winner's run begins with."""
_COSTS = {"fit_seconds": "fit s", "rows_per_second": "rows/s", "megabytes": "MB"}
_NARROW = "barely meets a floor"
_MOST_PER_CLASS = 500
"""Each metric takes 400 bytes of the database, so a run of 900 classes would take a megabyte."""
_LONGEST_PART = 100
_LONGEST_NAME = 240
_LONGEST_VALUE = 6000


def key(name: str) -> str:
    """A key that MLflow accepts on every system. Different names give different keys.

    "recall:stunted" becomes "recall/stunted". A name that loses a character gains a hash.
    """
    parts = name.split(":", 1)
    safe = [re.sub(r"[^\w.\- ]", "_", part)[:_LONGEST_PART].strip(" .") or "_" for part in parts]
    return "/".join(safe) + ("" if safe == parts else f"-{digest(name)[:6]}")


def sort_key(trial: Trial) -> str:
    """A text that sorts as `Trial.rank` does, by which MLflow's UI lists the best trial first.

    Unlike a place in the ranking, it need not be written again when a better trial arrives.
    """
    # A float's bits sort as it does once the sign bit is flipped, and all bits of a negative one.
    bits = (int.from_bytes(struct.pack(">d", part + 0.0)) for part in trial.rank)
    return "".join(f"{n ^ (2**64 - 1 if n >> 63 else 2**63):016x}" for n in bits)


def parent_data(study: StudyDefinition, tags: Mapping[str, str]) -> RunData:
    """The contents of a study's parent run. `tags` are the user's own."""
    settings = {
        "data": _file_name(study.data),
        "label": ", ".join(study.schema.labels),
        "metric": study.metric,
        "require": ", ".join(study.require),
        "folds": study.folds,
        "repeats": study.repeats,
        "holdout": study.holdout,
        "split": study.split,
        "order": study.schema.order or None,
        "space": _file_name(study.space),
        "sampler": study.sampler,
        "seed": study.seed,
    }
    own_tags = {f"pilah.fingerprint.{part}": value for part, value in study.fingerprints.items()}
    own_tags |= {f"pilah.library.{name}": version for name, version in study.libraries.items()}
    return RunData(
        name=_text(study.name)[:_LONGEST_NAME],
        started=round(study.created * 1000),
        params=_texts(settings),
        tags=_texts({**tags, **_study_tags(study), **own_tags, FORMAT: study.format}),
        metrics=_metrics({f"rows:{name}": [count] for name, count in study.counts.items()}, study),
    )


def trial_data(
    study: StudyDefinition, trial: Trial, parent: str, tags: Mapping[str, str]
) -> RunData:
    """The contents of a trial's run, which is nested in the run whose id is `parent`."""
    own_tags = {
        PARENT: parent,
        TRIAL: trial.number,
        STATE: trial.state,
        DIGEST: digest([trial.state, trial.params]),
        "pilah.reason": trial.reason and _without_home(trial.reason),
        "pilah.narrow": _NARROW if trial.narrow and not trial.shortfall else None,
        "pilah.members": ", ".join(map(str, trial.members)) or None,
    }
    scores = {
        **trial.metrics,
        study.metric: trial.score,
        "std": trial.std,
        "fit_seconds": trial.fit_seconds,
        "rows_per_second": trial.rows_per_second,
        "megabytes": trial.megabytes,
        "epochs": trial.epochs,
    }
    for name, (before, after) in trial.resampled.items():
        scores |= {f"rows_before_resampling:{name}": before, f"rows_after_resampling:{name}": after}
    series: dict[str, Iterable[float | None]] = {
        **{name: [value] for name, value in scores.items()},
        "fold_score": trial.fold_scores,
        "weight": trial.weights,
        "best_fitness": [best for best, _ in trial.generations],
        "mean_fitness": [mean for _, mean in trial.generations],
    }
    standing = standing_data(study, trial)
    return RunData(
        name=standing.name,
        status=_STATUS[trial.state],
        started=round(trial.started * 1000),
        finished=round(trial.finished * 1000),
        params=_texts(trial.params),
        tags=_texts({**tags, **_study_tags(study), **own_tags}) | standing.tags,
        metrics=_metrics(series, study) | standing.metrics,
    )


def standing_data(study: StudyDefinition, trial: Trial) -> RunData:
    """The part of a trial's run that the leaderboard shows."""
    doubt = trial.shortfall or (_NARROW if trial.narrow else None)
    tags = {ORDER: sort_key(trial), SHORTFALL: trial.shortfall, DOUBT: doubt}
    rounded = {name: [value] for name, value in rounded_figures(study, trial).items()}
    return RunData(
        name=f"#{trial.number} {_text(trial.name)}"[:_LONGEST_NAME],
        finished=round(trial.finished * 1000),
        tags=_texts(tags),
        metrics=_metrics(rounded, study) if trial.state == "complete" else {},
    )


def rounded_figures(study: StudyDefinition, trial: Trial) -> dict[str, float | None]:
    """The leaderboard's columns of numbers, by name. MLflow shows every digit of a metric."""
    scores = {study.metric: trial.score, "std": trial.std if trial.fold_scores[1:] else None}
    costs: dict[str, float | None] = {"fit_seconds": trial.fit_seconds}
    for floor in study.require:
        if bound := bound_named(floor):
            costs[bound.name] = getattr(trial, bound.name)
        else:
            name = floor.rpartition(">=")[0].strip()
            scores.setdefault(name, trial.metrics.get(f"pooled_{name}", trial.metrics.get(name)))
    return {f"cv.{name}": score and round(score, 4) for name, score in scores.items()} | {
        _COSTS[name]: cost and float(f"{cost:.3g}") for name, cost in costs.items()
    }


def holdout_data(study: StudyDefinition, result: HoldoutResult, now: int) -> RunData:
    """What the parent run and the winner's run gain once the winner has been scored."""
    costs = {f"model_{name}": [cost] for name, cost in result.costs.items()}
    if result.withheld:
        tags = {"pilah.winner": result.trial, WITHHELD: result.withheld}
        return RunData(finished=now, tags=_texts(tags), metrics=_metrics(costs, study))
    scores: dict[str, float] = {"baseline": result.baseline}
    if found := result.holdout:
        scores |= {f"holdout_{name}": value for name, value in result.metrics.items()}
        scores |= {"holdout_score": found.score, "holdout_rows": result.rows}
        scores |= {"holdout_low": found.low, "holdout_high": found.high}
    return RunData(
        finished=now,
        tags=_texts({"pilah.winner": result.trial, "pilah.scored_on": result.source}),
        metrics=_metrics({name: [value] for name, value in scores.items()} | costs, study),
    )


def _study_tags(study: StudyDefinition) -> dict[str, object]:
    return {
        UID: study.uid,
        STUDY: study.name,
        "pilah.fingerprint.data": study.fingerprints.get("data", ""),
        "pilah.space": _file_name(study.space),
        "pilah.command": study.command,
    }


def _file_name(path: str) -> str:
    return PureWindowsPath(path).name  # splits at either kind of slash


def _texts(values: Mapping[str, object]) -> dict[str, str]:
    """The values as params or tags. One that is None is left out."""
    return {key(name): _text(value) for name, value in values.items() if value is not None}


def _without_home(text: str) -> str:
    """A library's error message may quote a path, which would name the user."""
    home = Path.home()
    return text.replace(str(home), "~") if home.name else text


def _text(value: object) -> str:
    text = without_passwords(str(value)[: 2 * _LONGEST_VALUE])
    return text.replace("\0", "")[:_LONGEST_VALUE]


def _metrics(
    series: Mapping[str, Iterable[float | None]], study: StudyDefinition
) -> dict[str, tuple[float, ...]]:
    """The finite values. Of very many for single classes, only those that the goal names."""
    if sum(":" in name for name in series) > _MOST_PER_CLASS:
        goal = {study.metric, *(floor.rpartition(">=")[0].strip() for floor in study.require)}
        wanted = (n for n in series if ":" not in n or n.removeprefix("holdout_") in goal)
        series = {name: series[name] for name in wanted}
    finite = {
        key(name): tuple(float(v) for v in values if v is not None and math.isfinite(v))
        for name, values in series.items()
    }
    return {name: values for name, values in finite.items() if values}
