import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from pilah.inspection.descriptions import bootstrap
from pilah.inspection.descriptions.coefficients import coefficients
from pilah.models.predictors.rounding import rounded
from pilah.reports.descriptions.outline import outline
from pilah.reports.summaries import Note
from tests.inspection.descriptions.planted import SIGNS, described, patients, reviews
from tests.studies import children

UNPENALISED = {"classifier": {"softmax": {"C": 1e6}}}
CAUSES = {
    ("age", "per +1"),
    ("income", "per +1000"),
    ("smokes", "1 against 0"),
    ("village", '"cibodas" against "sukamaju"'),
    ("weight", "missing against 60.1, the mean"),
}


def by_change(description):
    return {(one.column, one.change): one for one in description.members[0].odds_ratios}


def odds_ratio(model, row, before, after, outcome=1, against=0):
    """From the model's probabilities for two rows that differ in one cell."""
    rows = pd.concat([row.assign(**before), row.assign(**after)])
    proba = model.predict_with_proba(rows).probabilities[:, 0]
    odds = proba[:, outcome] / proba[:, against]
    return odds[1] / odds[0]


@pytest.fixture(scope="module")
def logistic():
    return described(patients(), UNPENALISED)


def test_ratios_and_intervals_agree_with_maximum_likelihood_on_the_raw_columns(logistic):
    (model, description), frame = logistic, patients()
    X = frame[["age", "smokes", "shoe", "luck"]].assign(income=frame["income"] / 1000)
    X["weight"], X["gap"] = frame["weight"].fillna(frame["weight"].mean()), frame["weight"].isna()
    X = X.join(pd.get_dummies(frame["village"]).drop(columns="sukamaju"))
    X = X.join(pd.get_dummies(frame["colour"])).astype(float)
    fitted = LogisticRegression(C=1e9, solver="newton-cholesky").fit(X, frame["label"])
    design, p = np.c_[X, np.ones(len(X))], fitted.predict_proba(X)[:, 1]
    wald = np.sqrt(np.diag(np.linalg.inv(design.T * (p * (1 - p)) @ design)))
    temperature = model.heads[0].scales[0]
    for key in CAUSES:
        place = X.columns.get_loc({"village": "cibodas", "weight": "gap"}.get(key[0], key[0]))
        one = by_change(description)[key]
        assert np.log(one.ratio) == pytest.approx(temperature * fitted.coef_[0, place], rel=0.01)
        textbook = fitted.coef_[0, place] + np.array([-1.96, 1.96]) * wald[place]
        ends = np.r_[textbook, temperature * textbook]
        expected = pytest.approx([ends.min(), ends.max()], abs=0.4 * wald[place])
        assert temperature < 1 and np.log([one.low, one.high]) == expected


def test_a_model_that_learnt_nothing_does_not_claim_that_a_ratio_is_just_1(monkeypatch):
    monkeypatch.setattr(bootstrap, "_MANY", 40)
    frame = patients(200)[["luck", "shoe", "label"]]
    luck = by_change(described(frame, UNPENALISED)[1])["luck", "per +1"]
    counts = frame["label"].value_counts()
    wald = np.sqrt((1 / counts).sum()) / frame["luck"].std()
    assert np.log(luck.high / luck.low) > 0.75 * 2 * 1.96 * wald


def test_the_planted_causes_are_clear_and_no_noise_is(logistic):
    assert {key for key, one in by_change(logistic[1]).items() if one.clear} == CAUSES


def test_a_model_of_noise_says_that_nothing_stands_out():
    frame = reviews(120).assign(label=["good", "bad"] * 60)
    description = described(frame, {"classifier": {"logistic": {}}}, language="id")[1]
    said = [block.text for block in outline(description, brief=True) if isinstance(block, Note)]
    assert any(text.startswith("None of its words stands out from chance.") for text in said)


def test_a_rare_category_that_a_class_lacks_by_chance_is_not_clear(monkeypatch):
    monkeypatch.setattr(bootstrap, "_MANY", 40)
    frame = patients(600)[["luck"]].assign(label=["sick"] * 60 + ["healthy"] * 540, ward="a")
    frame.loc[100:111, "ward"] = "b"  # That none of 12 is sick has a chance of 0.9**12, or 0.28.
    frame.loc[:11, "ward"] = "c"
    found = by_change(described(frame, {"classifier": {"softmax": {"C": 10}}})[1])
    assert {change for (_, change), one in found.items() if one.clear} == {'"c" against "a"'}


def test_copies_of_the_rows_do_not_narrow_an_interval(monkeypatch):
    monkeypatch.setattr(bootstrap, "_MANY", 60)
    frame = patients(250)[["age", "income", "luck", "label"]]
    once, fourfold = (described(pd.concat([frame] * n), UNPENALISED) for n in (1, 4))
    widths = [
        np.log(age.ratio / age.low) / model.heads[0].scales[0]
        for model, age in ((m, by_change(d)["age", "per +1"]) for m, d in (once, fourfold))
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.2)


@pytest.mark.parametrize(
    "space",
    [
        {"classifier": {"softmax": {"C": 0.05}}},
        {"classifier": {"linear-svm": {"C": 0.1}}, "selector": {"lasso": {"k": 5}}},
        {"classifier": {"multinomial-bayes": {}}},
        {"classifier": {"softmax": {}}, "scaler": "quantile", "encoding": "target"},
    ],
    ids=["penalised", "selected svm", "bayes", "ranks"],
)
def test_a_ratio_is_what_the_calibrated_model_does_to_the_odds(space):
    frame = children()
    model, description = described(frame, space, with_study=False)
    ratios, row = description.members[0].odds_ratios, frame[:1].assign(height=85.0, weight=11.0)
    assert {one.column for one in ratios} == {"height", "weight", "village"}
    for one in ratios:
        after, _, before = one.change.partition(" against ")
        if after == "per +1":
            before, after = row[one.column][0], row[one.column][0] + 1
        elif after == "missing":
            before, after = float(before.partition(",")[0]), np.nan
        else:
            before, after = (text.split(" or ")[0].strip('"') for text in (before, after))
        codes = (model.schema.classes.index(name) for name in (one.outcome, one.against))
        expected = odds_ratio(model, row, {one.column: before}, {one.column: after}, *codes)
        assert (one.ratio, one.low) == (pytest.approx(expected, rel=1e-4), None)


def test_a_rare_category_gets_no_interval_and_is_never_clear(monkeypatch):
    monkeypatch.setattr(bootstrap, "_MANY", 20)
    frame = patients(300)[["age", "village", "label"]]
    frame.loc[frame.index[frame["label"] == "sick"][:4], "village"] = "pulau"
    rare = by_change(described(frame, {"classifier": {"softmax": {}}}, keep="village")[1])
    rare = rare["village", '"pulau" against "sukamaju"']
    assert rare.ratio > 2 and (rare.low, rare.clear) == (None, False)


def test_planted_words_are_found_as_they_were_written_and_no_noise_is():
    space = {"text": {"stem": True}, "weighting": {"presence": {}}, "classifier": {"logistic": {}}}
    model, description = described(reviews(), space, language="id")
    clear = {word.term: word for word in description.members[0].words if word.clear}
    found = {(word.outcome, spelling) for word in clear.values() for spelling in word.written}
    assert found == {(name, word) for name, words in SIGNS.items() for word in words}
    assert set(clear["bersih"].written) == {"bersih", "kebersihan"}
    assert "counts stems" in str(description)
    texts = {"text": "kabx lobx"}, {"text": "kabx lobx kebersihan"}
    assert clear["bersih"].ratio == pytest.approx(odds_ratio(model, reviews(1), *texts), rel=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_rounded_models_coefficients_are_what_each_term_adds_to_its_scores(n_classes):
    X = sparse.random(60, 21_000, 0.002, "csr", random_state=0)
    record = rounded(LogisticRegression().fit(X, np.arange(60) % n_classes), X)
    terms = X[0].indices
    margins = record.decision_function(sparse.eye(X.shape[1], format="csr")[terms])
    added = margins - record.intercept
    found = coefficients(record, n_classes, terms)
    assert (found[1] - found[0] if n_classes == 2 else found.T) == pytest.approx(added, abs=1e-6)
