import contextlib
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.textpath import TextPath
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from pilah.errors import InputError
from pilah.inspection.learning import plans
from pilah.inspection.texts.preprocessing import _STAGES, step_names
from pilah.inspection.texts.vocabulary import CommonWord, common_words
from pilah.records import Column, Dataset, Schema, WordLists
from pilah.reports.languages import in_language
from pilah.reports.plots.clouds import drawable, word_cloud
from pilah.reports.thesis.counts import class_counts_sheet
from pilah.reports.thesis.learning import reported_curve
from pilah.reports.thesis.texts import check_examples, text_examples
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.text.preparation import Preparation, prepare
from tests.studies import children, forum, searched, space_file

TWEET = "@dokter Anakku GAK mau makan, makanannya dibuang!!! yg makan https://t.co/x"
STEPS = {"slang": True, "negation": True, "punctuation": "drop", "stop_words": "drop", "stem": True}
BAYES = {"multinomial-bayes": {"alpha": 0.1}}
WORDS = {"text": STEPS, "features": {"words": {"ngrams": "1-2"}}, "classifier": BAYES}
SPACE = {
    "defaults": {"sampler": "grid", "folds": 3},
    "pipelines": [
        WORDS | {"weighting": {"tfidf": {"sublinear": True, "min_df": 2}}},
        WORDS | {"weighting": {"tfidf-log2": {"min_df": 1}}},
        {
            "features": {"chars": {"ngrams": "2-3"}},
            "weighting": {"presence": {"min_df": 1}},
            "resampler": "oversample",
            "classifier": BAYES,
        },
    ],
    "ensembles": [{"head": "pool"}],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with contextlib.chdir(path := tmp_path_factory.mktemp("thesis")):
        rows = forum(240)
        rows.loc[10, "text"], rows.loc[3, "label"] = TWEET, ""
        rows.to_csv("posts.csv", index=False)
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("PILAH_STORAGE", raising=False)
            searched("posts.csv", name="posts", space=space_file(SPACE))
    return path


@pytest.fixture
def study(folder, project, monkeypatch):
    monkeypatch.chdir(folder)
    return Study.open("posts", Storage(None))


def trial_with(study, word):
    return next(trial for trial in study.complete() if trial.name.startswith(word))


def prepared(study, examples):
    texts = study.dataset.features["text"][study.splits.holdout.train]
    return prepare(texts, examples.preparation), prepare([TWEET], examples.preparation)


def test_a_row_is_chosen_by_its_number_in_the_file_and_shown_after_each_step(study):
    sheet = text_examples(study, trial_with(study, "stemmed tfidf word"), [12]).stages_sheet()
    assert sheet.rows[0] == (12, "Original text", TWEET)
    assert [row[1:] for row in sheet.rows[1:]] == [
        ("Cleaning", "_mention_ Anakku GAK mau makan, makanannya dibuang!!! yg makan _link_"),
        ("Case folding", "_mention_ anakku gak mau makan, makanannya dibuang!!! yg makan _link_"),
        (
            "Tokenising",
            "_mention_ | anakku | gak | mau | makan | , | makanannya | dibuang | ! | ! | ! | yg | "
            "makan | _link_",
        ),
        (
            "Slang normalisation",
            "_mention_ anakku enggak mau makan , makanannya dibuang ! ! ! yang makan _link_",
        ),
        (
            "Negation marking",
            "_mention_ anakku enggak not_mau not_makan , makanannya dibuang ! ! ! yang makan "
            "_link_",
        ),
        (
            "Filtering (punctuation)",
            "_mention_ anakku enggak not_mau not_makan makanannya dibuang yang makan _link_",
        ),
        ("Stop-word removal", "_mention_ anakku enggak not_makan makanannya dibuang makan _link_"),
        ("Stemming", "_mention_ anak enggak not_makan makan buang makan _link_"),
    ]


def test_only_the_trials_own_steps_are_shown_on_texts_that_they_change(study):
    plain = text_examples(study, trial_with(study, "presence"))
    stages = [stage for stage, _ in plain.texts[0][1].stages]
    assert stages == ["original", "cleaning", "case", "tokens", "spelling"]
    texts = [one for _, one in text_examples(study, trial_with(study, "stemmed")).texts]
    assert len(texts) == 3
    assert {one.row for one in texts} <= set(study.splits.holdout.train)
    assert set().union(*(one.changed_by for one in texts)) >= set(_STAGES.values()) - {"cleaning"}


def test_every_step_of_preparation_belongs_to_a_stage():
    lists = WordLists((("a", "b"),), ("c d", "e"), ("c++",))
    every = Preparation(
        mentions="drop", numbers="drop", emoji=False, stem_first=True, lists=lists, **STEPS
    )
    assert set(step_names(every)) == _STAGES.keys()


def test_the_worked_tfidf_is_scikit_learns(study):
    examples = text_examples(study, trial_with(study, "stemmed tfidf word"), [12])
    training, text = prepared(study, examples)
    options = {"token_pattern": r"\S+", "ngram_range": (1, 2), "min_df": 2}
    tfidf, counter = TfidfVectorizer(sublinear_tf=True, **options), CountVectorizer(**options)
    df = counter.fit_transform(training).getnnz(axis=0)
    f, weights = counter.transform(text).toarray()[0], tfidf.fit(training).transform(text)
    sheet = examples.weights_sheet()
    assert len(sheet.rows) == weights.nnz > 2
    for term, *figures in sheet.rows:
        i = tfidf.vocabulary_[term]
        tf, idf = 1 + np.log(f[i]), tfidf.idf_[i]
        assert figures == pytest.approx([f[i], tf, df[i], idf, tf * idf, weights[0, i]])
    length = sheet.rows[0][5] / sheet.rows[0][6]
    for stated in (f"N = {len(training)} ", "tf = 1 + ln f", f"by {length:.4f}", "too rare"):
        assert stated in sheet.caption


def test_other_weightings_are_shown_as_what_they_are(study):
    examples = text_examples(study, trial_with(study, "stemmed tfidf-log2"), [12])
    training, _ = prepared(study, examples)
    sheet, df = examples.weights_sheet(), sum("makan" in text.split() for text in training)
    [row] = [row for row in sheet.rows if row[0] == "makan"]
    assert row[1:5] == pytest.approx((2, 2, df, np.log2(len(training) / df)))
    assert "log2(N / df)" in sheet.caption

    sheet = text_examples(study, trial_with(study, "presence"), [12]).weights_sheet()
    assert (sheet.headers, {row[3] for row in sheet.rows}) == (("Term", "f", "df", "Weight"), {1})
    assert "no TF-IDF" in sheet.caption
    assert "runs of characters" in sheet.caption


def test_rows_that_cannot_be_shown_are_refused_and_old_studies_get_letters(study):
    trial = trial_with(study, "stemmed")
    with pytest.raises(InputError, match=r"no row 5\. Its rows run from 2 to 241"):
        check_examples(study, trial, [12, 5])
    study.dataset = replace(study.dataset, row_numbers=None)
    with pytest.raises(InputError, match="kept no row numbers"):
        check_examples(study, trial, [12])
    assert [name for name, _ in text_examples(study, trial).texts] == ["A", "B", "C"]


def test_class_counts_add_up_and_resampling_evens_them(study):
    sheet = class_counts_sheet(study, trial_with(study, "presence"))
    table = pd.DataFrame(sheet.rows, columns=sheet.headers).set_index("Class")
    total, table = table.loc["Total"], table.drop("Total")
    assert table["All rows"].to_dict() == pd.read_csv("posts.csv").label.value_counts().to_dict()
    assert (table["Searched"] + table["Holdout"]).equals(table["All rows"])
    assert total["Before resampling"] == len(study.splits.folds[0].train)
    assert set(table["After resampling"]) == {table["Before resampling"].max()}


def test_the_rows_before_resampling_are_those_of_the_models_sample():
    space = {"sample": 100, "resampler": "oversample", "classifier": "gaussian-bayes"}
    [trial] = searched(children(), space=space_file(space), trials=1).complete()
    before, after = zip(*trial.resampled.values(), strict=True)
    assert (sum(before), set(after)) == (pytest.approx(100, abs=3), {max(before)})


def test_a_class_counts_its_words_once_for_each_text_and_may_have_none():
    texts = ["Demam demam yg tapi obat 12 😀 @ani"] * 6 + ["vaksin tapi obat tdk"] * 6
    texts += ["😀 你好 tapi", *["obat tapi"] * 5]
    schema = Schema((Column("text", "text"),), ("label",), ("a", "b", "c", "absent"))
    twins = np.arange(18).clip(min=1)
    rows = Dataset(
        "made", schema, pd.DataFrame({"text": texts}), np.arange(18)[:, None] // 6, twins
    )
    words = common_words(rows, np.arange(18), WordLists(stop_words=("obat",)), 30)
    assert words["a"] == (CommonWord("demam", 5, True),)
    assert [one.word for one in words["b"]] == ["tidak", "vaksin"]
    assert (len(words["c"]), drawable(words["c"]), words["absent"]) == (1, (), ())


def test_a_cloud_is_seeded_and_no_two_of_its_words_touch(study):
    [words] = common_words(study.dataset, study.splits.holdout.train, WordLists(), 1).values()
    figure, again = word_cloud("a", words), word_cloud("a", words)
    placed = [[(t.get_text(), t.get_position()) for t in f.axes[0].texts] for f in (figure, again)]
    assert placed[0] == placed[1]
    texts = figure.axes[0].texts
    assert (texts[0].get_text(), len(texts) > 30) == (words[0].word, True)
    inks = [
        TextPath(np.multiply(text.get_position(), (1, -1)), text.get_text(), text.get_size())
        for text in texts
    ]
    assert not any(one.intersects_path(other, False) for one, other in combinations(inks, 2))


def test_an_ensembles_curve_ends_at_its_stored_score_and_writes_nothing(study, folder):
    def files():
        return {path: path.stat().st_mtime_ns for path in (folder / "mlruns").rglob("*")}

    pool, before = trial_with(study, "pool"), files()
    found = reported_curve(study, pool)
    assert (found.trial, found.caveats, len(found.curve.points)) == (pool.number, [], 4)
    assert found.curve.points[-1].score.score == pytest.approx(pool.score)
    assert files() == before
    with in_language("id"):
        assert f"{found.curve.forecast.most:.3f}".replace(".", ",") in found.verdict


def test_a_costly_model_gets_a_stand_in_that_is_named_or_else_no_curve(study, monkeypatch):
    pool = trial_with(study, "pool")
    monkeypatch.setattr(plans, "_HEAD_WORK", {"pool": plans.MOST_WORK})
    found = reported_curve(study, pool)
    best = next(trial for trial in study.complete() if trial.number in pool.members)
    assert f"the curve of trial {best.number} ({best.name})" in found.caveats[0]
    assert found.curve.points[-1].score.score == pytest.approx(best.score)
    monkeypatch.setattr(plans, "MOST_WORK", 0)
    assert reported_curve(study, pool) is None


def test_on_many_rows_the_sizes_shrink_until_the_work_is_affordable(study, monkeypatch):
    planner = plans.CurvePlanner(study.dataset, study.splits, 3)
    candidate = study.candidate(trial_with(study, "stemmed").number)
    sizes = [len(fold.train) for fold in study.splits.folds]
    monkeypatch.setattr(plans, "MOST_WORK", planner._work(candidate, (1 / 16, 1 / 8, 1 / 4), sizes))
    assert (planner.for_candidate(candidate), planner.on_fewer_rows(candidate)) == (None, None)
    monkeypatch.setattr(plans, "_FEWEST_TRAINED", 10)
    assert planner.on_fewer_rows(candidate) == plans.CurvePlan((1 / 16, 1 / 8, 1 / 4), 3)


def test_a_text_with_few_terms_in_the_vocabulary_is_not_the_worked_example(study, monkeypatch):
    trial = trial_with(study, "stemmed tfidf word")
    thin, full = sorted(
        (text_examples(study, trial, [number]) for number in (12, 13)),
        key=lambda one: len(one.weights.terms),
    )
    offered = [one.texts[0][1] for one in (thin, full)]
    monkeypatch.setattr("pilah.reports.thesis.texts.telling_texts", lambda *_: offered)
    monkeypatch.setattr("pilah.reports.thesis.texts._ENOUGH_TERMS", len(full.weights.terms))
    chosen = text_examples(study, trial)
    assert (chosen.texts, chosen.weights) == (full.texts + thin.texts, full.weights)


def test_a_cloud_is_drawn_at_the_scale_that_its_words_were_placed_at():
    figure = word_cloud("a", [CommonWord("kasih", 3, True)])
    corners = figure.axes[0].transData.transform([(0, 72), (72, 0)])
    assert corners[1] - corners[0] == pytest.approx([figure.dpi] * 2)
