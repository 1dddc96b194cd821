"""Take the manual's screenshots of the bundled example: python docs/screenshots.py

It needs Chromium, and the playwright of the `dev` extra.
"""

import os
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from playwright.sync_api import sync_playwright

import pilah

IMAGES = Path(__file__).resolve().parent / "images"
LAPTOP = {"width": 1366, "height": 768}
REPORT = {"width": 1000, "height": 1256}


def shoot(page, name):
    """Save what the page shows, unless it names a folder of this machine."""
    text = page.locator("body").inner_text()
    if shown := [str(path) for path in (Path.cwd(), IMAGES.parents[1]) if str(path) in text]:
        sys.exit(f"{name} was not saved, because its page shows {shown[0]}.")
    page.screenshot(path=IMAGES / name)


def shoot_leaderboard(browser, study):
    board = pilah.ui(study, port=0)
    try:
        page = browser.new_page(viewport=LAPTOP)
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        page.goto(board.url)
        page.get_by_role("link", name="winner").wait_for(timeout=60_000)
        page.get_by_role("columnheader", name="Parameters").first.wait_for()
        page.wait_for_timeout(1500)  # The columns slide into place.
        shoot(page, "leaderboard.png")
    finally:
        board.stop()


def shoot_report(browser, study):
    page = browser.new_page(viewport=REPORT)
    page.goto(pilah.report(study).path.resolve().as_uri())
    shoot(page, "report.png")


def main():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        sys.exit("Install Chromium first.")
    for name in ("MLFLOW_TRACKING_URI", "PILAH_STORAGE"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        study = pilah.search("example", name="forum", trials=30, jobs=1, progress=False).study.name
        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=chromium)
            shoot_leaderboard(browser, study)
            shoot_report(browser, study)


if __name__ == "__main__":
    main()
