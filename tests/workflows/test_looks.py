import errno

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from pilah.errors import InputError, PilahError
from pilah.execution.inline import Inline
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.search.storage.studies import Storage
from pilah.search.storage.trials import TrialStore
from pilah.search.study import Study
from pilah.workflows.looks import look_at_holdout
from tests.studies import children, searched

SPACE = {"classifier": {"logistic": {"C": [0.01, 1]}, "gaussian-bayes": {}}}


def looked(study, numbers, storage=None, **options):
    """A look from another process, which has nothing of the study in memory."""
    opened = Study.open(study.definition.name, Storage(storage))
    return look_at_holdout(opened, numbers, Storage(storage), **options)


@pytest.mark.parametrize("test", [False, True])
def test_every_trial_and_ensemble_gets_the_score_that_it_would_have_as_the_winner(test):
    options = {"test": children(120, seed=1)} if test else {}
    study = searched(children(), space=SPACE | {"ensembles": ["stack"]}, folds=2, **options)
    assert any(trial.members for trial in study.complete())
    judged = looked(study, list(study.trials)).judged
    assert not list(study.artifacts.path.glob("final/*"))
    for trial in study.complete():
        final, own = fit_final(Objective(study), trial), judged[trial.number]
        assert own.verdict.holdout == final.verdict.holdout
        assert own.verdict.source == ("test" if test else "holdout")
        np.testing.assert_array_equal(
            own.predictions.probabilities, final.predictions.probabilities
        )


def test_a_trial_is_fitted_on_the_searched_rows_alone_even_once_its_scores_are_gone():
    rows, tree = children().dropna().drop(columns="village"), DecisionTreeClassifier(random_state=0)
    grid = {"decisiontreeclassifier__max_depth": [None]}
    study = searched(rows, estimator=make_pipeline(tree), params=grid, folds=2)
    study.artifacts.keep_scores(())
    train = study.dataset[study.splits.holdout.train]
    expected = tree.fit(train.features, train.targets[:, 0]).predict(study.held_out.features)
    for probabilities in (False, True):
        predictions = looked(study, [0], probabilities=probabilities).judged[0].predictions
        assert predictions.predicted[:, 0].tolist() == expected.tolist()
        assert (predictions.probabilities is not None) == probabilities


@pytest.mark.parametrize("storage", [None, "sqlite:///optuna.db"])
def test_a_look_at_other_trials_than_the_winner_is_recorded_once_and_kept(storage, monkeypatch):
    study = searched(children(), space=SPACE, folds=2, storage=storage)
    winner, other, _ = (trial.number for trial in study.complete())
    assert looked(study, [winner], storage).looks == ()
    first = looked(study, [other], storage)
    [look] = Storage(storage).open(study.definition.name).looks()
    assert (look.trials, look.winner) == ((other,), winner)

    monkeypatch.setattr(Inline, "start", lambda *_: pytest.fail("It fitted again."))
    with Storage(storage).locked(study.definition.name):  # So nothing can be written.
        again = looked(study, [other, winner], storage)
    assert (again.looks, again.judged[other].verdict) == ((look,), first.judged[other].verdict)


def test_no_score_is_given_if_the_look_cannot_be_recorded(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    study = searched(children(), space=SPACE, folds=2)
    monkeypatch.setattr(TrialStore, "add_look", refuse)
    for _ in range(2):  # By the second time, the predictions are kept.
        with pytest.raises(PilahError, match=r"Read-only file system.*a copy that you may write"):
            looked(study, list(study.trials))


def test_a_study_without_a_holdout_is_refused():
    with pytest.raises(InputError, match="kept no holdout"):
        looked(searched(children(), space=SPACE, folds=2, holdout=0, trials=1), [0])
