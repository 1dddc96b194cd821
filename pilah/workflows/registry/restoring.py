"""Getting MLflow ready to show a study: after deletions there, or after an upgrade of pilah."""

from contextlib import suppress

from pilah.errors import InputError, StoreRefusedError
from pilah.tracking.registry import champions
from pilah.tracking.runs import views
from pilah.tracking.runs.sync import restore_runs
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import UID


def restore_leaderboard(study: str | None) -> None:
    """Make sure that MLflow can show the named study or, with no name, some study if any exists."""
    view = None
    with opened_store() as store, suppress(InputError):
        view = views.find(store, study) if store.exists() else None
        current = view is not None and views.is_current(store, view)
    if view is None:
        _write_runs(study, None)
        return
    with suppress(StoreRefusedError):  # A store that may only be read is shown as it is.
        if not current:
            _write_runs(view.study, view.uid)
        _tidy_versions(view.uid)


def _write_runs(name: str | None, uid: str | None) -> None:
    """Bring MLflow into line with the newest study in this project that has this name and uid."""
    from pilah.search.storage.studies import Storage

    storage = Storage(None)
    stores = filter(None, map(storage.find, storage.names() if name is None else [name]))
    found = (store for store in stores if uid in (None, store.definition.uid))
    if (newest := max(found, key=lambda store: store.definition.created, default=None)) is not None:
        ranked = newest.ranked()
        final = storage.artifacts(newest.definition).final(ranked[0].number) if ranked else None
        restore_runs(newest.definition, ranked, final.verdict if final else None)


def _tidy_versions(uid: str) -> None:
    """Rewrite the pages of the models that an earlier release registered from this study."""
    with opened_store() as store:
        for name in {version.name for version in store.versions() if version.tags.get(UID) == uid}:
            champions.record(store, name)
