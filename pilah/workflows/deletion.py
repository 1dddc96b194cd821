"""Removing a study, and giving its disk back."""

from dataclasses import dataclass

from pilah.displayed import Displayed
from pilah.errors import PilahError
from pilah.search.storage.studies import Storage
from pilah.tracking.runs.removal import remove_runs
from pilah.tracking.stores.address import opened_store


@dataclass(frozen=True, repr=False)
class Deletion(Displayed):
    """The result of `delete`: what is gone, and what stays."""

    study: str
    trials: int
    runs: int
    """The MLflow runs that were removed. A run that holds a version stays."""
    megabytes: float
    """The size of the files that were removed, and of the space that SQLite gave back."""
    versions: tuple[str, ...]
    """The versions that came from the study. They stay, and work as before."""
    kept: tuple[str, ...]
    """The files among the study's that pilah did not write, and has left."""


def delete(study: str, *, storage: str | None = None) -> Deletion:
    """Remove a study for good: its trials, its copy of the rows and its MLflow runs.

    Its registered versions stay, and can still be used and promoted. A study that is running is
    refused. Unlike the command, this asks for no confirmation.

    Parameters
    ----------
    study : str
        A name from `pilah.studies()`. It is then free for another study.
    storage : str
        The Optuna database that holds the study.

    Returns
    -------
    Deletion
        The `megabytes` that were freed, and the `versions` that stay.

    Examples
    --------
    >>> pilah.delete("forum").versions
    ('forum/1',)
    """
    opened = Storage(storage)
    name = opened.open(study).definition.name
    try:
        with opened.locked(name, cure="stop it first"):
            found = opened.open(name)
            definition, before = found.definition, opened.size(found.definition)
            # Scores can be computed again, and on a full disk MLflow's database needs the room.
            opened.artifacts(definition, writable=True).keep_scores(())
            scores = before - opened.size(definition)
            with opened_store() as store:
                runs = remove_runs(store, definition.uid)
            freed, kept = opened.delete(definition)
    except OSError as error:
        raise PilahError(
            f"Could not delete all of {name}: {error.filename}: {error.strerror}. Close what has "
            "it open, or go to a folder that you may write to, and run the same command again."
        ) from error
    opened.remove_folder(name)
    megabytes = round((scores + freed + runs.freed) / 1e6, 2)
    left = (*map(str, kept), *runs.kept)
    return Deletion(name, len(found.trials), runs.count, megabytes, runs.versions, left)
