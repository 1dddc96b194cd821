"""A saved text model is small, shares its work, and answers as the fitted steps did."""

import subprocess
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB, MultinomialNB

from pilah.models import persistence
from pilah.models.compaction import compacted
from pilah.models.features.columns import Columns
from pilah.models.features.counting import TermCounter
from pilah.models.features.preparation import TextPreparer
from pilah.models.features.weighting import TermWeighting
from pilah.models.head import raw_scores
from pilah.models.model import FittedStep
from pilah.models.persistence.codec import Encoder
from pilah.models.predictors.rounding import RoundedLinearModel, rounded
from pilah.models.predictors.terms import Vocabulary
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.text.batches import RawTexts
from pilah.text.preparation import Preparation, prepare
from tests.fresh_python import python_command
from tests.models.stored_steps import reloaded
from tests.studies import forum, mixed, searched

TRAIN, NEW = forum(200), forum().tail(100)
BRANCHES = {
    "single": (TermCounter("word", "1-1", edges=True), TermWeighting(min_df=3)),
    "phrases": (TermCounter("word", "1-3", edges=True), TermWeighting("presence", min_df=2)),
    "pairs": (TermCounter("word", "2-2"), TermWeighting(max_features=40, sublinear=True)),
    "ending": (TermCounter("word", "1-2", window=-3), TermWeighting("tfidf-log2", min_df=2)),
    "letters": (TermCounter("char", "2-4"), TermWeighting(min_df=5)),
}


def outputs_of(steps, rows, method="transform"):
    outputs = {}
    for step in steps:
        fed = outputs[step.inputs[0]] if step.inputs else rows
        outputs[step.key] = getattr(step.estimator, method)(fed)
    return outputs


def names_of(steps, key):
    by_key = {step.key: step for step in steps}
    counter = by_key[by_key[key].inputs[0]].estimator
    return by_key[key].estimator.get_feature_names_out(counter.get_feature_names_out()).tolist()


def size_of(value):
    encoder = Encoder()
    encoder.encode(value)
    return sum(map(len, encoder.members.values()))


@pytest.fixture(scope="module")
def steps():
    fitted = [
        FittedStep("text", Columns(["text"], "text"), ()),
        FittedStep("words", TextPreparer(), ("text",)),
    ]
    for name, (counter, weighting) in BRANCHES.items():
        fitted.append(FittedStep(f"{name} counts", counter, ("words",)))
        fitted.append(FittedStep(name, weighting, (f"{name} counts",)))
    outputs_of(fitted, TRAIN, "fit_transform")
    return fitted, reloaded(compacted(fitted))


@pytest.mark.parametrize("branch", BRANCHES)
def test_compacted_steps_give_the_same_features_under_the_same_names(steps, branch):
    before, after = (outputs_of(own, NEW)[branch].toarray() for own in steps)
    assert before.any()
    np.testing.assert_allclose(after, before, rtol=1e-12)
    assert names_of(steps[1], branch) == names_of(steps[0], branch)


def test_words_are_listed_once_counted_once_and_not_at_all_if_they_were_dropped(steps):
    counters = [step.estimator for step in steps[1] if isinstance(step.estimator, Vocabulary)]
    (listed,) = {counter.symbols for counter in counters if counter.unit == "word"}
    assert len(counters) == len(BRANCHES) - 1
    used = {w for key in list(BRANCHES)[:4] for t in names_of(steps[0], key) for w in t.split()}
    assert set(listed.split("\n")) == used


WORDS = ["Tidak", "suka", "not", "the", "ponies", "tapi", "yg", "dimakan!", "12", "#Aa", "\xa0", ""]


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join), max_size=6))
def test_preparations_that_share_steps_give_what_each_gives_alone(texts):
    batch, stems = RawTexts(texts), Preparation("mixed", stem=True, slang=True, negation=True)
    for one in (stems, Preparation(lowercase=False), Preparation(), replace(stems, language="en")):
        assert batch.words(one).joined() == [prepare([text], one)[0] for text in texts]


def sparse_rows(n_classes, n_terms):
    """Each row has three of its class's ten terms, and five that say nothing."""
    random = np.random.default_rng(0)
    y = np.arange(600) % n_classes
    terms = np.c_[
        10 * y[:, None] + random.integers(10, size=(600, 3)),
        random.integers(n_terms, size=(600, 5)),
    ]
    cells = np.repeat(np.arange(600), 8), terms.ravel()
    return sparse.csr_matrix((np.full(terms.size, 0.35), cells), (600, n_terms)), y


@pytest.mark.parametrize(("n_classes", "n_terms"), [(2, 30_000), (4, 6_000), (60, 3_000)])
@pytest.mark.parametrize("classifier", [LogisticRegression(C=30), MultinomialNB(), ComplementNB()])
def test_rounded_weights_take_little_room_and_give_nearly_the_same_probabilities(
    classifier, n_classes, n_terms
):
    X, y = sparse_rows(n_classes, n_terms)
    small = rounded(classifier.fit(X[:480], y[:480]), X[:480])
    exact, near, loaded = (
        raw_scores(c, X[480:], n_classes) for c in (classifier, small, reloaded(small))
    )
    np.testing.assert_allclose(softmax(near, axis=1), softmax(exact, axis=1), atol=0.005)
    np.testing.assert_array_equal(loaded, near)
    weights = getattr(classifier, "coef_", getattr(classifier, "feature_log_prob_", None))
    assert size_of(small) < weights.nbytes / (3 if n_classes == 2 else 8)


def test_a_term_that_leads_outside_the_weights_is_refused():
    X, y = sparse_rows(4, 6_000)
    small = rounded(MultinomialNB().fit(X, y), X)
    with pytest.raises(ValueError, match="outside its weights"):
        replace(small, rows=small.rows + 1)


def test_long_arrays_that_rise_or_repeat_take_a_byte_for_each_value():
    rising, repeating = np.arange(0, 10**6, 200), np.log(np.arange(5_000) % 200 + 2)
    for array in (rising, repeating):
        np.testing.assert_array_equal(reloaded(array), array, strict=True)
        assert size_of(array) <= 5_000 + 8 * 200


@pytest.fixture(scope="module")
def ensemble(tmp_path_factory):
    """One of each kind of classifier that the default space uses."""
    of_texts = {"nb-svm": {}, "complement-bayes": {}, "mlp": {"epochs": 1}}
    of_tables = {"lightgbm": {"n_estimators": 3}, "forest": {"n_estimators": 3}, "svm": {}}
    space = {
        "text": {"stem": True, "slang": True},
        "features": {"words": {"ngrams": "1-3"}},
        "pipelines": [{"classifier": of_texts}, {"fields": "table", "classifier": of_tables}],
        "ensembles": [{"head": "stack"}],
    }
    with chdir(tmp_path_factory.mktemp("study")):
        study = searched(mixed(), space=space, sampler="grid", folds=2)
        final = fit_final(Objective(study), study.trial(6))
        return study.model(final), final.model


def test_the_saved_model_gives_the_very_answers_of_the_fitted_one(ensemble):
    fitted, saved = ensemble
    assert any(isinstance(step.estimator, RoundedLinearModel) for step in fitted.steps)
    assert persistence.loads(saved).answers(mixed(300)).equals(fitted.answers(mixed(300)))


def test_one_row_is_predicted_without_the_libraries_that_fitted_the_model(ensemble):
    Path("model.zip").write_bytes(ensemble[1])
    mixed(1).to_csv("row.csv")
    script = (
        "import sys, pandas; from pilah.migration.models import loads;"
        "loads(open('model.zip', 'rb').read()).answers(pandas.read_csv('row.csv'));"
        "sys.exit(' '.join({'sklearn', 'scipy.stats', 'lightgbm', 'numba'} & {*sys.modules}) or 0)"
    )
    subprocess.run(python_command(script), check=True)
