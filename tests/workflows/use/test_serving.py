import json
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import pytest
import requests

from pilah.errors import InputError
from pilah.workflows.use import serving
from pilah.workflows.use.prediction import predict
from tests.tracking.made import a_store, a_study, a_trial, a_version, patients, track


@contextmanager
def running(*arguments):
    """Start a command that keeps running, and give what it announces."""
    command = [sys.executable, "-m", "pilah", *arguments, "--port=0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            text = ""
            while not text.endswith("\n}\n"):
                text += (line := process.stdout.readline())
                assert line, "the command ended"
            yield json.loads(text)
        finally:
            process.kill()


def test_a_served_model_answers_raw_records_as_predict_does():
    a_store()
    a_version("clinic", patients(200))
    records = [
        {"kind": "a", "x": 2, "noise": 0, "extra": "ignored"},
        {"noise": None, "kind": "never seen", "x": -1.5},
        {"x": None, "noise": 1, "kind": None},
    ]
    expected = predict("clinic/1", pd.DataFrame(records))
    with running("serve", "clinic@challenger") as endpoint:
        assert endpoint["url"].startswith("http://127.0.0.1:")

        def answers(**request):
            return requests.post(endpoint["url"], **request).json()["predictions"]

        as_csv = pd.DataFrame(records).to_csv(index=False)
        for found in (
            answers(json={"dataframe_records": records}),
            [answers(json={"dataframe_records": [record]})[0] for record in records],
            answers(data=as_csv, headers={"Content-Type": "text/csv"}),
        ):
            served = pd.DataFrame(found)
            pd.testing.assert_frame_equal(served, expected[served.columns], atol=1e-6)
        refused = requests.post(endpoint["url"], json={"dataframe_records": [{"x": 1, "noise": 1}]})
    assert refused.status_code == 400
    assert "missing inputs ['kind']" in refused.json()["message"]


def test_a_busy_port_or_an_unknown_study_is_the_users_to_mend():
    a_store()
    track(a_study())
    with pytest.raises(InputError, match="Did you mean 'clinic'"):
        serving.ui("clinik", 0, print)
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(InputError, match="--port"):
        serving.ui("clinic", busy.getsockname()[1], print)


def test_the_link_opens_the_study_as_a_sorted_leaderboard():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not installed")
    playwright = pytest.importorskip("playwright.sync_api")
    a_store()
    scores = [0.25, 0.75, 0.5]
    trials = [a_trial(number, score) for number, score in enumerate(scores)]
    track(a_study(metric="recall:>50K"), new=[*trials, a_trial(3, None, state="pruned")])
    track(a_study(name="later"), new=[a_trial(9, 0.875)])

    with running("ui", "clinic") as leaderboard, playwright.sync_playwright() as driver:
        assert leaderboard["url"].startswith("http://127.0.0.1:")
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        page.goto(leaderboard["url"])
        names = page.get_by_role("link", name="candidate")
        playwright.expect(names).to_have_count(3, timeout=60_000)
        ranked = sorted(names.all(), key=lambda name: name.bounding_box()["y"])
        assert [name.inner_text() for name in ranked] == [f"candidate {n}" for n in (1, 2, 0)]
        assert {"0.75", "1.5"} <= set(page.get_by_role("gridcell").all_inner_texts())
