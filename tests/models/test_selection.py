import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_selection import chi2
from sklearn.metrics import mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks import weka_figures
from pilah.errors import InputError
from pilah.models.contingency import Bins
from pilah.models.selection import CorrelationSubset, TopFeatures
from pilah.models.selection.scores import mdl_cuts, symmetrical_uncertainty

WEKA = json.loads(weka_figures.FIGURES.read_text())
SELECTORS = [CorrelationSubset(), TopFeatures("chi2", 1), TopFeatures("mutual_information", 1)]


@pytest.fixture(scope="module")
def terms():
    """Rare terms at random, but for the last three, which each mark part of a class."""
    y = np.arange(600) % 3
    marks = np.eye(3)[y] * (np.arange(600) < 150)[:, None]
    noise = sparse.random_array((600, 2000), density=0.005, rng=0)
    return sparse.hstack([noise, marks], format="csr"), y


@parametrize_with_checks(SELECTORS)
def test_is_a_scikit_learn_selector(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", [*weka_figures.BUNDLED, *weka_figures.FILES])
def test_the_subset_is_the_one_that_weka_chooses(name, request):
    folder = request.getfixturevalue("shared") if name in weka_figures.FILES else None
    selector = CorrelationSubset().fit(*weka_figures.load(name, folder))
    assert selector.get_support(indices=True).tolist() == WEKA[name]["subset"]["columns"]
    assert selector.merit_ == pytest.approx(WEKA[name]["subset"]["merit"], abs=1e-3)


def test_a_subset_leaves_out_copies_and_noise():
    a, b, noise = np.tile(np.indices((2, 2, 2)).reshape(3, -1), 10)
    selector = CorrelationSubset().fit(np.column_stack([noise, a, a, b]), 2 * a + b)
    assert selector.get_support(indices=True).tolist() in ([1, 3], [2, 3])


def test_symmetrical_uncertainty_is_shared_over_mean_information():
    columns = np.array([[0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 0, 1], [3, 3, 3, 3]]).T
    # The third shares 1 - 0.75 x 0.918 = 0.311 bits, of 1 and 0.811.
    found = symmetrical_uncertainty(Bins.of(columns), np.array([0.0, 0, 1, 1]))
    assert found == pytest.approx([1, 0, 0.3437, 0], abs=1e-4)


def test_a_cut_must_gain_more_bits_than_it_takes_to_describe():
    # 3:1 against 1:3 gains 1.51 bits and costs log2(7) - 2 + 4 x 0.811 = 4.05.
    # Three times the rows gain 4.53 bits at the same cost.
    assert mdl_cuts(np.array([[3, 1], [1, 3]])) == []
    assert mdl_cuts(np.array([[9, 3], [3, 9]])) == [1]
    assert mdl_cuts(np.array([[20, 20, 0, 20], [0, 0, 30, 0]])) == [2, 3]


def test_a_subset_of_wide_text_holds_the_telling_terms(terms):
    selector = CorrelationSubset().fit(*terms)
    assert selector.get_support()[-3:].all()
    assert sparse.issparse(selector.transform(terms[0]))


@pytest.mark.parametrize("selector", [CorrelationSubset(), TopFeatures(k=0.01)])
def test_one_column_is_kept_when_none_is_of_use(selector):
    X = np.column_stack([np.ones(8), np.full(8, np.nan), np.zeros(8)])
    assert selector.fit_transform(X, np.arange(8) % 2).shape == (8, 1)


def test_chi_squared_is_scikit_learns(terms):
    expected = np.nan_to_num(chi2(*terms)[0])
    np.testing.assert_allclose(TopFeatures("chi2").fit(*terms).scores_, expected, atol=1e-12)


def test_chi_squared_takes_negative_numbers_gaps_and_categories():
    X = np.array([[-1, 1], [-1, 1], [np.nan, np.nan], [1, 0], [1, 2]])
    scores = TopFeatures("chi2").fit(X, [0, 0, 0, 1, 1], np.array([False, True])).scores_
    # From -1 the totals are 0 and 4, where 2 and 2 were due. Codes that settle the class score n.
    assert scores == pytest.approx([4, 4])


def test_the_mutual_information_of_a_term_is_that_of_its_presence(terms):
    X, y = terms
    expected = [mutual_info_score(y, column > 0) / np.log(2) for column in X[:, -9:].T.toarray()]
    assert TopFeatures("mutual_information").fit(X, y).scores_[-9:] == pytest.approx(expected)


def test_distinct_numbers_are_not_mistaken_for_information():
    X = np.column_stack([np.arange(100.0), np.arange(100) % 2 + np.arange(100) / 1000])
    scores = TopFeatures("mutual_information").fit(X, np.arange(100) % 2).scores_
    assert scores == pytest.approx([0, 1])


@pytest.mark.parametrize("score", ["chi2", "mutual_information"])
@pytest.mark.parametrize(("k", "kept"), [(3, 3), (0.1, 200), (1.0, 2003), (5000, 2003)])
def test_k_is_a_count_or_a_share(terms, score, k, kept):
    support = TopFeatures().set_params(score=score, k=k).fit(*terms).get_support()
    assert support.sum() == kept
    assert support[-3:].all()


def test_a_k_that_is_neither_a_count_nor_a_share_is_refused():
    with pytest.raises(InputError, match="whole number, or a share"):
        TopFeatures(k=2.5).fit([[0, 1], [1, 0]], [0, 1])
