import pytest

from pilah.errors import InputError, PilahError
from pilah.models import persistence
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.spaces.components import SLOTS
from tests.studies import children, designed, forum, mixed, searched

EVERY_COMPONENT = [
    (slot, name)
    for slot in SLOTS
    for name in SLOTS[slot]
    if name not in ("embeddings", "fine-tune")
]


@pytest.mark.parametrize(
    ("space", "size"), [("term-weighting", 48), ("concept-features", 66), ("lexicon-stacking", 3)]
)
def test_the_papers_grids_have_their_sizes(space, size):
    assert len(designed(forum(), space=space).candidates.grid()) == size


@pytest.mark.parametrize(("slot", "name"), EVERY_COMPONENT)
@pytest.mark.parametrize("made", [mixed, children])
def test_every_component_fits_saves_and_predicts_as_it_did(slot, name, made):
    frame = made(100)
    if SLOTS[slot][name].ordered:
        frame["label"] = frame["label"].factorize()[0]
    small = {"n_estimators": 5} if name in ("forest", "extra-trees", "lightgbm") else {}
    space = {"classifier": {"logistic": {}}, slot: {name: small}}
    study = searched(frame, space=space, trials=1, folds=2)

    saved = fit_final(Objective(study), study.trial(0)).model
    loaded = persistence.loads(saved)

    assert not persistence.own_modules(saved), "it needs an entry in the catalog, or a converter"
    assert loaded.answers(frame).equals(study.models[0].answers(frame))
    assert loaded.predict_proba(frame).sum(axis=1) == pytest.approx(1)


def test_what_cannot_work_is_never_proposed():
    space = {"scaler": ["standard", "minmax"], "classifier": {"multinomial-bayes": {}}}
    study = searched(children(), space=space, sampler="random", trials=5)
    assert [t.params["scaler"] for t in study.ranked()] == ["minmax"]


def test_a_space_in_which_nothing_works_says_why():
    space = {"scaler": "standard", "classifier": "multinomial-bayes"}
    with pytest.raises(InputError, match="multinomial bayes does not take negative values"):
        searched(children(), space=space, trials=2)


def test_a_space_for_other_columns_is_refused():
    with pytest.raises(InputError, match="No pipeline of the space resampled-boosting suits"):
        designed(forum(), space="resampled-boosting")


def test_an_enormous_grid_is_refused():
    many = list(range(1, 201))
    space = {"classifier": {"lightgbm": {"n_estimators": many, "min_child_samples": many}}}
    with pytest.raises(InputError, match="over 20,000 candidates"):
        designed(children(), space=space).candidates.grid()


def test_names_read_as_a_person_would_say_them():
    space = {
        "features": {"chars": {}},
        "resampler": ["none", "smote"],
        "classifier": {"linear-svm": {}},
    }
    names = [candidate.name for candidate in designed(forum(), space=space).candidates.grid()]
    assert names == ["tfidf char 2-5 + linear svm", "tfidf char 2-5 + smote + linear svm"]


def test_a_users_classifier_is_searched_and_its_source_is_fingerprinted(project):
    source = (
        "from sklearn.tree import DecisionTreeClassifier\nclass Mine(DecisionTreeClassifier): ..."
    )
    (project / "own_tree.py").write_text(source)
    options = {"space": {"classifier": {"own_tree.Mine": {"max_depth": [1, 3]}}}, "sampler": "grid"}
    study = searched(children(), **options)
    assert [t.name for t in study.ranked() if t.state == "complete"] == ["Mine", "Mine"]

    (project / "own_tree.py").write_text(source + "\n# edited")
    assert designed(children(), **options).study.fingerprints != study.definition.fingerprints


@pytest.mark.parametrize(("method", "error"), [("__init__", InputError), ("fit", PilahError)])
def test_a_users_classifier_that_cannot_be_saved_never_wins(project, method, error):
    arguments = "X, y" if method == "fit" else ""
    (project / f"own{method}.py").write_text(
        "from sklearn.dummy import DummyClassifier\n"
        "class Mine(DummyClassifier):\n"
        f"    def {method}(self, {arguments}):\n"
        "        self.rows_ = (row for row in ())\n"
        f"        super().{method}({arguments})\n"
    )
    with pytest.raises(error, match="cannot be saved and loaded"):
        searched(children(), space={"classifier": f"own{method}.Mine"}, trials=1)


def test_a_pipeline_may_wait_for_a_longer_search_and_then_stays_in_the_space():
    slow = {"when": {"min_seconds": 120}, "classifier": {"forest": {}}}
    space = {"pipelines": [{"classifier": {"softmax": {}}}, slow]}
    short, long, untimed = (
        designed(children(), space=space, **budget).candidates
        for budget in ({"time": "1m"}, {"time": "2m"}, {"trials": 5})
    )
    assert [len(candidates.grid()) for candidates in (short, long, untimed)] == [1, 2, 2]
    assert short.holds(long.grid()[1].settings, grid=False)
