import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

from pilah.errors import InputError
from pilah.models.features.concepts import BagOfConcepts
from pilah.models.features.preparation import TextPreparer
from tests.models.stored_steps import reloaded

TEXTS = ["harga saham naik", "harga saham turun", "tim bola menang", "harga tiket bola"]
CLASSES = [0, 0, 1, 1]


def noise(rows, seed=0):
    rng = np.random.default_rng(seed)
    texts = [" ".join(f"w{w}" for w in rng.integers(300, size=8)) for _ in range(rows)]
    return np.array(texts, dtype=object), rng.integers(2, size=rows)


def test_a_new_row_becomes_its_hits_for_each_kind_and_class():
    concepts = BagOfConcepts("UBT").fit(TEXTS, CLASSES)
    hits = concepts.transform(["harga saham naik harga tiket", "", "asing"])
    assert hits.tolist() == [[4, 3, 2, 1, 1, 0], [0] * 6, [0] * 6]
    assert concepts.get_feature_names_out()[3] == "bigrams of class 1"


rows = st.tuples(st.text("abc", max_size=5).map(" ".join), st.integers(0, 2), st.integers(0, 9))


@given(st.lists(rows, min_size=1, max_size=8))
def test_a_training_row_gets_the_hits_it_would_have_if_it_and_its_twins_were_absent(table):
    texts, classes, twins = zip(*table, strict=True)

    def grams(text, n):
        words = text.split()
        return [tuple(words[i : i + n]) for i in range(len(words) - n + 1)]

    def expected(row):
        group = [row]
        for _ in table:
            group = [o for o in table if any(o[0] == g[0] or o[2] == g[2] for g in group)]
        others = [other for other in table if other not in group]
        return [
            sum(any(g in grams(t, n) for t, k, _ in others if k == c) for g in grams(row[0], n))
            for n in (1, 2, 3)
            for c in sorted(set(classes))
        ]

    hits = BagOfConcepts("UBT").fit_transform(texts, classes, np.array(twins, dtype=np.uint64))
    assert hits.tolist() == [expected(row) for row in table]


def test_no_feature_of_a_training_row_depends_on_its_own_or_its_twins_class():
    texts, classes = noise(120)
    twins = np.arange(120) // 3
    changed = np.where(twins == 0, 1 - classes, classes)
    before, after = (BagOfConcepts().fit_transform(texts, y, twins) for y in (classes, changed))
    assert before[:3].tolist() == after[:3].tolist()
    assert before[3:, -2:].tolist() != after[3:, -2:].tolist()


def test_random_classes_score_at_chance_even_on_training_features():
    texts, classes = noise(400)
    concepts, tree = BagOfConcepts("BTK"), DecisionTreeClassifier(max_depth=3, random_state=0)
    honest = cross_val_score(tree, concepts.fit_transform(texts, classes), classes).mean()
    leaky = cross_val_score(tree, concepts.transform(texts), classes).mean()
    assert honest < 0.6 < 0.95 < leaky


def test_given_keywords_serve_their_class_and_the_others_learn_theirs():
    keywords = ((0, "bursa efek jakarta"), (0, "laba"), (7, "tim"), (0, ""))
    concepts = BagOfConcepts("K", keywords, n_keywords=1).fit(TEXTS, CLASSES)
    new = ["laba di bursa efek jakarta", "bursa efek saham", "bola bola tim"]
    assert concepts.transform(new).tolist() == [[2, 0], [0, 0], [0, 2]]


def test_learned_keywords_are_the_most_distinctive_words():
    concepts = BagOfConcepts("K", n_keywords=1).fit(TEXTS, CLASSES)
    assert concepts.transform(["saham", "harga", "bola"]).tolist() == [[1, 0], [0, 0], [0, 1]]


def test_texts_without_any_word_still_get_features():
    concepts = BagOfConcepts()
    assert concepts.fit_transform(["", ""], [0, 1]).tolist() == [[0] * 8] * 2
    assert concepts.transform(["halo dok"]).tolist() == [[0] * 8]


def test_one_character_words_are_words():
    model = make_pipeline(TextPreparer(), BagOfConcepts("U"), DecisionTreeClassifier())
    model.fit(["a b", "a c", "x y", "x z"], CLASSES)
    assert model.predict(["A", "X"]).tolist() == [0, 1]


@pytest.mark.parametrize("kinds", ["", "UX", "UU"])
def test_unknown_kinds_are_refused(kinds):
    with pytest.raises(InputError, match="U, B, T and K"):
        BagOfConcepts(kinds).fit(TEXTS, CLASSES)


def test_a_saved_bag_counts_what_the_fitted_one_did():
    texts, classes = noise(100)
    concepts = BagOfConcepts(keywords=((0, "w1 w2"),)).fit(texts, classes)
    loaded = reloaded(concepts)
    assert loaded.transform(texts).tolist() == concepts.transform(texts).tolist()


@pytest.mark.parametrize("estimator", [BagOfConcepts(), TextPreparer()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_input_pass(estimator, check):
    check(type(estimator).__name__, estimator)
