import csv
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from pilah import cells
from pilah.datasets.files.reading import read_table
from pilah.datasets.files.writing import write_table
from pilah.errors import InputError

FRAME = pd.DataFrame(
    {
        "=id": ["007", "3201234567890123", "9", "10"],
        "text": ["=SUM(A1)", '@akun halo,\n"dok" 😷', "'=x", ""],
        "prediction": ["-1", "+1", "1.0", "None"],
        "p": [0.125, 0.5, 1.0, float("nan")],
    }
)


def spelled(frame):
    return {name: [cells.spelled(cell) for cell in values] for name, values in frame.items()}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_pilah_reads_its_own_output_back(suffix):
    write_table([FRAME[:3], FRAME[3:]], f"out.{suffix}")
    assert spelled(read_table(f"out.{suffix}")) == spelled(FRAME)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text("'=+-@\t\r\n\",; a1é", max_size=6), min_size=1, max_size=6),
    st.sampled_from(["out.csv", "out.tsv"]),
)
def test_any_text_survives_a_round_trip(texts, name):
    # In TSV, lines that each hold a whole row's tabs are read as rows with stray quotation marks.
    assume(name == "out.csv" or not any("\t" in t and {"\r", "\n"} & set(t) for t in texts))
    write_table([pd.DataFrame({"text": texts, "prediction": "x"})], name)
    assert read_table(name)["text"].tolist() == texts


def test_formulas_are_inert_in_csv_and_labels_keep_their_spelling():
    write_table([FRAME], "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert rows[0][0] == "'=id"
    assert rows[1] == ["007", "'=SUM(A1)", "-1", "0.125"]
    assert rows[2][1].startswith("'@akun")


def test_formulas_are_strings_in_a_workbook_and_probabilities_are_numbers():
    write_table([FRAME], "out.xlsx")
    row = openpyxl.load_workbook("out.xlsx").active[2]
    expected = [("007", "s"), ("=SUM(A1)", "s"), ("-1", "s"), (0.125, "n")]
    assert [(cell.value, cell.data_type) for cell in row] == expected


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_failure_half_way_leaves_the_old_file_and_nothing_else(name, project):
    def chunks():
        yield FRAME
        raise InputError("bad row")

    Path(name).write_text("old")
    with pytest.raises(InputError, match="bad row"):
        write_table(chunks(), name)
    assert [(path.name, path.read_text()) for path in project.iterdir()] == [(name, "old")]


def test_a_text_too_long_for_excel_is_refused_and_not_cut():
    with pytest.raises(InputError, match="32,767"):
        write_table([pd.DataFrame({"text": ["a" * 40_000]})], "out.xlsx")


def test_an_unknown_extension_lists_the_known():
    with pytest.raises(InputError, match=r"\.xlsx.*\.csv"):
        write_table([FRAME], "out.docx")
