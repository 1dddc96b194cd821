"""Several labels, each with classes of its own."""

import numpy as np
import pandas as pd
import pytest

from pilah.datasets.loading import load, load_like
from pilah.errors import InputError
from pilah.options import Data
from tests.reviews import LABELS, reviews

ROWS = reviews()


def loaded(frame=ROWS, labels=LABELS, **options):
    return load(frame[["text", *labels]], Data(label=tuple(labels), **options))


def messages(data, kind):
    return " ".join(finding.message for finding in data.findings if finding.kind == kind)


def test_each_label_keeps_its_own_classes():
    data = loaded()
    assert data.schema.multioutput and not data.schema.multilabel
    assert data.schema.only(2).values == (1, 2, 3, 4, 5)
    assert data.schema.only(3).values == (False, True)
    assert data.counts == {
        f"{label}={name}": count
        for label in LABELS
        for name, count in ROWS[label].value_counts().items()
    }


def test_two_classes_that_are_not_yes_and_no_are_classes():
    frame = ROWS.assign(sex=np.where(ROWS["stars"] > 2, "L", "P"))
    assert loaded(frame, ["sex", "again"]).schema.outcomes == (
        *("sex=L", "sex=P"),
        *("again=False", "again=True"),
    )


def test_a_later_file_keeps_the_codes_and_adds_classes_to_their_own_label():
    schema = loaded().schema
    later = ROWS[:3].assign(food=["NONE", "cold", "bad"], service="good", stars=[5, 5, 9])
    data = load_like(later, schema)
    assert data.targets[:, :3].tolist() == [[2, 1, 4], [3, 1, 4], [0, 1, 5]]
    assert data.schema.classes_of(1) == ("bad", "good", "none")
    assert "'food=cold', 'stars=9', so 2 rows" in messages(data, "unknown_classes")


def test_a_model_of_yes_and_no_is_not_scored_on_other_classes():
    frame = ROWS.assign(high=ROWS["stars"] > 3)
    with pytest.raises(InputError, match=r"yes or no.*'high' holds 'maybe'"):
        load_like(frame.assign(high="maybe"), loaded(frame, ["high", "again"]).schema)


def test_a_merge_is_for_every_label_unless_it_names_one():
    data = loaded(merge=("said=good,bad", "Stars:low=1,2"))
    assert data.schema.label_classes[:3] == (*[("none", "said")] * 2, ("3", "4", "5", "low"))
    assert data.counts["stars=low"] == (ROWS["stars"] < 3).sum()
    assert (load_like(ROWS, data.schema).targets == data.targets).all()
    one = loaded(merge=("food:said=good,bad",))
    assert one.schema.label_classes[:2] == (("none", "said"), ("bad", "good", "none"))
    assert (one.origins == loaded().origins).all()


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (ROWS, {"merge": ("stars:x=good,bad",)}, "no class 'good'"),
        (ROWS, {"merge": ("x=good,bad", "food:y=bad,none")}, "'bad' twice"),
        (ROWS.assign(service="good"), {}, "'good' in 'service'.*nothing to tell apart"),
        (ROWS.assign(stars=np.linspace(1, 5, len(ROWS))), {}, "'stars'.*a measurement"),
        (ROWS.assign(stars=None), {}, "'stars'"),
    ],
)
def test_unusable_labels_are_named(frame, options, message):
    with pytest.raises(InputError, match=message):
        loaded(frame, **options)


def test_labels_whose_columns_would_clash_are_refused():
    frame = ROWS.assign(
        a=np.where(ROWS["again"], "b_c", "d"), a_b=np.where(ROWS["again"], "c", "e")
    )
    with pytest.raises(InputError, match="probability_a_b_c"):
        loaded(frame, ["a", "a_b"])


def test_a_few_gaps_are_unlabelled_rows_and_many_are_a_class():
    few = loaded(ROWS.assign(food=ROWS["food"].mask(ROWS.index < 5)))
    assert (len(few), messages(few, "set_aside")) == (len(ROWS) - 5, "Set aside 5 unlabelled rows.")
    sparse = ROWS.assign(**{name: ROWS[name].mask(ROWS[name] == "none") for name in LABELS[:2]})
    data = loaded(pd.concat([sparse, pd.DataFrame([{}])]), LABELS[:2])
    assert len(data) == len(ROWS)
    assert data.counts["food=(blank)"] == (ROWS["food"] == "none").sum()
    assert "'food', 'service'" in messages(data, "blank_labels")
    assert (load_like(sparse[:9], data.schema).targets == data.targets[:9]).all()


def test_a_column_of_ticks_may_stand_beside_classes():
    data = loaded(ROWS.assign(again=ROWS["again"].map({True: "x"})), ["food", "again"])
    assert (data.counts["again=x"], len(data)) == (ROWS["again"].sum(), len(ROWS))


def test_the_audit_looks_at_every_label():
    frame = ROWS.assign(second=ROWS["stars"].mask(ROWS.index % 10 == 0, 3))
    frame.loc[0, "service"] = "goodd"
    data = load(frame, Data(label=tuple(LABELS)))
    assert data.roles["second"] == "ignored" and "'second'" in messages(data, "leak")
    assert "Is 'service=goodd' a misspelling of 'service=good'?" in messages(data, "small_classes")


def test_the_fingerprint_tells_which_label_has_which_classes():
    renamed = ROWS.assign(service=ROWS["service"].replace("none", "unsaid"))
    assert loaded(renamed).fingerprint != loaded().fingerprint


def test_a_mistyped_second_label_is_named():
    frame = pd.DataFrame({"text": ["a b", "c d"], "topic": ["x", "y"], "mood": ["p", "q"]})
    with pytest.raises(InputError, match="no column 'mod'"):
        load(frame, Data(label=("topic", "mod")))
