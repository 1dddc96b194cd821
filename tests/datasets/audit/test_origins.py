"""Which rows `load` takes to have one origin, and which it recognises in a later file."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

from pilah.datasets.audit.origins import graphs, seen
from pilah.datasets.audit.origins import texts as copies
from pilah.datasets.audit.twins import hashed
from pilah.datasets.loading import load, load_like
from pilah.options import Data
from tests.collected import clinic, posts, reworded, visits

LABEL = Data(label=("label",))
POSTS, VISITS = posts(), visits()
COPIES = {
    "cut retweet": lambda texts: [f"RT @akun: {text}"[:90] + "…" for text in texts],
    "emoji and a tag": lambda texts: [f"{text.upper()} 😂 #viral" for text in texts],
    "reworded": reworded,
    "template": lambda texts: [f"{text} kode {n}" for n, text in enumerate(texts)],
    "quoted": lambda texts: [f"setuju banget sama yang ini: {text}" for text in texts],
    "typos": lambda texts: [text.replace("an ", "ann ", 3) for text in texts],
}


def partition(values):
    return pd.factorize(np.asarray(values))[0].tolist()


def origins(frame):
    return partition(load(frame, LABEL).origins)


def recognised(known, later):
    data = load(known, LABEL)
    return seen(load_like(later, data.schema), data.twins, data.groups, data.traces)


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_near_copies_share_an_origin_whatever_the_other_columns_hold(copy):
    frame = pd.concat([POSTS, POSTS.assign(text=copy(POSTS["text"]))])
    found = np.array(origins(frame.assign(likes=np.random.default_rng(0).integers(99, size=400))))
    assert (found[:200] == found[200:]).mean() > 0.97
    assert len(set(found[:200])) == 200


def test_near_copies_are_counted_and_raise_no_doubt():
    frame = pd.concat([POSTS, POSTS[:30].assign(text=reworded(POSTS["text"][:30]))])
    (finding,) = load(frame, LABEL).findings
    assert (finding.kind, finding.doubt) == ("near_copies", False)
    assert "30 of 230 rows" in finding.message


def test_short_common_phrases_are_no_copies_even_among_many_retweets():
    phrases = ["mantap", "terima kasih", "barang bagus sesuai pesanan", "terima kasih banyak"] * 10
    frame = pd.concat([POSTS, POSTS, POSTS[:40].assign(text=phrases)])
    found = origins(frame.assign(price=np.random.default_rng(0).normal(size=440)))
    assert len(set(found[400:])) == 40
    assert found[:200] == found[200:400]


def test_a_chain_of_overlapping_texts_is_cut_into_stretches():
    words = [f"kata{n}" for n in range(4100)]
    frame = posts(1000).assign(text=[" ".join(words[4 * n : 4 * n + 24]) for n in range(1000)])
    found = np.array(origins(frame))
    assert np.bincount(found).max() <= 50
    assert (found[1:] == found[:-1]).mean() > 0.9


def test_the_copies_of_one_text_stay_together_however_many_they_are():
    text = " ".join(f"promo{n}" for n in range(20))
    spam = POSTS[:150].assign(text=[f"{text} kode {n}" for n in range(150)])
    found = origins(pd.concat([POSTS, spam]))
    assert (len(set(found[:200])), len(set(found[200:]))) == (200, 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows,
        lambda rows: rows.drop(columns="NIK"),
        lambda rows: rows.assign(NIK=rows["NIK"].where(np.arange(480) % 7 > 1)),
        lambda rows: rows.drop(columns="NIK").sample(frac=1, random_state=0),
        lambda rows: rows[["age", "weight", "label"]].assign(No=rows.index % 120 + 1),
        lambda rows: rows[["age", "label"]].assign(k=[f"A-{n % 120}" for n in rows.index]),
        lambda rows: rows[["age", "weight", "label"]].assign(Nama="Anak " + rows["NIK"]),
    ],
    ids=["ID", "measurements", "ID with gaps", "shuffled", "serial number", "code", "name"],
)
def test_one_persons_visits_share_an_origin(change):
    frame = change(VISITS)
    data = load(frame, LABEL)
    assert pd.Series(data.origins).groupby(frame.index % 120).nunique().max() == 1
    assert len(set(data.origins)) > 60
    assert not any(finding.doubt for finding in data.findings if finding.kind != "conflicts")


def test_a_gap_in_a_fixed_measurement_does_not_part_a_visit_from_the_rest():
    frame = VISITS.drop(columns="NIK")
    frame.loc[:29, "birth weight"] = np.nan
    found = np.array(origins(frame))
    assert (found[:30] == found[120:150]).mean() > 0.9
    assert len(set(found)) > 110


def test_row_numbers_that_restart_and_a_filler_for_unknown_identify_nobody():
    frame = visits(480, 1).assign(No=np.arange(480) % 120 + 1)
    frame.loc[:59, "NIK"] = "0"
    assert len(set(origins(frame))) == 480


def test_a_repeating_identifier_is_left_out_for_that_reason():
    codes = [f"K{n}" for n in np.random.default_rng(0).permutation(30_000) // 3]
    (finding,) = load(clinic(30_000).assign(kartu=codes), LABEL).findings[:1]
    assert "'kartu', because it is an identifier that repeats" in finding.message


def test_copies_with_a_little_noise_share_an_origin():
    frame, noise = clinic(300), np.random.default_rng(0).normal(0, 0.3, (300, 4))
    noisy = (frame.drop(columns="label") + noise).assign(label=frame["label"])
    found = np.array(origins(pd.concat([frame, noisy])))
    assert (found[:300] == found[300:]).mean() > 0.97
    assert len(set(found)) > 250


def test_people_who_agree_by_chance_or_by_a_formula_stay_apart():
    random = np.random.default_rng(0)
    height, weight = random.normal(165, 8, 3000).round(), random.normal(65, 12, 3000).round()
    frame = clinic(3000).assign(h=height, w=weight, bmi=(weight / height**2 * 1e4).round(2))
    assert len(set(origins(frame))) == 3000
    digits = load_digits(as_frame=True).frame.rename(columns={"target": "label"})
    assert len(set(origins(digits))) == len(digits)


@pytest.mark.parametrize(
    ("file", "label", "rows"),
    [
        ("tasks/students/train.csv", "Target", 600),
        ("tasks/students/train.csv", "Target", 3318),
        ("samples/hypothyroid.csv", "Class", 1500),
    ],
)
def test_real_tables_of_different_people_have_no_visits(shared, file, label, rows):
    data = load(pd.read_csv(shared / file).sample(rows, random_state=0), Data(label=(label,)))
    assert (data.origins == data.twins).all()


def test_a_later_file_is_searched_for_copies_of_the_known_texts():
    later = pd.concat([POSTS[:20].assign(text=reworded(POSTS["text"][:20])), posts(80, seed=1)])
    assert recognised(POSTS, later).tolist() == [True] * 20 + [False] * 80


@pytest.mark.parametrize("columns", [[], ["NIK"]], ids=["ID", "measurements"])
def test_a_later_month_is_searched_for_the_known_people(columns):
    later = pd.concat([VISITS[360:420], visits(60, 1, seed=1)]).drop(columns=columns)
    found = recognised(VISITS[:120].drop(columns=columns), later)
    assert found.tolist() == [True] * 60 + [False] * 60


@pytest.mark.parametrize("order", ["sugar", "label", "age"])
def test_the_row_numbers_of_a_later_file_are_not_those_of_known_people(order):
    known, later = (clinic(200, s).sort_values(order).assign(No=range(1, 201)) for s in (0, 1))
    assert not recognised(known, later).any()


def test_serial_numbers_name_the_same_people_in_a_later_file_only_if_those_are_alike():
    def numbered(seed):
        rows = visits(seed=seed)[["age", "weight", "label"]]
        return rows.assign(
            patient_id=np.arange(480) % 120, weight=rows["weight"] + rows.index / 999
        )

    assert recognised(numbered(0)[:360], numbered(0)[360:]).all()
    assert not recognised(numbered(0)[:360], numbered(1)[360:]).any()


def test_a_patients_number_joins_any_number_of_visits():
    frame = visits(20, 40)[["age", "weight", "label"]].assign(patient_id=np.arange(800) % 20 + 1)
    assert len(set(origins(frame.assign(age=frame["age"] + frame.index / 999)))) == 20


def test_copies_are_found_in_a_shorter_text_column_too():
    frame = pd.concat([POSTS] * 2).assign(bio=(posts(400, seed=1)["text"] + " ").to_numpy() * 3)
    assert origins(frame) == [*range(200)] * 2


def test_no_value_of_an_ignored_column_is_kept():
    data = load(VISITS, Data(label=("label",), ignore=("birth weight",)))
    assert not any("birth" in name for name in data.traces)
    assert data.traces["person:nik"].dtype == np.uint64


@given(st.lists(st.tuples(st.integers(0, 59), st.integers(0, 59))), st.integers(4, 60))
def test_links_never_part_equal_keys_nor_make_a_set_much_too_large(links, most):
    keys, links = np.arange(60) // 3, np.array(links, dtype=int).reshape(-1, 2).T
    sets = graphs.joined(keys, links, most)
    assert pd.Series(sets).groupby(keys).nunique().max() == 1
    assert np.bincount(sets).max() < most + 3
    assert most < 60 or (sets[links[0]] == sets[links[1]]).all()


def test_long_texts_are_reduced_to_their_first_words_in_whichever_batch_they_fall(monkeypatch):
    monkeypatch.setattr("pilah.text.sequences._BATCH_ITEMS", 3)
    many = [f"w{i}" for i in range(500)]
    written = [
        "RT @ani: Gizi,gizi\xa0buruk http://t.co/x",
        "",
        "?!",
        " ".join(many),
        "buruk\nsekali",
    ]
    expected = [["gizi", "buruk"], [], [], many[:400], ["buruk", "sekali"]]
    found = copies.word_sets(pd.Series(written))
    assert list(found) == [(hashed(w) >> np.uint64(32)).astype("<u4").tobytes() for w in expected]


def test_the_quick_bound_on_a_pairs_evidence_is_never_too_low_and_rules_most_pairs_out():
    random = np.random.default_rng(0)
    rows = [random.zipf(1.2, random.integers(3, 300)) % 5000 for _ in range(60)]
    rows += [row[: random.integers(2, len(row))] for row in rows]
    sets = copies.word_sets(pd.Series([" ".join(map(str, row)) for row in rows]))
    compared, pairs = copies._Texts(sets), np.array(np.triu_indices(len(rows), 1))
    bounds = compared.most_evidence(pairs)
    assert (bounds >= compared.evidence(pairs)).all()
    assert (bounds < copies._LENIENT).mean() > 0.9
