import shutil
import socket

import pytest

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
