import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from pilah.datasets.audit.findings import shared_rows
from pilah.datasets.audit.twins import twin_hashes
from pilah.datasets.loading import load, load_like
from pilah.options import Data
from pilah.records import Column, Schema

LABEL = Data(label=("label",))
TEXT = Schema((Column("text", "text"),), ("label",), ("a", "b"))
TABLE = Schema(
    (Column("x", "number"), Column("y", "number"), Column("k", "category")), ("l",), ("a", "b")
)


def hashes(texts, labels=None, schema=TEXT):
    targets = np.array(labels or [0] * len(texts))[:, None]
    return twin_hashes(pd.DataFrame({"text": texts}), schema, targets)


def partition(values):
    return pd.factorize(np.asarray(values))[0].tolist()


def test_retweets_are_twins_whatever_their_labels():
    texts = ["Vaksin aman", "RT @kemenkes: vaksin  AMAN https://t.co/x", "vaksin aman!", "vaksin"]
    assert partition(hashes(texts, [0, 1, 0, 0])) == [0, 0, 1, 2]


def test_empty_texts_are_not_twins_and_keep_their_hashes_as_the_file_grows():
    before = hashes(["", "@akun", "", "x"], [0, 0, 1, 0])
    assert len(set(before)) == 4
    grown = Schema(TEXT.columns, TEXT.labels, ("0", "a", "b"))
    assert set(before) < set(hashes(["", "x", "", "@akun", "", ""], [0, 1, 1, 1, 2, 1], grown))


def test_hashes_never_change_because_saved_models_keep_them():
    frame = pd.DataFrame({"x": [1.5], "y": [None], "k": ["l"]})
    assert hashes(["vaksin aman"]).tolist() == [5743218754048633281]
    assert twin_hashes(frame, TABLE, np.zeros((1, 1), int)).tolist() == [2019736751953967546]


@given(
    st.lists(
        st.tuples(*[st.sampled_from([0.0, -0.0, 1.5, None])] * 2, st.sampled_from("pq")), min_size=1
    )
)
def test_rows_are_twins_exactly_if_equal_in_any_order_of_columns(rows):
    frame, targets = pd.DataFrame(rows, columns=["x", "y", "k"]), np.arange(len(rows))[:, None] % 2
    found = twin_hashes(frame, TABLE, targets)
    assert partition(found) == partition([rows.index(row) for row in rows])
    turned = Schema(TABLE.columns[::-1], TABLE.labels, TABLE.classes)
    assert (twin_hashes(frame, turned, 1 - targets) == found).all()


def test_twins_conflicts_and_rows_shared_with_a_test_file_are_reported():
    frame = pd.DataFrame(
        {"text": ["ya dok", "Ya dok", "tidak dok", "tidak dok"], "label": list("abaa")}
    )
    data = load(frame, LABEL)
    messages = {finding.kind: finding.message for finding in data.findings}
    assert "2 of 4 rows" in messages["twins"]
    assert messages["conflicts"].startswith("2 rows")
    test = load_like(pd.DataFrame({"text": ["YA DOK", "baru"], "label": list("ab")}), data.schema)
    assert [f.message[:20] for f in shared_rows(data, test)] == ["1 of the 2 test rows"]


def test_a_table_of_a_few_categories_is_split_by_row():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {name: random.choice(list("pqr"), 400) for name in ("x", "y", "z", "label")}
    )
    data = load(frame, LABEL)
    assert data.schema.by_row
    assert len(set(data.twins)) == 400
    assert any("27 distinct rows" in f.message and "by row" in f.message for f in data.findings)
    assert set(load(frame[:300], LABEL).twins) < set(data.twins)


def test_copied_rows_stay_twins():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 4, (60, 8))).add_prefix("q").assign(label=[0, 1] * 30)
    data = load(pd.concat([frame] * 4), LABEL)
    assert not data.schema.by_row
    assert len(set(data.twins)) == 60
