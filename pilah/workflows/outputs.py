"""Keeping a command's output from replacing its own input, or a file that a study was read from.

This runs before every prediction that is saved, so it reads the studies' folders directly and
imports neither Optuna nor MLflow.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pilah.errors import InputError
from pilah.migration.registry import study_sources
from pilah.records import StudyDefinition
from pilah.search.storage import SOURCES_FILE, STUDIES


def check_output(
    output: str | os.PathLike[str] | None, *inputs: object, flag: str = "--output"
) -> None:
    """Raise InputError if writing `output` would replace one of `inputs` or a study's data.

    An input that is not a path, such as a DataFrame or None, is passed over.
    """
    # Resolved first, since "missing/../data.csv" is a file as soon as the writer makes that folder.
    target = Path(output or "").expanduser().resolve()
    if not (target.is_file() or target.suffix.lower() == ".txt"):  # A new text changes a folder.
        return
    for given in inputs:
        if isinstance(given, str | os.PathLike) and _is_read_from(target, given):
            raise InputError(
                f"{flag} would overwrite the input, {given}. Give {flag} another name."
            )
    for folder in sorted(STUDIES.glob("*/")):
        if any(_is_read_from(target, path) for path in (*_noted(folder), *study_sources(folder))):
            raise InputError(
                f"The study {folder.name} was read from {output}, so pilah will not overwrite it. "
                f"Give {flag} another name, or move that file away first."
            )


def protect_sources(study: StudyDefinition) -> None:
    """Note the files that this search reads, wherever the study itself is stored.

    A file in the project is noted by its relative path too, which holds after the project moves.
    """
    absolute = [Path(source) for source in study.sources]
    inside = [path.relative_to(Path.cwd()) for path in absolute if path.is_relative_to(Path.cwd())]
    folder = STUDIES / study.name
    new = {path.as_posix() for path in (*absolute, *inside)} - set(_noted(folder))
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / SOURCES_FILE).open("a", encoding="utf-8") as file:
        file.writelines(f"\n{json.dumps(path)}" for path in sorted(new))


def _is_read_from(target: Path, source: str | os.PathLike[str]) -> bool:
    """Whether the resolved target is that file by any name, or one of the texts in that folder."""
    with suppress(OSError, RuntimeError, ValueError):
        path = Path(source).expanduser()
        if path.is_dir():
            return target.suffix.lower() == ".txt" and path.resolve() in target.parents
        return target.samefile(path)
    return False


def _noted(folder: Path) -> Iterator[str]:
    with suppress(OSError):
        for line in (folder / SOURCES_FILE).read_bytes().splitlines():
            with suppress(ValueError):  # A kill can tear a line.
                yield json.loads(line)
