"""The candidates that a space offers for one dataset: drawn one by one, or all in order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeAlias

from pilah.errors import InputError
from pilah.records import Dataset, Setting, WordLists
from pilah.spaces.assembly import COUNTED, UnworkableError, assemble, columns_of
from pilah.spaces.components import SLOTS
from pilah.spaces.settings import Distribution, Range
from pilah.spaces.space import Pipeline, Settings, Space
from pilah.spaces.steps import Candidate

MOST_IN_GRID = 20_000

Choose: TypeAlias = Callable[[str, Distribution], Setting]
"""Picks a value from a distribution, given a name that ends in "/" and the setting."""


def every_choice(draw: Callable[[Choose], dict[str, Setting]]) -> Iterator[dict[str, Setting]]:
    """Each result that `draw` can give, with later choices changing fastest."""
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


def picked(settings: Settings, choose: Choose, prefix: str = "") -> dict[str, Setting]:
    return {
        name: _pick(prefix + name, distribution, choose) for name, distribution in settings.items()
    }


def _pick(name: str, distribution: Distribution, choose: Choose) -> Setting:
    return (
        distribution[0]
        if isinstance(distribution, tuple) and len(distribution) == 1
        else choose(name, distribution)
    )


def _replay(
    params: Mapping[str, Setting],
    made: dict[str, tuple[Distribution, Setting]],
    name: str,
    distribution: Distribution,
) -> Setting:
    value = params.get(name.rpartition("/")[2])
    if isinstance(distribution, Range):
        value = (
            min(max(value, distribution.low), distribution.high)
            if isinstance(value, int | float)
            else None
        )
        value = distribution.low if value is None else value
    elif value not in distribution:
        value = distribution[0]
    made[name] = distribution, value
    return value


class Candidates:
    """A space, less what does not suit the dataset."""

    def __init__(self, space: Space, dataset: Dataset, lists: WordLists, fold_rows: int) -> None:
        self.fold_rows = fold_rows
        self._schema, self._lists, self._rows = dataset.schema, lists, len(dataset)
        texts = dataset.schema.names("text")
        self._characters = sum(int(dataset.features[name].str.len().sum()) for name in texts)
        self._name = space.name
        self._start, self._pipelines = self._suited(space.start), self._suited(space.pipelines)
        if not self._start and not self._pipelines:
            raise InputError(
                f"No pipeline of the space {space.name} suits these columns and rows. "
                "See how they were read with `pilah inspect`, or choose another --space."
            )

    def build(self, params: Mapping[str, Setting]) -> Candidate:
        return assemble(params, self._schema, self._lists)

    def draw(self, choose: Choose) -> dict[str, Setting]:
        """The settings of one candidate from the space's pipelines, which may not be workable."""
        return self._draw(self._pipelines or self._start, choose)

    def choices(self, params: Mapping[str, Setting]) -> dict[str, tuple[Distribution, Setting]]:
        """The choices by which `draw` comes nearest to these settings; none if it cannot."""
        for index in range(len(self._pipelines or self._start)):
            made: dict[str, tuple[Distribution, Setting]] = {}
            drawn = self.draw(partial(_replay, {"sample": None, **params, "pipeline": index}, made))
            if all(drawn.get(key) == params.get(key) for key in ("pipeline", "fields", *SLOTS)):
                return made
        return {}

    def start(self) -> list[Candidate]:
        return self._all(self._start)

    def grid(self) -> list[Candidate]:
        """Every workable candidate, once each."""
        found = self._all(self._start + self._pipelines)
        if not found:
            self.refuse()
        return found

    def refuse(self) -> None:
        """Say why nothing in the space can work."""
        reason = "its parts do not fit together"
        try:
            self.build(next(every_choice(self.draw)))
        except UnworkableError as error:
            reason = str(error)
        raise InputError(f"Nothing in the space {self._name} can work on this data: {reason}.")

    def _all(self, pipelines: Sequence[Pipeline]) -> list[Candidate]:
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

    def _suited(self, pipelines: Sequence[Pipeline]) -> list[Pipeline]:
        suited = []
        for pipeline in pipelines:
            limits, fields = pipeline.limits, self._fields(pipeline.fields)
            if (
                fields
                and limits.min_rows <= self._rows <= limits.max_rows
                and limits.min_characters <= self._characters <= limits.max_characters
                and limits.min_texts <= len(self._schema.names("text")) <= limits.max_texts
                and len(self._schema.names("number", "category")) >= limits.min_table_columns
                and len(self._schema.classes) <= limits.max_classes
            ):
                suited.append(replace(pipeline, fields=fields))
        return suited

    def _fields(self, asked: Sequence[str]) -> tuple[str, ...]:
        """The choices of columns that exist here, without two that mean the same."""
        each = [f"text:{name}" for name in self._schema.names("text")]
        distinct: dict[object, str] = {}
        for fields in (one for kind in asked for one in (each if kind == "each-text" else [kind])):
            if columns := columns_of(fields, self._schema):
                distinct.setdefault((columns, fields == "joined" and len(columns) > 1), fields)
        return tuple(distinct.values())

    def _draw(self, pipelines: Sequence[Pipeline], choose: Choose) -> dict[str, Setting]:
        index = _pick("pipeline", tuple(range(len(pipelines))), choose)
        assert isinstance(index, int)
        pipeline, prefix = pipelines[index], f"{index}/"
        params: dict[str, Setting] = {} if pipeline.name is None else {"pipeline": pipeline.name}
        params |= picked({"fields": pipeline.fields}, choose, prefix)
        sample = _pick(f"{prefix}sample", pipeline.sample, choose)
        if isinstance(sample, int) and sample < self.fold_rows:
            params["sample"] = sample

        def fill(slot: str) -> str:
            name = str(_pick(prefix + slot, tuple(pipeline.slots[slot]), choose))
            settings = picked(pipeline.slots[slot][name], choose, f"{prefix}{name}/")
            params.update({slot: name} | settings)
            return name

        columns = columns_of(str(params["fields"]), self._schema)
        roles = {column.role for column in self._schema.columns if column.name in columns}
        features = fill("features").split("+") if "text" in roles else []
        if set(features) - {"embeddings"}:
            params |= picked(pipeline.text, choose, prefix)
        if set(features) & set(COUNTED):
            fill("weighting")
        if "category" in roles:
            fill("encoding")
        if "number" in roles or "concepts" in features:
            fill("scaler")
        for slot in ("selector", "resampler", "classifier"):
            fill(slot)
        return params
