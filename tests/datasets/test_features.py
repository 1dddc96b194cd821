"""Column roles and the leak rule, as `load` applies them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from pilah.datasets.loading import load
from pilah.options import Data

N = 120
FIRST = ["Budi", "Siti", "Agus", "Dewi", "Rina", "Eko", "Putri", "Joko", "Ani", "Dian", "Tono"]
PAIRS = [f"{a} {b}" for a in FIRST for b in FIRST][:N]


def ints(low, high):
    return np.random.default_rng(1).integers(low, high, N)


def loaded(columns, label=None, **options):
    frame = pd.DataFrame(columns)
    random = np.random.default_rng(0)
    frame["noise"] = random.normal(size=len(frame))
    frame["label"] = random.choice(["a", "b"], len(frame)) if label is None else label
    return load(frame, Data(label=("label",), **options))


@pytest.mark.parametrize(
    ("header", "values", "role"),
    [
        ("No.", np.arange(N) % 40 + 1, "ignored"),
        ("x", np.random.default_rng(0).permutation(N), "ignored"),
        ("Unnamed: 0", ints(0, 5000), "ignored"),
        ("x", ints(3 * 10**15, 4 * 10**15), "ignored"),
        ("PatientID", ints(100, 140), "ignored"),
        ("x", [f"TRX-{n:05}" for n in range(N)], "ignored"),
        ("Nama Ibu", PAIRS, "ignored"),
        ("screen_name", [pair.replace(" ", "_") for pair in PAIRS[:40]] * 3, "ignored"),
        ("created_at", pd.to_datetime(ints(16 * 10**8, 17 * 10**8), unit="s"), "ignored"),
        ("x", [None] * N, "ignored"),
        ("x", ["Ya", "ya "] * (N // 2), "ignored"),
        ("x", ["ya", None] * (N // 2), "category"),
        ("x", [True, False] * (N // 2), "category"),
        ("region_id", ints(1, 6), "category"),
        ("Kode Pos", ints(40100, 40130), "category"),
        ("Department Name", ["Tops", "Dresses", "Bottoms"] * 40, "category"),
        ("desa", PAIRS[:30] * 4, "category"),
        ("jawaban", ["Sangat tidak setuju", "Sangat setuju sekali"] * 60, "category"),
        ("No of children", ints(0, 30), "number"),
        ("Body mass index", ints(15, 45), "number"),
        ("umur", np.arange(N) % 60, "number"),
        ("gaji", ints(10**6, 10**8), "number"),
        ("berat", ["tidak ditimbang", *(f"{n},5" for n in ints(5, 50)[1:])], "number"),
        ("lahir", pd.to_datetime(ints(18000, 19000), unit="D"), "ignored"),
        ("x", [pair.lower() for pair in PAIRS], "text"),
        ("Nama Produk", PAIRS, "text"),
        ("text_id", [f"halo {pair} apa kabar" for pair in PAIRS], "text"),
        ("komentar", [pair.replace(" ", "") for pair in PAIRS], "text"),
    ],
)
def test_a_column_gets_the_role_that_a_person_would_give_it(header, values, role):
    assert loaded({header: values}).roles[header] == role


def test_flags_override_what_is_inferred():
    columns = {"Nama": PAIRS, "No": range(N), "prodi": ints(9000, 9005), "kota": ["a", "b"] * 60}
    data = loaded(columns, keep=("no",), category=("prodi",), text=("kota",), ignore=("noise",))
    assert list(data.roles.values()) == [
        "ignored",
        "number",
        "category",
        "text",
        "ignored",
        "label",
    ]
    assert list(loaded(columns, only=("nama",)).features) == ["Nama"]


def test_names_are_used_when_they_are_all_there_is():
    frame = pd.DataFrame({"No": range(N), "nama": PAIRS, "jk": ["L", "P"] * 60})
    assert load(frame, Data(label=("jk",))).roles["nama"] == "text"


def test_cells_that_are_not_numbers_are_counted():
    data = loaded({"berat": ["lupa", "-", *ints(5, 50)[2:]]})
    assert any("1 row" in f.message and "'lupa'" in f.message for f in data.findings)


@pytest.mark.parametrize(("header", "rows"), [("ZS TB/U", 25), ("x", 80), ("x", 30_000)])
def test_the_score_behind_the_label_is_left_out_and_can_be_kept(header, rows):
    z = np.random.default_rng(2).normal(-2, 1.5, rows)
    label = np.digitize(z, [-3, -2])
    data = loaded({header: z.round(2)}, label)
    assert data.roles[header] == "ignored"
    assert [f.kind for f in data.findings if header in f.message] == ["leak"]
    kept = loaded({header: z}, label, keep=(header,))
    assert kept.roles[header] == "number"
    assert any(f.doubt and header in f.message for f in kept.findings)


def test_a_score_whose_two_ends_are_one_class_is_a_leak():
    z = np.random.default_rng(2).normal(0, 2, 200)
    assert loaded({"x": z}, abs(z) > 2).roles["x"] == "ignored"


def test_a_finer_version_of_the_label_is_a_leak():
    fine = ints(0, 9)
    assert loaded({"x": [f"k{n}" for n in fine]}, fine % 2).roles["x"] == "ignored"


def test_a_lexicon_score_is_left_out_of_the_smallest_file():
    assert loaded({"lexicon_score": [3, 1, 2]}, list("aba")).roles["lexicon_score"] == "ignored"


def test_the_last_feature_is_never_dropped():
    data = load(pd.DataFrame({"x": ints(0, 50), "label": ints(0, 50) > 25}), Data(label=("label",)))
    assert data.roles["x"] == "number"
    assert any(f.kind == "leak" and f.doubt for f in data.findings)


@pytest.mark.parametrize("source", [load_iris, load_wine, load_breast_cancer])
def test_strong_predictors_stay(source):
    frame = source(as_frame=True).frame
    for rows in (frame, frame[::2], frame[1::2], frame[::5]):
        assert "ignored" not in load(rows, Data(label=("target",))).roles.values()


@pytest.mark.parametrize("rows", [6, 12, 30])
def test_a_chance_fit_in_a_small_file_is_no_leak(rows):
    random = np.random.default_rng(rows)
    columns = {f"x{i}": random.normal(size=rows) for i in range(40)}
    columns["fits"] = np.linspace(0.5, 9.5, rows)
    columns["kinds"] = [f"k{i // 2}" for i in range(rows)]
    data = loaded(columns, np.arange(rows) >= rows - 2)
    assert not [f for f in data.findings if f.kind == "leak"]


@pytest.mark.parametrize(
    ("file", "label", "ignored"),
    [
        ("samples/hypothyroid.csv", "Class", ["TBG_measured", "TBG"]),
        ("tasks/students/train.csv", "Target", []),
        ("tasks/clothing/test.csv", "Rating", []),
    ],
)
def test_real_tables_lose_only_empty_and_constant_columns(shared, file, label, ignored):
    roles = load(shared / file, Data(label=(label,))).roles
    assert [name for name, role in roles.items() if role == "ignored"] == ignored
