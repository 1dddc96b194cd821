"""A model needs no library that it does not list, and lists none that only training uses."""

import subprocess
import sys
from itertools import product

import pytest

from pilah.execution.inline import Inline
from pilah.models.predictors.words import PreparedTexts
from pilah.models.requirements import requirements_of
from pilah.search.final_fit import fit_final
from pilah.search.storage.studies import MemoryStorage
from pilah.text.settings import Preparation
from pilah.workflows.search.optimizing import open_study, optimize
from tests.fresh_python import python_command
from tests.studies import children, designed
from tests.tracking.made import SCHEMA

MODULES = {"nltk": "nltk", "PySastrawi": "Sastrawi", "indoNLP": "indoNLP"}
SETTINGS = [{}, {"stem": True}, {"slang": True}, {"stop_words": "drop"}, {"tokenizer": "tweet"}]

# Each preparation runs in a fork of its own, in which the libraries that it omits cannot be had.
PREPARE = """
import os, sys
from pilah.text.preparation import Preparation, prepare
for settings, absent in eval(sys.argv[1]):
    if not os.fork():
        sys.modules.update(dict.fromkeys(absent))
        prepare(["anak sy tidak mau makanan!", "the kids don't eat"], Preparation(**settings))
        os._exit(0)
    if os.wait()[1]:
        sys.exit(str(settings))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the test forks")
def test_a_preparation_runs_without_the_libraries_that_it_does_not_list():
    cases = []
    for settings, language in product(SETTINGS, ("id", "en")):
        settings = settings | {"language": language}
        listed = requirements_of(SCHEMA, [PreparedTexts(Preparation(**settings))])
        absent = [module for name, module in MODULES.items() if name not in listed]
        if "nltk" in absent:  # It takes seconds to import.
            cases.append((settings, absent + ["platformdirs"] * ("platformdirs" not in listed)))
    printed = subprocess.run(python_command(PREPARE, repr(cases)), capture_output=True)
    assert (len(cases), printed.returncode) == (7, 0), printed.stderr


@pytest.mark.parametrize(
    ("classifier", "more"),
    [("softmax", []), ("lightgbm", ["lightgbm"]), ("neighbours", ["scikit-learn"])],
)
def test_a_table_model_lists_only_what_its_classifier_predicts_with(classifier, more):
    space = {"resampler": "smote", "classifier": classifier}
    design = designed(children(120), space=space, trials=1, folds=2, holdout=0)
    with open_study(design, MemoryStorage()) as study:
        final = fit_final(optimize(study, design, Inline())[0], study.ranked()[0])
    assert study.model(final).requirements() == ["numpy", "pandas", "pyarrow", "scipy", *more]
