import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from pilah.models.features.weighting import TermWeighting
from pilah.models.predictors.terms import WeightedTerms

COUNTS = np.array([[4, 1, 1, 0], [0, 2, 1, 0], [0, 0, 1, 0], [0, 0, 1, 0]])


def test_the_papers_tfidf_worked_by_hand():
    # Row 0: (1 + log2 4) x log2(4/1) = 6, (1 + log2 1) x log2(4/2) = 1, and 0 for a term in all.
    weighted = TermWeighting("tfidf-log2").fit_transform(COUNTS).toarray()
    assert weighted[0] == pytest.approx(np.array([6, 1, 0]) / np.sqrt(37))
    assert weighted[1] == pytest.approx([0, 1, 0])
    assert weighted[2] == pytest.approx([0, 0, 0])


def test_counts_and_presence():
    assert TermWeighting("count").fit_transform(COUNTS).toarray()[0].tolist() == [4, 1, 1]
    assert TermWeighting("presence").fit_transform(COUNTS).toarray()[0].tolist() == [1, 1, 1]


@pytest.mark.parametrize("sublinear", [False, True])
def test_tfidf_is_scikit_learns(sublinear):
    expected = TfidfTransformer(sublinear_tf=sublinear).fit_transform(COUNTS[:, :3]).toarray()
    weighted = TermWeighting("tfidf", sublinear=sublinear).fit_transform(COUNTS)
    assert weighted.toarray() == pytest.approx(expected)


def test_a_term_that_no_training_row_holds_is_dropped():
    weighting = TermWeighting("count").fit(COUNTS)
    assert weighting.transform([[0, 0, 0, 9]]).nnz == 0


def test_rare_terms_are_trimmed():
    assert TermWeighting(min_df=2).fit(COUNTS).terms_.tolist() == [1, 2]
    assert TermWeighting(max_features=2).fit(COUNTS).terms_.tolist() == [0, 2]


@pytest.mark.parametrize(("scheme", "expected"), [("count", [3, 1]), ("presence", [1, 1])])
def test_the_idf_that_format_1_stored_for_every_scheme_weighs_only_tfidf(scheme, expected):
    stored = WeightedTerms(scheme, False, 2, np.arange(2), np.array([2.0, 5.0]))
    assert stored.transform(sparse.csr_matrix([[3.0, 1.0]])).toarray().tolist() == [expected]
