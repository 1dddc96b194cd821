"""MLflow's UI in a process of its own, which ends when the process that started it does.

MLflow's server takes its settings from the environment and keeps them in globals. In a thread it
would change the caller's process, and could never be pointed at another store.
"""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pilah.errors import PilahError
from pilah.tracking.serving import servers
from pilah.tracking.stores.internals import ui_app
from pilah.tracking.stores.settings import mlflow_settings
from pilah.tracking.stores.store import collector_paused

_READY = b"ready"
_LOCAL_HOSTS = ("127.0.0.1:*", "localhost:*")


@dataclass(frozen=True)
class Access:
    """Who may use the UI. It listens on loopback only, and MLflow refuses every other name."""

    framers: tuple[str, ...]
    """The pages that may show it in a frame, as sources of a Content-Security-Policy."""
    origin: str | None = None
    """The address under which a proxy shows it to the browser."""
    hosts: tuple[str, ...] = ()
    """Patterns for the names by which that proxy asks for it."""


class UiProcess:
    """A running UI. Constructing it returns once requests are answered."""

    def __init__(self, uri: str, port: int, access: Access) -> None:
        self.port, self.access = port, access
        environment = os.environ | {
            "MLFLOW_TRACKING_URI": uri,
            "MLFLOW_SERVER_X_FRAME_OPTIONS": "NONE",  # It cannot list pages, as _framed does.
            "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
        }
        if access.origin:
            hosts = (*_LOCAL_HOSTS, urlsplit(access.origin).netloc, *access.hosts)
            environment["MLFLOW_SERVER_ALLOWED_HOSTS"] = ",".join(hosts)
            environment["MLFLOW_SERVER_CORS_ALLOWED_ORIGINS"] = access.origin
        with tempfile.TemporaryFile() as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(port), *access.framers],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
                start_new_session=True,  # Interrupting a kernel signals its whole process group.
            )
            try:
                if _READY not in map(bytes.strip, self._process.stdout or ()):
                    errors.seek(0)
                    cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise PilahError(f"MLflow's UI did not start: {cause}")
            except BaseException:
                self.stop()
                raise

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        with self._process:
            self._process.kill()


def _framed(app: Any, framers: list[str]) -> Callable[..., Awaitable[None]]:
    """The ASGI app, with a header on each answer that lets only these pages show it in a frame."""
    policy = b"content-security-policy", " ".join(["frame-ancestors 'self'", *framers]).encode()

    async def answer(scope: Any, receive: Any, send: Any) -> None:
        async def send_with_policy(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), policy]
            await send(message)

        await app(scope, receive, send_with_policy)

    return answer


def _exit_with_parent() -> None:
    """However the parent ends, its end of this pipe is closed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _announce(address: str) -> None:
    os.write(1, b"\n" + _READY + b"\n")
    os.dup2(2, 1)  # Nobody reads the pipe from now on, and a full one would block the server.
    # Not before, because on Windows a blocked read of stdin holds up the loading of libraries.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _serve(port: str, *framers: str) -> None:
    with mlflow_settings(), servers.listen(int(port), 0) as listener:
        with collector_paused():
            app = ui_app(os.environ["MLFLOW_TRACKING_URI"])
        servers.run(_framed(app, list(framers)), listener, _announce)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
