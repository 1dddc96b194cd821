import os
import socket
import subprocess
import sys
import time
import urllib.request

import psutil
import pytest

from pilah.tracking.stores.address import configured_store
from tests.tracking.made import a_store


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a real `mlflow server` on loopback."""
    folder = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "server", "--workers=1", f"--port={port}"]
    process = psutil.Popen(
        [*command, "--host=127.0.0.1", "--backend-store-uri=sqlite:///team.db"],
        cwd=folder,
        env={**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    address = f"http://127.0.0.1:{port}"
    try:
        while not _answers(address):
            assert process.poll() is None, "mlflow server did not start"
            time.sleep(0.1)
        yield address
    finally:
        for each in (*process.children(recursive=True), process):
            each.kill()
        process.wait()


@pytest.fixture(params=["file", "server"])
def store(request, monkeypatch):
    """Each kind of store in turn. Tests share the server, and keep apart by uids and names."""
    if request.param == "file":
        return a_store()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", request.getfixturevalue("server"))
    return configured_store()


def _answers(address):
    try:
        return urllib.request.urlopen(f"{address}/health").status == 200
    except OSError:
        return False
