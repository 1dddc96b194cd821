"""MLflow's pages as `pilah ui` serves them, in a browser window as wide as a laptop's."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import pilah
from tests.tracking.made import a_store, a_study, a_trial, a_version, patients, track

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

RANKED = ["★ winner #1 candidate 1", "#2 candidate 2", "#0 candidate 0"]
DENY_STORAGE = """for (const name of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, name, {get() { throw new Error("denied"); }})"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def links(browser, tmp_path_factory):
    """The links to two studies of one experiment, on one server that also has a model."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("project"))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        a_store()
        a_version("m", patients(200), name="registered")
        pilah.promote("m", force=True)
        trials = [a_trial(0, 0.9, shortfall="misses"), a_trial(1, 2 / 3), a_trial(2, 2 / 3)]
        track(a_study(metric="recall:>50K"), new=[*trials, a_trial(3, None, state="pruned")])
        track(a_study(name="later"), new=[a_trial(9, 0.875, params={"depth": 4})])
        first, later = pilah.ui("clinic", port=0), pilah.ui()
    yield first.url, later.url
    first.stop()


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        loopback = ("http://127.0.0.1:", "http://localhost:")
        context.route(lambda url: not url.startswith(loopback), lambda route: route.abort())
        context.set_default_timeout(60_000)
        yield context.new_page()


def assert_leaderboard(page):
    """The study `clinic`: its name, its order, its winner, a rounded score and a setting."""
    expect(page.get_by_role("heading", name="Runs of clinic")).to_be_visible()
    names = page.locator(".ag-row").get_by_role("link", name="candidate")
    expect(names).to_have_count(3)
    for text in ("0.6667", "misses", "1.5"):
        expect(page.get_by_role("gridcell", name=text, exact=True).first).to_be_in_viewport(ratio=1)
    downwards = sorted(names.all(), key=lambda name: name.bounding_box()["y"])
    assert [name.inner_text() for name in downwards] == RANKED


def test_the_leaderboard_outlasts_a_reload_back_and_the_breadcrumbs(page, links):
    def follow_breadcrumb():
        page.locator("main").get_by_role("link", name="clinic", exact=True).first.click()
        assert_leaderboard(page)

    page.goto(links[0])
    assert_leaderboard(page)
    page.reload()
    assert_leaderboard(page)
    for go_back in (lambda: (page.go_back(), assert_leaderboard(page)), follow_breadcrumb):
        page.get_by_role("link", name="#2 candidate 2").click()
        expect(page.get_by_text("About this run")).to_be_visible()
        go_back()
    page.locator(".ag-header-select-all input").first.click()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparing 3 Runs").first).to_be_visible()
    follow_breadcrumb()

    page.goto(links[1])
    expect(page.get_by_role("heading", name="Runs of later")).to_be_visible()
    expect(page.get_by_role("columnheader", name="depth").first).to_be_visible()
    page.go_back()
    assert_leaderboard(page)


def test_a_versions_page_has_sentences_and_no_json(page, links):
    page.goto(f"{links[0].partition('#')[0]}#/models/m/versions/1")
    expect(page.get_by_text("m/1 was promoted")).to_be_visible()
    shown = page.locator("main").inner_text()
    assert "f1_macro 0.5000 in validation" in shown
    assert "{" not in shown and shown.count("pilah.") == 4


def test_a_notebooks_frame_shows_the_leaderboard_though_it_is_denied_storage(page, links, project):
    page.add_init_script(DENY_STORAGE)
    Path("index.html").write_text(f'<iframe src="{links[0]}" width="1340" height="740"></iframe>')
    handler = partial(SimpleHTTPRequestHandler, directory=project)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as jupyter:
        threading.Thread(target=jupyter.serve_forever, daemon=True).start()
        page.goto(f"http://localhost:{jupyter.server_port}")
        jupyter.shutdown()
    assert_leaderboard(page.frame_locator("iframe"))
