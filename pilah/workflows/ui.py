"""Showing studies in MLflow's UI."""

from collections.abc import Callable
from dataclasses import dataclass

from pilah.tracking.runs import views
from pilah.tracking.serving import servers
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.internals import ui_app
from pilah.tracking.stores.store import collector_paused

_UI_PORT = 5000


@dataclass(frozen=True)
class Leaderboard:
    """The link that `pilah ui` prints. `study` is None if no study has run yet."""

    study: str | None
    url: str
    served: bool
    """False if the link leads to a team's server, which is running already."""


def serve_ui(study: str | None, port: int | None, ready: Callable[[Leaderboard], None]) -> None:
    """Show the store until interrupted. `ready` gets the link to a study, by default the latest."""
    with opened_store() as store:
        view = views.find(store, study)

    def announce(address: str, served: bool = True) -> None:
        ready(Leaderboard(view.study if view else None, views.link(address, view), served))

    if store.uri.startswith(("http://", "https://")):
        announce(store.uri, served=False)
        return
    with servers.listen(port, _UI_PORT) as listener:
        with collector_paused():
            app = ui_app(store.uri)
        servers.run(app, listener, announce)
