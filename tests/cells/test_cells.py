from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilah import cells
from pilah.errors import InputError
from pilah.records import Column

COLUMNS = (Column("Isi Pesan", "text"), Column("berat", "number"), Column("jk", "category"))
ANY_CELL = st.one_of(
    st.text(),
    st.text("0123456789.-b'\\x "),
    st.floats(),
    st.integers(-(10**20), 10**20),
    st.none(),
    st.booleans(),
    st.dates(),
)


def numbers(*values, header="x"):
    return cells.numbers(pd.Series(values, name=header, dtype=object)).tolist()


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("12,8", 12.8),
        (" 12.8 ", 12.8),
        ("0,125", 0.125),
        ("1234,567", 1234.567),
        ("1.250.000", 1_250_000),
        ("1.250,5", 1250.5),
        ("1,250.5", 1250.5),
        ("1\xa0250,5", 1250.5),
        ("Rp 1.250.000,-", 1_250_000),
        ("−2,34", -2.34),
        ("(12.5)", -12.5),
        ("1,5E+03", 1500),
        ("12,5 kg", 12.5),
        ("45%", 0.45),
        (Decimal("1.250"), 1.25),
        (1.125, 1.125),
        (True, 1),
        ("2 Tahun - 10 Bulan - 0 Hari", 34),
        ("1 thn 6 bln", 18),
        ("3 years and 2 months", 38),
    ],
)
def test_numbers_are_read_as_people_write_them(cell, value):
    assert numbers(cell) == [pytest.approx(value)]


@pytest.mark.parametrize(
    "cell", ["-", "", None, pd.NA, "N/A", "#DIV/0!", "inf", "1_0", "1.2.3", "10-20", "31/31/2024"]
)
def test_what_is_no_number_is_missing(cell):
    assert np.isnan(numbers(cell)[0])


@pytest.mark.parametrize(
    "cell",
    [
        "2024-08-17",
        "2024/8/17",
        "17/08/2024",
        "8/17/24",
        "17.08.2024",
        "17 Agustus 2024",
        "Sabtu, 17 Agu 2024",
        "17-Aug-24",
        "Aug 17, 2024",
        "2024-08-17T07:00:00+07:00",
        "Sat Aug 17 00:00:00 +0000 2024",
        date(2024, 8, 17),
        datetime(2024, 8, 17),
    ],
)
def test_a_date_is_the_day_number_that_excel_gives_it(cell):
    assert numbers(cell) == [45521]


def test_other_cells_settle_what_one_cell_cannot():
    assert numbers("1.250", "12,5") == [1250, 12.5]
    assert numbers("1.250", "12.5") == [1.25, 12.5]
    assert numbers("1,250", "2,000,000") == [1250, 2_000_000]
    assert numbers("01/02/2024", "13/02/2024") == [45323, 45335]
    assert numbers("01/02/2024", "02/13/2024") == [45293, 45335]


@pytest.mark.parametrize(
    ("cell", "flag"), [("1,250", "--decimal"), ("1.250", "--decimal"), ("01/02/2024", "--dates")]
)
def test_an_unsettled_cell_names_itself_and_the_flag(cell, flag):
    with pytest.raises(InputError, match=f"{cell}.*{flag}"):
        numbers(cell, "7")


def test_the_header_gives_the_unit():
    assert numbers("25 tahun", "6 bulan", "30", header="Usia (tahun)") == [25, 0.5, 30]
    assert numbers("45%", "50", header="Cakupan (%)") == [45, 50]


@pytest.mark.parametrize("values", [("3,2 kg", "3200 gram"), ("25", "30 tahun")])
def test_mixed_units_are_refused(values):
    with pytest.raises(InputError, match="mixes units"):
        numbers(*values)


def test_single_precision_keeps_its_decimal_value():
    assert cells.numbers(pd.Series([12.8], dtype="float32")).tolist() == [12.8]


def test_texts_are_decoded_and_never_missing():
    raw = [repr('it\'s "ok" 😷\nya'.encode()), None, 7.0, " a\r\nb ", "half \ud83d", ["a"], "b'day"]
    expected = ['it\'s "ok" 😷\nya', "", "7", "a\nb", "half ?", "['a']", "b'day"]
    assert cells.texts(pd.Series(raw, dtype=object)).tolist() == expected


def test_a_word_processors_punctuation_is_plain_punctuation():
    assert cells.texts(pd.Series(["“it’s\xa0ok” – ya…"])).tolist() == ['"it\'s ok" - ya...']


@pytest.mark.parametrize(
    "spellings",
    [
        (1, 1.0, "1", "1.0", "1,00", " 01", "TRUE"),
        ("Kota  Depok", "kota depok ", "KOTA\xa0DEPOK"),
        (None, "", "-", np.nan, "NULL"),
        (3201234567890123, "3201234567890123"),
    ],
)
def test_spellings_of_one_category_agree(spellings):
    assert cells.categories(pd.Series(spellings, dtype=object)).nunique() == 1


def test_long_codes_that_differ_in_the_last_digit_stay_apart():
    assert cells.categories(pd.Series(["9999000000007919", "9999000000007920"])).nunique() == 2


def test_typed_finds_columns_under_other_spellings_and_leaves_its_input_alone():
    frame = pd.DataFrame({"JK ": ["L"], "x": [1], "BERAT": ["9,5"], "isi_pesan": ["Halo"]}, [7])
    before = frame.copy()
    result = cells.typed(frame, COLUMNS)
    assert result.to_dict("index") == {0: {"Isi Pesan": "Halo", "berat": 9.5, "jk": "l"}}
    result.loc[0, "berat"] = 1
    pd.testing.assert_frame_equal(frame, before)


def test_typed_names_a_missing_column():
    with pytest.raises(InputError, match="'berat'"):
        cells.typed(pd.DataFrame({"Isi Pesan": ["a"], "jk": ["l"]}), COLUMNS)


def test_a_column_of_words_is_not_taken_for_missing_numbers():
    with pytest.raises(InputError, match="should hold numbers"):
        cells.typed(pd.DataFrame({"berat": list("abcdefgh")}), COLUMNS[1:2])


@given(st.lists(ANY_CELL, max_size=5))
def test_typing_twice_is_typing_once(values):
    frame = pd.DataFrame({column.name: pd.Series(values, dtype=object) for column in COLUMNS})
    frame.attrs[cells.NOTATION] = {"berat": "point"}
    once = cells.typed(frame, COLUMNS)
    pd.testing.assert_frame_equal(cells.typed(once, COLUMNS), once)


@given(st.decimals(-(10**9), 10**9, places=2))
def test_every_notation_of_an_amount_is_that_amount(amount):
    english = f"{amount:,.2f}"
    indonesian = english.translate(str.maketrans(",.", ".,"))
    assert numbers(english, indonesian, f"{amount:f}") == [float(amount)] * 3


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["1.250", "-0.5", "", "007"], [1.25, -0.5, np.nan, 7]),
        (["1.250", "2,5", "", "7"], [1250, 2.5, np.nan, 7]),
        (["1", "2\n3"], [1, np.nan]),
    ],
)
def test_a_column_of_plain_numbers_is_read_as_any_other_is(column, expected):
    np.testing.assert_array_equal(cells.numbers(pd.Series(column, dtype=cells.STRING)), expected)


@pytest.mark.parametrize("notation", [None, "point", "comma"])
def test_a_wide_tables_columns_are_read_as_each_would_be_alone(notation):
    kinds = [["1.5", "", "-2"], ["1.250", "2.5", "3"], ["1,5", "x", None], ["9" * 40, "7", "007"]]
    frame = pd.DataFrame({f"c{i}": kinds[i % 4] for i in range(120)}, dtype=cells.STRING)
    frame.attrs = {cells.NOTATION: dict.fromkeys(frame, notation)}
    columns = [Column(name, "number") for name in frame]
    alone = pd.concat([cells.typed(frame, [column]) for column in columns], axis=1)
    pd.testing.assert_frame_equal(cells.typed(frame, columns), alone)
