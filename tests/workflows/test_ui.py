import os
import socket
import sys
from types import SimpleNamespace

import pytest
import requests
from typer.testing import CliRunner

import pilah
from pilah.cli.app import app
from pilah.errors import InputError
from pilah.tracking.runs.views import SavedView
from pilah.workflows.ui import serve_ui
from tests.tracking.made import a_store, a_study, track
from tests.workflows.use.test_serving import running


def test_a_busy_port_or_an_unknown_study_is_the_users_to_mend():
    a_store()
    track(a_study())
    with pytest.raises(InputError, match="Did you mean 'clinic'"):
        serve_ui("clinik", 0, print)
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(InputError, match="--port"):
        serve_ui("clinic", busy.getsockname()[1], print)


@pytest.fixture
def colab(monkeypatch):
    """Stands in for google.colab, and gives the frames that it was asked to show."""
    frames = []

    def eval_js(code):
        port = code.removeprefix("google.colab.kernel.proxyPort(").removesuffix(")")
        return f"https://{int(port)}-m-s-abc.us-west1-1.prod.colab.dev/"

    output = SimpleNamespace(
        eval_js=eval_js,
        serve_kernel_port_as_iframe=lambda port, path, height: frames.append((port, path)),
    )
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(output=output))
    monkeypatch.setitem(sys.modules, "google.colab.output", output)
    return frames


def test_in_colab_one_server_answers_its_proxy_and_nobody_else_until_it_is_stopped(colab):
    a_store()
    track(a_study())
    track(a_study(name="later"))
    environment = dict(os.environ)
    board = pilah.ui("clinic", port=0)
    try:
        again = pilah.ui()
        (port, path), (same_port, _) = colab
        origin = f"https://{port}-m-s-abc.us-west1-1.prod.colab.dev"
        assert (board.url, same_port, again.study) == (origin + path, port, "later")
        assert path.startswith("/#/experiments/")
        assert dict(os.environ) == environment

        def asked(**headers):
            url = f"http://127.0.0.1:{port}/ajax-api/2.0/mlflow/experiments/search"
            return requests.post(url, json={"max_results": 9}, headers=headers)

        proxy = "m-s-abc.us-west1-b.c.codatalab-user-runtimes.internal:8007"
        answer = asked(Host=proxy, Origin=origin)
        assert "clinic" in [experiment["name"] for experiment in answer.json()["experiments"]]
        assert "X-Frame-Options" not in answer.headers
        framers = answer.headers["Content-Security-Policy"].split()
        assert "https://*.googleusercontent.com" in framers and "*" not in framers
        assert asked(Host=proxy, Origin=origin.replace("abc", "other")).status_code == 403
        assert asked(Host="example.org").status_code == 403
    finally:
        board.stop()
    with pytest.raises(requests.ConnectionError):
        asked()


def test_a_ui_that_cannot_start_says_why(monkeypatch):
    a_store()
    monkeypatch.setattr("pilah.tracking.serving.ui_process.__name__", "pilah.no_such_module")
    with pytest.raises(pilah.PilahError, match=r"did not start: .*no_such_module"):
        pilah.ui(port=0)


def test_the_command_announces_a_link_that_answers_and_that_no_other_page_may_frame():
    a_store()
    track(a_study())
    with running("ui", "clinic") as leaderboard:
        assert leaderboard["url"].startswith("http://127.0.0.1:")
        assert requests.get(leaderboard["url"]).headers["X-Frame-Options"] == "SAMEORIGIN"


def test_a_teams_server_gets_its_own_link_and_advice_on_keeping_the_view(monkeypatch):
    saved = "https://team.example", SavedView("clinic", "7", "uid")
    monkeypatch.setattr("pilah.workflows.ui._saved_view", lambda study: saved)
    printed = CliRunner().invoke(app, ["ui"]).output
    assert "https://team.example/#/experiments/7/runs?" in printed
    assert "Override saved view" in printed
