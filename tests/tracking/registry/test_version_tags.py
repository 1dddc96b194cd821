from pilah.tracking.registry.version_tags import decision_sentence, evidence_sentence

FACTS = {
    **{"pilah.study": "s", "pilah.trial": "3", "pilah.candidate": "svm"},
    **{"pilah.metric": "f1_macro", "pilah.validation": "0.66666"},
}


def test_a_version_is_described_by_its_best_evidence():
    assert evidence_sentence(FACTS) == (
        "f1_macro 0.6667 in validation, with no score on held-out rows, by trial 3 of s: svm."
    )
    judged = {"holdout": 0.5, "holdout_low": 0.25, "holdout_high": 0.75, "holdout_rows": 40}
    judged |= {"baseline": 0.1, "scored_on": "test"}
    assert evidence_sentence(FACTS | {f"pilah.{k}": str(v) for k, v in judged.items()}) == (
        "f1_macro 0.5000 (95% interval 0.2500 to 0.7500) on 40 test rows, where guessing scores "
        "0.1000, by trial 3 of s: svm."
    )


def test_a_class_name_does_not_become_markup():
    sentence = evidence_sentence(FACTS | {"pilah.metric": "recall:[<b>](x)"})
    assert sentence.startswith("recall:&#91;&#60;b&#62;&#93;(x) 0.6667")


def test_a_refusal_names_its_rival_and_both_scores():
    decision = {"decision": "below_floor", "version": 2, "champion": 1, "when": "2026-03-01T09:00"}
    decision |= {"metric": "accuracy", "score": 0.75, "against": 0.5, "rows": 20}
    assert decision_sentence("m", decision) == (
        "m/2 was refused as below floor on 2026-03-01, with accuracy 0.7500 against 0.5000 for "
        "version 1 on 20 rows."
    )
