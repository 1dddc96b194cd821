"""Pipelines in words. The same sentences describe one trial, or all that several trials tried."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pilah.records import Schema, Setting, Trial
from pilah.reports.languages import _, either, joined, listed
from pilah.reports.methods.texts import text_steps
from pilah.reports.tables.settings import in_order, settings_of
from pilah.reports.terms import component_name, setting_name, value_name
from pilah.reports.wording import capitalised
from pilah.spaces.assembly import columns_of
from pilah.spaces.components import SLOTS

Settings = Mapping[str, Setting]

_MOST_VALUES = 12
"""More different numbers than this are given as a range."""


def classifiers(trials: Sequence[Trial]) -> str:
    """The trials' classifiers, or the user's own pipelines, each with its settings."""
    pipelines = defaultdict(list)
    for trial in trials:
        if "estimator" in trial.settings:
            pipelines[str(trial.settings.get("classifier", trial.name))].append(trial.params)
    own = [
        _with_settings(own_pipeline(title.split(" + ")), _own_settings(each))
        for title, each in pipelines.items()
    ]
    built = [settings_of(trial) for trial in trials if "estimator" not in trial.settings]
    return listed([*_options("classifier", built), *own])


def own_pipeline(steps: Sequence[str]) -> str:
    return _("a scikit-learn pipeline of {steps}", steps=listed(list(steps)))


def steps(each: Sequence[Settings], schema: Schema) -> Iterator[str]:
    """Sentences on all that comes before the classifier, given each trial's settings."""
    each = [settings for settings in each if "classifier" in settings and "fields" in settings]
    fields = dict.fromkeys(str(settings["fields"]) for settings in each)
    if any(len(columns_of(kind, schema)) < len(schema.columns) for kind in fields):
        names = list(dict.fromkeys(value_name("fields", kind) for kind in fields))
        yield _("The input was {columns}.", columns=either(names))
    if "joined" in fields and schema.names("text")[1:]:
        yield (
            _("The texts of a row were joined into one.")
            if len(fields) == 1
            else _("Some candidates joined the texts of a row into one.")
        )
    yield from _preparation([settings for settings in each if "text.stem" in settings], schema)
    for slot in ("features", "weighting", "encoding", "scaler", "selector", "resampler"):
        if options := _options(slot, each):
            always = all(one.get(slot) not in ("none", "auto") for one in each)
            clause = _clause(slot, either(options))
            yield (
                f"{capitalised(clause)}."
                if always
                else _("In some candidates, {clause}.", clause=clause)
            )
    if samples := [one["sample"] for one in each if one.get("sample")]:
        if each[1:]:
            yield _("Some candidates were fitted on a sample of the training rows.")
        else:
            yield _(
                "It was fitted on a sample of {n} training rows in each fold, and on the same "
                "share of the rows at the end.",
                n=value_name("sample", samples[0]),
            )


def _clause(slot: str, options: str) -> str:
    return {
        "features": _("texts were represented by {x}", x=options),
        "weighting": _("terms were weighted by {x}", x=options),
        "encoding": _("categories were converted by {x}", x=options),
        "scaler": _("numbers were scaled by {x}", x=options),
        "selector": _("features were selected by {x}", x=options),
        "resampler": _("the training rows were resampled by {x}", x=options),
    }[slot]


def _options(slot: str, each: Sequence[Settings]) -> list[str]:
    """Each option that filled the slot, with all the values that its settings had."""
    chosen = defaultdict(list)
    for settings in each:
        if settings.get(slot) not in (None, "none", "auto"):
            chosen[str(settings[slot])].append(settings)
    return [
        _("{first} together with {last}", first=parts[0], last=listed(parts[1:]))
        if parts[1:]
        else parts[0]
        for option, own in chosen.items()
        for parts in [[_component(name, own) for name in option.split("+")]]
    ]


def _component(name: str, each: Sequence[Settings]) -> str:
    values = defaultdict(list)
    for settings in each:
        for key, value in settings.items():
            if key.rpartition(".")[0] == name and _applies(key, settings):
                values[key].append(value)
    built_in = any(name in known for known in SLOTS.values())
    shown = [
        _setting(setting_name(key), key, own)
        for key, own in values.items()
        if not (built_in and _is_idle(key, own))
    ]
    return _with_settings(component_name(name), shown)


def _is_idle(key: str, values: Sequence[Setting]) -> bool:
    """Whether it is a limit that was never set, or a switch that was never on."""
    if key.endswith((".min_df", ".min_samples_leaf")):
        return set(values) == {1}
    return not any(values) and not key.endswith(".bayes")


def _applies(key: str, settings: Settings) -> bool:
    """Whether the setting has any effect beside the trial's others."""
    return {
        "svm.gamma": settings.get("svm.kernel") != "linear",
        "svm.degree": settings.get("svm.kernel") == "poly",
        "c45.confidence": settings.get("c45.pruning") == "error",
    }.get(key, True)


def _own_settings(each: Sequence[Settings]) -> list[str]:
    """GridSearchCV's settings, such as "svc__C", as "C of svc"."""
    shown = []
    for key in dict.fromkeys(key for params in each for key in params if key != "estimator"):
        step, _separator, name = key.rpartition("__")
        title = (
            _("{setting} of {step}", setting=name, step=step.replace("__", " ")) if step else name
        )
        shown.append(_setting(title, f"__{key}", [one[key] for one in each if key in one]))
    return shown


def _setting(title: str, key: str, values: Sequence[Setting]) -> str:
    if all(value is True for value in values) and "__" not in key:
        return title
    distinct = sorted(set(values), key=str) if key.endswith(".ngrams") else in_order(values)
    return f"{title} {'∈' if distinct[1:] else '='} {_values(key, distinct)}"


def _values(key: str, values: Sequence[Setting]) -> str:
    """One value, a set of them in braces, or a range of many numbers in brackets."""
    names = [value_name(key, value) for value in values]
    if len(names) > _MOST_VALUES and all(isinstance(value, int | float) for value in values):
        return f"[{joined([names[0], names[-1]])}]"
    return f"{{{joined(names)}}}" if names[1:] else names[0]


def _with_settings(name: str, settings: Sequence[str]) -> str:
    return f"{name} ({'; '.join(settings)})" if settings else name


def _preparation(each: Sequence[Settings], schema: Schema) -> Iterator[str]:
    lists = [text_steps(settings, schema) for settings in each]
    every = dict.fromkeys(step for own in lists for step in own)
    always = [step for step in every if all(step in own for own in lists)]
    if always and len(always) == len(every):
        yield _("Texts were preprocessed by {steps}.", steps=listed(always))
    elif always:
        yield _("Preprocessing always included {steps}.", steps=listed(always))
    if sometimes := [step for step in every if step not in always]:
        yield _("Candidates were tried with and without {steps}.", steps=listed(sometimes))
