"""The report in Chromium: on paper and on a phone."""

import base64
import contextlib
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from pilah.reports.languages import in_language
from pilah.reports.page import page
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from tests.reports.pages import contents_of
from tests.studies import searched

CLASSES = [f"Diabetes_melitus_tipe_{n}_dengan_komplikasi_ginjal_kronis_stadium_akhir" for n in "12"]
SPACE = {
    "defaults": {"sampler": "grid", "folds": 2},
    "table": {"rows": "classifier", "columns": "var_smoothing"},
    "classifier": {"gaussian-bayes": {"var_smoothing": [n / 100 for n in range(1, 10)]}},
}
MILLIMETRE = 96 / 25.4


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    """An Indonesian report with wide tables and long names that cannot break."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    playwright = pytest.importorskip("playwright.sync_api")
    random = np.random.default_rng(0)
    codes = random.integers(2, size=150)
    numbers = (random.normal(size=(150, 6)) + codes[:, None] / 2).round(2)
    frame = pd.DataFrame(numbers).add_prefix("on_antithyroid_medication_")
    with contextlib.chdir(tmp_path_factory.mktemp("browsed")), in_language("id"):
        study = searched(frame.assign(label=np.array(CLASSES)[codes]), space=SPACE)
        fit_final(Objective(study), study.ranked()[0])
        markup = page(contents_of(study))
    with playwright.sync_playwright() as driver:
        opened = driver.chromium.launch(executable_path=chromium).new_page()
        opened.set_content(markup)
        yield opened


def test_on_a4_nothing_is_cut_off_or_shrunk(tab, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": int((210 - 2 * 16) * MILLIMETRE), "height": 900})
    overflowing = """() => [...document.querySelectorAll("body *")].filter(one =>
        one.getBoundingClientRect().right > innerWidth + 1 ||
        (one.clientWidth && one.scrollWidth > one.clientWidth + 1)).map(one => one.outerHTML)"""
    assert [markup[:80] for markup in tab.evaluate(overflowing)] == []

    tab.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "report.pdf", "-"])
    printed = "".join(printed.decode().split())
    last_cells = tab.locator("tr > :last-child:visible").all_inner_texts()
    assert len(last_cells) > 20
    assert [cell for cell in last_cells if "".join(cell.split()) not in printed] == []


@pytest.mark.parametrize("width", [390, 1280])
def test_plots_are_legible_and_whatever_is_hidden_has_a_cue(tab, width):
    tab.emulate_media(media="screen")
    tab.set_viewport_size({"width": width, "height": 800})
    tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width

    images = tab.eval_on_selector_all("img", "all => all.map(one => [one.src, one.width])")
    assert len(images) >= 6
    for source, shown in images:
        svg = ElementTree.fromstring(base64.b64decode(source.partition(",")[2]))
        scale = shown / float(svg.get("viewBox").split()[2])
        styles = (text.get("style") for text in svg.findall(".//{*}text"))
        assert scale * min(float(re.search(r"([\d.]+)px", one)[1]) for one in styles) >= 9

    boxes = tab.eval_on_selector_all(
        ".scroll",
        """all => all.map(one => [one.scrollWidth > one.clientWidth,
            parseFloat(getComputedStyle(one, "::before").height) > 10])""",
    )
    assert [hidden for hidden, _ in boxes] == [cued for _, cued in boxes]
    assert any(hidden for hidden, _ in boxes) or width > 390
