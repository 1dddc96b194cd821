"""A search as the user asks for it, checked before any work starts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pilah.errors import InputError, quoted, without_passwords
from pilah.options import (
    SEARCH_OPTIONS,
    Data,
    GoalOptions,
    RecordsOptions,
    SearchOptions,
    SplitsOptions,
    from_keywords,
)

if TYPE_CHECKING:
    from pilah.datasets.files.sources import Sources

_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
_MOST_JOBS = 512


@dataclass(frozen=True, eq=False)
class SearchRequest:
    """The data and the options of one search, from the command line or from `pilah.search`.

    Constructing it raises InputError for an option that is wrong whatever the data holds.
    """

    sources: Sources
    data: Data
    goal: GoalOptions
    splits: SplitsOptions
    search: SearchOptions
    records: RecordsOptions
    estimator: Any = None
    """The user's own pipeline, which is searched over its `params`."""
    params: Any = None
    alone: bool = False
    """Whether that pipeline is all there is to search, because no space was named."""
    has_y: bool = False
    """Whether the labels were given apart from the rows, and joined to them here."""

    def __post_init__(self) -> None:
        search = self.search
        for name, value, least, most in (
            ("trials", search.trials, 1, 10**7),
            ("jobs", search.jobs, 1, _MOST_JOBS),
            ("seed", search.seed, 0, 2**31 - 1),
        ):
            if value is not None and not (isinstance(value, int) and least <= value <= most):
                raise InputError(
                    f"--{name} is {value!r}. Give a whole number from {least} to {most}."
                )
        if not isinstance(search.space, str | Mapping):
            raise InputError(
                f"space is a {type(search.space).__name__}. Give a name, a YAML file or a dict; "
                "a pipeline of your own goes in estimator."
            )
        if search.time is not None:
            seconds_in(search.time, "--time")
        seconds_in(search.fold_timeout, "--fold-timeout")
        if self.splits.test is not None and self.splits.holdout:
            raise InputError(
                "--test takes the holdout's place. Give --test or --holdout, not both."
            )
        for tag in self.records.tag:
            if tag.find("=") < 1:
                raise InputError(f"Write --tag {tag!r} as KEY=VALUE.")

    @classmethod
    def of(cls, data: Any, keywords: Mapping[str, Any], y: Any = None) -> Self:
        """Sort keywords, spelled like the flags, into their groups. With `y`, the data is rows."""
        if y is not None:
            from pilah.cells.frames import with_labels

            if keywords.get("label"):
                raise InputError("Give the labels as y, or name their column with label, not both.")
            data, labels = with_labels(data, y)
            keywords = {**keywords, "label": labels}
        options = dict(keywords)
        estimator, params = options.pop("estimator", None), options.pop("params", None)
        alone = estimator is not None and options.get("space") is None
        request = cls(data, *from_keywords(SEARCH_OPTIONS, options))
        return replace(
            request, estimator=estimator, params=params, alone=alone, has_y=y is not None
        )

    @property
    def space(self) -> str | Mapping[str, Any] | None:
        return None if self.alone else self.search.space

    @property
    def tags(self) -> dict[str, str]:
        return dict(tag.split("=", 1) for tag in self.records.tag)

    @property
    def files(self) -> tuple[str, ...]:
        """The absolute paths of the files and folders that this search reads."""
        data = self.data
        given = [*self._listed, self.splits.test, self.search.space, self.search.encoder]
        given += [data.slang, data.stop_words, data.protected_words, data.keywords]
        paths = (Path(one).expanduser() for one in given if isinstance(one, str | os.PathLike))
        return tuple(str(path.absolute()) for path in paths if path.exists())

    @property
    def read_from(self) -> tuple[str, ...]:
        """The paths or names by which the project can read the data again, if it has such."""
        if not all(isinstance(one, str | os.PathLike) for one in self._listed):
            return ()
        paths, here = (Path(one).expanduser().absolute() for one in self._listed), Path.cwd()
        return tuple(str(p.relative_to(here) if p.is_relative_to(here) else p) for p in paths)

    @property
    def _listed(self) -> list[Any]:
        return list(self.sources) if isinstance(self.sources, list | tuple) else [self.sources]

    @property
    def command(self) -> str:
        """The command line that asks for this search, without passwords."""
        words = [*map(_word, self._listed), *self._flags()]
        words += [] if self.estimator is None else ["--space", "ESTIMATOR"]
        return command_line("search", *map(without_passwords, words))

    def _flags(self) -> Iterator[str]:
        for group in (self.data, self.goal, self.splits, self.search, self.records):
            for field in fields(group):
                value, name = getattr(group, field.name), field.name.replace("_", "-")
                if value is False:
                    yield f"--no-{name}"
                elif _word(value) != _word(field.default) or isinstance(value, tuple):
                    for one in value if isinstance(value, tuple) else [value]:
                        yield from (f"--{name}", _word(one))


def command_line(*words: str) -> str:
    """A pilah command, quoted for this system's shell."""
    return " ".join(["pilah", *map(quoted, words)])


def seconds_in(duration: str | float, flag: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*)\s*(s|m|min|h|)", str(duration).strip().lower())
    if match is None or not float(match[1]):
        raise InputError(f"{flag} is {duration!r}. Give a duration such as 90s, 10m or 2h.")
    return float(match[1]) * _UNITS[match[2]]


def _word(value: object) -> str:
    if isinstance(value, Mapping):
        return "DICT"
    return "DATAFRAME" if hasattr(value, "columns") else str(value)
