from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pilah.datasets.audit.findings import shared_rows
from pilah.datasets.loading import load, load_like
from pilah.errors import InputError
from pilah.options import Data

LABEL = Data(label=("label",))


def texts(labels):
    sentences = [f"pesan nomor {i} tentang anak saya yang sakit" for i in range(len(labels))]
    return pd.DataFrame({"text": sentences, "label": labels})


def children(n=40):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "JK": random.choice(["L", "P"], n),
            "Berat": random.normal(12, 2, n).round(1),
            "Lahir": pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 900, n), "D"),
            "Gaji": random.integers(1, 9000, n) * 500,
            "label": random.choice([1, 2, 10], n),
        }
    )


def said(data):
    return " ".join(finding.message for finding in data.findings)


def test_how_a_file_was_saved_changes_nothing():
    frame = children()
    frame.to_csv("indexed.csv")
    frame.to_excel("book.xlsx", index=False, startrow=3, startcol=2)
    frame.astype({"label": float}).to_parquet("table.parquet")
    frame.to_json("lines.jsonl", orient="records", lines=True, date_format="iso")
    typed = frame.assign(
        Gaji=[f"Rp {n:,}".replace(",", ".") for n in frame["Gaji"]],
        JK=frame["JK"].str.lower() + " ",
    )
    typed = typed.iloc[:, ::-1].rename(columns=str.upper)
    typed.to_csv("excel.csv", sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    reference = load(frame, LABEL)
    assert reference.schema.classes == ("1", "2", "10")
    for name in ("indexed.csv", "book.xlsx", "table.parquet", "lines.jsonl", "excel.csv"):
        for data in (load(name, LABEL), load_like(name, reference.schema)):
            assert data.fingerprint == reference.fingerprint, name
            assert (data.twins == reference.twins).all()
        pd.testing.assert_frame_equal(data.features, reference.features)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.assign(Berat=frame["Berat"].mask(frame.index == 3, 1.0)),
        lambda frame: frame.assign(label=frame["label"].to_numpy()[::-1]),
        lambda frame: frame[::-1],
        lambda frame: frame.drop(columns="JK"),
    ],
)
def test_other_data_has_another_fingerprint(change):
    assert load(change(children()), LABEL).fingerprint != load(children(), LABEL).fingerprint


def test_files_read_together_each_keep_their_own_notation():
    Path("a.csv").write_text("w;label\n1.250;a\n12,5;b\n")
    Path("b.csv").write_text("Label,W\na,1.250\nb,12.5\n")
    assert load(["a.csv", "b.csv"], LABEL).features["w"].tolist() == [1250, 12.5, 1.25, 12.5]


def test_the_callers_frame_is_not_modified():
    frame = children().rename(columns={"JK": " JK"}).set_axis(range(100, 140))
    before = frame.copy()
    features = load(frame, Data(label=("label",), merge=("low=1,2",))).features
    features.iloc[0, 1] = -1
    pd.testing.assert_frame_equal(frame, before)
    assert frame.attrs == {}


def test_a_folder_of_text_files_is_a_dataset():
    for name in ("pos/1.txt", "pos/2.TXT", "neg/1.txt", "neg/.hidden.txt", "README.txt"):
        path = Path("reviews", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"ulasan “café” di {name} ini", encoding="cp1252")
    data = load("reviews", Data())
    assert (data.name, data.counts) == ("reviews", {"neg": 1, "pos": 2})
    assert data.features.to_dict("list")["text"][0] == 'ulasan "café" di neg/1.txt ini'
    assert data.schema.names("text", "category") == ("text",)
    assert "1 unlabelled row" in said(data)


def test_the_commonest_spelling_stands_for_each_class():
    labels = ["Baik", "baik ", "BAIK.", "baik", "None", "NA", "007", "7", "1.0", "1.0", "1"]
    counts = {"1.0": 3, "007": 1, "7": 1, "baik": 4, "NA": 1, "None": 1}
    assert list(load(texts(labels), LABEL).counts.items()) == list(counts.items())


def test_every_row_that_is_set_aside_is_counted():
    lines = [
        "label,text",
        "a,satu dua",
        ",tiga",
        ",",
        "b,empat lima",
        "?,enam",
        "Total,5",
        "Catatan",
    ]
    Path("data.csv").write_text("\n".join(lines))
    data = load("data.csv", LABEL)
    assert data.counts == {"a": 1, "b": 1}
    assert "2 unlabelled rows, 1 empty row, 2 note or total rows" in said(data)


def test_a_minus_sign_is_a_class_beside_a_plus_sign():
    assert load(texts(["+", "-", "-"]), LABEL).counts == {"+": 1, "-": 2}


def test_merged_classes_are_merged_again_in_later_files():
    labels = ["Normal", "Pendek", "Sangat Pendek", "baik, sekali"]
    merges = ("stunted=pendek, Sangat Pendek", "Normal=baik, sekali")
    data = load(texts(labels), Data(label=("label",), merge=merges))
    assert data.counts == {"Normal": 2, "stunted": 2}
    later = load_like(texts(["PENDEK", "stunted", "normal"]), data.schema)
    assert later.targets.tolist() == [[1], [1], [0]]


def test_a_later_file_keeps_the_codes_and_appends_new_classes():
    schema = load(texts(["007", "b"]), LABEL).schema
    later = load_like(texts(["B", 7, "a"]), schema)
    assert later.schema.classes == ("007", "b", "a")
    assert later.targets.tolist() == [[1], [0], [2]]
    assert "never saw 'a'" in said(later)


@pytest.mark.parametrize(
    ("yes", "no"),
    [(1, 0), (1.0, 0.0), ("Ya", "Tidak"), ("Y", "T"), ("T", "F"), (True, False), ("x", None)],
)
def test_several_labels_are_each_yes_or_no(yes, no):
    frame = texts([yes, no, no]).assign(other=[yes, yes, no])
    data = load(frame, Data(label=("label", "other")))
    assert data.targets.tolist() == [[1, 1], [0, 1], [0, 0]]
    assert load_like(frame[1:], data.schema).targets.tolist() == [[0, 1], [0, 0]]


def test_a_row_that_lacks_one_of_its_labels_is_set_aside():
    data = load(texts([1, 0, None]).assign(other=[0, 1, 1]), Data(label=("label", "other")))
    assert len(data) == 2


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("ab", {"label": ()}, "--label: text, label"),
        ("ab", {"label": ("lable",)}, "Did you mean 'label'"),
        ("aa", {}, "'a'.*nothing to tell apart"),
        ([None, ""], {}, "No row"),
        (np.linspace(1, 2, 50), {}, "a measurement"),
        ([f"c{i % 1001}" for i in range(3003)], {}, "more than 1,000 classes"),
        ("ab", {"merge": ("x=a,c",)}, "no class 'c'"),
        ("abc", {"merge": ("x=a,b", "y=b")}, "twice"),
        ("ab", {"merge": ("a,b",)}, "NEW=A,B"),
        ("ab", {"label": ("label", "text")}, "no column to learn from"),
        ("ab", {"ignore": ("text",)}, "no column to learn from"),
        ("ab", {"keep": ("label",)}, "two things"),
    ],
)
def test_unusable_labels_and_flags_are_explained(labels, options, message):
    with pytest.raises(InputError, match=message):
        load(texts(list(labels)), Data(**{"label": ("label",), **options}))


def test_a_file_without_a_header_is_read_by_position():
    texts(["a", "b", "a"]).to_csv("bare.csv", header=False, index=False)
    with pytest.raises(InputError, match=r"pesan nomor 0.*--no-header --label 2"):
        load("bare.csv", LABEL)
    assert load("bare.csv", Data(label=("2",), header=False)).counts == {"a": 2, "b": 1}


def test_the_group_is_no_feature_and_is_optional_later():
    frame = texts(list("abab")).assign(ibu=["Sri", "sri ", None, None])
    data = load(frame, LABEL, group="IBU")
    assert (data.schema.group, data.roles["ibu"]) == ("ibu", "ignored")
    assert pd.factorize(data.groups)[0].tolist() == [0, 0, 1, 2]
    assert load_like(texts(["a"]), data.schema).groups is None
    test = load_like(frame[:2].assign(text=["baru", "lain"], ibu=["SRI", "Ani"]), data.schema)
    (finding,) = shared_rows(data, test)
    assert finding.message.startswith("1 of the 2 test rows (50.0%) has a twin, or the same 'ibu'")


def test_small_classes_and_likely_misspellings_are_named():
    data = load(texts(["positif"] * 9 + ["negatif"] * 9 + ["postif"]), LABEL)
    assert "'postif' (1 row)" in said(data)
    assert "misspelling of 'positif'" in said(data)


def test_a_label_of_many_whole_numbers_is_doubted():
    ages = np.random.default_rng(0).normal(40, 8, 500).round()
    assert [f.doubt for f in load(texts(ages), LABEL).findings if f.kind == "measurement"] == [True]


def test_rows_joined_by_stray_quotation_marks_are_pointed_out():
    Path("data.csv").write_text('text,label\n"satu dua,a\ntiga empat,b\nlima enam",b\ntujuh,a\n')
    assert "stray quotation mark" in said(load("data.csv", LABEL))


def test_a_csv_pasted_into_one_column_is_explained():
    Path("data.csv").write_text('"text,label"\n"satu dua,a"\n"tiga,b"\n')
    with pytest.raises(InputError, match="Text to Columns"):
        load("data.csv", LABEL)


def test_a_frame_may_hold_any_type_of_column():
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(list("abba")),
            "count": pd.array([5, None, 3, 9], "Int64"),
            "flag": pd.array([True, None, False, True], "boolean"),
            "day": pd.to_datetime(["2024-08-17", None, "2024-08-18", "2024-08-17"], utc=True),
            "tokens": [np.array(["a", "b"]), [], None, ["c"]],
            7: pd.array([1.5, None, 2, 3], "float64[pyarrow]"),
            "label": pd.Categorical([1, 2, 1, 2]),
        }
    )
    row = load(frame, Data(label=("label",), keep=("day",))).features.iloc[2].to_dict()
    assert row == {"kind": "b", "count": 3, "flag": "0", "day": 45522, "tokens": "", "7": 2}
