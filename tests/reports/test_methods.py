import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from pilah.records import Look, Trial, WordLists
from pilah.reports.languages import LANGUAGES, in_language
from pilah.reports.methods.models import head_name
from pilah.reports.methods.pipelines import classifiers, steps
from pilah.reports.scores import trial_scores
from pilah.reports.tables.settings import settings_of
from pilah.reports.terms import component_name, metric_name, setting_name
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.spaces.candidates import Candidates
from pilah.spaces.components import HEADS, SLOTS, TEXT
from pilah.spaces.document import built_in
from pilah.spaces.parsing import load_space
from tests.reports.pages import methods_text, page_text
from tests.studies import children, designed, forum, mixed, searched

BAYES = {"classifier": {"gaussian-bayes": {}}}
CODE_NAME = re.compile(r"[a-z]_[a-z]|[a-z]\.[a-z]|\b(null|None|true|false|tfidf|svm|smote)\b")


def finished(frame, **options):
    study = searched(frame, **{"folds": 2, "sampler": "grid"} | options)
    fit_final(Objective(study), study.ranked()[0])
    return study


def test_every_component_setting_and_head_has_a_name_of_the_field():
    keys = {f"text.{key}" for key in TEXT.hyperparameters} | SLOTS.keys()
    components = {name: one for known in SLOTS.values() for name, one in known.items()}
    keys |= {f"{name}.{key}" for name, one in components.items() for key in one.hyperparameters}
    with in_language("id"):
        assert {name for name in components if component_name(name) == name} <= {"lasso"}
        unnamed = {key for key in keys if setting_name(key) == key.rpartition(".")[2]}
        assert {key.rpartition(".")[2] for key in unnamed} == {"C", "kernel", "emoji"}
        assert len(set(map(head_name, HEADS))) == len(HEADS)


@pytest.mark.parametrize(
    ("metric", "english", "indonesian"),
    [
        ("f1_macro", "macro-F1", "F1 makro"),
        ("precision_weighted", "weighted precision", "presisi berbobot"),
        ("recall:a.b_c", "recall of “a.b_c”", "recall “a.b_c”"),
        ("accuracy:each", "accuracy averaged over the labels", "rata-rata akurasi seluruh label"),
        ("my_module.my_metric", "my_module.my_metric", "my_module.my_metric"),
    ],
)
def test_metrics_have_the_fields_names(metric, english, indonesian):
    with in_language("id"):
        assert metric_name(metric) == indonesian
    assert metric_name(metric) == english


@pytest.fixture(scope="module")
def tried():
    """By built-in space: the schema of a file of texts and a table, and trials that suit it."""
    data, found = designed(mixed(60), space=BAYES, folds=2).inputs.dataset, {}
    for name in built_in():
        space = load_space(name)
        offered = Candidates(space, data, WordLists(), 40, 600)
        each = offered.start() if space.start else offered.grid()
        found[name] = [Trial(0, "complete", one.name, dict(one.params)) for one in each]
    return data.schema, found


def described(schema, trials):
    return " ".join([classifiers(trials), *steps([*map(settings_of, trials)], schema)])


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_built_in_space_is_described_without_code_names(tried, language):
    schema, spaces = tried
    for name, trials in spaces.items():
        with in_language(language):
            assert not CODE_NAME.search(described(schema, trials)), name


def test_a_comparison_names_every_classifier_and_its_grid(tried):
    text = described(tried[0], tried[1]["comparison"])
    for said in (
        "multinomial naive Bayes (smoothing α ∈ {0.1, 1})",
        "logistic regression (C ∈ {1, 10})",
        "SVM (kernel ∈ {linear, RBF}; C ∈ {1, 10}",
        "random forest (trees ∈ {50, 100}",
        "TF-IDF (maximum vocabulary size ∈ {1000, 5000})",
        "with and without stemming (Sastrawi)",
        "In some candidates, the training rows were resampled by SMOTE",
    ):
        assert said in text
    with in_language("id"):
        assert "α ∈ {0,1; 1}" in described(tried[0], tried[1]["comparison"])


def test_an_ensembles_score_is_its_own_and_each_member_has_its_own():
    heads = [{"head": "genetic", "members": "fields", "generations": 3}, {"head": "stack"}]
    space = BAYES | {"fields": ["numbers", "categories"], "ensembles": heads}
    study = finished(children(), space=space, merge="ill=stunted,at risk")
    ensembles = {t.params["head"]: t for t in study.complete() if t.members}
    for head, said in (("genetic", "10 individuals, 3 generations"), ("stack", "were stacked")):
        trial = ensembles[head]
        text = methods_text(study, trial)
        assert said in text
        assert f"the macro-F1 of the ensemble was {trial.score:.3f} ± {trial.std:.3f}" in text
        for number, weight in zip(trial.members, trial.weights, strict=True):
            alone = study.trials[number].score
            assert f"(weight {weight:.0%}; validation macro-F1 {alone:.3f} alone)" in text
    assert "“stunted” and “at risk” were merged into “ill”" in text
    assert "The input was the numeric columns." in text


def test_a_users_pipeline_is_given_with_its_grid_and_its_fixed_settings():
    own = make_pipeline(TfidfVectorizer(min_df=2), MultinomialNB())
    grid = {"multinomialnb__alpha": [0.1, 0.5]}
    study = searched(forum(90), estimator=own, params=grid, folds=2, trials=2)
    text, alpha = methods_text(study), study.ranked()[0].params["multinomialnb__alpha"]
    assert "TfidfVectorizer and MultinomialNB (alpha of multinomialnb ∈ {0.1, 0.5})" in text
    assert f"of TfidfVectorizer(min_df=2) and MultinomialNB(alpha={alpha})." in text
    assert "preprocessed" not in text


def test_groups_and_an_order_are_said_to_have_kept_rows_out_of_the_score():
    frame = children().assign(day=np.arange(300) // 3, clinic=np.arange(300) // 10)
    grouped = methods_text(searched(frame, space=BAYES, group="clinic", name="a", trials=1))
    assert "Rows with the same “clinic” were kept on one side of every split." in grouped
    ordered = searched(frame, space=BAYES, group="clinic", order="day", name="b", trials=1)
    assert "Rows with the same “clinic” were left out of a split's scoring" in methods_text(ordered)


def test_repeated_folds_count_predictions_apart_from_rows():
    text = page_text(finished(children(200), space=BAYES, repeats=3, holdout=0))
    assert "on 600 out-of-fold predictions for 200 rows" in text
    assert "Class Predictions Precision" in text
    assert "Cells count rows" not in text
    assert "the label is often worth checking" in text


def test_a_reader_is_not_invited_to_correct_the_holdouts_labels():
    text = page_text(finished(children(), space=BAYES))
    assert "correcting their labels towards its answers would flatter its score" in text
    assert "the label is often worth checking" not in text


def test_a_class_that_the_holdout_lacks_is_named_with_the_number_that_are_averaged():
    frame = children()
    frame.loc[:1, ["height", "label"]] = [[300, "rare"], [301, "rare"]]
    study = finished(frame, space=BAYES)
    assert study.held_out.counts["rare"] == 0
    for text in (page_text(study).partition("Leaderboard")[0], methods_text(study)):
        assert "None of the scored rows has “rare”" in text
        assert "are over the 3 classes" in text


def test_several_labels_have_no_largest_class():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 2)), columns=["x", "z"])
    frame = frame.assign(a=(frame.x + frame.z > 1) * 1, b=(frame.x - frame.z > 1) * 1)
    text = page_text(finished(frame, space=BAYES, label=["a", "b"]))
    assert "always guessing each label's commonest answer" in text
    assert "largest class" not in text


def test_a_mistake_has_its_rows_number_and_the_most_important_columns_even_if_empty(tmp_path):
    frame = children().assign(**{f"x{n}": np.arange(300) * n % 7 for n in range(1, 7)})
    frame[frame.columns[::-1]].to_csv(tmp_path / "children.csv", index=False)
    study = finished("children.csv", space=BAYES)
    final = study.final()
    importances = {"weight": 0.3, "height": 0.2}
    scores = trial_scores(study, study.trials[0], final.verdict, final.predictions, importances)
    assert any(mistake.values["weight"] is None for mistake in scores.mistakes)
    for mistake in scores.mistakes:
        row = frame.iloc[mistake.row - 2]  # The header is row 1.
        assert list(mistake.values)[:2] == ["weight", "height"]
        assert (mistake.values["height"], mistake.truth) == (row.height, row.label)


def test_a_winner_that_was_chosen_after_a_look_is_not_called_untouched():
    study = finished(children(), space={"classifier": {"softmax": {"C": [0.01, 1]}}})
    winner, other = (trial.number for trial in study.ranked())
    assert "took no part in choosing" in methods_text(study)
    study.store.add_look(look := Look("", (other,), winner))
    assert f"score trial {other} too. That did not change" in methods_text(study)
    study.store.add_look(replace(look, trials=(winner,), winner=other))
    assert "may have guided that choice" in methods_text(study)
    assert "took no part" not in methods_text(study)


def test_the_leaderboard_tells_namesakes_apart_in_the_fields_words():
    study = finished(children(), space={"classifier": {"cart": {"leaves": [2, 4]}}})
    text = page_text(study, language="id")
    assert "(jumlah daun maksimum = 4)" in text
    assert "leaves" not in text


def test_the_share_held_out_is_the_one_that_whole_groups_allowed():
    frame = children().assign(clinic=np.arange(300) % 6)
    text = methods_text(finished(frame, space=BAYES, group="clinic"))
    assert "16.7% of the rows was held out before the search. On the other 250 rows" in text
    assert "Agresti and Coull's, with a jackknife standard error. It is widened" in text


@pytest.mark.parametrize(("trials", "cut"), [(2, True), (9, False)])
def test_a_grid_that_was_cut_short_is_not_given_as_whole(trials, cut):
    space = {"classifier": {"softmax": {"C": [0.01, 0.1, 1]}}}
    text = methods_text(finished(children(), space=space, trials=trials))
    assert ("may not have tried every combination" in text) == cut


def test_the_methods_name_every_column_of_an_ordinary_table():
    noise = np.random.default_rng(0).normal(size=(20, 300))
    frame = children().assign(**{f"x{n}": values for n, values in enumerate(noise)})
    text = methods_text(finished(frame, space=BAYES))
    assert all(f"“{name}”" in text for name in frame.columns)
