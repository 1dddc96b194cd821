"""Writing a registered version as a folder that works without pilah, MLflow or the project."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pilah.displayed import Displayed
from pilah.migration.models import REPLACED_FILES
from pilah.tracking.registry import version_files, versions
from pilah.tracking.serving import exports
from pilah.tracking.serving.card import facts_in, holders_of_rows
from pilah.tracking.serving.packaging import model_files
from pilah.tracking.stores.address import opened_store


@dataclass(frozen=True, repr=False)
class Export(Displayed):
    """The result of `export`: which version was written, where, and what it needs."""

    model: str
    version: int
    folder: Path
    megabytes: float
    requirements: tuple[str, ...]
    """The lines of the folder's requirements.txt."""
    holds_training_rows: tuple[str, ...]
    """The members that keep rows of the training data, such as a kernel SVM. Usually none."""


def export(
    model: str, folder: str | os.PathLike[str], *, trust: str | Sequence[str] = ()
) -> Export:
    """Write a version as a folder for a colleague, a Streamlit page or a container.

    The folder's README.md shows how to predict with nothing but its requirements.txt installed.
    `predict`, `evaluate` and `load_model` take the folder in place of a name.

    Parameters
    ----------
    model : str
        A name (its champion), `name@alias` or `name/3`.
    folder : path
        A new or empty folder, or an earlier export. Files that you added there are kept.
    trust : str or list of str
        The classes of your own that the model holds, as `module.Class`.

    Returns
    -------
    Export
        The `version` that was written, the folder's size, and its `requirements`.

    Examples
    --------
    >>> exported = pilah.export("forum@challenger", "forum-model")
    >>> pilah.load_model(exported.folder).predict(["jadwal vaksin campak"]).shape
    (1,)
    """
    exports.check_target(target := Path(folder).expanduser())
    with opened_store() as store:
        version = versions.resolve(store, model)
        saved = version_files.read(store, version, version_files.MODEL)
        loaded = versions.load(store, version, trust)
        training = versions.training_summary(store, version)
        largest = training.largest.tolist() if training else None
        metric = version.tags.get("pilah.metric")
        facts = {"model": version.name, "version": version.number, **facts_in(version.tags)}
        written = model_files(loaded, saved, None, facts)
        with version_files.data_files(store, version) as data:
            files = {name: path for name, path in data.items() if name not in REPLACED_FILES}
            record = exports.ExportRecord(version.name, version.number, metric, largest)
            exports.write(target, files | written, record)
    size = sum((target / name).stat().st_size for name in files | written)
    pins = tuple(written["requirements.txt"].decode().split())
    holders = tuple(holders_of_rows(loaded))
    return Export(version.name, version.number, target, round(size / 1e6, 2), pins, holders)
