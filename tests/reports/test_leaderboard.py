from pilah.reports.tables.leaderboard import leaders_sheet, leading_trials
from tests.tracking.made import a_trial


def of(classifier, number, score, **changes):
    params = {"classifier": classifier, "C": number}
    return a_trial(number, score, name=classifier, params=params, **changes)


RANKED = [
    *(of("bayes", number, 0.9) for number in range(8)),
    of("svm", 8, 0.8),
    of("svm", 9, 0.7),
    of("forest", 10, 0.6),
    of("tree", 11, 0.95, retired=True, shortfall="is no longer in the space"),
    of("knn", 12, None, state="pruned"),
]


def test_the_best_of_each_family_lead_in_the_order_of_the_ranking():
    def numbers(most):
        return [trial.number for trial in leading_trials(RANKED, most)]

    assert numbers(3) == [0, 8, 10]
    assert numbers(5) == [0, 1, 8, 9, 10]
    assert numbers(12) == list(range(12))


def test_leaders_of_one_name_are_told_apart_by_their_settings():
    sheet = leaders_sheet(RANKED, "f1_macro", 4)
    told = [("bayes", "C=0"), ("bayes", "C=1"), ("svm", ""), ("forest", "")]
    assert [row[-2:] for row in sheet.rows] == told
    assert sheet.caption == "The best of each family, from 13 trials: 12 complete, 1 pruned"
    assert leaders_sheet(RANKED, "f1_macro", 20).caption == "13 trials: 12 complete, 1 pruned"
