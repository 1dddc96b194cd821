"""Showing studies in MLflow's UI: in the foreground for the command, or beside a notebook."""

import atexit
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from urllib.parse import urlsplit

from pilah.displayed import Displayed
from pilah.errors import PilahError
from pilah.reports.displays.kernel import Output, in_notebook
from pilah.reports.displays.view import View
from pilah.tracking.runs import views
from pilah.tracking.serving import servers
from pilah.tracking.serving.ui_process import Access, UiProcess
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.internals import ui_app
from pilah.tracking.stores.store import collector_paused
from pilah.workflows.registry.restoring import restore_leaderboard

_UI_PORT = 5000
_FRAME_HEIGHT = 640
_LOCAL = Access(("http://localhost:*", "http://127.0.0.1:*", "vscode-webview:", "vscode-file:"))
_COLAB_PAGES = ("https://*.google.com", "https://*.googleusercontent.com", "https://*.colab.dev")
_COLAB_HOSTS = ("*.codatalab-user-runtimes.internal", "*.codatalab-user-runtimes.internal:*")
"""Colab's proxy asks by the machine's private name, which no public domain can imitate."""

_started: dict[str, UiProcess] = {}
"""The UIs that `ui` has started, by their stores' addresses."""


@dataclass(frozen=True, repr=False)
class Leaderboard(Displayed):
    """The link to a study in MLflow's UI. `study` is None if no study has run yet."""

    study: str | None
    url: str
    served: bool
    """False if the link leads to a team's server, which is running already."""

    def stop(self) -> None:
        """Stop the UI that `pilah.ui` started for this link, if it still runs."""
        for process in _started.values():
            if self.url == _address(process) or self.url.startswith(f"{_address(process)}/"):
                process.stop()


def ui(study: str | None = None, *, port: int | None = None) -> Leaderboard:
    """Start MLflow's UI in the background, and in a notebook show a study's leaderboard in it.

    Later calls use the same server. It listens on 127.0.0.1 only, and ends when Python does.
    In Colab it is shown through Colab's port proxy.

    Parameters
    ----------
    study : str
        A name from `pilah.studies()`. Default: the study that ran last.
    port : int
        The port on 127.0.0.1. Default: a free one.

    Returns
    -------
    Leaderboard
        Its `url` opens the study's trials, best first. Its `stop()` stops the server.

    Examples
    --------
    >>> board = pilah.ui("forum")
    >>> board.url
    'http://127.0.0.1:...'
    >>> board.stop()
    """
    uri, view = _saved_view(study)
    name = view.study if view else None
    if _is_remote(uri):
        return Leaderboard(name, views.link(uri, view), served=False)
    process = _running_ui(uri, port)
    board = Leaderboard(name, views.link(_address(process), view), served=True)
    if process.access.origin:
        path = board.url.removeprefix(process.access.origin) or "/"
        show = import_module("google.colab.output").serve_kernel_port_as_iframe
        show(process.port, path=path, height=_FRAME_HEIGHT)
    elif in_notebook():
        Output(View("", frame=board.url))
    return board


def serve_ui(study: str | None, port: int | None, ready: Callable[[Leaderboard], None]) -> None:
    """Show the store until interrupted. `ready` gets the link to a study, by default the latest."""
    uri, view = _saved_view(study)

    def announce(address: str, served: bool = True) -> None:
        ready(Leaderboard(view.study if view else None, views.link(address, view), served))

    if _is_remote(uri):
        announce(uri, served=False)
        return
    with servers.listen(port, _UI_PORT) as listener:
        with collector_paused():
            app = ui_app(uri)
        servers.run(app, listener, announce)


def _saved_view(study: str | None) -> tuple[str, views.SavedView | None]:
    """The store's address, and the study's leaderboard in it."""
    restore_leaderboard(study)
    with opened_store() as store:
        return store.uri, views.find(store, study)


def _is_remote(uri: str) -> bool:
    return uri.startswith(("http://", "https://"))


def _running_ui(uri: str, port: int | None) -> UiProcess:
    """The store's UI, which is started anew only if it has stopped or must have another address."""
    earlier = _started.get(uri)
    if earlier and earlier.running and (not port or port == earlier.port):
        if earlier.access == _access(port := earlier.port):
            return earlier
        earlier.stop()
    with servers.listen(port, _UI_PORT) as listener:
        port = listener.getsockname()[1]
    process = UiProcess(uri, port, _access(port))
    atexit.register(process.stop)
    if earlier:
        earlier.stop()
    _started[uri] = process
    return process


def _access(port: int) -> Access:
    """In Colab, the one address that its proxy gives this port. Elsewhere, this machine alone."""
    if "google.colab" not in sys.modules:  # Colab's kernel is part of that package.
        return _LOCAL
    given = import_module("google.colab.output").eval_js(f"google.colab.kernel.proxyPort({port})")
    parts = urlsplit(str(given))
    if not (parts.scheme and parts.netloc):
        raise PilahError("Colab gave the UI no address. Run the cell with the notebook open.")
    return Access(_COLAB_PAGES, f"{parts.scheme}://{parts.netloc}", _COLAB_HOSTS)


def _address(process: UiProcess) -> str:
    return process.access.origin or f"http://127.0.0.1:{process.port}"
