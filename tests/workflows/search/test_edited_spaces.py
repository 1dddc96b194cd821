import importlib
import sys
from pathlib import Path

import pytest
from sklearn.tree import DecisionTreeClassifier

import pilah
from pilah.errors import InputError, PilahError
from pilah.search.storage.studies import Storage
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import ORDER
from pilah.workflows.search.optimizing import open_study
from tests.studies import children, designed, forum, searched, space_file
from tests.workflows.quick import quick_search

GRID = {"sampler": "grid", "folds": 2}


def softmax(*values, **more):
    return {"classifier": {"softmax": {"C": list(values)}}} | more


def tried(study, key="softmax.C"):
    return [(t.params.get(key), t.retired) for _, t in sorted(study.trials.items())]


def test_a_wider_space_keeps_every_trial_and_runs_only_the_new_ones():
    first = searched(children(120), space=softmax(0.1, 1), **GRID)
    wider = searched(children(120), space=softmax(0.01, 0.1, 1, 10), **GRID)
    assert Storage(None).names() == [first.definition.name]
    assert tried(wider) == [(0.1, False), (1, False), (0.01, False), (10, False)]
    assert [wider.trials[n] for n in (0, 1)] == [first.trials[n] for n in (0, 1)]
    fresh = searched(children(120), space=softmax(0.01, 0.1, 1, 10), name="fresh", **GRID)
    assert [(t.params, t.score) for t in wider.ranked()] == [
        (t.params, t.score) for t in fresh.ranked()
    ]


def test_the_winner_is_in_the_present_space_and_a_trial_may_return_to_it():
    def search(*values):
        return quick_search(children(200), label="label", space=softmax(*values), **GRID)

    def first_in_mlflow(result):
        with opened_store() as store:
            runs = [run for run in store.runs(result.study.uid) if run.trial is not None]
        return min(runs, key=lambda run: run.tags[ORDER]).trial

    assert search(1e-6, 1).best.number == 1
    narrow = search(1e-6, 0.02)
    assert narrow.best.number == first_in_mlflow(narrow) == 2
    assert [trial.number for trial in pilah.trials(narrow.study.name)] == [2, 0, 1]
    assert "Trial 1 scored" in narrow.remark and narrow.model.version == 2
    assert 1 not in [one.trial for one in pilah.compare(narrow.study.name).differences]

    wide = search(1e-6, 0.02, 1)
    assert len(wide.trials) == 3 and wide.remark is None
    assert wide.best.number == first_in_mlflow(wide) == 1


def test_an_ensemble_leaves_with_a_member_or_with_its_head():
    def search(classifiers, heads):
        space = {"classifier": {name: {} for name in classifiers}, "ensembles": heads}
        trials = searched(children(120), space=space, **GRID).ranked()
        return sorted((t.number, t.params.get("head"), t.members) for t in trials if t.members)

    assert search(["softmax", "c45"], ["pool"]) == [(2, "pool", (0, 1))]
    assert search(["softmax", "c45"], ["pool", "stack"]) == [
        (2, "pool", (0, 1)),
        (3, "stack", (0, 1)),
    ]
    assert search(["softmax", "c45"], ["stack"]) == [(3, "stack", (0, 1))]
    assert search(["softmax", "gaussian-bayes"], ["stack"]) == [(5, "stack", (0, 4))]


def test_a_range_keeps_the_trials_within_it_and_the_others_do_not_count_as_trials():
    def search(low, high, trials):
        space = {"classifier": {"softmax": {"C": {"low": low, "high": high, "log": True}}}}
        return searched(children(120), space=space, trials=trials, folds=2)

    before = [value for value, _ in tried(search(0.001, 1000, 8))]
    study = search(1, 1000, 8)
    assert [retired for _, retired in tried(study)[:8]] == [value < 1 for value in before]
    assert len(study.ranked()) == 8 < len(study.trials)
    assert all(trial.params["softmax.C"] >= 1 for trial in study.ranked())


def test_a_new_setting_at_its_default_reuses_the_trials_of_a_users_pipeline():
    frame, tree = children(120).drop(columns="village"), DecisionTreeClassifier()
    searched(frame, estimator=tree, params={"max_depth": [2]}, folds=2)
    wider = {"max_depth": [2], "criterion": ["entropy", "gini"]}
    study = searched(frame, estimator=tree, params=wider, folds=2)
    assert tried(study, "criterion") == [(None, False), ("entropy", False)]
    study = searched(frame, estimator=tree.set_params(min_samples_leaf=9), params=wider, folds=2)
    assert [retired for _, retired in tried(study)] == [True, True, False, False]


def test_a_users_pipeline_may_join_a_study_of_built_in_ones():
    frame, options = children(120).drop(columns="village"), {"space": softmax(1), **GRID}
    searched(frame, name="both", **options)
    study = searched(frame, name="both", estimator=DecisionTreeClassifier(), **options)
    assert tried(study) == [(1, False), (None, False)]
    assert tried(searched(frame, name="both", **options)) == [(1, False), (None, True)]


def test_editing_a_components_module_runs_its_trials_again_and_no_others(monkeypatch):
    def write(depth):
        Path("edited_tree.py").write_text(
            "from sklearn.tree import DecisionTreeClassifier\n"
            "class Tree(DecisionTreeClassifier):\n"
            "    def fit(self, X, y):\n"
            f"        self.max_depth = {depth}\n"
            "        return super().fit(X, y)\n"
        )
        monkeypatch.delitem(sys.modules, "edited_tree", raising=False)
        importlib.invalidate_caches()

    options = {"label": "label", "space": {"classifier": {"softmax": {}, "edited_tree.Tree": {}}}}
    write(1)
    quick_search(children(120), register=False, **options, **GRID)
    write(30)
    result = quick_search(children(120), register=False, **options, **GRID)
    assert sorted((t.number, t.retired) for t in result.trials) == [
        (0, False),
        (1, True),
        (2, False),
    ]
    with pytest.raises(PilahError, match="trial 1 has been edited"):
        pilah.register(result.study.name, trial=1)


def test_a_trial_without_a_hash_of_its_code_stays_only_if_that_is_a_librarys():
    Path("old_tree.py").write_text(
        "from sklearn.tree import DecisionTreeClassifier\nclass Tree(DecisionTreeClassifier): ..."
    )
    space = {"classifier": ["sklearn.linear_model.RidgeClassifier", "old_tree.Tree"]}
    candidates = designed(children(60), space=space, **GRID).candidates
    assert [candidates.holds(one.params, True) for one in candidates.grid()] == [True, False]


def test_an_interrupted_trial_that_has_left_the_space_is_not_run():
    design = designed(children(120), space=softmax(1, 10), **GRID)
    with open_study(design, Storage(None)) as study:
        for candidate in design.candidates.grid():
            study.store.begin(candidate.settings, candidate.params, {})
    study = searched(children(120), space=softmax(10), **GRID)
    assert [trial.state for _, trial in sorted(study.trials.items())] == ["pruned", "complete"]


def test_other_spaces_samplers_and_word_lists_make_other_studies():
    space = {"classifier": {"logistic": {}}}
    Path("slang.csv").write_text("word,replacement\nbgt,banget\n")
    options = {"space": space_file(space), "trials": 1, "folds": 2}
    changes = [{"sampler": "random"}, {"slang": "slang.csv"}]
    changes.append({"space": space_file({"classifier": {"linear-svm": {}}}, "other.yaml")})
    first, *others = (searched(forum(80), **options | change) for change in [{}, *changes])
    assert len({study.definition.name for study in (first, *others)}) == 4
    with pytest.raises(InputError, match="the word lists"):
        searched(forum(80), **options, name=first.definition.name, slang="slang.csv")
