"""Named sets of arrays, as .npz files in a folder. Each is written whole or not at all."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from pilah.datasets.arrays import as_arrays
from pilah.records import Array


class ArrayFiles:
    """Without a `path`, or unless it is `writable`, whatever is written stays in memory."""

    def __init__(self, path: Path | None, writable: bool) -> None:
        self._path, self._target = path, path if writable else None
        self._memory: dict[str, dict[str, Array]] = {}

    def write(self, name: str, **values: Any) -> None:
        arrays = as_arrays(values)
        if self._target is None:
            self._memory[name] = arrays
            return
        target = self._target / f"{name}.npz"
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_suffix(".partial")
        with partial.open("wb") as file:
            np.savez(file, **arrays)
        partial.replace(target)

    def read(self, name: str, skipped: Collection[str] = ()) -> dict[str, Array] | None:
        if self._path is None or name in self._memory:
            return self._memory.get(name)
        try:
            with np.load(self._path / f"{name}.npz") as stored:
                return {key: stored[key] for key in stored if key not in skipped}
        except (FileNotFoundError, EOFError, BadZipFile):
            # A power cut can leave a renamed file empty.
            return None

    def remove(self, folder: str, unwanted: Callable[[str], bool]) -> None:
        """Remove those in a subfolder whose own names are `unwanted`."""
        for name in list(self._memory):
            if name.startswith(f"{folder}/") and unwanted(name.removeprefix(f"{folder}/")):
                del self._memory[name]
        for file in self._target.glob(f"{folder}/*.npz") if self._target else ():
            if unwanted(file.stem):
                file.unlink()
