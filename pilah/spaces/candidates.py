"""The candidates that a space offers for one dataset: drawn one by one, or all in order."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeAlias

from pilah import cells
from pilah.errors import InputError
from pilah.records import Dataset, Setting, WordLists
from pilah.spaces.assembly import COUNTED, UnworkableError, assemble, columns_of
from pilah.spaces.components import SLOTS
from pilah.spaces.encoders import as_fine_tuned
from pilah.spaces.importing import is_installed
from pilah.spaces.makers import FINE_TUNE
from pilah.spaces.own.parts import is_custom
from pilah.spaces.own.steps import own_names, settings_in_effect
from pilah.spaces.settings import Distribution, Range
from pilah.spaces.space import Distributions, PipelineSpec, Space
from pilah.spaces.steps import Candidate

MOST_IN_GRID = 20_000

Choose: TypeAlias = Callable[[str, Distribution], Setting]
"""Picks a value from a named distribution, as Optuna's `trial.suggest_*` methods do.

The name is a path that ends in the setting, such as "0/svm/svm.C" for the first pipeline's SVM.
"""


def every_choice(draw: Callable[[Choose], dict[str, Setting]]) -> Iterator[dict[str, Setting]]:
    """Enumerate a conditional grid: call `draw` once for each sequence of choices it can make.

    Later choices change fastest, like the digits of a counter. `path` holds the index taken at each
    choice.
    """
    path: list[int] = []
    while True:
        sizes: list[int] = []

        def choose(name: str, distribution: Distribution, sizes: list[int] = sizes) -> Setting:
            values = distribution.points if isinstance(distribution, Range) else distribution
            sizes.append(len(values))
            path.extend([0] * (len(sizes) - len(path)))
            return values[path[len(sizes) - 1]]

        yield draw(choose)
        while path and path[-1] + 1 == sizes[len(path) - 1]:
            path.pop()
        if not path:
            return
        path[-1] += 1


def choose_all(settings: Distributions, choose: Choose, prefix: str = "") -> dict[str, Setting]:
    """A value for each setting. `choose` sees each name with the prefix in front."""
    return {name: _choose_one(prefix + name, options, choose) for name, options in settings.items()}


def _choose_one(name: str, distribution: Distribution, choose: Choose) -> Setting:
    if isinstance(distribution, tuple) and len(distribution) == 1:
        return distribution[0]
    return choose(name, distribution)


def _choose_nearest(
    params: Mapping[str, Setting],
    made: dict[str, tuple[Distribution, Setting]],
    name: str,
    distribution: Distribution,
) -> Setting:
    """Choose the value in `params`, or the nearest that is allowed, and record it in `made`."""
    value = params.get(name.rpartition("/")[2])
    if isinstance(distribution, Range):
        number = value if isinstance(value, int | float) else distribution.low
        value = min(max(number, distribution.low), distribution.high)
    elif value not in distribution:
        value = distribution[0]
    made[name] = distribution, value
    return value


class Candidates:
    """The part of a space that suits one dataset, from which samplers draw candidates.

    A candidate is a pipeline with a value for every setting. `fold_rows` is the number of training
    rows in a fold, `lists` holds the user's own word lists, and `seconds` is the search's `--time`.
    """

    def __init__(
        self, space: Space, dataset: Dataset, lists: WordLists, fold_rows: int, seconds: float
    ) -> None:
        self.fold_rows = fold_rows
        self._schema, self._lists, self._rows = dataset.schema, lists, len(dataset)
        texts = dataset.schema.names("text")
        self._characters = sum(int(dataset.features[name].str.len().sum()) for name in texts)
        self._name, self._own = space.name, space.own
        start, pipelines = self._suited(space.start), self._suited(space.pipelines)
        self._held = start + pipelines
        """A finished trial still counts when its study is continued with less time."""
        self._start, self._pipelines = (
            [pipeline for pipeline in listed if pipeline.limits.min_seconds <= seconds]
            for listed in (start, pipelines)
        )
        if not self._start and not self._pipelines:
            raise InputError(
                f"No pipeline of the space {space.name} suits these columns and rows, and --time. "
                "See how they were read with `pilah inspect`, or choose another --space."
            )

    def build(self, params: Mapping[str, Setting]) -> Candidate:
        """The candidate with these settings. Raises UnworkableError if they do not fit together."""
        return assemble(params, self._schema, self._lists, self._own)

    def draw(self, choose: Choose) -> dict[str, Setting]:
        """The settings of one candidate from the space's pipelines, which may not be workable."""
        return self._draw(self._pipelines or self._start, choose)

    def choices(self, params: Mapping[str, Setting]) -> dict[str, tuple[Distribution, Setting]]:
        """The inverse of `draw`: the choices that come nearest to these settings, by name.

        Empty if no pipeline of the space has these components.
        """
        keys = ("pipeline", "fields", "estimator", *(() if "estimator" in params else SLOTS))
        nearest = None
        for drawn, made in self._nearest(self._pipelines or self._start, params):
            if all(drawn.get(key) == params.get(key) for key in keys):
                if all(params.get(key) == value for key, value in drawn.items()):
                    return made
                nearest = nearest or made
        return nearest or {}

    def families(self) -> dict[Setting, tuple[int, ...]]:
        """The values of `draw`'s choice "pipeline", by name. One without a name stands alone."""
        families: dict[Setting, tuple[int, ...]] = {}
        for index, pipeline in enumerate(self._pipelines or self._start):
            family = index if pipeline.name is None else pipeline.name
            families[family] = (*families.get(family, ()), index)
        return families

    def family_of(self, params: Mapping[str, Setting]) -> Setting:
        """The key in `families` for a candidate's settings. One of `start:` may be in no family."""
        if "pipeline" in params:
            return params["pipeline"]
        if len(self._pipelines or self._start) == 1:
            return 0
        return self.choices(params).get("pipeline", ((), None))[1]

    def holds(self, settings: Mapping[str, Setting], grid: bool) -> bool:
        """Whether the space has a candidate that does just what a trial with these settings did.

        Outside a `grid`, a candidate that is fitted on a sample may have been given more rows.
        """
        try:
            tried = self.build(settings)
        except (InputError, UnworkableError):  # Its own code, or a column of it, is gone.
            return False
        if "code" in settings:
            unedited = settings["code"] == tried.settings.get("code")
        else:  # Nothing says what its own components' code was, unless they are a library's.
            unedited = all(is_installed(self._own.target(name)) for name in own_names(settings))
        if not unedited:
            return False
        wanted = settings_in_effect(settings, self._own)
        for drawn, _ in self._nearest(self._held, wanted):
            with suppress(UnworkableError):
                alike = "estimator" in drawn or drawn["classifier"] == settings.get("classifier")
                if alike and (built := self.build(drawn)).classifier.key == tried.classifier.key:
                    enlarged = (built.sample or math.inf) < (tried.sample or math.inf)
                    if built.sample == tried.sample or (enlarged and not grid):
                        return True
        return False

    def start(self) -> list[Candidate]:
        """The candidates under the space's `start:`, which are tried before any is sampled."""
        return self._all(self._start)

    def grid(self) -> list[Candidate]:
        """Every workable candidate, once each."""
        found = self._all(self._start + self._pipelines)
        if not found:
            self.refuse()
        return found

    def refuse(self) -> None:
        """Raise an InputError that says why nothing in the space can work."""
        reason = "its parts do not fit together"
        try:
            self.build(next(every_choice(self.draw)))
        except UnworkableError as error:
            reason = str(error)
        raise InputError(f"Nothing in the space {self._name} can work on this data: {reason}.")

    def _nearest(
        self, pipelines: Sequence[PipelineSpec], params: Mapping[str, Setting]
    ) -> Iterator[tuple[dict[str, Setting], dict[str, tuple[Distribution, Setting]]]]:
        """From each pipeline, the settings that come nearest to these, and the choices made."""
        for index in range(len(pipelines)):
            made: dict[str, tuple[Distribution, Setting]] = {}
            wanted = {"sample": None, **params, "pipeline": index}
            yield self._draw(pipelines, partial(_choose_nearest, wanted, made)), made

    def _all(self, pipelines: Sequence[PipelineSpec]) -> list[Candidate]:
        points = every_choice(lambda choose: self._draw(pipelines, choose)) if pipelines else ()
        grid = list(islice(points, MOST_IN_GRID + 1))
        if len(grid) > MOST_IN_GRID:
            raise InputError(
                f"The space {self._name} is a grid of over {MOST_IN_GRID:,} candidates. "
                "Shorten its lists, or search it with --sampler tpe."
            )
        found: dict[str, Candidate] = {}
        for params in grid:
            with suppress(UnworkableError):
                candidate = self.build(params)
                found.setdefault(candidate.key, candidate)
        return list(found.values())

    def _suited(self, pipelines: Sequence[PipelineSpec]) -> list[PipelineSpec]:
        suited = []
        for pipeline in pipelines:
            limits, fields = pipeline.limits, self._fields(pipeline.fields)
            if (
                fields
                and limits.min_rows <= self._rows <= limits.max_rows
                and limits.min_characters <= self._characters <= limits.max_characters
                and limits.min_texts <= len(self._schema.names("text")) <= limits.max_texts
                and len(self._schema.names("number", "category")) >= limits.min_table_columns
                and self._schema.n_classes <= limits.max_classes
                and self._aspects >= limits.min_aspects
            ):
                suited.append(replace(pipeline, fields=fields))
        return suited

    @property
    def _aspects(self) -> int:
        """How many labels have classes of their own, two or more of which another has too."""
        each = [set(map(cells.label_key, own)) for own in self._schema.label_classes]
        return sum(sum(len(own & other) > 1 for other in each) > 1 for own in each)

    def _fields(self, asked: Sequence[str]) -> tuple[str, ...]:
        """The choices of columns that exist here, without two that mean the same."""
        each = [f"text:{name}" for name in self._schema.names("text")]
        distinct: dict[object, str] = {}
        for fields in (one for kind in asked for one in (each if kind == "each-text" else [kind])):
            if columns := columns_of(fields, self._schema):
                distinct.setdefault((columns, fields == "joined" and len(columns) > 1), fields)
        return tuple(distinct.values())

    def _draw(self, pipelines: Sequence[PipelineSpec], choose: Choose) -> dict[str, Setting]:
        index = _choose_one("pipeline", tuple(range(len(pipelines))), choose)
        assert isinstance(index, int)
        pipeline, prefix = pipelines[index], f"{index}/"
        params: dict[str, Setting] = {} if pipeline.name is None else {"pipeline": pipeline.name}
        params |= choose_all({"fields": pipeline.fields}, choose, prefix)
        sample = _choose_one(f"{prefix}sample", pipeline.sample, choose)
        if isinstance(sample, int) and sample < self.fold_rows:
            params["sample"] = sample

        def fill(slot: str) -> str:
            name = str(_choose_one(prefix + slot, tuple(pipeline.slots[slot]), choose))
            settings = choose_all(pipeline.slots[slot][name], choose, f"{prefix}{name}/")
            params.update({slot: name} | settings)
            return name

        if "estimator" in pipeline.slots:
            fill("estimator")
            return params
        columns = set(columns_of(str(params["fields"]), self._schema))
        roles = {column.role for column in self._schema.columns if column.name in columns}
        has_own = any(map(is_custom, pipeline.slots["features"]))
        features = fill("features").split("+") if "text" in roles or has_own else []
        features = [part for part in features if "text" in roles and not is_custom(part)]
        if set(features) - {"embeddings"}:
            params |= choose_all(pipeline.text, choose, prefix)
        if set(features) & set(COUNTED):
            fill("weighting")
        if "category" in roles:
            fill("encoding")
        if "number" in roles or "concepts" in features:
            fill("scaler")
        for slot in ("selector", "resampler", "classifier"):
            fill(slot)
        return as_fine_tuned(params, self._schema) if params["classifier"] == FINE_TUNE else params
