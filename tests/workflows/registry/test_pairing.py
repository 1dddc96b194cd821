"""Scores and promotions on files that hold copies, visits or synthetic rows."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE

from pilah.search.final_fit import fit_final
from pilah.search.holdout import evidence_of
from pilah.search.objective import Objective
from pilah.tracking.registry.evidence import packed, unpacked
from pilah.workflows.registry import pairing
from tests.collected import clinic, posts, reworded, visits
from tests.studies import searched

MEMORISER = {"classifier": {"neighbours": {"n_neighbors": 1}}}
POSTS = posts(300)
COPIED = pd.concat([POSTS, POSTS.assign(text=reworded(POSTS["text"]))], ignore_index=True)


def studied(frame, **options):
    """The holdout result of a model that can only memorise, and its loaded version."""
    study = searched(frame, space=MEMORISER, trials=1, folds=2, metric="accuracy", **options)
    final = fit_final(Objective(study), study.trial(0))
    evidence = unpacked(packed(evidence_of(study, final)))
    return final.verdict, pairing.LoadedVersion(study.model(final), evidence)


@pytest.mark.parametrize(
    ("frame", "chance"),
    [(COPIED, 1 / 3), (visits(200), 1 / 2), (visits(200).drop(columns="NIK"), 1 / 2)],
    ids=["copies", "visits", "visits without an ID"],
)
def test_memorising_random_labels_scores_no_better_than_chance(frame, chance):
    honest, flattered = (studied(frame, split=split)[0] for split in ("grouped", "random"))
    assert honest.holdout.low < chance < honest.holdout.high
    assert flattered.holdout.low > chance + 0.1


def test_rows_whose_copies_were_searched_are_no_evidence_even_under_a_random_split():
    result, challenger = studied(COPIED, split="random")
    paired = pairing.on_holdout(challenger, None)
    assert 0 < len(paired.truth) < result.rows / 3
    assert (paired.truth == paired.challenger.predicted).mean() < 0.6


def test_copies_of_the_champions_rows_cannot_judge_a_challenger():
    champion = studied(POSTS)[1]
    challenger = studied(COPIED[::-1])[1]
    paired = pairing.on_holdout(challenger, champion)
    kept = np.isin(challenger.evidence.holdout.twins, champion.evidence.holdout.twins)
    assert len(paired.truth) == kept.sum() < paired.left_out


@pytest.mark.parametrize("columns", [[], ["NIK"]], ids=["ID", "measurements"])
def test_a_later_month_of_the_same_children_is_no_evidence(columns):
    months = visits(200, 3).drop(columns=columns)
    later = pd.concat([months[400:], visits(50, 1, seed=1).drop(columns=columns)])
    paired = pairing.on_file(studied(months[:400])[1], None, later, None)
    assert len(paired.truth) == pytest.approx(50, abs=1)


def test_copies_of_the_data_in_a_test_file_are_left_out_of_its_score():
    assert studied(POSTS, test=pd.concat([COPIED[300:350], posts(70, seed=1)]))[0].rows == 70


def test_synthetic_rows_that_cannot_be_told_apart_leave_no_headline_until_real_ones_are_given():
    table = clinic().astype(dict.fromkeys(clinic().columns[:4], int))
    rows, labels = SMOTE(random_state=0).fit_resample(table.iloc[:, :4], table["label"])
    saved = rows.assign(label=labels).sample(frac=1, random_state=0)

    result, challenger = studied(saved)
    assert result.holdout is None
    assert "--test FILE" in result.withheld
    with pytest.raises(pairing.IncomparableError, match="--on FILE"):
        pairing.on_holdout(challenger, None)
    with pytest.raises(pairing.IncomparableError, match="synthesised"):
        pairing.on_file(challenger, None, saved, None)

    real = clinic(300, seed=1)
    assert len(pairing.on_file(challenger, None, real, None).truth) == 300
    assert studied(saved, test=real)[0].rows == 300


def test_a_row_that_a_version_declines_is_its_mistake():
    challenger, new = studied(clinic())[1], clinic(100, seed=1)
    paired = pairing.on_file(challenger, None, new.assign(age=new["age"] * 1000), None)
    assert len(paired.truth) == 100
    assert (paired.challenger.predicted != paired.truth).all()
