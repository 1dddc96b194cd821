from functools import partial
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from pilah.inspection import diagnosis
from pilah.records import Predictions, Schema
from pilah.reports.plots import charts
from pilah.reports.plots import winner as plots
from pilah.reports.plots.canvas import Plot
from pilah.reports.wording import distinct


@pytest.mark.parametrize(("n_labels", "n_classes"), [(1, 2), (1, 200), (3, 2)])
def test_a_winner_gets_its_confusion_matrix_and_roc_curves(n_labels, n_classes):
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.ones(n_classes), (400, n_labels))
    truth = random.integers(n_classes, size=(400, n_labels))
    schema = Schema((), tuple("abc"[:n_labels]), tuple(map(str, range(n_classes))))
    files = plots.winner_plots(truth, Predictions(chances.argmax(axis=2), chances), schema)
    assert set(files) == {"confusion_matrix.png", "roc_curves.png"}
    assert all(image.startswith(b"\x89PNG") and len(image) < 500_000 for image in files.values())


def test_class_names_are_drawn_as_they_are_whatever_the_users_matplotlib_settings():
    names = (r"$\frac{a}{$", "<script>", "_under", "bell\x07 中文")
    codes = np.arange(4)[:, None]
    predictions = Predictions(codes, np.eye(4)[codes])
    curves = diagnosis.curves(codes, predictions, Schema((), ("y",), names))
    with matplotlib.rc_context({"text.usetex": True}):
        image = Plot("roc", partial(plots.roc_curves, curves)).image("svg")
    written = "".join(ElementTree.fromstring(image).itertext())
    assert all(name in written for name in (*names[:3], "bell 中文"))


@pytest.mark.parametrize("more", [0, 12])
def test_long_class_names_that_differ_in_the_middle_are_told_apart_in_every_plot(more):
    long = [f"Diabetes melitus tipe {n} dengan komplikasi ginjal" for n in (1, 2)]
    schema = Schema((), ("y",), (*long, *(f"c{n}" for n in range(more))))
    codes = np.arange(2 + more)[:, None]
    chances = np.eye(2 + more)[codes]
    chances[:2] = 0  # The weakest curves are the ones that are named.
    for figure in (
        charts.class_counts({"": dict.fromkeys(schema.classes, 1)}),
        plots.confusion_matrix(diagnosis.confusion(codes, codes, schema)),
        plots.roc_curves(diagnosis.curves(codes, Predictions(codes, chances), schema)),
    ):
        written = " ".join(text.get_text() for text in figure.findobj(matplotlib.text.Text))
        assert "tipe 1" in written and "tipe 2" in written


def test_shortened_names_differ_wherever_the_names_do():
    names = ["a" * 30 + x + "b" * 40 + y + "c" * 30 for x in "12" for y in "12"]
    assert len(set(distinct(names, 34))) == 4
    assert max(map(len, distinct(names[1:3], 34))) < 40
