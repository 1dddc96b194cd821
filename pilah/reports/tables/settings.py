"""Trials' settings, found by the names that users give them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pilah.errors import InputError, unknown
from pilah.records import Setting, Trial
from pilah.reports.wording import as_typed, differing
from pilah.spaces.components import SLOTS, TEXT

STUDY, MODEL = "study", "model"
"""These can be tabulated like settings: the study's name, and the trial's."""


@dataclass(frozen=True)
class StudyTrial:
    """A complete trial, with the study that it belongs to."""

    study: str
    trial: Trial


def settings_of(trial: Trial) -> dict[str, Setting]:
    """The trial's settings, with the defaults of those that its space left unsaid."""
    params = trial.params
    if "estimator" in trial.settings:  # A user's pipeline may well call a step "classifier".
        return params
    used = {
        name: known[name]
        for slot, known in SLOTS.items()
        for name in str(params.get(slot)).split("+")
        if name in known
    }
    if params.get("features") not in (None, "embeddings"):
        used["text"] = TEXT
    defaults = {
        f"{name}.{key}": hyperparameter.default
        for name, component in used.items()
        for key, hyperparameter in component.hyperparameters.items()
    }
    return defaults | params


def distinguishing(
    trial: Trial, listed: Sequence[StudyTrial], spell: Callable[[str, Setting], str] = as_typed
) -> str:
    """The settings in which it differs from other listed trials of the same name."""
    namesakes = [settings_of(one.trial) for one in listed if one.trial.name == trial.name]
    own = {key: value for key, value in settings_of(trial).items() if key != "pipeline"}
    return differing(own, namesakes, spell)


def algorithm_of(trial: Trial, trials: Mapping[int, Trial]) -> str:
    """Its classifier, "ensemble", or the name of a user's pipeline. `trials` are its study's."""
    if trial.members:
        return "ensemble" if trial.members[1:] else algorithm_of(trials[trial.members[0]], trials)
    own = "estimator" in trial.settings
    return trial.name if own else str(trial.params.get("classifier", trial.name))


def keys_named(name: str, among: Sequence[dict[str, Setting]]) -> tuple[str, ...]:
    """The full names of the settings that `name` stands for: itself, or each that ends in it.

    "C" may stand for svm.C and logistic.C, because no trial has both.
    """
    known = list(dict.fromkeys(key for settings in among for key in settings))
    name = name.strip()
    if name in known:
        return (name,)
    folded = name.casefold()
    keys = [key for key in known if f".{key.casefold()}".endswith(f".{folded}")]
    if not keys:
        short = dict.fromkeys(key.rpartition(".")[2] for key in known)
        raise unknown("setting", name, known if "." in name else short)
    for settings in among:
        if len(both := [key for key in keys if key in settings]) > 1:
            raise InputError(f"{name!r} could mean {' or '.join(both)}. Give one of them in full.")
    return tuple(keys)


def in_order(values: Sequence[Setting]) -> list[Setting]:
    """The distinct values: nothing first, then numbers rising, then names as they first came."""

    def place(value: Setting) -> tuple[bool, bool, float]:
        number = value if isinstance(value, int | float) else 0
        return value not in (None, "none"), isinstance(value, str), number

    return sorted(dict.fromkeys(values), key=place)
