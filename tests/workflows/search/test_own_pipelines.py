import copy
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as resampling_pipeline
from lightgbm import LGBMClassifier
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from scipy import stats
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2, mutual_info_classif
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
)
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import pilah
from pilah.errors import InputError
from pilah.models.persistence import custom
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.spaces.importing import imported
from pilah.spaces.own.code import code_of
from tests.fresh_python import python_command
from tests.studies import children, designed, forum, mixed, searched
from tests.workflows.quick import quick_search


def untidy_children():
    """Cells that pilah's own steps would clean, in dtypes that a pipeline may depend on."""
    frame, random = children(240), np.random.default_rng(1)
    frame["village"] = frame["village"].mask(random.random(240) < 0.3, "CIBODAS ").astype(object)
    frame["toilet"] = random.choice(["None", "Shared", "Own", None], 240)
    frame["school"] = pd.Categorical(random.choice(["SMA", "SD"], 240), ["SMA", "SD"], True)
    frame["siblings"], frame["twin"] = random.integers(4, size=240), random.random(240) < 0.2
    frame["seen"] = pd.Timestamp("2024-01-01 08:30") + pd.to_timedelta(
        random.integers(300, size=240), "D"
    )
    frame.loc[[3, 50], "label"] = None
    return frame


def model_of(study):
    return study.model(fit_final(Objective(study), study.ranked()[0]))


def assert_scores_as_grid_search(frame, estimator, params, X=None):
    result = quick_search(frame, label="label", estimator=estimator, params=params, folds=3)
    X = frame.drop(columns="label") if X is None else X
    y = frame["label"].fillna(frame["label"].iloc[0])
    stock = GridSearchCV(estimator, params, cv=result.folds, scoring="f1_macro", refit=False)
    expected = stock.fit(X, y).cv_results_
    singles = [trial for trial in result.trials if not trial.members]
    assert len(singles) == len(expected["params"])
    for trial in singles:
        place = expected["params"].index(trial.params)
        by_fold = [expected[f"split{fold}_test_score"][place] for fold in range(3)]
        assert trial.fold_scores == pytest.approx(by_fold, abs=1e-12)
    return result


def test_a_grid_over_a_table_scores_as_grid_search_does_and_its_winner_is_promoted():
    def by_hand(X):
        codes = X["school"].cat.codes
        return np.c_[X["seen"].dt.hour + X["seen"].dt.month, codes, ~X["twin"], X["siblings"] & 1]

    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["height", "weight"]),
        (OneHotEncoder(handle_unknown="ignore"), ["village", "toilet"]),
        (FunctionTransformer(by_hand), ["seen", "school", "twin", "siblings"]),
    )
    pipeline = Pipeline([("features", columns), ("classifier", LogisticRegression(max_iter=500))])
    weights = [None, {"stunted": 5, "at risk": 2, "normal": 1}]
    params = {"classifier__C": np.logspace(-1, 1, 2), "classifier__class_weight": weights}
    frame = untidy_children()
    result = assert_scores_as_grid_search(frame, pipeline, params)

    known = frame.dropna(subset="label")
    refitted = clone(pipeline).set_params(**result.best.params).fit(known, known["label"])
    assert pilah.promote(result.model.name).decision == "promoted"
    model = pilah.load_model(result.model.name)
    assert model.predict(known).tolist() == refitted.predict(known).tolist()
    # A file that spells the categories otherwise gives the same answers.
    known.assign(school=known["school"].str.lower()).to_csv("new.csv", index=False)
    answers = pilah.predict(result.model.name, "new.csv", answer_all=True)
    assert answers["prediction"].tolist() == refitted.predict(known).tolist()
    assert "LogisticRegression" in Path(pilah.report(result.study.name).path).read_text("utf-8")


def test_a_grid_over_texts_may_hold_tuples_and_whole_steps_which_are_then_combined():
    frame = forum(150)
    frame["text"] = frame["text"].str.replace(" ", "’\xa0", n=1)
    pipeline = Pipeline([("text", TfidfVectorizer(analyzer="char")), ("last", "passthrough")])
    params = [
        {
            "text__ngram_range": [(1, 2), (2, 3)],
            "last": [LinearSVC(random_state=0)],
            "last__C": [2],
        },
        {"last": [MultinomialNB(alpha=0.1)], "text__ngram_range": [(3, 4)]},
    ]
    result = assert_scores_as_grid_search(frame, pipeline, params, frame["text"])
    ensembles = [trial for trial in result.trials if trial.members]
    assert {trial.params["head"] for trial in ensembles} == {"blend", "pool"}
    assert all(len(trial.members) == 2 for trial in ensembles)


def test_a_column_that_the_audit_leaves_out_holds_zeros_and_keeps_its_place():
    frame = children(200).drop(columns="village").fillna(11).sort_values("label")
    frame.insert(0, "id", range(200))
    frame.insert(1, "copy of label", pd.factorize(frame["label"])[0])
    frame = frame.reset_index(drop=True)
    tree = DecisionTreeClassifier(random_state=0)
    by_position = make_pipeline(make_column_transformer(("passthrough", [2])), tree)
    assert_scores_as_grid_search(frame, by_position, {})
    assert searched(frame, estimator=tree).ranked()[0].score < 0.7

    named = make_pipeline(make_column_transformer(("passthrough", ["copy of label"])), tree)
    findings = designed(frame, estimator=named).study.findings
    assert any(finding.doubt and "copy of label" in finding.message for finding in findings)


def test_headers_and_columns_of_one_value_arrive_as_they_were_given():
    headers = "Tinggi\n(cm)", "Berat  badan "
    frame = children(120).rename(columns=dict(zip(("height", "weight"), headers, strict=True)))
    frame = frame.assign(empty=np.nan, same="f", seven=7)
    columns = make_column_transformer(
        (SimpleImputer(keep_empty_features=True), NUMBERS),
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")),
        (FunctionTransformer(lambda X: X[[headers[0]]] * 2), lambda X: [0, 1]),
    )
    forest = RandomForestClassifier(5, max_depth=3, random_state=0)
    assert_scores_as_grid_search(frame, make_pipeline(columns, forest), {})


def test_a_date_that_the_code_reads_is_kept_and_an_id_that_it_drops_is_not():
    frame = untidy_children()[["height", "seen", "label"]].assign(id=range(240))
    step = FunctionTransformer(lambda X: X.drop(columns="id").assign(seen=X["seen"].dt.month))
    result = assert_scores_as_grid_search(frame, make_pipeline(step, SVC()), {})
    assert result.study.schema.inputs == ("height", "seen")


def test_only_the_rows_that_a_pipeline_cannot_take_go_unanswered():
    columns = make_column_transformer(("passthrough", ["height"]), (OneHotEncoder(), ["village"]))
    frame = children(150).fillna(11)
    model = model_of(searched(frame, estimator=make_pipeline(columns, SVC()), folds=2))
    rows = frame.head(6).copy()
    rows.loc[1, "weight"], rows.loc[2, "height"], rows.loc[4, "village"] = np.nan, np.nan, "Baru"
    answers = model.answers(rows)
    assert answers["prediction"].isna().tolist() == [False, False, True, False, True, False]
    assert "Found unknown categories" in answers.loc[4, "review_reason"]
    with pytest.warns(UserWarning, match="2 of 6 rows cannot be judged"):
        assert model.predict(rows)[1] == model.predict(frame.head(2))[1]


def test_a_wrapper_for_several_labels_scores_as_its_classifier_does():
    frame = children(120).drop(columns=["village", "weight"])
    frame = frame.assign(short=frame["label"] != "normal", label=frame["label"] == "stunted")
    options, alone = {"label": ["label", "short"], "folds": 2}, LogisticRegression()
    wrapped = searched(frame, estimator=make_pipeline(MultiOutputClassifier(alone)), **options)
    assert wrapped.trials[0].score == searched(frame, estimator=alone, **options).trials[0].score


def test_lists_in_cells_and_code_that_holds_the_data_are_refused():
    frame = forum(60)
    with pytest.raises(InputError, match="cells of 'text' hold lists"):
        designed(frame.assign(text=frame["text"].str.split()), estimator=SVC())
    lengths = FunctionTransformer(lambda X: X.str.len().to_frame() - len(frame))
    with pytest.raises(InputError, match="refers to a table of the data itself"):
        designed(frame, estimator=make_pipeline(lengths, SVC())).candidates.grid()


def test_no_edit_to_a_module_or_to_its_helper_changes_a_version(monkeypatch):
    def write(letters, comment=""):
        Path("own_helper.py").write_text(f"def cut(text):{comment}\n    return text[:{letters}]\n")
        Path("own_prep.py").write_text(
            "import own_helper\ndef prep(text):\n    return own_helper.cut(text)\n"
        )
        for name in ("own_helper", "own_prep"):
            monkeypatch.delitem(sys.modules, name, raising=False)
        return make_pipeline(TfidfVectorizer(preprocessor=imported("own_prep.prep")), LinearSVC())

    frame, options = forum(120), {"label": "label", "folds": 2, "model": "m"}
    texts, trust = forum()["text"].tail(60), ["own_prep.prep"]
    quick_search(frame, estimator=write(500), **options)
    before = pilah.load_model("m/1", trust).predict(texts).tolist()
    write(500, "  # a comment")
    assert pilah.load_model("m/1", trust).predict(texts).tolist() == before

    result = quick_search(frame, estimator=write(20), **options)
    assert [(trial.number, trial.retired) for trial in result.trials] == [(1, False), (0, True)]
    with pytest.raises(InputError, match=r"own_helper\.py has been edited.*stored:own_helper"):
        pilah.load_model("m/1", trust)
    trust += ["stored:own_helper", "stored:own_prep"]
    assert pilah.load_model("m/1", trust).predict(texts).tolist() == before
    assert pilah.load_model("m/2", trust).predict(texts).tolist() != before
    assert imported("own_prep.prep")("x" * 30) == "x" * 20
    assert (
        "[:500]"
        in (pilah.export("m/1", "out", trust=trust).folder / "code/own_helper.py").read_text()
    )


def test_distributions_are_sampled_within_their_bounds_and_weak_trials_are_pruned():
    params = {
        "tree__max_depth": IntDistribution(1, 7, step=3),
        "tree__ccp_alpha": FloatDistribution(1e-3, 0.5, log=True),
        "tree__min_samples_leaf": stats.randint(1, 4),
        "tree__criterion": CategoricalDistribution(["gini", "entropy"]),
    }
    pipeline = Pipeline([("tree", DecisionTreeClassifier())])
    study = searched(
        children().drop(columns="village"), estimator=pipeline, params=params, trials=40
    )
    tried = pd.DataFrame([trial.params for trial in study.trials.values()])
    assert list(tried) == list(params) and study.definition.sampler == "tpe"
    assert set(tried["tree__max_depth"]) == {1, 4, 7}
    assert set(tried["tree__min_samples_leaf"]) == {1, 2, 3}
    assert tried["tree__ccp_alpha"].between(1e-3, 0.5).all()
    assert any(trial.state == "pruned" for trial in study.trials.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": SVC(), "params": {"Cc": [1]}}, "no key 'Cc'. Did you mean 'C'"),
        ({"params": {"C": [1]}}, "Give that as estimator"),
        ({"estimator": StandardScaler()}, "StandardScaler cannot be used as estimator"),
        ({"estimator": SVC(), "params": {"C": stats.norm()}}, "norm distribution cannot be"),
        ({"estimator": SVC(), "params": "C"}, "Give params as a dict"),
        ({"estimator": "svm"}, "as module.name"),
        ({"space": SVC()}, "goes in estimator"),
        ({"space": {"estimator": SVC(), "classifier": "svm"}}, "takes no classifier"),
        ({"estimator": make_pipeline(TfidfVectorizer(), SVC())}, "one column of texts"),
    ],
)
def test_a_mistake_is_named_before_any_trial(options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        designed(children(60), **options).candidates.grid()


def test_a_pipeline_named_by_import_path_competes_with_built_in_ones():
    Path("my_pipelines.py").write_text(
        "from sklearn.feature_extraction.text import TfidfVectorizer\n"
        "from sklearn.pipeline import make_pipeline\n"
        "from sklearn.svm import LinearSVC\n"
        "words = make_pipeline(TfidfVectorizer(), LinearSVC())\n"
    )
    Path("space.yaml").write_text(
        "defaults: {sampler: grid}\n"
        "pipelines:\n"
        "  - estimator: {my_pipelines.words: {tfidfvectorizer__ngram_range: [[1, 1], [1, 2]]}}\n"
        "  - classifier: {complement-bayes: {}}\n"
        "ensembles: [pool]\n"
    )
    study = searched(forum(120), space="space.yaml", folds=2)
    ngrams = [trial.params.get("tfidfvectorizer__ngram_range") for trial in study.trials.values()]
    assert ngrams == ["(1, 1)", "(1, 2)", None, None]
    assert study.trials[3].members[1] == 2
    assert all(trial.state == "complete" for trial in study.trials.values())


def test_built_in_candidates_score_the_same_beside_a_users_own():
    frame, space = untidy_children(), {"classifier": {"softmax": {}}}
    options = {"space": space, "sampler": "grid", "folds": 2}
    alone = searched(frame, name="alone", **options)
    own = make_pipeline(make_column_transformer(("passthrough", ["height"])), SVC())
    beside = searched(frame, name="beside", estimator=own, **options)
    assert beside.trials[0].fold_scores == alone.trials[0].fold_scores
    assert (beside.dataset.twins == alone.dataset.twins).all()
    assert beside.trials[1].name == "ColumnTransformer + SVC"


class Exclaims(TransformerMixin, BaseEstimator):
    def __init__(self, sign="!"):
        self.sign = sign

    def fit(self, X, y):
        return self

    def transform(self, X):
        return [text.count(self.sign) for text in X]


class Ratio(Exclaims):
    def transform(self, X):
        return pd.DataFrame({"ratio": (X["village"] == "Cibodas") * X["height"]})


def test_own_feature_steps_join_pilahs_for_texts_and_for_tables():
    texts = forum(120).assign(label=["loud", "calm"] * 60)
    texts["text"] = texts["text"].str.replace("§", "") + np.where(texts["label"] == "loud", "§", "")
    texts.loc[::9, "label"] = "calm"
    signs = {Exclaims: {"sign": ["§", "¤"]}}
    space = {"text": {"punctuation": "drop"}, "features": {("words", Exclaims): signs}}
    options = {"sampler": "grid", "folds": 2, "keep": "text"}
    study = searched(texts, space=space | {"classifier": {"logistic": {}}}, **options)
    assert study.trials[0].name == "tfidf word 1-1 & Exclaims + logistic regression"
    assert study.trials[0].score > 0.85 > 0.7 > study.trials[1].score

    table = {"features": Ratio(), "classifier": {"softmax": {}}}
    model = model_of(searched(children(120), space=table, sampler="grid", folds=2))
    outputs = {}
    rows = children(120).head(20)
    model.predict_typed(pilah.cells.typed(rows, model.schema.columns), outputs)
    [own] = [step.key for step in model.steps if type(step.estimator).__name__ == "OwnFeatures"]
    assert outputs[own][:, 0].tolist() == ((rows["village"] == "Cibodas") * rows["height"]).tolist()


def test_a_step_that_names_no_column_is_given_the_texts_and_one_that_does_a_frame():
    lowered = FunctionTransformer(lambda X: X.str.lower())
    chosen = FunctionTransformer(lambda X: X["text"] + X["title"])
    for frame, first in ((forum(90), lowered), (mixed(90), chosen)):
        pipeline = Pipeline([("text", first), ("words", TfidfVectorizer()), ("last", LinearSVC())])
        assert searched(frame, estimator=pipeline, folds=2).trials[0].state == "complete"


NUMBERS = make_column_selector(dtype_include="number")


@pytest.mark.parametrize(
    "pipeline",
    [
        resampling_pipeline(SimpleImputer(), SMOTE(), SVC()),
        make_pipeline(LGBMClassifier(n_estimators=2, verbose=-1)),
        make_pipeline(
            KNNImputer(), PCA(), CalibratedClassifierCV(LinearSVC(), cv=StratifiedKFold(2))
        ),
        make_pipeline(
            ColumnTransformer([("n", SimpleImputer(), NUMBERS)], remainder=OrdinalEncoder()),
            SelectKBest(mutual_info_classif, k=1),
            HistGradientBoostingClassifier(max_iter=2),
        ),
        make_pipeline(
            SimpleImputer(),
            make_union(FunctionTransformer(np.log1p), StandardScaler(with_mean=False)),
            SelectKBest(chi2, k=3),
            TruncatedSVD(),
            VotingClassifier(
                [
                    ("a", GradientBoostingClassifier(n_estimators=2)),
                    ("b", AdaBoostClassifier(n_estimators=2)),
                    ("c", StackingClassifier([("d", SGDClassifier())], cv=2)),
                    ("e", KNeighborsClassifier(algorithm="ball_tree", p=1)),
                    ("f", RandomForestClassifier(2)),
                ]
            ),
        ),
    ],
)
def test_a_pipeline_of_stock_parts_loads_without_trust(pipeline):
    frame = children(90).drop(columns="village")
    X, y = frame.drop(columns="label"), frame["label"]
    saved = custom.dumps(pipeline.fit(X, y))
    assert custom.untrusted_types(saved) == []
    assert custom.loads(saved, ()).predict(X).tolist() == pipeline.predict(X).tolist()


NOTEBOOK = """
import functools, re, sys
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

SLANG, SIGNS = {"gak": "tidak", "yg": WORD}, re.compile("[!?]")

@functools.lru_cache(maxsize=None)
def mended(word):
    return SLANG.get(word, word)

class Tidy(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return [" ".join(map(mended, SIGNS.sub("", text).split())) for text in X]

pipeline = make_pipeline(Tidy(), TfidfVectorizer(), LinearSVC())
"""


def run_notebook(then, word="yang"):
    code = NOTEBOOK.replace("WORD", repr(word)) + then
    done = subprocess.run(python_command(code), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split("\n")


def test_a_notebooks_classes_reach_workers_the_registry_and_other_processes():
    forum(120).to_csv("forum.csv", index=False)
    digest, _, stock = run_notebook(
        "import pilah\n"
        "from pilah.spaces.own.code import code_of\n"
        "print(code_of(pipeline).digest)\n"
        "method, params = Tidy.fit, {'linearsvc__C': [0.01, 1]}\n"
        "found = pilah.search('forum.csv', label='label', estimator=pipeline, params=params,\n"
        "    jobs=1, folds=2, name='own')\n"
        "assert pilah.promote('forum').decision == 'promoted' and Tidy.fit is method\n"
        "rows = pd.read_csv('forum.csv')\n"
        "print(found.best.number)\n"
        "print(*pipeline.set_params(**found.best.params).fit(rows.text, rows.label)\n"
        "    .predict(['vaksin yg gak sakit?', 'resep bubur']), sep=',')"
    )[:3]
    texts, names = ["vaksin yg gak sakit?", "resep bubur"], ["__main__.Tidy", "__main__.mended"]
    with pytest.raises(InputError, match=r"stored in the model.* --trust __main__\.Tidy"):
        pilah.load_model("forum")
    model = pilah.load_model("forum", trust=names)
    for same in (model, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert ",".join(same.predict(texts)) == stock
    assert pilah.register("own", trial=0).version == 2

    # The same code has one hash in every process, and a global that it reads is part of it.
    again = "from pilah.spaces.own.code import code_of\nprint(code_of(pipeline).digest)"
    assert run_notebook(again)[0] == digest != run_notebook(again, "other")[0]


def test_trusting_a_modules_class_never_runs_a_pickle_that_claims_to_hold_it(tmp_path):
    class Forged:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    about = f'{{"python": "{custom._PYTHON}", "defined": ["mine.Step"], "modules": []}}\n'
    with pytest.raises(InputError, match="stored in the model"):
        custom.loads(about.encode() + pickle.dumps(Forged()), ["mine.Step"])
    assert not (tmp_path / "ran").exists()


def test_code_differs_by_its_body_its_closure_and_its_settings():
    def scaled(factor):
        return FunctionTransformer(lambda X: X * factor)

    others = scaled(3), FunctionTransformer(lambda X: X + 2), scaled(2).set_params(validate=True)
    assert code_of(scaled(2)).digest == code_of(scaled(2)).digest
    assert len({code_of(one).digest for one in (scaled(2), *others)}) == 4


def test_headers_that_are_numbers_stay_numbers():
    frame = children(120).drop(columns="village").rename(columns={"height": 10, "weight": 30})
    taken = FunctionTransformer(lambda X: X[[10]] * 2)
    forest = RandomForestClassifier(5, max_depth=3, random_state=0)
    assert_scores_as_grid_search(frame, make_pipeline(taken, forest), {})


def test_a_fitted_pipeline_is_checked_for_saving_once_and_not_for_each_setting(monkeypatch):
    checked = []
    monkeypatch.setattr(custom, "check_storable", checked.append)
    rows = children(120)[["height", "label"]]
    forest, params = RandomForestClassifier(3), {"max_depth": [1, 2, 3]}
    quick_search(rows, label="label", estimator=forest, params=params, folds=2, register=False)
    assert [hasattr(one[-1], "estimators_") for one in checked if hasattr(one, "steps")] == [True]
