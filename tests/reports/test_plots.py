from functools import partial
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from pilah.inspection import diagnosis
from pilah.records import Predictions, Schema
from pilah.reports.plots import winner as plots
from pilah.reports.plots.canvas import Plot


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
