"""What a study, a trial and a verdict become in MLflow: names, settings, metrics and tags."""

import hashlib
import json
import math
import re
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from pilah.errors import without_passwords
from pilah.records import HoldoutResult, StudyDefinition, Trial

UID = "pilah.uid"
STUDY = "pilah.study"
TRIAL = "pilah.trial"
STATE = "pilah.state"
DIGEST = "pilah.digest"
ORDER = "pilah.order"
WITHHELD = "pilah.withheld"
PARENT = "mlflow.parentRunId"

_STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
_LONGEST_PART = 100
_LONGEST_NAME = 250
_LONGEST_VALUE = 6000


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


def key(name: str) -> str:
    """A key that MLflow accepts on every system. Different names give different keys.

    "recall:stunted" becomes "recall/stunted". A name that loses a character gains a hash.
    """
    parts = name.split(":", 1)
    safe = [re.sub(r"[^\w.\- ]", "_", part)[:_LONGEST_PART].strip(" .") or "_" for part in parts]
    return "/".join(safe) + ("" if safe == parts else f"-{digest(name)[:6]}")


def digest(value: object) -> str:
    """A hash of plain values. Stored runs hold these, so it must not change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def sort_key(trial: Trial) -> str:
    """A text that sorts as the trial's rank does. Unlike a place, no later trial changes it."""
    # A float's bits sort as it does once the sign bit is flipped, and all bits of a negative one.
    bits = (int.from_bytes(struct.pack(">d", part + 0.0)) for part in trial.rank)
    return "".join(f"{n ^ (2**64 - 1 if n >> 63 else 2**63):016x}" for n in bits)


def study_entry(study: StudyDefinition, tags: Mapping[str, str]) -> RunData:
    settings = {
        "data": _file_name(study.data),
        "label": ", ".join(study.schema.labels),
        "metric": study.metric,
        "require": ", ".join(study.require),
        "folds": study.folds,
        "repeats": study.repeats,
        "holdout": study.holdout,
        "split": study.split,
        **({"order": study.schema.order} if study.schema.order else {}),
        "space": _file_name(study.space),
        "sampler": study.sampler,
        "seed": study.seed,
    }
    own = {f"pilah.fingerprint.{part}": value for part, value in study.fingerprints.items()}
    own |= {f"pilah.library.{name}": version for name, version in study.libraries.items()}
    return RunData(
        name=_text(study.name)[:_LONGEST_NAME],
        started=round(study.created * 1000),
        params=_texts(settings),
        tags=_texts({**tags, **_study_tags(study), **own, "pilah.format": study.format}),
        metrics=_series({f"rows:{name}": [count] for name, count in study.counts.items()}),
    )


def trial_entry(
    study: StudyDefinition, trial: Trial, parent: str, tags: Mapping[str, str]
) -> RunData:
    own = {
        PARENT: parent,
        TRIAL: trial.number,
        STATE: trial.state,
        DIGEST: digest([trial.state, trial.params]),
        ORDER: sort_key(trial),
        "pilah.reason": trial.reason,
        "pilah.shortfall": trial.shortfall,
        "pilah.narrow": "barely meets a floor" if trial.narrow and not trial.shortfall else None,
        "pilah.members": ", ".join(map(str, trial.members)) or None,
    }
    scores = {
        **trial.metrics,
        study.metric: trial.score,
        "std": trial.std,
        "fit_seconds": trial.fit_seconds,
        "rows_per_second": trial.rows_per_second,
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
    facts = {name: value for name, value in own.items() if value is not None}
    return RunData(
        name=_text(trial.name)[:_LONGEST_NAME] or f"trial {trial.number}",
        status=_STATUS[trial.state],
        started=round(trial.started * 1000),
        finished=round(trial.finished * 1000),
        params=_texts(trial.params),
        tags=_texts({**tags, **_study_tags(study), **facts}),
        metrics=_series(series),
    )


def verdict_entry(verdict: HoldoutResult, now: int) -> RunData:
    if verdict.withheld:
        tags = {"pilah.winner": verdict.trial, WITHHELD: verdict.withheld}
        return RunData(finished=now, tags=_texts(tags))
    scores: dict[str, float] = {"baseline": verdict.baseline}
    if found := verdict.holdout:
        scores |= {f"holdout_{name}": value for name, value in verdict.metrics.items()}
        scores |= {"holdout_score": found.score, "holdout_rows": verdict.rows}
        scores |= {"holdout_low": found.low, "holdout_high": found.high}
    return RunData(
        finished=now,
        tags=_texts({"pilah.winner": verdict.trial, "pilah.scored_on": verdict.source}),
        metrics=_series({name: [value] for name, value in scores.items()}),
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
    # A library's error message may quote a path, which would name the user.
    return {
        key(name): _text(_homeless(str(value)) if name == "pilah.reason" else value)
        for name, value in values.items()
    }


def _homeless(text: str) -> str:
    home = Path.home()
    return text.replace(str(home), "~") if home.name else text


def _text(value: object) -> str:
    text = without_passwords(str(value)[: 2 * _LONGEST_VALUE])
    return text.replace("\0", "")[:_LONGEST_VALUE]


def _series(series: Mapping[str, Iterable[float | None]]) -> dict[str, tuple[float, ...]]:
    finite = {
        key(name): tuple(float(v) for v in values if v is not None and math.isfinite(v))
        for name, values in series.items()
    }
    return {name: values for name, values in finite.items() if values}
