"""The five groups of options that describe a search.

Each field is at once a flag of `pilah search` and a keyword of `pilah.search`. Where a default
is None, the space's own default applies, and then the one that the help names.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from pilah.errors import unknown


def flag(default: Any, metavar: str | None, description: str) -> Any:
    """A field with the words that `--help` and the manual show for it."""
    return field(default=default, metadata={"metavar": metavar, "help": description})


@dataclass(frozen=True)
class _Meanings:
    """The options that name the label, set columns' roles and give the user's word lists."""

    label: tuple[str, ...] = flag(
        (), "COL", "The column to predict. Repeat it for several, each with any classes."
    )
    text: tuple[str, ...] = flag((), "COL", "Read this column as text. Repeats.")
    category: tuple[str, ...] = flag((), "COL", "Read this column of codes as categories. Repeats.")
    ignore: tuple[str, ...] = flag((), "COL", "Leave this column out. Repeats.")
    keep: tuple[str, ...] = flag((), "COL", "Use a column that pilah would leave out. Repeats.")
    only: tuple[str, ...] = flag((), "COL", "Use no columns but these. Repeats.")
    merge: tuple[str, ...] = flag(
        (), "NEW=A,B", 'Join classes, as in "stunted=Pendek,Sangat Pendek". Repeats.'
    )
    language: Literal["id", "en"] | None = flag(
        None, None, "The language of the texts. Default: inferred, and may be mixed."
    )
    slang: str | None = flag(None, "FILE", "Your own slang: two columns, word and replacement.")
    stop_words: str | None = flag(None, "FILE", "Your own stop words, one on each line.")
    protected_words: str | None = flag(None, "FILE", "Words never to stem, replace or drop.")
    keywords: str | None = flag(None, "FILE", "Concept keywords: two columns, class and keyword.")


@dataclass(frozen=True)
class Reading:
    """The options for a file that can be read in two ways. Every command that reads takes them."""

    sheet: str | None = flag(None, "NAME", "The sheet of a workbook, or file in a zip, to read.")
    header: bool = flag(True, None, "Without a header row, the columns are named 1, 2, 3...")
    separator: Literal["comma", "semicolon", "tab", "pipe", "none"] | None = flag(
        None, None, "What separates the cells of a text file. Default: inferred."
    )
    decimal: Literal["point", "comma"] | None = flag(
        None, None, "The decimal mark, where 1.250 or 1,250 could be either. Default: inferred."
    )
    dates: Literal["dmy", "mdy"] | None = flag(
        None, None, "Day or month first, where 01/02/2024 could be either. Default: inferred."
    )


@dataclass(frozen=True)
class Data(Reading, _Meanings):
    """How to read the files, and which columns mean what."""


@dataclass(frozen=True)
class GoalOptions:
    """What makes one model better than another."""

    metric: str | None = flag(
        None,
        "NAME",
        "A scikit-learn metric, recall:CLASS and the like, or an import path. Default: f1_macro.",
    )
    require: tuple[str, ...] = flag(
        (),
        "FLOOR",
        'What the winner must meet: "recall:stunted>=0.9", "rows_per_second>=5000" or '
        '"megabytes<=10". Repeats.',
    )


@dataclass(frozen=True)
class SplitsOptions:
    """Which rows score a model."""

    folds: int | None = flag(None, "K", "Validation folds; 1 is one 80:20 split. Default: 5.")
    repeats: int | None = flag(None, "R", "Times to reshuffle the folds. Default: 1.")
    holdout: float | None = flag(
        None, "SHARE", "Share of rows that the search never sees; 0 for none. Default: 0.2."
    )
    test: str | None = flag(None, "FILE", "A labelled file to use in place of the holdout.")
    group: str | None = flag(None, "COL", "Rows that share this value stay on one side of a split.")
    order: str | None = flag(
        None,
        "COL",
        "A date or number. The holdout is the latest rows; folds train on earlier ones.",
    )
    split: Literal["grouped", "random"] | None = flag(
        None, None, "random lets twins cross a split, as most papers do. Default: grouped."
    )


@dataclass(frozen=True)
class SearchOptions:
    """What is searched, how, and for how long."""

    space: str | Mapping[str, Any] = flag(
        "auto", "NAME|FILE", "A built-in space or a YAML file. Default: auto."
    )
    encoder: str | None = flag(
        None,
        "NAME|FOLDER",
        "The pretrained model of --space semantic, on Hugging Face or on disk.",
    )
    sampler: Literal["tpe", "grid", "random"] | None = flag(
        None, None, "How candidates are chosen. Default: tpe."
    )
    time: str | float | None = flag(
        None,
        "90s|10m",
        "Bounds this whole command. Default: 60s; none for a grid or with --trials.",
    )
    trials: int | None = flag(None, "N", "The study's total number of trials.")
    fold_timeout: str | float = flag(
        "1h", "90s|10m", "A trial fails if one fold takes longer. Default: 1h."
    )
    jobs: int | None = flag(None, "N", "Worker processes. Default: one for each core.")
    seed: int = flag(0, "N", "Seeds the folds, the sampler and the models. Default: 0.")
    scheduler: str | None = flag(None, "ADDRESS", "Run the trials on this Dask scheduler.")


@dataclass(frozen=True)
class RecordsOptions:
    """Where the results go."""

    name: str | None = flag(None, "STUDY", "The study's name. Default: file stem and fingerprint.")
    model: str | None = flag(None, "NAME", "The registered model's name. Default: file stem.")
    register: bool = flag(True, None, "Register the winner under the alias challenger.")
    experiment: str | None = flag(None, "NAME", "The MLflow experiment. Default: file stem.")
    tag: tuple[str, ...] = flag((), "K=V", "Tag the study's runs. Repeats.")
    storage: str | None = flag(
        None, "URL", "An Optuna database. Default: PILAH_STORAGE, or else a file in mlruns."
    )


SEARCH_OPTIONS = (Data, GoalOptions, SplitsOptions, SearchOptions, RecordsOptions)


def from_keywords(groups: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
    """A record of each group, from keywords that are spelled like its flags."""
    known = {option.name: option for group in groups for option in fields(group)}
    given = {}
    for name, value in keywords.items():
        if name not in known:
            raise unknown("option", name, known)
        if known[name].default == () and value is not None:
            value = tuple(map(str, value)) if isinstance(value, list | tuple) else (str(value),)
        given[name] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return [
        group(**{f.name: given[f.name] for f in fields(group) if given.get(f.name) is not None})
        for group in groups
    ]
