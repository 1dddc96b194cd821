"""MLflow stores of format 1, and what that format left unrecorded about a study's files.

`predict` imports this module, so it imports nothing slow.
"""

import json
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice, pairwise, takewhile
from pathlib import Path

from pilah.records import STORE

REIGN = "pilah.reign"
_FILE_FLAGS = ("--test", "--slang", "--stop-words", "--protected-words", "--keywords", "--space")
_READING_FLAGS = ("--sheet", "--separator", "--decimal", "--dates")
_JOURNAL_HEAD = 5


def pending_move(champion_tags: Mapping[str, str]) -> str | None:
    """The JSON note of the last move of `champion`. It was a tag of the version, not the model."""
    return champion_tags.get(REIGN)


def first_description(tags: Mapping[str, str]) -> str:
    """The description that earlier releases gave a version with these tags."""
    return "Trial {} of {}: {}".format(
        *(tags.get(f"pilah.{k}") for k in ("trial", "study", "candidate"))
    )


def is_only_visited(database: Path, artifact_locations: Iterable[str]) -> bool:
    """Whether a database that has pilah's own table belongs to someone else nonetheless.

    The table was added to any database that pilah opened. So away from the usual place, one whose
    experiments keep their files elsewhere than pilah would is taken to be another's.
    """
    usual = database.parts[-2:] == (STORE.name, "mlflow.db")
    return not usual and any("/mlartifacts/" not in where for where in artifact_locations)


def study_sources(folder: Path) -> Iterator[str]:
    """The files that a study read. They were named only in the command at its journal's top."""
    with suppress(OSError, ValueError), (folder / "optuna.log").open("rb") as journal:
        for line in islice(journal, _JOURNAL_HEAD):
            if study := json.loads(line).get("user_attr", {}).get("study"):
                yield from _files_named_in(study["command"])


def read_same_data(command: str, other: str) -> bool:
    """Whether two search commands name the same data. Versions had no tag for their data's path."""
    return _files_named_in(command)[:1] == _files_named_in(other)[:1] != ["DATAFRAME"]


def data_read_by(command: str) -> tuple[list[str], dict[str, str | bool]]:
    """A search's data, and the options that it was read with, which had no record of their own."""
    data, words = _parsed(command)
    reading = {flag[2:]: value for flag, value in pairwise(words) if flag in _READING_FLAGS}
    return data, {**reading, "header": "--no-header" not in words}


def _files_named_in(command: str) -> list[str]:
    data, words = _parsed(command)
    return [*data, *(value for flag, value in pairwise(words) if flag in _FILE_FLAGS)]


def _parsed(command: str) -> tuple[list[str], list[str]]:
    """The data that a search command names, and all of its words."""
    words = [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")[2:]]
    return list(takewhile(lambda word: not word.startswith("--"), words)), words
