"""The user's own estimators as steps of a candidate."""

from collections.abc import Mapping
from dataclasses import replace

from pilah import cells
from pilah.errors import InputError
from pilah.fingerprints import fingerprint
from pilah.records import Schema, Setting
from pilah.spaces.components import SLOTS
from pilah.spaces.own.code import Code, code_of
from pilah.spaces.own.parts import OBJECT, OwnParts, is_custom, spelling
from pilah.spaces.own.shapes import for_one_label, input_of, title_of
from pilah.spaces.steps import Candidate, Own, Step

_WRAPPERS = {"estimator": "own-classifier", "features": "own-features"}


def own_step(
    slot: str,
    name: str,
    params: Mapping[str, Setting],
    schema: Schema,
    columns: tuple[str, ...],
    own: OwnParts,
) -> Step:
    """The step for one of the user's estimators. One that reads raw columns is fed with them."""
    try:
        estimator = own.estimator(name, _settings_of(name, params))
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{name.removeprefix(OBJECT)} refuses its settings: {error}") from error
    if schema.labels[1:] and slot == "estimator":
        estimator = for_one_label(estimator)
    code = code_of(estimator)
    _check_holds_no_rows(name, code, schema)
    if slot not in _WRAPPERS:
        return Step("own", {}, own=Own(estimator, code.digest))
    if not schema.layout:
        raise InputError(
            f"The study no longer keeps the raw columns that {name.removeprefix(OBJECT)} reads. "
            "Put that back into the space, and continue the study."
        )
    form, names = input_of(estimator, code.strings, schema, columns, slot == "estimator")
    settings = {
        "form": form,
        "columns": tuple(column for column in schema.columns if column.name in names),
        "layout": () if form == "texts" else schema.layout,
        "labels": _told_classes(schema),
    }
    records = Step("records", {"names": names}, learns=False)
    wrapped = Own(estimator, code.digest)
    return Step(_WRAPPERS[slot], settings, (records,), supervised=True, own=wrapped)


def _told_classes(schema: Schema) -> tuple[str, ...] | tuple[int, ...]:
    """What a user's estimator is told for each class code. One step serves all labels."""
    if schema.multilabel or len(set(schema.label_classes)) > 1:
        return tuple(range(schema.n_classes))
    return schema.values


def whole_pipeline(
    params: Mapping[str, Setting], schema: Schema, columns: tuple[str, ...], own: OwnParts
) -> Candidate:
    """The candidate that is a user's pipeline alone. Its `params` are GridSearchCV's."""
    name, sample = str(params["estimator"]), params.get("sample")
    assert sample is None or isinstance(sample, int)
    step = own_step("estimator", name, params, schema, columns, own)
    assert step.own is not None
    title = title_of(step.own.estimator)
    shown = _settings_of(name, params) | ({} if name in own.objects else {"estimator": name})
    title += f" (sample of {sample})" if sample else ""
    # Trials are one family, of which an ensemble takes the best, if their steps are of one kind.
    settings = {**params, "classifier": title_of(step.own.estimator)}
    candidate = Candidate(title, settings, step, step.inputs[0].settings["names"], sample)
    return replace(with_recipe(candidate, own), params=shown)


def with_recipe(candidate: Candidate, own: OwnParts) -> Candidate:
    """The candidate with a record of the user's code in it, if there is any."""
    steps = candidate.classifier.walk()
    if not (code := [(step.own.digest, dict(step.settings)) for step in steps if step.own]):
        return candidate
    params = {k: v for k, v in candidate.params.items() if k not in ("code", "objects")}
    hashes = {"code": fingerprint(code)} | ({"objects": own.digest} if own.objects else {})
    return replace(candidate, params=params, recipe=params | hashes)


def own_names(settings: Mapping[str, Setting]) -> list[str]:
    """The user's components among a trial's."""
    slots = ("estimator",) if "estimator" in settings else SLOTS
    parts = (part for slot in slots for part in str(settings.get(slot)).split("+"))
    return [part for part in parts if is_custom(part)]


def settings_in_effect(settings: Mapping[str, Setting], own: OwnParts) -> dict[str, Setting]:
    """A trial's settings, with those that its own estimators had without being told."""
    return {
        f"{name}.{key}": spelling(value)
        for name in own_names(settings)
        for key, value in own.estimator(name, _settings_of(name, settings)).get_params().items()
    } | dict(settings)


def _check_holds_no_rows(name: str, code: Code, schema: Schema) -> None:
    """Refuse code that refers to the data itself, as a notebook's function easily does."""
    inputs, labels = (set(map(cells.key, names)) for names in (schema.inputs, schema.labels))
    for headers in ({cells.key(header) for header in table} for table in code.tables):
        if inputs <= headers or (inputs & headers and labels <= headers):
            raise InputError(
                f"The code of {name.removeprefix(OBJECT)} refers to a table of the data itself. "
                "Held-out rows would reach the training, and every row would be stored in the "
                "model. Learn what it needs in a transformer's fit instead."
            )


def _settings_of(name: str, params: Mapping[str, Setting]) -> dict[str, Setting]:
    prefix = f"{name}."
    return {k.removeprefix(prefix): v for k, v in params.items() if k.startswith(prefix)}
