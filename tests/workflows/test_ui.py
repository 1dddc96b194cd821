import os
import shutil
import socket
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

import pilah
from pilah.errors import InputError
from pilah.workflows.ui import serve_ui
from tests.tracking.made import a_store, a_study, a_trial, track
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


@pytest.fixture
def jupyter(project):
    """The address of the working folder's files, on another site than the UI's, as Jupyter is."""
    handler = partial(SimpleHTTPRequestHandler, directory=project)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://localhost:{server.server_port}"
        server.shutdown()


def test_a_notebooks_frame_shows_the_study_as_a_sorted_leaderboard(jupyter, request):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not installed")
    playwright = pytest.importorskip("playwright.sync_api")
    a_store()
    scores = [0.25, 0.75, 0.5]
    trials = [a_trial(number, score) for number, score in enumerate(scores)]
    track(a_study(metric="recall:>50K"), new=[*trials, a_trial(3, None, state="pruned")])
    track(a_study(name="later"), new=[a_trial(9, 0.875)])

    board = pilah.ui("clinic", port=0)
    request.addfinalizer(board.stop)
    Path("index.html").write_text(f'<iframe src="{board.url}" width="1560" height="860"></iframe>')

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        loopback = ("http://127.0.0.1:", jupyter)
        page.route(lambda url: not url.startswith(loopback), lambda route: route.abort())
        page.goto(jupyter)
        frame = page.frame_locator("iframe")
        names = frame.get_by_role("link", name="candidate")
        playwright.expect(names).to_have_count(3, timeout=60_000)
        ranked = sorted(names.all(), key=lambda name: name.bounding_box()["y"])
        assert [name.inner_text() for name in ranked] == [f"candidate {n}" for n in (1, 2, 0)]
        assert {"0.75", "1.5"} <= set(frame.get_by_role("gridcell").all_inner_texts())
