"""Reports of studies that were run in this process, without the parts that take seconds."""

import html
import re

import pytest

from pilah.reports.contents import gather
from pilah.reports.importances import TrialImportances
from pilah.reports.languages import in_language
from pilah.reports.methods import methods_of
from pilah.reports.page import page


def contents_of(study, trial=None):
    """Without telling words and columns, or a learning curve."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pilah.reports.contents.trial_importances", lambda _, t: TrialImportances(t))
        patch.setattr("pilah.reports.thesis.parts.reported_curve", lambda *_: None)
        return gather(study, trial=trial)


def methods_text(study, trial=None, language="en"):
    with in_language(language):
        return "\n".join(methods_of(contents_of(study, trial)).paragraphs)


def page_text(study, trial=None, language="en"):
    """The words of the page, without its plots and its code."""
    with in_language(language), pytest.MonkeyPatch.context() as patch:
        patch.setattr("pilah.reports.plots.canvas.Plot.image", lambda *_: b"")
        return words_of(page(contents_of(study, trial)))


def words_of(markup):
    markup = re.sub(r"<(style|pre|code)>.*?</\1>", "", markup, flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())
