import json
import operator
import re

import numpy as np
import pandas as pd
import pytest

from tests.inspection.descriptions.planted import VILLAGES, described, patients, reviews

NUMBER = r"-?[\d.]+(?:e[-+]\d+)?"
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
THRESHOLDS = [{"head": "temperature", "thresholds": "prior"}]
BALANCED = {"trials": None, "sampler": "grid", "metric": "balanced_accuracy"}
CART = {"cart": {"leaves": 30, "penalty": 0}}


def printed_rules(text):
    """Each rule's conditions and class, read from nothing but the printed text."""
    found = re.findall(r"^Rule \d+ .*\n((?:  (?:IF|AND) .*\n)+)  THEN (.*)", text, re.MULTILINE)
    return [([line[7:] for line in lines.splitlines()], then) for lines, then in found]


def meets(condition, rows):
    """The column that a printed condition is about, and the rows that meet it."""
    condition, gaps = condition.removesuffix(" or is missing"), condition.endswith(" or is missing")
    if found := re.fullmatch(r"(\w+) is (not )?missing", condition):
        return found[1], rows[found[1]].isna() != bool(found[2])
    if found := re.fullmatch(r'(\w+) (has|lacks) "(.*)"', condition):
        has = rows[found[1]].str.split().map(lambda words: found[3] in words)
        return found[1], has == (found[2] == "has")
    if found := re.fullmatch(r"(\w+) is (not |none of |one of |)(\".*)", condition):
        cells = rows[found[1]]
        met = cells.isin(json.loads(f"[{found[3]}]")) != found[2].startswith("no")
    else:
        found = re.fullmatch(rf"(?:({NUMBER}) (<=?) )?(\w+) ([<>]=?) ({NUMBER})", condition)
        cells = rows[found[3]]
        met = COMPARISONS[found[4]](cells, float(found[5]))
        met &= COMPARISONS[found[2]](float(found[1]), cells) if found[1] else True
    return cells.name, np.where(cells.isna(), gaps, met)


def by_the_rules(text, rows):
    rules = printed_rules(text)
    met = np.array([np.all([meets(c, rows)[1] for c in own], axis=0) for own, _ in rules])
    assert (met.sum(axis=0) == 1).all()
    return np.array([then for _, then in rules])[met.argmax(axis=0)]


def by_the_votes(text, rows):
    """What the note under a C4.5 tree says to do."""
    table = text.partition("For a row that lacks a tested cell\n")[2].partition("\n\n")[0]
    votes = pd.DataFrame(0.0, rows.index, ["healthy", "sick"])
    named = set(re.findall(r'"(\w+)"', " ".join(c for own, _ in printed_rules(text) for c in own)))
    for (conditions, _), line in zip(printed_rules(text), table.splitlines()[1:], strict=True):
        figures = {name: float(x) for name, x in re.findall(rf"([a-z]+) ({NUMBER})", line)}
        weight = np.ones(len(rows))
        for column, met in (meets(condition, rows) for condition in conditions):
            cells = rows[column]
            lacking = cells.isna() if cells.dtype == float else ~cells.isin(named)
            weight *= np.where(lacking, figures[column], met)
        votes += np.outer(weight, [figures.get(name, 0.0) for name in votes])
    factors = re.findall(rf"(\w+) by ({NUMBER})[,.]", " ".join(text.split()))
    votes = (votes + 0.0001) * [float(dict(factors).get(name, 1)) for name in votes]
    return votes.idxmax(axis=1).to_numpy()


def awkward_rows(text):
    """New rows with gaps and unseen categories, and then rows on and beside every threshold."""
    rows, random = patients(400, seed=1).drop(columns="label"), np.random.default_rng(0)
    rows[["village", "colour"]] = rows[["village", "colour"]].mask(
        random.random((400, 2)) < 0.1, "new"
    )
    rows = rows.mask(random.random(rows.shape) < 0.1)
    beside = []
    for conditions, _ in printed_rules(text):
        for condition in conditions:
            column = meets(condition, rows[:1])[0]
            others = [meets(other, rows)[1] for other in conditions if other != condition]
            reaching = rows[np.all([rows.index >= 0, *others], axis=0)][:3]
            for bound in map(float, re.findall(NUMBER, condition)):
                near = bound, np.nextafter(bound, -np.inf), np.nextafter(bound, np.inf)
                if "Some thresholds are rounded" in text:
                    step = 10 ** (np.floor(np.log10(abs(bound) or 1)) - 5)
                    near = [float(f"{bound + move:.6g}") for move in (0, -step, step)]
                beside += [(reaching, column, value) for value in near]
    moved = pd.concat([some for some, _, _ in beside], ignore_index=True)
    sizes = [len(some) for some, _, _ in beside]
    columns, values = (np.repeat([one[i] for one in beside], sizes) for i in (1, 2))
    for column in set(columns):
        moved.loc[columns == column, column] = values[columns == column]
    return pd.concat([rows, moved], ignore_index=True)


def answers(model, rows):
    return model.answers(rows, answer_all=True)["prediction"].to_numpy()


@pytest.mark.parametrize(
    ("space", "options"),
    [
        ({"classifier": CART}, {}),
        ({"classifier": CART, "encoding": {"onehot": {}}, "ensembles": THRESHOLDS}, BALANCED),
        ({"classifier": CART, "encoding": "target", "scaler": "quantile"}, {}),
        ({"classifier": CART, "scaler": "minmax", "selector": {"lasso": {"k": 7}}}, {}),
        ({"classifier": {"sklearn.tree:DecisionTreeClassifier": {"max_depth": 4}}}, {}),
        ({"classifier": {"c45": {"min_leaf": 20}}, "resampler": {"smote": {}}}, {}),
    ],
    ids=["codes", "thresholds", "ranks", "selected", "single precision", "c4.5 after smote"],
)
def test_the_printed_rules_give_the_models_answer_to_every_row(space, options):
    model, description = described(patients(500), space, **options)
    rows = awkward_rows(text := str(description))
    assert len(printed_rules(text)) > 8 and len(rows) > 500
    assert (by_the_rules(text, rows) == answers(model, rows)).all()
    assert model.heads[0].offsets.any() == ("ensembles" in space)
    assert not re.search(r"\d{10}", text)


def test_a_column_of_long_numbers_keeps_every_digit_of_its_thresholds():
    frame = patients(300)[["age", "label"]].assign(age=lambda rows: rows["age"] / 7)
    space = {"classifier": {"sklearn.tree:DecisionTreeClassifier": {"max_depth": 2}}}
    model, description = described(frame, space, split="random")
    bounds = np.array(re.findall(r"age <=? ([\d.]+)", text := str(description)), float)
    rows = pd.DataFrame({"age": np.r_[bounds, np.nextafter(bounds, 0), np.nextafter(bounds, 99)]})
    assert "rounded" not in text and re.search(r"\d{10}", text)
    assert (by_the_rules(text, rows) == answers(model, rows)).all()


@pytest.mark.parametrize("ensembles", [[], THRESHOLDS], ids=["plain", "thresholds"])
def test_c45s_printed_shares_answer_the_rows_that_lack_a_tested_cell(ensembles):
    space = {"classifier": {"c45": {"min_leaf": 8}}, "ensembles": ensembles}
    model, description = described(patients(500), space, trials=None, sampler="grid")
    rows = awkward_rows(text := str(description))
    assert all(village in text for village in VILLAGES)
    assert (by_the_votes(text, rows) == answers(model, rows)).all()
    assert model.heads[0].offsets.any() == bool(ensembles)


def test_a_tree_of_words_asks_whether_a_text_has_them():
    space = {"weighting": {"presence": {}}, "classifier": {"cart": {"leaves": 12}}}
    model, description = described(reviews(), space, language="id")
    rows = reviews(200, seed=1)
    assert (by_the_rules(str(description), rows) == answers(model, rows)).all()
    assert not re.search(r'"[a-z]{3}x"', str(description))


def test_a_planted_rule_is_found_with_its_own_threshold_and_no_noise():
    frame = patients()
    sick = (frame["age"] > 54) & (frame["village"] == "tanjung")
    sick ^= np.random.default_rng(5).random(len(frame)) < 0.03
    frame["label"] = np.where(sick, "sick", "healthy")
    space = {"encoding": {"onehot": {}}, "classifier": {"cart": {"leaves": 16}}}
    [member] = described(frame, space)[1].members
    [rule] = [rule for rule in member.rules if rule.prediction == "sick"]
    assert {c.removesuffix(" or is missing") for c in rule.conditions} == {
        "age > 54",
        'village is "tanjung"',
    }
    meeting = frame[(frame["age"] > 54) & (frame["village"] == "tanjung")]
    assert (rule.rows, rule.right) == (len(meeting), (meeting["label"] == "sick").sum())
    assert len(member.rules) == 3
    assert {'"tanjung"', 'not "tanjung"'} <= {node.answer for node in member.tree}


def test_a_drawing_sends_a_missing_cell_down_only_the_branch_that_it_takes():
    dose = np.r_[np.arange(300.0), np.full(30, np.nan)]
    label = np.where(np.isnan(dose) | (dose < 150), "low", np.where(dose < 250, "fine", "high"))
    frame = pd.DataFrame({"dose": dose, "label": label})
    options = {"split": "random", "keep": "dose"}
    [member] = described(frame, {"classifier": {"cart": {}}}, **options)[1].members
    assert len(member.rules) == 3
    assert [node.answer for node in member.tree if "missing" in node.answer] == [
        "<= 149 or missing"
    ]


def test_thresholds_are_in_the_units_that_the_cells_were_written_in():
    grams, share = np.tile(np.arange(2000, 4000, 100), 10), np.repeat(np.arange(10, 60, 5), 20)
    low = (grams < 2500) & (share > 30)
    frame = pd.DataFrame({"birth": [f"{g} g" for g in grams], "share": [f"{s}%" for s in share]})
    frame["label"] = np.where(low, "low", "fine")
    text = str(described(frame, {"classifier": {"cart": {}}}, split="random")[1])
    assert "birth <= 2450 g" in text and "share > 30%" in text
