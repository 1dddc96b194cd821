"""Putting a study's leaderboard back into MLflow after its runs or the whole store were deleted."""

from contextlib import suppress

from pilah.errors import InputError
from pilah.tracking import views
from pilah.tracking.address import opened_store
from pilah.tracking.runs import restore_runs


def restore_leaderboard(study: str | None) -> None:
    """Make sure that MLflow can show the named study or, with no name, some study if any exists."""
    with opened_store() as store, suppress(InputError):
        if store.exists() and views.board(store, study) is not None:
            return
    from pilah.search.folder import Folder
    from pilah.search.history import Archive

    archive = Archive(None)
    found = filter(None, map(archive.find, archive.names() if study is None else [study]))
    if (history := max(found, key=lambda one: one.study.created, default=None)) is not None:
        ranked = history.ranked()
        final = Folder(history.folder, history.study).final(ranked[0].number) if ranked else None
        restore_runs(history.study, ranked, final.verdict if final else None)
