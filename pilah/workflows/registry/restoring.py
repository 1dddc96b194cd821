"""Putting a study's leaderboard back into MLflow after its runs or the whole store were deleted."""

from contextlib import suppress

from pilah.errors import InputError
from pilah.tracking.runs import views
from pilah.tracking.runs.sync import restore_runs
from pilah.tracking.stores.address import opened_store


def restore_leaderboard(study: str | None) -> None:
    """Make sure that MLflow can show the named study or, with no name, some study if any exists."""
    with opened_store() as store, suppress(InputError):
        if store.exists() and views.find(store, study) is not None:
            return
    from pilah.search.storage.studies import Storage

    storage = Storage(None)
    found = filter(None, map(storage.find, storage.names() if study is None else [study]))
    if (newest := max(found, key=lambda store: store.definition.created, default=None)) is not None:
        ranked = newest.ranked()
        final = storage.artifacts(newest.definition).final(ranked[0].number) if ranked else None
        restore_runs(newest.definition, ranked, final.verdict if final else None)
